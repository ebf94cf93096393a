/* shim.c - bionic's fortified write, which glibc lacks. */
#include <stdlib.h>
#include <unistd.h>

ssize_t __write_chk(int fd, const void *bytes, size_t count, size_t capacity);

ssize_t __write_chk(int fd, const void *bytes, size_t count, size_t capacity)
{
	if (count > capacity)
		abort();
	return write(fd, bytes, count);
}

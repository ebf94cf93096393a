/* fail_allocation.c - preloaded, it fails the allocation numbered FAIL_ALLOCATION, whoever makes
 * it: lagmap, a library or libc. Without that variable it prints how many there were. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static atomic_ulong allocations;
static unsigned long doomed;
static bool has_begun;

/* What other libraries do while they are being loaded is beyond a program's reach. */
__attribute__((constructor)) static void begin(void)
{
	const char *number = getenv("FAIL_ALLOCATION");
	doomed = number ? strtoul(number, NULL, 10) : 0;
	has_begun = true;
}

__attribute__((destructor)) static void end(void)
{
	if (!doomed)
		dprintf(STDERR_FILENO, "allocations: %lu\n", allocations);
}

static bool fails(void)
{
	if (!has_begun || ++allocations != doomed)
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return size && fails() ? NULL : __libc_realloc(ptr, size);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the system call returns it */
	return fails() ? MAP_FAILED : (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

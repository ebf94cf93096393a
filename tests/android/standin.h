/* standin.h - the part of the stand-in that, as on old Android, is compiled into each user. */
#ifndef LM_TEST_STANDIN_H
#define LM_TEST_STANDIN_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define TAG_APP (1 << 12)

#ifdef TRACER
#define MANGLED(name) __asm__("_ZN7android6Tracer" name)
#else
#define MANGLED(name)
#endif

EXPORT extern _Atomic uint64_t atrace_enabled_tags MANGLED("12sEnabledTagsE");
EXPORT extern _Atomic int atrace_marker_fd MANGLED("8sTraceFDE");
EXPORT void atrace_setup(void) MANGLED("4initEv");

ssize_t __write_chk(int fd, const void *bytes, size_t count, size_t capacity);

static inline ssize_t put(int fd, const char *bytes, size_t count)
{
#if defined(CHECKED)
	return __write_chk(fd, bytes, count, count);
#elif defined(BY_ADDRESS)
	ssize_t (*volatile function)(int, const void *, size_t) = write;
	return function(fd, bytes, count);
#elif defined(SILENT)
	return fd + *bytes + (ssize_t)count;
#else
	return write(fd, bytes, count);
#endif
}

/* What follows the marker in memory is no NUL. */
static inline void put_marker(char phase, const char *name)
{
	char text[1024];
	size_t size = (size_t)snprintf(text, sizeof(text) - 1, "%c|%d|%s", phase, getpid(), name);
	memset(text + size, 'x', sizeof(text) - size);
	put(atrace_marker_fd, text, size);
}

EXPORT void section(const char *name);
void section(const char *name)
{
	atrace_setup();
	if (atrace_enabled_tags & TAG_APP)
		put_marker('B', name);
	if (atrace_enabled_tags & TAG_APP)
		put_marker('E', "");
}

#endif

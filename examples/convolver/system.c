#include "system.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void complain(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fputs("convolver: ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
	va_end(arguments);
}

void *allocate(size_t size)
{
	void *memory;
	if (!posix_memalign(&memory, 64, size))
		return memset(memory, 0, size);
	complain("out of memory");
	return NULL;
}

bool load_library(const char *name, const struct import *imports, const char *remedy)
{
	void *library = dlopen(name, RTLD_NOW);
	for (; library && imports->name; imports++) {
		void *function = dlsym(library, imports->name);
		if (!function)
			break;
		memcpy(imports->pointer, &function, sizeof(function));
	}
	return !imports->name || fail("%s; %s", dlerror(), remedy);
}

int64_t monotonic_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void sleep_until(int64_t ns)
{
	struct timespec until = { (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		continue;
}

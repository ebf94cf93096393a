/* system.h - small helpers. Those that can fail say why on standard error. */
#ifndef CONVOLVER_SYSTEM_H
#define CONVOLVER_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NS_PER_SECOND 1000000000

void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Complains, and evaluates to false. */
#define fail(...) (complain(__VA_ARGS__), false)

/* Zeroed by writing, so that the callback is never the first to touch a page. */
void *allocate(size_t size);

/* Lists of imports end with a zeroed entry. */
struct import {
	const char *name;
	void *pointer; /* the address of a pointer to the function */
};

/* The library stays loaded, since its threads may outlive our use of it. */
bool load_library(const char *name, const struct import *imports, const char *remedy);

int64_t monotonic_ns(void);
void sleep_until(int64_t ns);

#endif

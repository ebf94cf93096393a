/* trace.h - Android's atrace calls, for any Linux program, in C or C++.
 *
 * Link liblagmap, or copy this file, atrace.h and trace.c into the project.
 *
 * A COPY OF trace.c WRITES NOTHING UNLESS IT IS COMPILED WITH -DTRACE_ON. That is the usual cause
 * of an empty trace. liblagmap is built with it.
 *
 * Each call is one write to the kernel's trace_marker; with liblagmap it goes to the in-process
 * capture instead while one is running. Any thread may call. Names are copied, NULL is "(null)",
 * errno is kept, and no call fails. Under LAGMAP_DISABLE they are empty, and need no library.
 */
#ifndef LAGMAP_TRACE_H
#define LAGMAP_TRACE_H

#include <stdint.h>

/* Android's libcutils exports the same names. A shared liblagmap has them renamed by macros. */
#if defined(__ANDROID__) && !defined(atrace_begin_body)
#define LAGMAP_ATRACE_API_ __attribute__((visibility("hidden")))
#else
#define LAGMAP_ATRACE_API_ __attribute__((visibility("default")))
#endif

/* Under -finstrument-functions, a helper's own end would close the section that it began. */
#ifndef LAGMAP_UNTRACED_
#define LAGMAP_UNTRACED_ __attribute__((no_instrument_function))
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifndef LAGMAP_DISABLE

/* A section of the calling thread. An end closes the innermost one. */
LAGMAP_ATRACE_API_ void atrace_begin_body(const char *name);
LAGMAP_ATRACE_API_ void atrace_end_body(void);

/* A section that may overlap others and end on another thread. Name and cookie identify it. */
LAGMAP_ATRACE_API_ void atrace_async_begin_body(const char *name, int32_t cookie);
LAGMAP_ATRACE_API_ void atrace_async_end_body(const char *name, int32_t cookie);

/* The value of a counter of the process. */
LAGMAP_ATRACE_API_ void atrace_int_body(const char *name, int32_t value);
LAGMAP_ATRACE_API_ void atrace_int64_body(const char *name, int64_t value);

#else

#define LAGMAP_EMPTY_(call, parameters, unused) \
	LAGMAP_UNTRACED_ static inline void call parameters \
	{ \
		unused; \
	}

LAGMAP_EMPTY_(atrace_begin_body, (const char *name), (void)name)
LAGMAP_EMPTY_(atrace_end_body, (void), (void)0)
LAGMAP_EMPTY_(atrace_async_begin_body, (const char *name, int32_t cookie),
	      ((void)name, (void)cookie))
LAGMAP_EMPTY_(atrace_async_end_body, (const char *name, int32_t cookie), ((void)name, (void)cookie))
LAGMAP_EMPTY_(atrace_int_body, (const char *name, int32_t value), ((void)name, (void)value))
LAGMAP_EMPTY_(atrace_int64_body, (const char *name, int64_t value), ((void)name, (void)value))

#endif

#ifdef __cplusplus
}
#endif

#endif

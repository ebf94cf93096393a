/* trace.h - Android's atrace calls, for any Linux program, in C or C++.
 *
 * Link liblagmap, or copy this file, atrace.h and trace.c into the project.
 *
 * A COPY OF trace.c WRITES NOTHING UNLESS IT IS COMPILED WITH -DTRACE_ON. That is the usual cause
 * of an empty trace. liblagmap is built with it.
 *
 * Each call is one write to the kernel's trace_marker; with liblagmap it goes to the in-process
 * capture instead while one is running. Any thread may call. Names are copied, NULL is "(null)",
 * errno is kept, and no call fails.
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

#ifdef __cplusplus
extern "C" {
#endif

/* A section of the calling thread. An end closes the innermost one. */
LAGMAP_ATRACE_API_ void atrace_begin_body(const char *name);
LAGMAP_ATRACE_API_ void atrace_end_body(void);

/* A section that may overlap others and end on another thread. Name and cookie identify it. */
LAGMAP_ATRACE_API_ void atrace_async_begin_body(const char *name, int32_t cookie);
LAGMAP_ATRACE_API_ void atrace_async_end_body(const char *name, int32_t cookie);

/* The value of a counter of the process. */
LAGMAP_ATRACE_API_ void atrace_int_body(const char *name, int32_t value);
LAGMAP_ATRACE_API_ void atrace_int64_body(const char *name, int64_t value);

#ifdef __cplusplus
}
#endif

#endif

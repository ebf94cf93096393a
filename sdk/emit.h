/* emit.h - recording events, for the parts of the library that are not behind the public macros.
 *
 * Everything here writes to the calling thread's ring, keeps errno, and does nothing while no
 * capture is running, unless it says otherwise. Some calls *wait*: in stream mode they sleep until
 * a full ring has room, where the macros would drop the event. If its reader stands still for
 * seconds, they too drop until it moves.
 *
 * The lagmap_private_ names are exported for lagmap's own companion libraries, and may change with
 * any release.
 */
#ifndef LM_SDK_EMIT_H
#define LM_SDK_EMIT_H

#include <lagmap/lagmap.h>

#include "base/error.h"
#include "wire/span.h"

/* Without this, every access from a shared library is a call. Only glibc allows it in a library
 * that dlopen loads. */
#ifdef __GLIBC__
#define LM_FAST_TLS __attribute__((tls_model("initial-exec")))
#else
#define LM_FAST_TLS
#endif

/* 0 while no capture is running. It differs for each capture, and in a forked child. */
static inline uint32_t lm_epoch(void)
{
	return __atomic_load_n(&lagmap_epoch_, __ATOMIC_RELAXED);
}

/* Returns `rc`. Unless that is 0, lagmap_error() gives the message from now on. Takes a lock. */
int lm_note_outcome(int rc, const struct lm_error *err);

/* Before the first capture, and before the library is unloaded. 0 or a negative errno value. */
int lm_emit_init(void);
void lm_emit_deinit(void);

/* Lets the capture be saved when the calling thread's stack overflows. A first event does too. */
void lm_emit_guard_stack(void);

/* The calling thread records nothing from now on, even in the program's own malloc. */
void lm_emit_mute(void);

/* What a program would have written to trace_marker. Text outside the grammar is a log line. */
void lm_emit_marker_text(struct lm_span text);

/* The parts of a marker with phase B, E, S, F or C. */
void lm_emit_marker(char phase, const char *name, int64_t number);

/* A B or an E, straight to the kernel's marker. */
void lm_write_marker(char phase, const char *name);

/* When the library is unloaded. */
void lm_close_marker(void);

/* An instant on the thread's track. Waits. lagmap_is_on_(site) must have been true. */
void lm_emit_instant(const struct lagmap_site_ *site, const char *name,
		     const struct lagmap_arg_ *args, size_t count);

/* A slice named "#id". Waits. With no capture running these go to the kernel's marker. */
LAGMAP_API void lagmap_private_method_begin(uint32_t id);
LAGMAP_API void lagmap_private_method_end(uint32_t id);

/* How many of this thread's writes the Android hook has taken, which shows if a probe arrived. */
LAGMAP_API unsigned lagmap_private_diverted_writes(void);

/* The capture's own clock, which is the cycle counter where that is reliable. */
LAGMAP_API uint64_t lagmap_private_ticks(void);

/* About how many ticks make `ns`. Takes a millisecond. */
LAGMAP_API uint64_t lagmap_private_ticks_in(uint64_t ns);

/* A slice whose name stays in memory for good. Waits. `ticks` is 0 for now, or an earlier reading
 * that is not before the thread's latest event. A repaired end gets the argument `repaired`. */
LAGMAP_API void lagmap_private_function_begin(const char *name, uint64_t ticks);
LAGMAP_API void lagmap_private_function_end(uint64_t ticks, bool is_repaired);

/* Has `flush` called before each of this thread's events other than those of functions, so that
 * begins which were held back can go first. NULL ends that. */
LAGMAP_API void lagmap_private_before_events(void (*flush)(void));

#endif

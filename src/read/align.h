/* align.h - the events of several readers on one time line, which is the first reader's.
 *
 * A reader says how far its times are ahead of each clock that it knows. Two readers that know one
 * clock are aligned by it. A marker that two recorders both wrote down counts as a clock, which
 * stood at 0 then. A reader that shares no clock with another is tried on the usual ones.
 */
#ifndef LM_ALIGN_H
#define LM_ALIGN_H

#include "read/source.h"

/* A trace that begins before this has a clock that began with its program. */
#define LM_OWN_CLOCK ((int64_t)1000 * 1000 * 1000)

/* In the order of trust: only the wall clock holds across machines and boots. */
enum lm_shared_clock {
	LM_SHARED_MARKER,
	LM_SHARED_REALTIME,
	LM_SHARED_MONOTONIC,
	LM_SHARED_BOOTTIME,
};

struct lm_clock_offset {
	enum lm_shared_clock clock;
	lm_str marker;
	int64_t ahead, error; /* nanoseconds; the first may be off by the second */
};

struct lm_clock_offsets {
	LM_VEC(struct lm_clock_offset) list;
	bool failed;
};

/* Only the first few are kept. */
void lm_clock_offsets_add(struct lm_clock_offsets *offsets, struct lm_clock_offset offset);

/* Reads all of the source's readers into the sink. No time is negative afterwards. */
int lm_read_aligned(struct lm_source *source, struct lm_sink *sink, struct lm_error *err);

#endif

/* merge.h - reading the records of many threads into one writer.
 *
 * Threads that ran side by side would take turns at every record. So for a format that needs no
 * order, a thread's records come in long runs, and only those that may pair across threads wait.
 */
#ifndef LM_SDK_MERGE_H
#define LM_SDK_MERGE_H

#include "clock.h"
#include "wire/section_watch.h"
#include "writer.h"

/* How far one file has read one ring, or a copy of it. */
struct lm_cursor {
	struct lm_ring *ring;
	const uint64_t *words;
	uint64_t at, end;
	uint32_t depth; /* ends whose begins were overwritten come at depth 0, and are left out */
	int64_t latest; /* the thread's times never go back */
	struct lm_author author;
	bool is_described;
	bool is_final; /* the thread had exited when `end` was read */
	int64_t named_at;
	struct lm_watched_section watched;
};

struct lm_merge {
	struct lm_writer *writer;
	struct lm_timescale *scale;
	uint64_t last_tick; /* later records stay where they are */
	/* An event that was not yet published when this time was merged was still inside its call
	 * then, so this time is as true for it as its own. */
	int64_t merged_until;
};

/* Moves each cursor towards its end, and publishes how far if it reads the ring itself. */
void lm_merge(const struct lm_merge *merge, struct lm_cursor *cursors, size_t count);

/* Moves a copy's cursor past the records before a time. Returns whether there were any. */
bool lm_merge_skip(struct lm_cursor *cursor, struct lm_timescale *scale, int64_t since);

/* Ends the slices that the cursor's thread has left open, as repaired ones. */
void lm_merge_end_slices(struct lm_writer *writer, struct lm_cursor *cursor, int64_t ts);

#endif

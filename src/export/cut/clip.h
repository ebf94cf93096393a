/* clip.h - the events that a cut keeps, with their times clamped to its range.
 *
 * Events may be added in any order, since what is open at an edge is only known later. Their
 * numbers restore the source's order, which clamping leaves in time order. Failure is sticky.
 */
#ifndef LM_CLIP_H
#define LM_CLIP_H

#include "base/sort.h"
#include "base/vec.h"
#include "read/event.h"

/* Goes before every event of the source. */
#define LM_AT_START 0

struct lm_clip {
	int64_t from, to; /* on the trace's clock */
	LM_VEC(struct lm_event) events;
	LM_VEC(struct lm_keyed) order;
	uint64_t lost_categories; /* of slices that are kept by other events than their own */
	bool failed;
};

void lm_clip_deinit(struct lm_clip *clip);

static inline bool lm_clip_holds(const struct lm_clip *clip, int64_t ts)
{
	return clip->from <= ts && ts < clip->to;
}

/* Whether what lasts from `begin` to `end` is in the range for a while, or is an instant in it. */
static inline bool lm_clip_overlaps(const struct lm_clip *clip, int64_t begin, int64_t end)
{
	return begin < clip->to && (end > clip->from || begin >= clip->from);
}

/* Returns the copy's place in `events`, or LM_NONE. Equal numbers keep the order of the calls. */
uint32_t lm_clip_keep(struct lm_clip *clip, const struct lm_event *event, uint64_t number);

/* Puts `events` in order; nothing may be kept after that. */
void lm_clip_sort(struct lm_clip *clip);

#endif

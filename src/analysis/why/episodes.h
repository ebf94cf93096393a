/* episodes.h - the stretches that somebody waited for. */
#ifndef LM_WHY_EPISODES_H
#define LM_WHY_EPISODES_H

#include "analysis/why/causes.h"

enum lm_episode_kind {
	LM_EPISODE_LAUNCH,
	LM_EPISODE_FREEZE,
	LM_EPISODE_LATE_FRAME,
	LM_EPISODE_SLOW_SECTION,
	LM_EPISODE_LATE_CYCLE,
	LM_EPISODE_MISSED_BLOCK,
	/* These were asked about, or stand in where nothing was slow. */
	LM_EPISODE_FRAME,
	LM_EPISODE_SECTION,
	LM_EPISODE_STRETCH,
	LM_EPISODE_KINDS,
};

extern const char *const lm_episode_kind_names[LM_EPISODE_KINDS];

/* Legs without gaps between them. Unused ones are zero. */
struct lm_occurrence {
	struct lm_leg legs[4];
	size_t count;
};

static inline struct lm_occurrence lm_occurrence_on(uint32_t utid, int64_t ts, int64_t end)
{
	return (struct lm_occurrence){ { { utid, ts, end } }, 1 };
}

/* The beat of a periodic thread or section. All zero for any other. */
struct lm_beat {
	int64_t period;	       /* the median time from one start to the next */
	int64_t p90, p99, max; /* of that time */
	uint32_t cycles, late;
};

struct lm_episode {
	enum lm_episode_kind kind;
	lm_str name;
	uint32_t slice;			  /* or LM_NONE */
	int64_t id;			  /* of a launch, a frame or a block; else LM_NULL_I64 */
	int64_t lost;			  /* what it took beyond its due */
	struct lm_occurrence slow, usual; /* the second may have no legs */
	struct lm_beat beat;
	const struct lm_launch *launch; /* NULL for any other kind */
};

static inline int64_t lm_episode_ts(const struct lm_episode *episode)
{
	return episode->slow.legs[0].ts;
}

static inline int64_t lm_occurrence_dur(const struct lm_occurrence *occurrence)
{
	return occurrence->count
		       ? occurrence->legs[occurrence->count - 1].end - occurrence->legs[0].ts
		       : 0;
}

/* A zeroed struct is an empty list. */
struct lm_episodes {
	LM_VEC(struct lm_episode) list;
	bool has_unplaced_misses; /* of real-time blocks, whose stamps are on another clock */
	/* A section that is no episode, as it has nothing to be compared with, and yet far longer
	 * than the worst. Only lm_ask looks for one. */
	lm_str longer_name;
	int64_t longer_dur; /* 0 if there is none */
};

/* Appends those of a process, or with NULL of all, and sorts the list. Where two on a thread are
 * about the same time, the lesser is left out. */
int lm_episodes_find(struct lm_why *why, const struct lm_process_load *process,
		     struct lm_error *err, struct lm_episodes *episodes);

/* The worst first. */
void lm_episodes_sort(struct lm_episodes *episodes);

/* The parts of lm_episodes_find, each in the file of its subject. Those that return a bool return
 * false when out of memory. */

bool lm_episodes_of_launches(const struct lm_why *why, const struct lm_process_load *process,
			     struct lm_episodes *episodes);

/* `main` is the thread to take where the frame shows none. */
struct lm_occurrence lm_frame_occurrence(const struct lm_why *why,
					 const struct lm_drawn_frame *frame, uint32_t main);

/* Appends the frames with an id; with LM_NULL_I64 the late ones. */
#define LM_ANY_FRAME INT64_MAX
bool lm_episodes_of_frames(const struct lm_why *why, const struct lm_process_load *process,
			   int64_t id, struct lm_episodes *episodes);

/* Freezes, slow sections and late cycles. */
bool lm_episodes_of_threads(struct lm_why *why, const struct lm_process_load *process,
			    struct lm_episodes *episodes);

int lm_episodes_of_blocks(const struct lm_why *why, const struct lm_process_load *process,
			  struct lm_error *err, struct lm_episodes *episodes);

#endif

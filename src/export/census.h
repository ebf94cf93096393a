/* census.h - who is who in a stream of events, without the cost of its other rows.
 *
 * A census is a model that is shown most events only for the threads and processes they mention.
 * Two that see the same events give the same utids. Events are numbered from 1 as they are seen.
 */
#ifndef LM_CENSUS_H
#define LM_CENSUS_H

#include "model/model.h"

struct lm_numbered_event {
	struct lm_event event;
	uint64_t number; /* 0 for no event */
};

/* Whose an event is. Neither is set for what belongs to a CPU or to nobody. */
struct lm_owner {
	uint32_t utid;
	uint32_t upid; /* for a thread, only if already known */
};

#define LM_NOBODY ((struct lm_owner){ LM_NONE, LM_NONE })

/* The event that first mentioned a thread. */
struct lm_mention {
	int64_t ts;
	uint64_t number;
};

struct lm_census {
	struct lm_model *model;
	struct lm_trace *trace;		    /* the model's; it only borrows the source */
	LM_VEC(struct lm_mention) mentions; /* by utid */
	uint64_t number;		    /* of the latest event */
};

/* Deinit is safe whatever the result, and on a zeroed struct. */
int lm_census_init(struct lm_census *census, struct lm_source *source, struct lm_error *err);
void lm_census_deinit(struct lm_census *census);

/* Notes whom the event mentions. In both, running out of memory marks the model as failed. */
struct lm_owner lm_census_note(struct lm_census *census, const struct lm_event *event);

/* Also makes the event's rows. */
void lm_census_add_rows(struct lm_census *census, const struct lm_event *event);

/* Whether the event has a place on the timeline, unlike those that only say who is who. */
bool lm_event_shows_time(const struct lm_event *event);

/* When the owner of what began at `begin` ended, or INT64_MAX. Call lm_exits_settle first. */
int64_t lm_census_end_of(const struct lm_census *census, struct lm_owner owner, int64_t begin);

/* The owner's process as it is known now, or LM_NONE. */
uint32_t lm_census_process(const struct lm_census *census, struct lm_owner owner);

#endif

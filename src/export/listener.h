/* listener.h - a model that is given events one at a time, so that their effects can be seen.
 *
 * Two that are given the same events in the same way have the same utids. Events are numbered from
 * 1 as they come. Running out of memory marks the model as failed.
 */
#ifndef LM_LISTENER_H
#define LM_LISTENER_H

#include "model/trackers.h"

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

struct lm_listener {
	struct lm_model *model;
	struct lm_trace *trace;		    /* the model's; it only borrows the source */
	LM_VEC(struct lm_mention) mentions; /* by utid */
	uint64_t number;		    /* of the latest event */
};

/* Deinit is safe whatever the result, and on a zeroed struct. */
int lm_listener_init(struct lm_listener *listener, struct lm_source *source, struct lm_error *err);
void lm_listener_deinit(struct lm_listener *listener);

/* Puts the threads that are new down to the latest event. */
void lm_listener_note_threads(struct lm_listener *listener, int64_t ts);

/* Without `makes_rows`, the event only tells who is who. */
static inline void lm_listener_take(struct lm_listener *listener, const struct lm_event *event,
				    bool makes_rows)
{
	struct lm_error only_memory;
	listener->number++;
	if (makes_rows)
		listener->model->sink.consume(&listener->model->sink, event, 1, &only_memory);
	else
		lm_model_skim(listener->model, event);
	if (LM_UNLIKELY(listener->mentions.count < listener->trace->threads.table.count))
		lm_listener_note_threads(listener, event->ts);
}

/* Whether the event has a place on the timeline, unlike those that only say who is who. */
static inline bool lm_event_shows_time(const struct lm_event *event)
{
	return event->kind != LM_EVENT_CPU_TASK && event->kind != LM_EVENT_FLOW &&
	       !lm_event_says_who(event);
}

/* The owner's process as it is known now, or LM_NONE. */
static inline uint32_t lm_listener_process(const struct lm_listener *listener,
					   struct lm_owner owner)
{
	return owner.utid == LM_NONE ? owner.upid : listener->trace->threads.upid[owner.utid];
}

#endif

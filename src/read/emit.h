/* emit.h - where readers put events.
 *
 * A reader that produces events in time order emits into a relay, which hands them to the sink
 * on a second thread. One that cannot emits into backlogs, one per piece of its input, and
 * delivers them together when all are full.
 */
#ifndef LM_EMIT_H
#define LM_EMIT_H

#include "base/vec.h"
#include "read/event.h"

struct lm_emitter {
	struct lm_event *at, *end;
	void (*make_room)(struct lm_emitter *emitter);
	bool failed; /* events are being thrown away; a reader may as well stop */
};

/* A zeroed event to fill in, valid until the next call. Never NULL. */
static inline struct lm_event *lm_emit(struct lm_emitter *emitter)
{
	if (LM_UNLIKELY(emitter->at == emitter->end))
		emitter->make_room(emitter);
	/* Another core has usually read this memory last, and must give it up. */
	__builtin_prefetch((const char *)emitter->at + 8 * sizeof(struct lm_event), 1);
	return memset(emitter->at++, 0, sizeof(struct lm_event));
}

struct lm_relay;

/* A little of the reader's work, which the sink's thread does when it has no events. Returns
 * whether there was any. */
struct lm_idle_work {
	bool (*run)(void *context);
	void *context;
};

/* With one thread the sink runs on the caller's. `idle` may be zeroed. NULL when out of memory.
 */
struct lm_relay *lm_relay_create(struct lm_sink *sink, unsigned threads, struct lm_idle_work idle);
struct lm_emitter *lm_relay_emitter(struct lm_relay *relay);

/* Delivers what is left, frees the relay and returns the sink's first failure. */
int lm_relay_finish(struct lm_relay *relay, struct lm_error *err);

struct lm_backlog_chunk {
	struct lm_event *events;
	size_t count, capacity;
	bool is_sorted;
	uint16_t *order; /* positions by time; NULL if the events are in that order */
};

/* Events in the order they were read. It must not move once events were emitted. */
struct lm_backlog {
	struct lm_emitter emitter;
	LM_VEC(struct lm_backlog_chunk) chunks;
	struct lm_event discarded; /* what lm_emit returns once memory has run out */
};

void lm_backlog_init(struct lm_backlog *backlog);
void lm_backlog_deinit(struct lm_backlog *backlog);

/* Brings the last chunk's count up to date, for a reader that goes over its events again. */
void lm_backlog_close(struct lm_backlog *backlog);

/* Empties it, and keeps the memory of its last chunk for what comes. */
void lm_backlog_rewind(struct lm_backlog *backlog);

/* Goes over the events of closed backlogs in the order of reading. `break` does not leave it. */
// NOLINTBEGIN(bugprone-macro-parentheses): `event` is declared
#define lm_backlogs_for_each(event, backlogs, backlog_count) \
	for (struct lm_backlog *backlog_ = (backlogs); backlog_ < (backlogs) + (backlog_count); \
	     backlog_++) \
		lm_vec_for_each(struct lm_backlog_chunk, chunk_, &backlog_->chunks) \
			for (struct lm_event *event = chunk_->events; \
			     event < chunk_->events + chunk_->count; event++)
// NOLINTEND(bugprone-macro-parentheses)

/* Does most of the next function's sorting, on several threads. No time may change afterwards. */
void lm_backlog_presort(struct lm_backlog *backlogs, size_t count, unsigned threads);

/* Gives the events of all backlogs to the sink, sorted by time, then in the order of reading.
 * Frees them as it goes; the caller still calls deinit. */
int lm_backlog_deliver(struct lm_backlog *backlogs, size_t count, struct lm_sink *sink,
		       struct lm_error *err);

#endif

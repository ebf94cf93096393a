/* backlog.c - events kept until all are read, then put in order. */
#include "base/sort.h"
#include "read/emit.h"

#define FIRST_CHUNK_EVENTS 256u
#define CHUNK_EVENTS 32768u /* one huge page */
#define BATCH_EVENTS 256

static void free_chunk(struct lm_backlog_chunk *chunk)
{
	lm_block_free(chunk->events, chunk->capacity * sizeof(*chunk->events));
	*chunk = (struct lm_backlog_chunk){ 0 };
}

void lm_backlog_close(struct lm_backlog *backlog)
{
	if (!backlog->chunks.count || backlog->emitter.failed)
		return;
	struct lm_backlog_chunk *last = lm_vec_last(&backlog->chunks);
	last->count = (size_t)(backlog->emitter.at - last->events);
}

static void add_chunk(struct lm_emitter *emitter)
{
	struct lm_backlog *backlog = (struct lm_backlog *)emitter;
	lm_backlog_close(backlog);
	struct lm_backlog_chunk chunk = {
		.capacity = backlog->chunks.count ? CHUNK_EVENTS : FIRST_CHUNK_EVENTS,
	};
	if (!emitter->failed)
		chunk.events = lm_block_grow(NULL, 0, chunk.capacity * sizeof(*chunk.events));
	if (!chunk.events || !lm_vec_append(&backlog->chunks, chunk)) {
		free_chunk(&chunk);
		chunk = (struct lm_backlog_chunk){ &backlog->discarded, 0, 1 };
		emitter->failed = true;
	}
	emitter->at = chunk.events;
	emitter->end = chunk.events + chunk.capacity;
}

void lm_backlog_init(struct lm_backlog *backlog)
{
	*backlog = (struct lm_backlog){ .emitter.make_room = add_chunk };
}

void lm_backlog_deinit(struct lm_backlog *backlog)
{
	lm_vec_for_each(struct lm_backlog_chunk, chunk, &backlog->chunks)
		free_chunk(chunk);
	lm_vec_deinit(&backlog->chunks);
}

/* All chunks in the order of reading. A key's value is a chunk's position and an event's in it. */
struct delivery {
	LM_VEC(struct lm_backlog_chunk *) chunks;
	LM_VEC(struct lm_keyed) keys;
};

static struct lm_event *event_of(const struct delivery *delivery, const struct lm_keyed *key)
{
	return &delivery->chunks.items[key->value >> 32]->events[(uint32_t)key->value];
}

static bool is_in_order(const struct delivery *delivery)
{
	int64_t latest = INT64_MIN;
	lm_vec_for_each(struct lm_backlog_chunk *, chunk, &delivery->chunks) {
		const struct lm_event *event = (*chunk)->events, *end = event + (*chunk)->count;
		for (; event < end; event++) {
			if (event->ts < latest)
				return false;
			latest = event->ts;
		}
	}
	return true;
}

static bool sort(struct delivery *delivery, size_t total)
{
	if (!lm_vec_reserve(&delivery->keys, total))
		return false;
	for (size_t i = 0; i < delivery->chunks.count; i++) {
		const struct lm_backlog_chunk *chunk = delivery->chunks.items[i];
		for (size_t j = 0; j < chunk->count; j++)
			delivery->keys.items[delivery->keys.count++] =
				(struct lm_keyed){ chunk->events[j].ts, (uint64_t)i << 32 | j };
	}
	return lm_sort_keyed(delivery->keys.items, total);
}

static int deliver_sorted(struct delivery *delivery, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_event batch[BATCH_EVENTS];
	int rc = 0;
	for (size_t from = 0; !rc && from < delivery->keys.count; from += BATCH_EVENTS) {
		size_t count = LM_MIN(BATCH_EVENTS, delivery->keys.count - from);
		for (size_t i = 0; i < count; i++) {
			const struct lm_keyed *key = &delivery->keys.items[from + i];
			batch[i] = *event_of(delivery, key);
			/* From here on a chunk's count is what it has left to give. */
			struct lm_backlog_chunk *chunk = delivery->chunks.items[key->value >> 32];
			if (!--chunk->count)
				free_chunk(chunk);
		}
		rc = sink->consume(sink, batch, count, err);
	}
	return rc;
}

static int deliver_as_read(struct delivery *delivery, struct lm_sink *sink, struct lm_error *err)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < delivery->chunks.count; i++) {
		struct lm_backlog_chunk *chunk = delivery->chunks.items[i];
		rc = sink->consume(sink, chunk->events, chunk->count, err);
		free_chunk(chunk);
	}
	return rc;
}

int lm_backlog_deliver(struct lm_backlog *backlogs, size_t count, struct lm_sink *sink,
		       struct lm_error *err)
{
	struct delivery delivery = { 0 };
	size_t total = 0;
	bool failed = false;
	for (size_t i = 0; i < count; i++) {
		lm_backlog_close(&backlogs[i]);
		failed |= backlogs[i].emitter.failed;
		lm_vec_for_each(struct lm_backlog_chunk, chunk, &backlogs[i].chunks) {
			failed |= !lm_vec_append(&delivery.chunks, chunk);
			total += chunk->count;
		}
	}

	int rc;
	if (!failed && is_in_order(&delivery))
		rc = deliver_as_read(&delivery, sink, err);
	else if (!failed && sort(&delivery, total))
		rc = deliver_sorted(&delivery, sink, err);
	else
		rc = lm_fail_memory(err);
	lm_vec_deinit(&delivery.keys);
	lm_vec_deinit(&delivery.chunks);
	return rc;
}

/* backlog.c - events kept until all are read, then put in order. */
#include <stdlib.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "read/emit.h"

#define FIRST_CHUNK_EVENTS 256u
#define CHUNK_EVENTS 32768u /* one huge page */
#define BATCH_EVENTS 256
#define EVENTS_AHEAD 8

static void free_chunk(struct lm_backlog_chunk *chunk)
{
	lm_block_free(chunk->events, chunk->capacity * sizeof(*chunk->events));
	free(chunk->order);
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

void lm_backlog_rewind(struct lm_backlog *backlog)
{
	struct lm_backlog_chunk *chunks = backlog->chunks.items;
	if (!backlog->chunks.count || backlog->emitter.failed)
		return;
	for (size_t i = 0; i + 1 < backlog->chunks.count; i++)
		free_chunk(&chunks[i]);
	chunks[0] = *lm_vec_last(&backlog->chunks);
	chunks[0].count = 0;
	backlog->chunks.count = 1;
	backlog->emitter.at = chunks[0].events;
}

typedef LM_VEC(struct lm_backlog_chunk *) chunk_vec;

/* In the order of reading. False when out of memory, now or before. */
static bool list_chunks(struct lm_backlog *backlogs, size_t count, chunk_vec *out)
{
	bool is_kept = true;
	for (size_t i = 0; i < count; i++) {
		lm_backlog_close(&backlogs[i]);
		is_kept &= !backlogs[i].emitter.failed;
		lm_vec_for_each(struct lm_backlog_chunk, chunk, &backlogs[i].chunks)
			is_kept &= !chunk->count || lm_vec_append(out, chunk);
	}
	return is_kept;
}

/* A chunk stays unsorted when memory runs out. */
static void sort_chunk(void *chunks, size_t job, unsigned worker)
{
	(void)worker;
	struct lm_backlog_chunk *chunk = ((struct lm_backlog_chunk **)chunks)[job];
	size_t ordered = 1;
	while (!chunk->is_sorted && ordered < chunk->count &&
	       chunk->events[ordered - 1].ts <= chunk->events[ordered].ts)
		ordered++;
	chunk->is_sorted |= ordered >= chunk->count;
	if (chunk->is_sorted)
		return;
	struct lm_keyed *keys = malloc(chunk->count * sizeof(*keys));
	for (size_t i = 0; keys && i < chunk->count; i++)
		keys[i] = (struct lm_keyed){ chunk->events[i].ts, i };
	uint16_t *order = NULL;
	if (keys && lm_sort_keyed(keys, chunk->count))
		order = malloc(chunk->count * sizeof(*order));
	for (size_t i = 0; order && i < chunk->count; i++)
		order[i] = (uint16_t)keys[i].value;
	chunk->order = order;
	chunk->is_sorted = order;
	free(keys);
}

void lm_backlog_presort(struct lm_backlog *backlogs, size_t count, unsigned threads)
{
	chunk_vec chunks = { 0 };
	if (list_chunks(backlogs, count, &chunks))
		lm_parallel_for(chunks.count, threads, sort_chunk, chunks.items);
	lm_vec_deinit(&chunks);
}

static const struct lm_event *event_at(const struct lm_backlog_chunk *chunk, size_t rank)
{
	return &chunk->events[chunk->order ? chunk->order[rank] : rank];
}

/* Of the heap's first item, the one that comes next. */
static struct lm_keyed rival_of(const struct lm_keyed *heap, size_t count)
{
	if (count < 3)
		return count == 2 ? heap[1] : (struct lm_keyed){ INT64_MAX, UINT64_MAX };
	return heap[1 + lm_keyed_precedes(heap[2], heap[1])];
}

/* A head's value is a chunk's position, and below that how many events the chunk has given. */
static int merge(struct lm_backlog_chunk **chunks, struct lm_keyed *heap, size_t count,
		 struct lm_sink *sink, struct lm_error *err)
{
	struct lm_event batch[BATCH_EVENTS];
	size_t filled = 0;
	int rc = 0;
	while (!rc && count) {
		struct lm_keyed head = heap[0], rival = rival_of(heap, count);
		struct lm_backlog_chunk *chunk = chunks[head.value >> 32];
		size_t rank = (uint32_t)head.value;
		struct lm_keyed last = { event_at(chunk, chunk->count - 1)->ts, head.value };
		if (!chunk->order && lm_keyed_precedes(last, rival)) {
			rc = filled ? sink->consume(sink, batch, filled, err) : 0;
			rc = rc ? rc
				: sink->consume(sink, chunk->events + rank, chunk->count - rank,
						err);
			filled = 0;
			rank = chunk->count;
		}
		for (; rank < chunk->count; rank++, head.value++) {
			__builtin_prefetch(
				event_at(chunk, LM_MIN(rank + EVENTS_AHEAD, chunk->count - 1)));
			head.key = event_at(chunk, rank)->ts;
			if (filled == BATCH_EVENTS || !lm_keyed_precedes(head, rival))
				break;
			batch[filled++] = *event_at(chunk, rank);
		}
		if (rank == chunk->count) {
			free_chunk(chunk);
			head = heap[--count];
		}
		lm_heap_replace(heap, count, head);
		if (filled == BATCH_EVENTS || (filled && !count)) {
			rc = sink->consume(sink, batch, filled, err);
			filled = 0;
		}
	}
	return rc;
}

int lm_backlog_deliver(struct lm_backlog *backlogs, size_t count, struct lm_sink *sink,
		       struct lm_error *err)
{
	chunk_vec chunks = { 0 };
	LM_VEC(struct lm_keyed) heap = { 0 };
	bool is_kept = list_chunks(backlogs, count, &chunks) && lm_vec_reserve(&heap, chunks.count);
	uint64_t total = 0;
	for (size_t i = 0; is_kept && i < chunks.count; i++) {
		const struct lm_backlog_chunk *chunk = chunks.items[i];
		sort_chunk(chunks.items, i, 0);
		is_kept = chunk->is_sorted;
		total += chunk->count;
		lm_heap_push(heap.items, i,
			     (struct lm_keyed){ event_at(chunk, 0)->ts, (uint64_t)i << 32 });
	}
	sink->expected = total;
	int rc = is_kept ? merge(chunks.items, heap.items, chunks.count, sink, err)
			 : lm_fail_memory(err);
	lm_vec_deinit(&heap);
	lm_vec_deinit(&chunks);
	return rc;
}

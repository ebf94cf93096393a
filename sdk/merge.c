#include "merge.h"

#include <errno.h>
#include <stdlib.h>

#define FLUSH_BYTES (256 << 10)

/* An entry of a heap, with the earliest at the top. */
struct next {
	uint64_t ticks;
	struct lm_cursor *cursor;
};

/* The cursor's next record, past any padding, or NULL. */
LM_ALWAYS_INLINE const uint64_t *peek(struct lm_cursor *cursor, uint64_t mask)
{
	while (cursor->at < cursor->end) {
		const uint64_t *record = &cursor->words[cursor->at & mask];
		if (LM_LIKELY(record[0] != LM_RECORD_PADDING))
			return record;
		cursor->at += LM_CHUNK_WORDS - cursor->at % LM_CHUNK_WORDS;
	}
	return NULL;
}

static void release_read(const struct lm_cursor *cursor)
{
	if (cursor->words == cursor->ring->words)
		atomic_store_explicit(&cursor->ring->tail, cursor->at, memory_order_release);
}

static void put_full(struct lm_writer *writer, const struct lm_cursor *cursor,
		     const uint64_t *words)
{
	struct lm_record_arg args[LM_MOST_ARGS];
	struct lm_record record = lm_record_load(words, args);
	writer->format->put_full(writer, &cursor->author, cursor->latest, &record);
}

LM_ALWAYS_INLINE void put(const struct lm_merge *merge, struct lm_cursor *cursor,
			  const uint64_t *record)
{
	enum lm_record_kind kind = lm_header_kind(record[0]);
	if (lm_record_ends(kind) && !cursor->depth)
		return;
	cursor->depth += (uint32_t)(lm_record_begins(kind) - lm_record_ends(kind));
	int64_t ts = lm_timescale_ns(merge->scale, record[1]);
	cursor->latest = LM_MAX(cursor->latest, ts);
	struct lm_writer *writer = merge->writer;
	if (lm_record_is_brief(kind))
		writer->format->put_brief(writer, &cursor->author, cursor->latest, record[0]);
	else
		put_full(writer, cursor, record);
}

/* Writes the cursor's records up to a time. Returns the next one, or NULL. */
static const uint64_t *put_run(const struct lm_merge *merge, struct lm_cursor *cursor,
			       uint64_t last_tick)
{
	const uint64_t *record, mask = cursor->ring->mask;
	while ((record = peek(cursor, mask)) && record[1] <= last_tick) {
		put(merge, cursor, record);
		cursor->at += lm_header_words(record[0]);
		if (LM_UNLIKELY(merge->writer->packets.bytes.size >= FLUSH_BYTES)) {
			release_read(cursor);
			lm_writer_flush(merge->writer);
		}
	}
	release_read(cursor);
	return record;
}

static void sift_down(struct next *heap, size_t count, size_t at)
{
	struct next moved = heap[at];
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1].ticks < heap[child].ticks;
		if (moved.ticks <= heap[child].ticks)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static void prepare(const struct lm_merge *merge, struct lm_cursor *cursor, uint64_t ticks)
{
	struct lm_writer *writer = merge->writer;
	int64_t ts = lm_timescale_ns(merge->scale, ticks);
	lm_writer_begin(writer, ts);
	if (!cursor->is_described && writer->format->put_author)
		writer->format->put_author(writer, &cursor->author, ts);
	cursor->is_described = true;
	if (writer->format->needs_order && !cursor->ring->has_past_times)
		cursor->latest = LM_MAX(cursor->latest, merge->merged_until);
}

void lm_merge(const struct lm_merge *merge, struct lm_cursor *cursors, size_t count)
{
	struct next *heap = malloc((count + 1) * sizeof(*heap));
	if (!heap) {
		merge->writer->error = ENOMEM;
		for (size_t i = 0; i < count; i++) {
			cursors[i].at = cursors[i].end;
			release_read(&cursors[i]);
		}
		return;
	}
	size_t size = 0;
	for (size_t i = 0; i < count; i++) {
		const uint64_t *record = peek(&cursors[i], cursors[i].ring->mask);
		if (record) {
			prepare(merge, &cursors[i], record[1]);
			heap[size++] = (struct next){ record[1], &cursors[i] };
		}
	}
	for (size_t i = size / 2; i-- > 0;)
		sift_down(heap, size, i);

	while (size && heap[0].ticks <= merge->last_tick) {
		uint64_t until = merge->last_tick;
		for (size_t child = 1; child < LM_MIN(size, 3); child++)
			until = LM_MIN(until, heap[child].ticks);
		const uint64_t *record = put_run(merge, heap[0].cursor, until);
		if (record)
			heap[0].ticks = record[1];
		else
			heap[0] = heap[--size];
		sift_down(heap, size, 0);
	}
	free(heap);
}

#include "merge.h"

#include <errno.h>

#include "wire/heap.h"

#define FLUSH_BYTES (256 << 10)
/* Up to this many threads, a pass allocates nothing. */
#define FEW_CURSORS 128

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

/* These two move the cursor past what they write. */
static void put_full(const struct lm_merge *merge, struct lm_cursor *cursor, const uint64_t *words)
{
	struct lm_record_arg args[LM_MOST_ARGS];
	struct lm_record record = lm_record_load(words, args);
	int64_t ts = lm_timescale_ns(merge->scale, words[1]);
	cursor->latest = LM_MAX(cursor->latest, ts);
	cursor->depth += lm_record_begins(record.kind);
	cursor->at += lm_header_words(words[0]);
	merge->writer->format->put_full(merge->writer, &cursor->author, cursor->latest, &record);
}

/* Those that follow `first` without a break, up to a time. */
static void put_briefs(const struct lm_merge *merge, struct lm_cursor *cursor,
		       const uint64_t *first, uint64_t last_tick)
{
	struct lm_brief briefs[LM_MOST_BRIEFS];
	uint64_t words =
		LM_MIN(cursor->end - cursor->at, LM_CHUNK_WORDS - cursor->at % LM_CHUNK_WORDS);
	const uint64_t *record = first,
		       *end = first + LM_MIN(words, LM_MOST_BRIEFS * LM_BRIEF_WORDS);
	size_t count = 0;
	uint32_t depth = cursor->depth;
	int64_t latest = cursor->latest;
	for (; record < end; record += LM_BRIEF_WORDS) {
		enum lm_record_kind kind = lm_header_kind(record[0]);
		if (kind == LM_RECORD_PADDING || !lm_record_is_brief(kind) || record[1] > last_tick)
			break;
		if (lm_record_ends(kind) && !depth)
			continue;
		depth += lm_record_ends(kind) ? -1 : 1;
		int64_t ts = lm_timescale_ns(merge->scale, record[1]);
		latest = LM_MAX(latest, ts);
		briefs[count++] = (struct lm_brief){ latest, record[0] };
	}
	cursor->depth = depth;
	cursor->latest = latest;
	cursor->at += (uint64_t)(record - first);
	merge->writer->format->put_briefs(merge->writer, &cursor->author, briefs, count);
}

/* Writes the cursor's records until one must wait for another thread's, the first of which has the
 * time `others_tick`. Returns that record, or NULL. */
static const uint64_t *put_run(const struct lm_merge *merge, struct lm_cursor *cursor,
			       uint64_t others_tick)
{
	const uint64_t *record, mask = cursor->ring->mask;
	bool needs_order = merge->writer->format->needs_order;
	while ((record = peek(cursor, mask))) {
		enum lm_record_kind kind = lm_header_kind(record[0]);
		uint64_t last_tick = needs_order || lm_record_may_pair_across_threads(kind)
					     ? others_tick
					     : merge->last_tick;
		if (record[1] > last_tick)
			break;
		if (lm_record_is_brief(kind))
			put_briefs(merge, cursor, record, last_tick);
		else
			put_full(merge, cursor, record);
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
	struct next few[FEW_CURSORS];
	struct next *heap = count <= LM_COUNT(few) ? few : lm_realloc(NULL, count * sizeof(*heap));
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
	if (heap != few)
		lm_free(heap);
}

bool lm_merge_skip(struct lm_cursor *cursor, struct lm_timescale *scale, int64_t since)
{
	bool has_any = false;
	for (const uint64_t *record; (record = peek(cursor, cursor->ring->mask)) &&
				     lm_timescale_ns(scale, record[1]) < since;
	     has_any = true)
		cursor->at += lm_header_words(record[0]);
	return has_any;
}

void lm_merge_end_slices(struct lm_writer *writer, struct lm_cursor *cursor, int64_t ts)
{
	struct lm_brief end = { LM_MAX(ts, cursor->latest), LM_RECORD_REPAIRED_END };
	for (; cursor->depth; cursor->depth--)
		writer->format->put_briefs(writer, &cursor->author, &end, 1);
}

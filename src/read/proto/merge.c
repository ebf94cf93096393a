/* merge.c - the second pass: all queues merged by time and given to the sink.
 *
 * The order among events of equal time decides rows, so it is Perfetto's: the queue being drained
 * goes on, and otherwise the one created first.
 */
#include <stdlib.h>

#include "read/proto/part_decoder.h"
#include "read/proto/queue.h"

#define ENDED INT64_MAX
#define BATCH_EVENTS 128
/* About as many bytes of the input as may stay mapped. */
#define RELEASE_EVERY ((size_t)8 << 20)
#define PROGRESS_FROM 0.25

/* A node of a tournament: the earliest head among the queues below it. */
struct head {
	int64_t ts;
	size_t queue;
};

/* Compact events say neither who emitted them nor who is switched out: the one who runs. */
struct running {
	bool is_known;
	int16_t prio;
	int32_t tid;
	lm_str comm;
};

struct cursor {
	const struct lm_event *at, *end;
	struct running *running; /* on the queue's CPU */
	struct lm_queue queue;
};

struct merge {
	struct lm_proto_reader *reader;
	struct lm_parts *parts;
	struct cursor *cursors;
	size_t queue_count;
	struct head *tree; /* the root is node 1, and the leaves follow node `leaves` */
	size_t leaves;
	size_t part_count, parts_taken, parts_released;
	struct running cpus[LM_MOST_CPUS];
	struct lm_event batch[BATCH_EVENTS];
	bool failed;
};

static void set_head(const struct merge *merge, size_t queue, int64_t ts)
{
	struct head *tree = merge->tree, best = { ts, queue };
	size_t node = merge->leaves + queue;
	for (tree[node] = best; node > 1; tree[node /= 2] = best) {
		/* The left sibling wins a tie. Which one wins cannot be predicted: no branch. */
		const struct head *other = &tree[node ^ 1];
		size_t mask = 0 - (size_t)(other->ts - (int64_t)(node & 1) < best.ts);
		best.queue ^= (best.queue ^ other->queue) & mask;
		best.ts = LM_MIN(best.ts, other->ts);
	}
}

/* The queues are at many places at once; the few pages that they are in come back. */
static void note_progress(struct merge *merge)
{
	struct lm_proto_reader *reader = merge->reader;
	size_t bytes_per_part = reader->bytes.size / merge->part_count;
	if ((merge->parts_taken - merge->parts_released) * bytes_per_part < RELEASE_EVERY)
		return;
	merge->parts_released = merge->parts_taken;
	lm_input_release(reader->input, reader->bytes);
	double share = (double)merge->parts_taken / (double)merge->part_count;
	lm_source_progress(reader->source, PROGRESS_FROM + (1 - PROGRESS_FROM) * share);
}

/* Returns the time of the queue's next event. */
static int64_t refill(struct merge *merge, struct cursor *cursor)
{
	struct lm_queue *queue = &cursor->queue;
	size_t taken = queue->next_part;
	merge->failed |= !lm_queue_refill(queue, merge->reader, merge->parts);
	if (merge->failed || !queue->stretch.events.count)
		return ENDED;
	merge->parts_taken += queue->next_part - taken;
	note_progress(merge);
	cursor->at = queue->stretch.events.items;
	cursor->end = cursor->at + queue->stretch.events.count;
	return cursor->at->ts;
}

/* Around the start, kernel events count in part or not at all. Returns whether this one stays. */
static bool trim_start(struct lm_proto_reader *reader, const struct running *running,
		       struct lm_event *event)
{
	bool is_compact = event->flags & LM_EVENT_COMPACT;
	bool is_listed = !(event->flags & LM_EVENT_UNLISTED);
	if (event->ts < reader->tracing_started) {
		if (is_listed)
			lm_proto_count(reader, LM_STAT_FTRACE_BEFORE_START);
		return false;
	}
	if (is_compact && !running->is_known) {
		bool is_switch = event->kind == LM_EVENT_SWITCH;
		lm_proto_count(reader, is_switch ? LM_STAT_COMPACT_SWITCH_SKIPPED
						 : LM_STAT_COMPACT_WAKING_SKIPPED);
		event->kind = LM_EVENT_CPU_TASK;
		event->flags |= LM_EVENT_UNLISTED;
		return is_switch;
	}
	if (event->ts >= reader->all_cpus_valid)
		return true;
	event->flags |= LM_EVENT_EARLY;
	if (is_compact)
		return true;
	bool stays = is_listed && event->kind != LM_EVENT_SWITCH;
	event->kind = LM_EVENT_OTHER;
	return stays;
}

/* Fills in what only the merged order can tell. Returns whether the event stays. */
static inline bool complete(struct lm_proto_reader *reader, struct running *running, int64_t start,
			    struct lm_event *event)
{
	if (!lm_event_is_kernel(event))
		return event->kind != LM_EVENT_NOTHING;
	if (LM_UNLIKELY(event->ts < start || !running->is_known) &&
	    !trim_start(reader, running, event))
		return false;
	bool is_compact = event->flags & LM_EVENT_COMPACT;
	event->tid |= running->tid & -(int32_t)is_compact;
	if (event->kind != LM_EVENT_SWITCH && event->kind != LM_EVENT_CPU_TASK)
		return true;
	if (is_compact) {
		event->kernel.sched_switch.prev_tid = running->tid;
		event->kernel.sched_switch.prev_comm = running->comm;
		event->kernel.sched_switch.prev_prio = running->prio;
	}
	*running = (struct running){ true, event->kernel.sched_switch.next_prio,
				     event->kernel.sched_switch.next_tid,
				     event->kernel.sched_switch.next_comm };
	return true;
}

static void start(struct merge *merge)
{
	const struct lm_proto_reader *reader = merge->reader;
	for (size_t node = 1; node < 2 * merge->leaves; node++)
		merge->tree[node].ts = ENDED;
	for (size_t number = 0; number < merge->queue_count; number++)
		merge->part_count += lm_parts_in_queue(reader, number);
	for (size_t number = 0; number < merge->queue_count; number++) {
		struct cursor *cursor = &merge->cursors[number];
		cursor->queue.number = number;
		cursor->running =
			&merge->cpus[number < LM_TOKEN_QUEUES
					     ? 0
					     : reader->queues.items[number - LM_TOKEN_QUEUES].cpu];
		set_head(merge, number, refill(merge, cursor));
	}
}

static int run(struct merge *merge, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_proto_reader *reader = merge->reader;
	int64_t valid_from = LM_MAX(reader->tracing_started, reader->all_cpus_valid);
	const struct head *first = &merge->tree[1];
	size_t number = first->queue;
	int rc = 0;
	while (!rc && first->ts != ENDED && !merge->failed) {
		size_t count = 0;
		while (count < BATCH_EVENTS && first->ts != ENDED) {
			struct cursor *cursor = &merge->cursors[number];
			struct running *running = cursor->running;
			merge->batch[count] = *cursor->at++;
			int64_t next =
				cursor->at != cursor->end ? cursor->at->ts : refill(merge, cursor);
			set_head(merge, number, next);
			number = first->ts < next ? first->queue : number;
			count += complete(reader, running, valid_from, &merge->batch[count]);
		}
		if (count)
			rc = sink->consume(sink, merge->batch, count, err);
	}
	return rc;
}

int lm_proto_read(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_proto_reader *reader = (struct lm_proto_reader *)base;
	struct merge *merge = calloc(1, sizeof(*merge));
	if (!merge)
		return lm_fail_memory(err);
	merge->reader = reader;
	merge->queue_count = LM_TOKEN_QUEUES + reader->queues.count;
	for (merge->leaves = 1; merge->leaves < merge->queue_count;)
		merge->leaves *= 2;
	merge->cursors = calloc(merge->queue_count, sizeof(*merge->cursors));
	merge->tree = calloc(2 * merge->leaves, sizeof(*merge->tree));
	merge->parts = merge->cursors && merge->tree ? lm_parts_create(reader) : NULL;

	int rc = 0;
	if (merge->parts) {
		start(merge);
		rc = run(merge, sink, err);
	}
	lm_proto_kept(reader, merge->parts && !merge->failed);
	lm_parts_destroy(merge->parts);
	for (size_t i = 0; merge->cursors && i < merge->queue_count; i++)
		lm_vec_deinit(&merge->cursors[i].queue.stretch.events);
	free(merge->cursors);
	free(merge->tree);
	free(merge);

	if (!rc && !reader->source->was_read)
		lm_proto_apply_symbols(reader);
	lm_input_release(reader->input, reader->bytes);
	return !rc && (reader->failed || reader->clocks.failed) ? lm_fail_memory(err) : rc;
}

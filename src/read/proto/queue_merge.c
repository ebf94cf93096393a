/* queue_merge.c - the second pass: all queues merged by time and relayed to the sink.
 *
 * The order among events of equal time decides rows, so it is Perfetto's: the queue being drained
 * goes on, and otherwise the one created first.
 */
#include <stdlib.h>

#include "read/proto/part_decoder.h"
#include "read/proto/queue.h"

#define ENDED INT64_MAX
/* About as many bytes of the input as may stay mapped. */
#define RELEASE_EVERY ((size_t)2 << 20)
#define PROGRESS_FROM 0.25

/* The queues' heads play a tournament. A head is one number, so that a match is one comparison:
 * its time since `base` and below that its queue. Times too far ahead all read as FAR, and when
 * only such are left the base moves up. */
#define QUEUE_BITS 12
#define FAR (UINT64_MAX >> QUEUE_BITS)
_Static_assert(LM_TOKEN_QUEUES + LM_QUEUE_KINDS * LM_MOST_CPUS <= 1 << QUEUE_BITS, "queues fit");

/* Compact events say neither who emitted them nor who is switched out: the one who runs. */
struct running {
	bool is_known;
	int16_t prio;
	int32_t tid;
	lm_str comm;
};

struct queue_cursor {
	const struct lm_event *at, *end;
	struct running *running; /* on the queue's CPU */
	struct lm_queue queue;
};

struct merge {
	struct lm_proto_reader *reader;
	struct lm_parts *parts;
	struct queue_cursor *cursors;
	size_t queue_count;
	int64_t base;
	uint64_t *tree; /* the root is node 1, and the leaves follow node `leaves` */
	size_t leaves;
	size_t part_count, parts_taken, parts_released, events_taken;
	struct lm_sink *sink;
	struct running cpus[LM_MOST_CPUS];
	bool failed;
};

static uint64_t head_of(const struct merge *merge, size_t queue, int64_t ts)
{
	return LM_MIN((uint64_t)(ts - merge->base), FAR) << QUEUE_BITS | queue;
}

/* Returns the winner. */
static inline uint64_t set_head(uint64_t *tree, size_t node, uint64_t head)
{
	for (tree[node] = head; node > 1; tree[node /= 2] = head)
		head = LM_MIN(head, tree[node ^ 1]);
	return head;
}

static inline int64_t next_time(const struct queue_cursor *cursor)
{
	return cursor->at != cursor->end ? cursor->at->ts : ENDED;
}

/* False when all queues have ended. */
static bool move_base(struct merge *merge)
{
	merge->base = ENDED;
	for (size_t queue = 0; queue < merge->queue_count; queue++)
		merge->base = LM_MIN(merge->base, next_time(&merge->cursors[queue]));
	for (size_t queue = 0; queue < merge->queue_count; queue++)
		set_head(merge->tree, merge->leaves + queue,
			 head_of(merge, queue, next_time(&merge->cursors[queue])));
	return merge->base != ENDED;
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
	merge->sink->expected = (uint64_t)((double)merge->events_taken / share);
	lm_source_progress(reader->source, PROGRESS_FROM + (1 - PROGRESS_FROM) * share);
}

static void refill(struct merge *merge, struct queue_cursor *cursor)
{
	struct lm_queue *queue = &cursor->queue;
	size_t taken = queue->next_part;
	merge->failed |= !lm_queue_refill(queue, merge->reader, merge->parts);
	if (merge->failed || !queue->stretch.events.count)
		return;
	merge->parts_taken += queue->next_part - taken;
	merge->events_taken += queue->stretch.events.count;
	note_progress(merge);
	cursor->at = queue->stretch.events.items;
	cursor->end = cursor->at + queue->stretch.events.count;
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
		merge->tree[node] = UINT64_MAX;
	for (size_t number = 0; number < merge->queue_count; number++)
		merge->part_count += lm_parts_in_queue(reader, number);
	for (size_t number = 0; number < merge->queue_count; number++) {
		struct queue_cursor *cursor = &merge->cursors[number];
		cursor->queue.number = number;
		cursor->running =
			&merge->cpus[number < LM_TOKEN_QUEUES
					     ? 0
					     : reader->queues.items[number - LM_TOKEN_QUEUES].cpu];
		refill(merge, cursor);
	}
}

/* Up to the first head that is FAR. */
static void drain(struct merge *merge, struct lm_emitter *out)
{
	struct lm_proto_reader *reader = merge->reader;
	int64_t valid_from = LM_MAX(reader->tracing_started, reader->all_cpus_valid);
	uint64_t first = merge->tree[1];
	while (first >> QUEUE_BITS != FAR && !merge->failed && !out->failed) {
		if (out->at == out->end)
			out->make_room(out);
		struct lm_event *event = out->at, *end = out->end;
		while (event < end && first >> QUEUE_BITS != FAR) {
			size_t queue = first % (1 << QUEUE_BITS);
			struct queue_cursor *cursor = &merge->cursors[queue];
			__builtin_prefetch((const char *)event + 8 * sizeof(*event), 1);
			*event = *cursor->at++;
			if (LM_UNLIKELY(cursor->at == cursor->end))
				refill(merge, cursor);
			__builtin_prefetch((const char *)cursor->at + 4 * sizeof(*event));
			uint64_t own = head_of(merge, queue, next_time(cursor));
			first = set_head(merge->tree, merge->leaves + queue, own);
			first = (first ^ own) >> QUEUE_BITS ? first : own;
			event += complete(reader, cursor->running, valid_from, event);
		}
		out->at = event;
	}
}

static int merge_into(struct merge *merge, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_relay *relay =
		lm_relay_create(sink, merge->reader->source->options.threads,
				(struct lm_idle_work){ lm_parts_work_ahead, merge->parts });
	if (!relay)
		return lm_fail_memory(err);
	struct lm_emitter *out = lm_relay_emitter(relay);
	start(merge);
	while (!merge->failed && !out->failed && move_base(merge))
		drain(merge, out);
	return lm_relay_finish(relay, err);
}

int lm_proto_read(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_proto_reader *reader = (struct lm_proto_reader *)base;
	struct merge *merge = calloc(1, sizeof(*merge));
	if (!merge)
		return lm_fail_memory(err);
	merge->reader = reader;
	merge->sink = sink;
	merge->queue_count = LM_TOKEN_QUEUES + reader->queues.count;
	for (merge->leaves = 1; merge->leaves < merge->queue_count;)
		merge->leaves *= 2;
	merge->cursors = calloc(merge->queue_count, sizeof(*merge->cursors));
	merge->tree = calloc(2 * merge->leaves, sizeof(*merge->tree));
	merge->parts = merge->cursors && merge->tree ? lm_parts_create(reader) : NULL;

	int rc = merge->parts ? merge_into(merge, sink, err) : 0;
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

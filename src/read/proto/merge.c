/* merge.c - the second pass: all queues merged by time and decoded.
 *
 * The order among events of equal time decides rows, so it is Perfetto's: the queue being drained
 * goes on, and otherwise the one created first. Packets are queue 0 and track events queue 1.
 */
#include <stdlib.h>

#include "read/proto/kernel_events.h"

#define TOKEN_QUEUES 2
#define ENDED INT64_MAX
#define RELEASE_EVERY ((size_t)8 << 20)
#define PROGRESS_FROM 0.25

/* A node of a tournament: the earliest head among the queues below it. */
struct head {
	int64_t ts;
	size_t queue;
};

struct queue {
	size_t position;
	struct lm_queue_cursor cursor; /* of a kernel queue */
};

struct merge {
	struct lm_proto_pass pass;
	struct lm_kernel_events_decoder *kernel_events;
	struct queue *queues;
	size_t queue_count;
	struct head *tree; /* the root is node 1, and the leaves follow node `leaves` */
	size_t leaves;
	size_t released;
};

static void set_head(const struct merge *merge, size_t queue, int64_t ts)
{
	struct head best = { ts, queue };
	size_t node = merge->leaves + queue;
	for (merge->tree[node] = best; node > 1; merge->tree[node /= 2] = best) {
		/* The left sibling wins a tie. Which one wins cannot be predicted: no branch. */
		const struct head *other = &merge->tree[node ^ 1];
		size_t mask = 0 - (size_t)(other->ts - (int64_t)(node & 1) < best.ts);
		best.queue ^= (best.queue ^ other->queue) & mask;
		best.ts = LM_MIN(best.ts, other->ts);
	}
}

static void release_pages(struct merge *merge)
{
	struct lm_proto_reader *reader = merge->pass.reader;
	if (merge->pass.bytes_read - merge->released < RELEASE_EVERY)
		return;
	/* The queues are at many places at once; the few pages they are in come back. */
	merge->released = merge->pass.bytes_read;
	lm_input_release(reader->input, reader->bytes);
	double share = (double)merge->released / (double)reader->bytes.size;
	lm_source_progress(reader->source, PROGRESS_FROM + (1 - PROGRESS_FROM) * share);
}

static void emit_token(struct lm_proto_pass *pass, const struct lm_keyed *key)
{
	if (key->value == LM_NO_TOKEN)
		return;
	const struct lm_token *token = &pass->reader->tokens.items[key->value];
	struct lm_span message = lm_proto_bytes(pass->reader, token->offset, token->size);
	pass->ts = key->key;
	pass->token = token;
	pass->bytes_read += token->size;
	switch (token->field) {
	case LM_PACKET_TRACK_EVENT:
		lm_proto_emit_track_event(pass, message);
		break;
	case LM_PACKET_TRACK:
	case LM_PACKET_PROCESS:
	case LM_PACKET_THREAD:
		lm_proto_emit_descriptor(pass, message);
		break;
	case LM_PACKET_PROCESS_TREE:
		lm_proto_emit_process_tree(pass, message);
		break;
	case LM_PACKET_PROCESS_STATS:
		lm_proto_emit_process_stats(pass, message);
		break;
	case LM_PACKET_FRAME:
		lm_proto_emit_frame(pass, message);
		break;
	case LM_PACKET_SAMPLE:
		lm_proto_emit_sample(pass, message);
		break;
	default:
		lm_proto_emit_meters(pass, message);
	}
}

/* Each of these two emits the queue's head if asked to, and returns the time of the next. */
static int64_t step_tokens(struct merge *merge, size_t number, bool emit)
{
	const struct lm_proto_reader *reader = merge->pass.reader;
	const struct lm_keyed *keys = number ? reader->track_events.items : reader->packets.items;
	size_t count = number ? reader->track_events.count : reader->packets.count;
	size_t *position = &merge->queues[number].position;
	if (emit)
		emit_token(&merge->pass, &keys[(*position)++]);
	release_pages(merge);
	return *position < count ? keys[*position].key : ENDED;
}

static inline int64_t step_kernel(struct merge *merge, size_t number, bool emit)
{
	struct queue *queue = &merge->queues[number];
	struct lm_queue_cursor *cursor = &queue->cursor;
	if (emit)
		lm_kernel_events_emit(merge->kernel_events, cursor->queue,
				      &cursor->events.items[queue->position++]);
	if (LM_UNLIKELY(queue->position == cursor->events.count)) {
		release_pages(merge);
		queue->position = 0;
		if (!lm_proto_kept(merge->pass.reader, lm_queue_refill(cursor, &merge->pass)) ||
		    !cursor->events.count)
			return ENDED;
	}
	return cursor->events.items[queue->position].ts;
}

static inline int64_t step(struct merge *merge, size_t number, bool emit)
{
	return number < TOKEN_QUEUES ? step_tokens(merge, number, emit)
				     : step_kernel(merge, number, emit);
}

static void run(struct merge *merge)
{
	const struct lm_proto_reader *reader = merge->pass.reader;
	for (size_t node = 1; node < 2 * merge->leaves; node++)
		merge->tree[node].ts = ENDED;
	for (size_t number = 0; number < merge->queue_count; number++) {
		if (number >= TOKEN_QUEUES)
			merge->queues[number].cursor.queue =
				&reader->queues.items[number - TOKEN_QUEUES];
		set_head(merge, number, step(merge, number, false));
	}

	const struct head *first = &merge->tree[1];
	for (size_t number = first->queue; first->ts != ENDED && !merge->pass.emitter->failed;) {
		int64_t next = step(merge, number, true);
		set_head(merge, number, next);
		number = first->ts < next ? first->queue : number;
	}
}

static void destroy(struct merge *merge)
{
	for (size_t i = 0; merge->queues && i < merge->queue_count; i++)
		lm_vec_deinit(&merge->queues[i].cursor.events);
	lm_kernel_events_destroy(merge->kernel_events);
	lm_kernel_decoder_deinit(&merge->pass.kernel);
	free(merge->queues);
	free(merge->tree);
	free(merge);
}

static struct merge *create(struct lm_proto_reader *reader, struct lm_emitter *emitter)
{
	struct merge *merge = calloc(1, sizeof(*merge));
	if (!merge)
		return NULL;
	merge->pass.reader = reader;
	merge->pass.emitter = emitter;
	lm_kernel_decoder_init(&merge->pass.kernel, reader->source, emitter);
	merge->pass.kernel.version = reader->kernel_version;
	merge->pass.kernel.machine = reader->machine;
	merge->queue_count = TOKEN_QUEUES + reader->queues.count;
	for (merge->leaves = 1; merge->leaves < merge->queue_count;)
		merge->leaves *= 2;
	merge->queues = calloc(merge->queue_count, sizeof(*merge->queues));
	merge->tree = calloc(2 * merge->leaves, sizeof(*merge->tree));
	merge->kernel_events = lm_kernel_events_create(&merge->pass);
	if (merge->queues && merge->tree && merge->kernel_events)
		return merge;
	destroy(merge);
	return NULL;
}

int lm_proto_read(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_proto_reader *reader = (struct lm_proto_reader *)base;
	struct lm_relay *relay = lm_relay_create(sink, reader->source->options.threads);
	if (!relay)
		return lm_fail_memory(err);
	struct merge *merge = create(reader, lm_relay_emitter(relay));
	if (lm_proto_kept(reader, merge)) {
		run(merge);
		destroy(merge);
	}
	int rc = lm_relay_finish(relay, err);
	if (!rc && !reader->source->was_read)
		lm_proto_apply_symbols(reader);
	lm_input_release(reader->input, reader->bytes);
	return !rc && (reader->failed || reader->clocks.failed) ? lm_fail_memory(err) : rc;
}

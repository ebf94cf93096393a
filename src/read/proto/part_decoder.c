#include "read/proto/part_decoder.h"

#include <stdlib.h>

#include "read/proto/kernel_messages.h"

#define MOST_TOKENS 2048
#define MESSAGES_AHEAD 8

/* One packet may give thousands of events, and a track event one or two. */
static const size_t tokens_per_part[] = {
	[LM_QUEUE_OF_PACKETS] = 64,
	[LM_QUEUE_OF_TRACK_EVENTS] = MOST_TOKENS,
};

struct lm_part_decoder {
	struct lm_emitter emitter; /* into `run` */
	struct lm_event_run *run;
	struct lm_event discarded;
	struct lm_proto_pass pass;
	struct lm_kernel_events_decoder *kernel_events;
	size_t token_count;
	struct lm_pb_token tokens[MOST_TOKENS + MESSAGES_AHEAD];
};

size_t lm_parts_in_queue(const struct lm_proto_reader *reader, size_t queue)
{
	if (queue >= LM_TOKEN_QUEUES)
		return reader->queues.items[queue - LM_TOKEN_QUEUES].parts.count;
	return (reader->tokens[queue].count + tokens_per_part[queue] - 1) / tokens_per_part[queue];
}

size_t lm_part_size(const struct lm_proto_reader *reader, size_t queue, size_t position)
{
	if (queue >= LM_TOKEN_QUEUES)
		return reader->queues.items[queue - LM_TOKEN_QUEUES].parts.items[position].count;
	return tokens_per_part[queue];
}

static void grow_run(struct lm_emitter *emitter)
{
	struct lm_part_decoder *decoder = (struct lm_part_decoder *)emitter;
	struct lm_event_run *run = decoder->run;
	size_t count = run->events.capacity;
	emitter->failed = emitter->failed || !lm_vec_reserve(&run->events, count + 1);
	emitter->at = emitter->failed ? &decoder->discarded : run->events.items + count;
	emitter->end = emitter->failed ? emitter->at + 1 : run->events.items + run->events.capacity;
}

struct lm_part_decoder *lm_part_decoder_create(struct lm_proto_reader *reader)
{
	struct lm_part_decoder *decoder = calloc(1, sizeof(*decoder));
	if (!decoder)
		return NULL;
	decoder->emitter.make_room = grow_run;
	decoder->pass.reader = reader;
	decoder->pass.emitter = &decoder->emitter;
	lm_kernel_decoder_init(&decoder->pass.kernel, reader->source, &decoder->emitter);
	decoder->pass.kernel.version = reader->kernel_version;
	decoder->pass.kernel.machine = reader->machine;
	decoder->kernel_events = lm_kernel_events_create(&decoder->pass);
	if (decoder->kernel_events)
		return decoder;
	lm_part_decoder_destroy(decoder);
	return NULL;
}

void lm_part_decoder_destroy(struct lm_part_decoder *decoder)
{
	if (!decoder)
		return;
	lm_kernel_events_destroy(decoder->kernel_events);
	lm_kernel_decoder_deinit(&decoder->pass.kernel);
	lm_vec_deinit(&decoder->pass.latest);
	lm_map_deinit(&decoder->pass.latest_ids);
	free(decoder);
}

static void emit_token(struct lm_proto_pass *pass, const struct lm_pb_token *token)
{
	struct lm_span message = lm_proto_bytes(pass->reader, token->offset, token->size);
	pass->token = token;
	pass->ts = token->ts;
	switch (token->field) {
	case 0:
		break;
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
	case LM_PACKET_LOG:
		lm_proto_emit_log_line(pass, message);
		break;
	case LM_PACKET_BUFFER_EVENT:
		lm_proto_emit_buffer_event(pass, message);
		break;
	case LM_PACKET_FRAME:
		lm_proto_emit_frame(pass, message);
		break;
	case LM_PACKET_STACK_SAMPLE:
		lm_proto_emit_stack_sample(pass, message);
		break;
	case LM_PACKET_SAMPLE:
		lm_proto_emit_sample(pass, message);
		break;
	default:
		lm_proto_emit_meters(pass, message);
	}
}

bool lm_part_prepare(struct lm_part_decoder *decoder, size_t queue, size_t position,
		     struct lm_token_walk *walk)
{
	const struct lm_token_log *log = &decoder->pass.reader->tokens[queue];
	size_t most = tokens_per_part[queue], count = LM_MIN(most, log->count - position * most);
	bool is_taken = lm_token_walk(walk, log, count, decoder->tokens);
	decoder->token_count = is_taken ? count : 0;
	return is_taken;
}

static void emit_tokens(struct lm_part_decoder *decoder)
{
	struct lm_proto_pass *pass = &decoder->pass;
	for (size_t i = 0; i < decoder->token_count; i++) {
		/* In time order, messages are scattered over their writers' parts of the file. */
		__builtin_prefetch(pass->reader->bytes.at +
				   decoder->tokens[i + MESSAGES_AHEAD].offset);
		const struct lm_event *before = pass->emitter->at;
		emit_token(pass, &decoder->tokens[i]);
		if (pass->emitter->at == before)
			lm_pass_emit(pass, LM_EVENT_NOTHING);
	}
}

bool lm_part_decode(struct lm_part_decoder *decoder, size_t queue, size_t position,
		    struct lm_event_run *run)
{
	struct lm_emitter *emitter = &decoder->emitter;
	decoder->run = run;
	emitter->at = run->events.items;
	emitter->end = emitter->at ? emitter->at + run->events.capacity : NULL;
	if (queue < LM_TOKEN_QUEUES)
		emit_tokens(decoder);
	else
		lm_kernel_events_emit(decoder->kernel_events,
				      &decoder->pass.reader->queues.items[queue - LM_TOKEN_QUEUES],
				      position);
	run->events.count = emitter->failed ? 0 : (size_t)(emitter->at - run->events.items);
	bool is_in_order = true;
	for (size_t i = 1; i < run->events.count; i++)
		is_in_order &= run->events.items[i - 1].ts <= run->events.items[i].ts;
	run->is_in_order = is_in_order;
	return !emitter->failed;
}

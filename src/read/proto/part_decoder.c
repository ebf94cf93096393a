#include "read/proto/part_decoder.h"

#include <stdlib.h>

#include "read/proto/kernel_events.h"

#define TOKENS_PER_PART 512

struct lm_part_decoder {
	struct lm_emitter emitter; /* into `run` */
	struct lm_event_run *run;
	struct lm_event discarded;
	struct lm_proto_pass pass;
	struct lm_kernel_events_decoder *kernel_events;
};

static const struct lm_keyed *keys_of(const struct lm_proto_reader *reader, size_t queue,
				      size_t *count)
{
	bool of_packets = queue == LM_QUEUE_OF_PACKETS;
	*count = of_packets ? reader->packets.count : reader->track_events.count;
	return of_packets ? reader->packets.items : reader->track_events.items;
}

size_t lm_parts_in_queue(const struct lm_proto_reader *reader, size_t queue)
{
	if (queue >= LM_TOKEN_QUEUES)
		return reader->queues.items[queue - LM_TOKEN_QUEUES].parts.count;
	size_t count;
	keys_of(reader, queue, &count);
	return (count + TOKENS_PER_PART - 1) / TOKENS_PER_PART;
}

int64_t lm_part_latest(const struct lm_proto_reader *reader, size_t queue, size_t position)
{
	if (queue >= LM_TOKEN_QUEUES)
		return reader->queues.items[queue - LM_TOKEN_QUEUES].parts.items[position].latest;
	size_t count;
	const struct lm_keyed *keys = keys_of(reader, queue, &count);
	return keys[LM_MIN((position + 1) * TOKENS_PER_PART, count) - 1].key;
}

static void grow_run(struct lm_emitter *emitter)
{
	struct lm_part_decoder *decoder = (struct lm_part_decoder *)emitter;
	struct lm_event_run *run = decoder->run;
	size_t count = run->events.capacity;
	emitter->failed = emitter->failed || !lm_vec_reserve(&run->events, LM_MAX(count + 1, 256));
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
	free(decoder);
}

static void emit_token(struct lm_proto_pass *pass, const struct lm_token *token)
{
	struct lm_span message = lm_proto_bytes(pass->reader, token->offset, token->size);
	pass->token = token;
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
	case LM_PACKET_LOG:
		lm_proto_emit_log_line(pass, message);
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

/* In time order, tokens and their messages are scattered over the writers' stretches of the file.
 */
static void prefetch(const struct lm_proto_reader *reader, const struct lm_keyed *keys, size_t left)
{
	enum {
		MESSAGES_AHEAD = 8,
		TOKENS_AHEAD = 16
	};
	if (left <= TOKENS_AHEAD || keys[TOKENS_AHEAD].value == LM_NO_TOKEN ||
	    keys[MESSAGES_AHEAD].value == LM_NO_TOKEN)
		return;
	__builtin_prefetch(&reader->tokens.items[keys[TOKENS_AHEAD].value]);
	__builtin_prefetch(reader->bytes.at +
			   reader->tokens.items[keys[MESSAGES_AHEAD].value].offset);
}

static void emit_tokens(struct lm_proto_pass *pass, size_t queue, size_t position)
{
	size_t count;
	const struct lm_keyed *keys = keys_of(pass->reader, queue, &count);
	size_t end = LM_MIN(count, (position + 1) * TOKENS_PER_PART);
	for (size_t i = position * TOKENS_PER_PART; i < end; i++) {
		prefetch(pass->reader, &keys[i], count - i);
		const struct lm_event *before = pass->emitter->at;
		pass->ts = keys[i].key;
		if (keys[i].value != LM_NO_TOKEN)
			emit_token(pass, &pass->reader->tokens.items[keys[i].value]);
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
		emit_tokens(&decoder->pass, queue, position);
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

/* log_messages.c - Android's log. A line tells which process a thread is in, and counts towards the
 * trace's bounds. Its text is read on demand. */
#include "read/proto/reader.h"

enum {
	PID = 2,
	TID = 3,
	TIME = 5,
	TAG,
	PRIORITY,
	TEXT,
	VALUES,
};

/* Android's numbers, from verbose to fatal. A line without one is information. */
static uint8_t priority_of(uint64_t given)
{
	return given >= 2 && given <= 7 ? (uint8_t)given : 4;
}

void lm_proto_index_log(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	struct lm_source *source = reader->source;
	uint32_t clock = lm_clocks_get(&reader->clocks, 0, LM_CLOCK_REALTIME);
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(packet->body); lm_pb_find(&pb, 1, &field);) {
		struct lm_packet line = *packet;
		struct lm_pb_record record;
		lm_pb_read(field.bytes, &record);
		line.body = field.bytes;
		line.ts = lm_pb_int64(&record, TIME);
		if (!lm_clocks_convert(&reader->clocks, clock, &line.ts)) {
			lm_proto_count(reader, LM_STAT_CLOCK_SYNC_FAILURE);
			continue;
		}
		if (!line.body.at || line.ts < 0 || !lm_proto_enqueue(reader, &line))
			continue;
		source->unread_times[0] = source->has_unread_times
						  ? LM_MIN(source->unread_times[0], line.ts)
						  : line.ts;
		source->unread_times[1] = LM_MAX(source->unread_times[1], line.ts);
		source->has_unread_times = true;
	}
}

void lm_proto_emit_log_line(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_THREAD);
	event->pid = lm_pb_int32(&record, PID);
	event->tid = lm_pb_int32(&record, TID);
	event->args = pass->reader->base.first_ref + LM_PLACE_OF_LOG_LINE +
		      LM_PLACE_OF_KERNEL_EVENT(pass->token->offset);
	event->thread.log_priority = priority_of(lm_pb_uint(&record, PRIORITY));
}

static void put_event_values(struct lm_span line, struct lm_buf *out)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(line); lm_pb_find(&pb, VALUES, &field);) {
		struct lm_pb_record value;
		lm_pb_read(field.bytes, &value);
		lm_buf_printf(out, "%s%.*s=", out->size ? " " : "",
			      LM_SPAN_ARG(lm_pb_bytes(&value, 1)));
		if (lm_pb_has(&value, 4))
			lm_buf_printf(out, "\"%.*s\"", LM_SPAN_ARG(lm_pb_bytes(&value, 4)));
		else if (lm_pb_has(&value, 3))
			lm_buf_printf(out, "%f", (double)lm_pb_float(lm_pb_uint(&value, 3)));
		else
			lm_buf_put_int(out, lm_pb_int64(&value, 2));
	}
}

/* A line of the binary event log has named values in place of a text. */
void lm_proto_log_line_args(struct lm_span line, struct lm_arg_list *out)
{
	struct lm_buf text = { 0 };
	lm_buf_append(&text, lm_pb_child(line, TEXT));
	put_event_values(line, &text);
	lm_arg_put_text(out, lm_span_of("msg"), LM_ARG_STRING, lm_buf_span(&text));
	if (lm_pb_child(line, TAG).at)
		lm_arg_put_text(out, lm_span_of("tag"), LM_ARG_STRING, lm_pb_child(line, TAG));
	out->failed |= text.failed;
	lm_buf_deinit(&text);
}

/* Only a log message on the track of a thread, or below one, says whose it is. */
void lm_proto_emit_log_message(struct lm_proto_pass *pass, struct lm_span message,
			       const struct lm_event *slice, uint32_t track)
{
	enum {
		MESSAGE_PRIORITY = 3
	};
	const struct lm_described_track *tracks = pass->reader->source->tracks.items;
	while (track && tracks[track - 1].scope == LM_SCOPE_GLOBAL && tracks[track - 1].parent)
		track = tracks[track - 1].parent;
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_THREAD);
	event->args = slice->args;
	event->tid = track ? tracks[track - 1].tid : slice->tid;
	event->pid = track ? tracks[track - 1].pid : slice->pid;
	event->thread.log_priority = priority_of(lm_pb_uint(&record, MESSAGE_PRIORITY));
}

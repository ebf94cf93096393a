/* logs.c - Android's log. Its text is not read, but a line tells which process a thread is in, and
 * counts towards the trace's bounds. */
#include "read/proto/reader.h"

enum {
	PID = 2,
	TID = 3,
	TIME = 5
};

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
		if (!line.body.at || !lm_clocks_convert(&reader->clocks, clock, &line.ts) ||
		    line.ts < 0 || !lm_proto_enqueue(reader, &line))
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
}

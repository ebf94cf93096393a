/* frame_messages.c - the packets of SurfaceFlinger's frame timeline. */
#include "read/proto/reader.h"

/* A value that this version does not know reads as unspecified. */
static unsigned choice(const struct lm_pb_record *record, unsigned field, unsigned most)
{
	return lm_pb_uint(record, field) <= most ? (unsigned)lm_pb_uint(record, field) : 0;
}

void lm_proto_emit_frame(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_pb pb = lm_pb_open(message);
	struct lm_pb_field field;
	struct lm_pb_record record;
	if (!lm_pb_next(&pb, &field) || field.number > LM_FRAME_END)
		return;
	lm_pb_read(field.bytes, &record);
	bool is_surface = field.number >= LM_FRAME_EXPECTED_SURFACE;
	const struct lm_frame_layout *layout = is_surface ? &lm_surface_frame : &lm_display_frame;
	bool has_start = lm_pb_has(&record, LM_FRAME_TOKEN) && lm_pb_has(&record, 3) &&
			 lm_pb_has(&record, layout->pid);
	if (!lm_pb_has(&record, LM_FRAME_COOKIE) || (field.number != LM_FRAME_END && !has_start)) {
		lm_proto_count(pass->reader, LM_STAT_FRAME_ERRORS);
		return;
	}
	if (field.number == LM_FRAME_END) {
		lm_pass_emit(pass, LM_EVENT_FRAME_END)->frame.cookie =
			lm_pb_int64(&record, LM_FRAME_COOKIE);
		return;
	}

	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_FRAME_BEGIN);
	event->pid = lm_pb_int32(&record, layout->pid);
	event->name = is_surface ? lm_pass_intern(pass, lm_pb_bytes(&record, 5)) : LM_STR_NULL;
	event->frame = (struct lm_frame_event){
		.cookie = lm_pb_int64(&record, LM_FRAME_COOKIE),
		.token = lm_pb_int64(&record, LM_FRAME_TOKEN),
		.display_token = is_surface ? lm_pb_int64(&record, 3) : 0,
		.jank_score = lm_pb_float(lm_pb_uint(&record, layout->score)),
		.jank_type = (uint32_t)lm_pb_uint(&record, layout->jank),
		.kind = field.number,
		.present_type = choice(&record, layout->present, 5),
		.prediction_type = choice(&record, layout->prediction, 3),
		.severity = choice(&record, layout->severity, 3),
		.has_severity = lm_pb_has(&record, layout->severity),
		.on_time_finish = lm_pb_uint(&record, layout->on_time) != 0,
		.gpu_composition = lm_pb_uint(&record, layout->gpu) != 0,
	};
}

/* frame_packets.c - the frame timeline. */
#include "export/perfetto/writer.h"

enum {
	SURFACE_DISPLAY_TOKEN = 3,
	SURFACE_LAYER = 5,
};

static void put_outcome(struct lm_buf *out, const struct lm_frame_event *frame,
			const struct lm_frame_layout *layout)
{
	lm_pb_put_uint(out, layout->present, frame->present_type);
	lm_pb_put_uint(out, layout->on_time, frame->on_time_finish);
	lm_pb_put_uint(out, layout->gpu, frame->gpu_composition);
	lm_pb_put_uint(out, layout->jank, frame->jank_type);
	lm_pb_put_uint(out, layout->prediction, frame->prediction_type);
	if (frame->has_severity)
		lm_pb_put_uint(out, layout->severity, frame->severity);
	if (frame->jank_score != 0)
		lm_pb_put_float(out, layout->score, frame->jank_score);
}

static void put_start(struct lm_perfetto *writer, struct lm_buf *out, const struct lm_event *event)
{
	const struct lm_frame_event *frame = &event->frame;
	bool is_surface = frame->kind >= LM_FRAME_EXPECTED_SURFACE;
	const struct lm_frame_layout *layout = is_surface ? &lm_surface_frame : &lm_display_frame;
	lm_pb_put_int(out, LM_FRAME_TOKEN, frame->token);
	if (is_surface)
		lm_pb_put_int(out, SURFACE_DISPLAY_TOKEN, frame->display_token);
	lm_pb_put_int(out, layout->pid, event->pid);
	if (is_surface && event->name)
		lm_pb_put_bytes(out, SURFACE_LAYER, lm_plan_text(writer->plan, event->name));
	if (frame->kind == LM_FRAME_ACTUAL_DISPLAY || frame->kind == LM_FRAME_ACTUAL_SURFACE)
		put_outcome(out, frame, layout);
}

void lm_perfetto_put_frame(struct lm_perfetto *writer, const struct lm_event *event)
{
	bool is_end = event->kind == LM_EVENT_FRAME_END;
	struct lm_buf *out = lm_packet_begin(&writer->packets, LM_PACKET_FRAME, event->ts);
	size_t frame = lm_pb_begin(out, is_end ? LM_FRAME_END : event->frame.kind);
	lm_pb_put_int(out, LM_FRAME_COOKIE, event->frame.cookie);
	if (!is_end)
		put_start(writer, out, event);
	lm_pb_end(out, frame);
	lm_packet_end(&writer->packets);
}

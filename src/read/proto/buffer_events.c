/* buffer_events.c - the way of each graphics buffer from the app to the display.
 *
 * Each event is an instant on its buffer's track, and the stretches between them are slices named
 * after their frame: with the app, on the GPU, with SurfaceFlinger, and on the display.
 */
#include "read/kernel_labels.h"
#include "read/proto/reader.h"

enum {
	FRAME = 1,
	TYPE,
	LAYER,
	DURATION,
	BUFFER
};

enum {
	DEQUEUE = 1,
	QUEUE,
	ACQUIRE = 4,
	LATCH,
	PRESENT = 8
};

enum place {
	EVENTS,
	APP,
	GPU,
	COMPOSER,
	DISPLAY,
	PLACES
};

/* The first halves of further keys. A buffer goes by its APP track. */
enum {
	LATEST_DEQUEUE = 1 << 17, /* by buffer: the low bits of its offset */
	FRAME_OF_DEQUEUE,	  /* by those bits: only the queueing tells */
	EARLY_FENCE,		  /* by buffer: the GPU was done before it was queued */
};

static lm_str track_name(struct lm_strings *strings, const struct lm_pb_record *event,
			 enum place place)
{
	static const char *const prefixes[] = { "Buffer: ", "APP_", "GPU_", "SF_" };
	struct lm_span layer = lm_pb_bytes(event, LAYER);
	return place == DISPLAY
		       ? lm_intern_printf(strings, "Display_%.*s", LM_SPAN_ARG(layer))
		       : lm_intern_printf(strings, "%s%u %.*s", prefixes[place],
					  (uint32_t)lm_pb_uint(event, BUFFER), LM_SPAN_ARG(layer));
}

void lm_proto_index_buffer_event(struct lm_proto_reader *reader, struct lm_packet *packet)
{
	struct lm_pb_record event;
	packet->body = lm_pb_child(packet->body, 1);
	lm_pb_read(packet->body, &event);
	if (!lm_pb_has(&event, BUFFER) || lm_pb_uint(&event, DURATION) > LM_LATEST_TIME) {
		lm_proto_count(reader, LM_STAT_FRAME_ERRORS);
		return;
	}
	uint32_t tracks[PLACES];
	for (enum place place = 0; place < PLACES; place++) {
		lm_str name = track_name(reader->source->strings, &event, place);
		tracks[place] = lm_proto_own_track(reader, LM_PACKET_BUFFER_EVENT, name,
						   "graphics_frame_event", name);
	}
	uint64_t type = lm_pb_uint(&event, TYPE);
	uint32_t offset = (uint32_t)(packet->body.at - reader->bytes.at) & INT32_MAX;
	if (type == DEQUEUE)
		lm_proto_kept(reader,
			      lm_map_put(&reader->named, LATEST_DEQUEUE, tracks[APP], offset));
	else if (type == QUEUE)
		lm_proto_kept(reader,
			      lm_map_put(&reader->named, FRAME_OF_DEQUEUE,
					 lm_map_take(&reader->named, LATEST_DEQUEUE, tracks[APP]),
					 (uint32_t)lm_pb_uint(&event, FRAME) & INT32_MAX));
	if (!reader->failed)
		lm_proto_enqueue(reader, packet);
}

static struct lm_event *emit(struct lm_proto_pass *pass, enum lm_event_kind kind, uint32_t track,
			     lm_str name)
{
	struct lm_event *event = lm_pass_emit(pass, kind);
	event->name = name;
	event->slice.track = track;
	event->slice.thread_ts = LM_NO_THREAD_TIME;
	if (name)
		event->args = pass->reader->base.first_ref + LM_PLACE_OF_BUFFER_EVENT +
			      LM_PLACE_OF_KERNEL_EVENT(pass->token->offset);
	return event;
}

static void enter(struct lm_proto_pass *pass, uint32_t track, uint64_t frame)
{
	lm_pass_exchange(pass, LM_PACKET_BUFFER_EVENT, track, lm_span_of(""));
	emit(pass, LM_EVENT_BEGIN, track,
	     lm_intern_printf(pass->reader->source->strings, "%u", (uint32_t)frame));
}

static bool leave(struct lm_proto_pass *pass, uint32_t track)
{
	return lm_pass_exchange(pass, LM_PACKET_BUFFER_EVENT, track, (struct lm_span){ 0 }).at &&
	       emit(pass, LM_EVENT_END, track, LM_STR_NULL);
}

void lm_proto_emit_buffer_event(struct lm_proto_pass *pass, struct lm_span message)
{
	static const char *const names[] = {
		"unknown_event",
		"Dequeue",
		"Queue",
		"Post",
		"AcquireFenceSignaled",
		"Latch",
		"HWCCompositionQueued",
		"FallbackComposition",
		"PresentFenceSignaled",
		"ReleaseFenceSignaled",
		"Modify",
		"Detach",
		"Attach",
		"Cancel",
	};
	const struct lm_map *named = &pass->reader->named;
	const struct lm_span none = { 0 };
	struct lm_pb_record event;
	lm_pb_read(message, &event);
	uint32_t tracks[PLACES];
	for (enum place place = 0; place < PLACES; place++)
		tracks[place] =
			lm_map_get(named, LM_PACKET_BUFFER_EVENT,
				   track_name(pass->reader->source->strings, &event, place));
	uint64_t type = lm_pb_uint(&event, TYPE), frame = lm_pb_uint(&event, FRAME);
	emit(pass, LM_EVENT_COMPLETE, tracks[EVENTS],
	     lm_label(&pass->kernel, names[type < LM_COUNT(names) ? type : 0]))
		->slice.dur = lm_pb_int64(&event, DURATION);

	if (type == DEQUEUE) {
		frame = lm_map_get(named, FRAME_OF_DEQUEUE, pass->token->offset & INT32_MAX);
		lm_pass_exchange(pass, EARLY_FENCE, tracks[APP], none);
		enter(pass, tracks[APP], frame == LM_NONE ? 0 : frame);
	} else if (type == QUEUE) {
		leave(pass, tracks[APP]);
		if (!lm_pass_exchange(pass, EARLY_FENCE, tracks[APP], none).at)
			enter(pass, tracks[GPU], frame);
	} else if (type == ACQUIRE && !leave(pass, tracks[GPU])) {
		lm_pass_exchange(pass, EARLY_FENCE, tracks[APP], message);
	} else if (type == LATCH) {
		enter(pass, tracks[COMPOSER], frame);
	} else if (type == PRESENT) {
		leave(pass, tracks[COMPOSER]);
		leave(pass, tracks[DISPLAY]);
		enter(pass, tracks[DISPLAY], frame);
	}
}

void lm_proto_buffer_event_args(struct lm_span message, struct lm_arg_list *out)
{
	struct lm_pb_record event;
	lm_pb_read(message, &event);
	lm_arg_put_integer(out, lm_span_of("frame_number"), LM_ARG_INT, lm_pb_int64(&event, FRAME));
	if (lm_pb_bytes(&event, LAYER).at)
		lm_arg_put_text(out, lm_span_of("layer_name"), LM_ARG_STRING,
				lm_pb_bytes(&event, LAYER));
}

/* fences.c - the fences of a driver's timeline, which are signalled in the order of their numbers.
 *
 * Each is a slice while it is the oldest that is pending, which is when the hardware works on it.
 */
#include "model/trackers.h"
#include "read/notes.h"

/* The second halves of keys in `fences`, after the context. Numbers are kept in 31 bits. */
enum {
	TRACK,
	OLDEST, /* absent while none is pending */
	NEWEST,
	EMITS,
};

static bool is_before(uint32_t a, uint32_t b)
{
	return (a - b) >> 30 & 1;
}

static void begin_fence(struct lm_model *model, int64_t ts, uint32_t context, uint32_t seqno)
{
	struct lm_trace *trace = model->trace;
	lm_model_put(model, &model->fences, context, OLDEST, seqno & INT32_MAX);
	uint32_t slice =
		lm_slice_add(model, lm_map_get(&model->fences, context, TRACK), ts, LM_OPEN,
			     (struct lm_slice_label){ lm_intern_text(trace->strings, "fence") });
	lm_slice_add_args(model, slice, LM_ARGS_NOTES,
			  LM_NOTES(trace->source, LM_NOTE_INT("seqno", seqno)));
}

static void end_fence(struct lm_model *model, int64_t ts, uint32_t context)
{
	if (lm_map_take(&model->fences, context, OLDEST) != LM_NONE)
		lm_slice_end(model, lm_map_get(&model->fences, context, TRACK), ts, LM_ANY_SLICE);
}

static void add_fence(struct lm_model *model, int64_t ts, lm_str timeline, uint32_t context,
		      uint32_t seqno)
{
	struct lm_strings *strings = model->trace->strings;
	struct lm_span name = lm_str_span(strings, timeline);
	/* The fences that only merge others belong to no hardware. */
	if (lm_span_is(name, "unbound"))
		return;
	if (lm_map_get(&model->fences, context, TRACK) == LM_NONE) {
		struct lm_track_key key = { lm_intern_text(strings, "drm_fence"),
					    lm_intern_printf(strings, "fence-%.*s-%u",
							     LM_SPAN_ARG(name), context),
					    0, LM_SCOPE_GLOBAL };
		lm_model_put(model, &model->fences, context, TRACK, lm_track_add(model, &key));
	}
	lm_model_put(model, &model->fences, context, NEWEST, seqno & INT32_MAX);
	if (!model->failed && lm_map_get(&model->fences, context, OLDEST) == LM_NONE)
		begin_fence(model, ts, context, seqno);
}

void lm_on_fence_init(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	(void)emitter;
	uint32_t context = event->kernel.fence_init.context;
	if (lm_map_get(&model->fences, context, EMITS) == LM_NONE)
		add_fence(model, event->ts, event->kernel.fence_init.timeline, context,
			  event->kernel.fence_init.seqno);
}

/* Few drivers say when they hand a fence to the hardware. Where one does, that is its start. */
void lm_on_fence_emit(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	(void)emitter;
	uint32_t context = event->kernel.fence_emit.context;
	if (lm_map_get(&model->fences, context, EMITS) == LM_NONE)
		end_fence(model, event->ts, context);
	lm_model_put(model, &model->fences, context, EMITS, true);
	add_fence(model, event->ts, event->kernel.fence_emit.timeline, context,
		  event->kernel.fence_emit.seqno);
}

void lm_on_fence_signal(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	(void)emitter;
	uint32_t context = event->kernel.fence_signal.context,
		 seqno = event->kernel.fence_signal.seqno;
	uint32_t oldest = lm_map_get(&model->fences, context, OLDEST);
	if (oldest == LM_NONE || is_before(seqno, oldest))
		return;
	end_fence(model, event->ts, context);
	if (is_before(seqno, lm_map_get(&model->fences, context, NEWEST)))
		begin_fence(model, event->ts, context, seqno + 1);
}

#include "export/cut/clip.h"

#include "base/map.h"

void lm_clip_deinit(struct lm_clip *clip)
{
	lm_vec_deinit(&clip->events);
	lm_vec_deinit(&clip->order);
}

static int64_t clamp(const struct lm_clip *clip, int64_t ts)
{
	return LM_MIN(LM_MAX(ts, clip->from), clip->to);
}

static void clamp_times(const struct lm_clip *clip, struct lm_event *event)
{
	int64_t ts = clamp(clip, event->ts);
	if (event->kind == LM_EVENT_STATE) {
		event->state.dur = clamp(clip, event->ts + event->state.dur) - ts;
	} else if (event->kind >= LM_EVENT_BEGIN && event->kind <= LM_EVENT_INSTANT) {
		int64_t dur = event->slice.dur;
		if (event->kind == LM_EVENT_COMPLETE && dur > 0)
			event->slice.dur = clamp(clip, event->ts + dur) - ts;
		/* Nothing says how much of its CPU time a slice spent inside the range. */
		if (ts != event->ts || dur != event->slice.dur)
			event->slice.thread_ts = event->slice.thread_dur = LM_NO_THREAD_TIME;
	}
	event->ts = ts;
}

/* What meets at an edge shares one CPU where it can, because that keeps it in order. */
static bool needs_its_cpu(const struct lm_event *event)
{
	if (event->kind == LM_EVENT_SECTION_BEGIN || event->kind == LM_EVENT_SECTION_END)
		return event->kernel.section.track;
	return !lm_event_is_kernel(event) || event->kind == LM_EVENT_SWITCH ||
	       event->kind == LM_EVENT_CPU_TASK || event->kind == LM_EVENT_GAUGE;
}

uint32_t lm_clip_keep(struct lm_clip *clip, const struct lm_event *event, uint64_t number)
{
	uint32_t place = (uint32_t)clip->events.count;
	if (place == LM_NONE || !lm_vec_append(&clip->events, *event) ||
	    !lm_vec_append(&clip->order, (struct lm_keyed){ (int64_t)number, place })) {
		clip->failed = true;
		return LM_NONE;
	}
	struct lm_event *copy = &clip->events.items[place];
	clamp_times(clip, copy);
	if (copy->ts != event->ts && !needs_its_cpu(copy))
		copy->cpu = 0;
	return place;
}

/* Follows each cycle of the permutation, so that no second array of events is needed. */
void lm_clip_sort(struct lm_clip *clip)
{
	struct lm_keyed *order = clip->order.items;
	struct lm_event *events = clip->events.items;
	clip->failed = clip->failed || !lm_sort_keyed(order, clip->order.count);
	for (size_t first = 0; !clip->failed && first < clip->order.count; first++) {
		struct lm_event displaced = events[first];
		for (size_t at = first, from; (from = order[at].value) != at; at = from) {
			events[at] = from == first ? displaced : events[from];
			order[at].value = at;
			if (from == first)
				break;
		}
	}
	lm_vec_deinit(&clip->order);
}

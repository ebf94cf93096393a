#include "read/runs.h"

/* A trace that begins before this has a clock that began with its program. */
#define OWN_CLOCK ((int64_t)1000 * 1000 * 1000)

/* Profilers call a device process 0, in each of their files. */
static bool note_thread(struct lm_run_outline *outline, const struct lm_event *event)
{
	bool is_marker = event->kind == LM_EVENT_MARKER && event->kernel.marker.phase == 'B';
	int32_t pid = is_marker ? event->kernel.marker.pid : event->pid;
	if (!pid ||
	    !(is_marker || event->kind == LM_EVENT_BEGIN || event->kind == LM_EVENT_COMPLETE))
		return true;
	uint64_t thread = lm_pair((uint32_t)pid, (uint32_t)event->tid);
	return lm_map_get(&outline->seen, thread, 0) != LM_NONE ||
	       (lm_map_put(&outline->seen, thread, 0, 0) &&
		lm_vec_append(&outline->threads, thread));
}

static int consume(struct lm_sink *sink, const struct lm_event *events, size_t count,
		   struct lm_error *err)
{
	struct lm_run_outline *outline = (struct lm_run_outline *)sink;
	for (const struct lm_event *event = events; event < events + count; event++) {
		if (lm_event_says_who(event))
			continue;
		if (!outline->events++ || !outline->first)
			outline->first = event->ts;
		outline->last = LM_MAX(outline->last, event->ts + lm_event_length(event));
		if (!note_thread(outline, event))
			return lm_fail_memory(err);
	}
	return 0;
}

bool lm_run_outline_read(struct lm_source *source, struct lm_run_outline *outline)
{
	struct lm_error err;
	outline->sink.consume = consume;
	if (!lm_source_read(source, &outline->sink, &err) && outline->events)
		return true;
	lm_run_outline_deinit(outline);
	return false;
}

void lm_run_outline_deinit(struct lm_run_outline *outline)
{
	lm_map_deinit(&outline->seen);
	lm_vec_deinit(&outline->threads);
	*outline = (struct lm_run_outline){ 0 };
}

bool lm_runs_are_separate(const struct lm_run_outline *a, const struct lm_run_outline *b)
{
	if (a->last <= b->first || b->last <= a->first ||
	    (a->first < OWN_CLOCK && b->first < OWN_CLOCK) ||
	    (a->first == b->first && a->last == b->last && a->events == b->events))
		return true;
	size_t shared = 0;
	lm_vec_for_each(const uint64_t, thread, &a->threads)
		shared += lm_map_get(&b->seen, *thread, 0) != LM_NONE;
	return 2 * shared > LM_MAX(a->threads.count, b->threads.count);
}

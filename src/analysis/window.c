#include "analysis/window.h"

#include <stdlib.h>

#include "analysis/names.h"

/* The process's first slice that matches and begins at `from` or later; LM_NONE if there is none.
 */
static bool find_anchor(const struct lm_subject *subject, const char *pattern, int64_t from,
			uint32_t *ret)
{
	const struct lm_trace *trace = subject->trace;
	bool *was_tried = calloc(lm_strings_count(trace->strings), sizeof(*was_tried));
	if (!was_tried)
		return false;
	*ret = LM_NONE;
	lm_vec_for_each(const uint32_t, slice, &subject->slices) {
		lm_str name = trace->slices.name[*slice];
		if (trace->slices.ts[*slice] < from || !name || was_tried[name])
			continue;
		was_tried[name] = true;
		if (lm_pattern_matches(pattern, lm_str_text(trace->strings, name))) {
			*ret = *slice;
			break;
		}
	}
	free(was_tried);
	return true;
}

bool lm_window_find(const struct lm_subject *subject, const struct lm_settings *settings,
		    struct lm_window *ret)
{
	const struct lm_trace *trace = subject->trace;
	struct lm_window window = { .from = subject->start_ts, .to = trace->end_ts };
	const struct lm_launch *launch = lm_subject_launch(subject, window.from, window.to);
	if (settings->window_is_launch && launch) {
		window.from = launch->ts;
		window.to = launch->ts + launch->dur;
		window.is_launch = true;
	}

	uint32_t start = LM_NONE, end = LM_NONE;
	if (settings->start && !find_anchor(subject, settings->start, INT64_MIN, &start))
		return false;
	window.start_matched = start != LM_NONE;
	if (window.start_matched)
		window.from = trace->slices.ts[start];
	if (settings->end && !find_anchor(subject, settings->end, window.from, &end))
		return false;
	window.end_matched = end != LM_NONE;
	if (window.end_matched)
		window.to = lm_window_slice_end(&window, &trace->slices, end);
	*ret = window;
	return true;
}

struct window_slice {
	uint32_t slice;
	lm_str family;
	int64_t dur;
};

/* Keeps `best` sorted, longest first, with one slice of each family. */
static void offer(struct window_slice *best, size_t *count, size_t room,
		  struct window_slice candidate)
{
	size_t at = 0;
	while (at < *count && best[at].family != candidate.family)
		at++;
	if (at == room)
		at--;
	if (at == *count)
		++*count;
	else if (best[at].dur >= candidate.dur)
		return;
	for (; at && best[at - 1].dur < candidate.dur; at--)
		best[at] = best[at - 1];
	best[at] = candidate;
}

int lm_anchor_candidates(const struct lm_subject *subject, const struct lm_settings *settings,
			 struct lm_error *err, struct lm_anchor_candidates *ret)
{
	const struct lm_trace *trace = subject->trace;
	const struct lm_slices *slices = &trace->slices;
	const struct lm_window whole = { .from = subject->start_ts, .to = trace->end_ts };
	struct window_slice best[LM_COUNT(ret->items)];
	size_t count = 0, room = LM_COUNT(best);
	struct lm_names names;
	bool is_ready = lm_names_init(&names, trace->strings, settings->temp_prefix);
	for (size_t i = 0; is_ready && i < subject->slices.count; i++) {
		uint32_t slice = subject->slices.items[i];
		int64_t dur = lm_window_slice_end(&whole, slices, slice) - slices->ts[slice];
		if (slices->name[slice] && (count < room || dur > best[room - 1].dur))
			offer(best, &count, room,
			      (struct window_slice){
				      slice, lm_names_family(&names, slices->name[slice]), dur });
	}

	ret->count = count;
	for (size_t i = 0; i < count; i++) {
		uint32_t slice = best[i].slice, utid = lm_slice_utid(trace, slice);
		lm_str thread =
			utid == LM_NONE ? LM_STR_NULL : lm_subject_thread_name(subject, utid);
		ret->items[i] = (struct lm_anchor_candidate){
			.name = lm_str_text(trace->strings, slices->name[slice]),
			.thread = lm_str_text(trace->strings, thread),
			.ts = slices->ts[slice],
			.dur = best[i].dur,
			.is_unfinished = slices->dur[slice] < 0,
		};
	}
	int rc = !is_ready || lm_names_failed(&names) ? lm_fail_memory(err) : 0;
	lm_names_deinit(&names);
	return rc;
}

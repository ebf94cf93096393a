/* markers.c - the slices that the config names, or that carry the temp prefix, name by name. */
#include "analysis/result_parts.h"

#include <stdlib.h>

enum marker_column {
	LOCATION,
	COUNT,
	TOTAL,
	MAX,
	SELF,
	RUNNING,
	WAITING,
	DETAIL,
	THREADS,
	UNFINISHED,
	LONGEST,
};
static const char *const column_names[] = {
	"location",   "count",	"total_ms", "max_ms",	  "self_ms",   "running_ms",
	"waiting_ms", "detail", "threads",  "unfinished", "_slice_id",
};

struct marker {
	lm_str name;
	int64_t count, total, self, max, running, waiting;
	uint32_t longest;
	bool is_unfinished;
	LM_VEC(const char *) threads;
};

#define NO_MARKER LM_NONE

struct finder {
	const struct lm_focus *focus;
	bool *domain_was_seen;
	uint32_t *verdicts; /* by name: 0 until known, then NO_MARKER or its place plus one */
	LM_VEC(struct marker) markers;
	struct lm_map counted;	 /* async section to the place of its marker */
	struct lm_map outermost; /* (place, track) to the latest slice that was not recursive */
	struct lm_map threads;	 /* (place, thread's name): listed already */
};

static int64_t start_of(const struct finder *finder, uint32_t slice)
{
	return LM_MAX(finder->focus->trace->slices.ts[slice], finder->focus->window.from);
}

static int64_t end_of(const struct finder *finder, uint32_t slice)
{
	const struct lm_window *window = &finder->focus->window;
	return LM_MIN(lm_window_slice_end(window, &finder->focus->trace->slices, slice),
		      window->to);
}

static bool list_thread(struct finder *finder, uint32_t place, uint32_t slice)
{
	const struct lm_focus *focus = finder->focus;
	const struct lm_focus_thread *thread =
		lm_focus_thread(focus, lm_slice_utid(focus->trace, slice));
	lm_str name = thread ? thread->name : LM_STR_NULL;
	if (lm_map_get(&finder->threads, place, name) != LM_NONE)
		return true;
	return lm_map_put(&finder->threads, place, name, 0) &&
	       lm_vec_append(&finder->markers.items[place].threads,
			     name ? lm_str_text(focus->trace->strings, name) : LM_ASYNC_THREAD);
}

static bool count_slice(struct finder *finder, uint32_t place, uint32_t slice)
{
	const struct lm_slices *slices = &finder->focus->trace->slices;
	struct marker *marker = &finder->markers.items[place];
	int64_t dur = end_of(finder, slice) - start_of(finder, slice);
	uint32_t row = lm_focus_row(finder->focus, slice);
	marker->self = lm_add_time(marker->self,
				   row == LM_NONE ? dur : finder->focus->slices.self_dur[row]);
	if (row != LM_NONE) {
		const struct lm_focus_slices *own = &finder->focus->slices;
		marker->running = lm_add_time(marker->running, own->self_running_dur[row]);
		marker->waiting = lm_add_time(marker->waiting, own->self_waiting_dur[row]);
	}
	marker->is_unfinished |= slices->dur[slice] < 0;
	if ((row == LM_NONE && !lm_map_put(&finder->counted, slice, 0, place)) ||
	    !list_thread(finder, place, slice))
		return false;

	uint32_t outer = lm_map_get(&finder->outermost, place, slices->track_id[slice]);
	if (outer != LM_NONE && slices->depth[slice] > slices->depth[outer] &&
	    slices->ts[slice] < end_of(finder, outer))
		return true;
	if (!marker->count++ || dur > marker->max)
		marker->longest = slice;
	marker->total = lm_add_time(marker->total, dur);
	marker->max = LM_MAX(marker->max, dur);
	return lm_map_put(&finder->outermost, place, slices->track_id[slice], slice);
}

static bool visit(struct finder *finder, uint32_t slice)
{
	const struct lm_trace *trace = finder->focus->trace;
	int64_t ts = trace->slices.ts[slice];
	int64_t end = lm_window_slice_end(&finder->focus->window, &trace->slices, slice);
	uint32_t parent = trace->slices.parent_id[slice];
	uint32_t around = lm_map_get(&finder->counted, parent, 0);
	if (around != LM_NONE) {
		int64_t *self = &finder->markers.items[around].self;
		*self -= LM_MIN(*self, lm_overlap(ts, end, start_of(finder, parent),
						  end_of(finder, parent)));
	}
	lm_str name = trace->slices.name[slice];
	if (!name || !lm_window_holds(&finder->focus->window, ts, end))
		return true;

	uint32_t *verdict = &finder->verdicts[name];
	if (!*verdict && lm_is_marker(&finder->focus->catalog->domains,
				      lm_str_text(trace->strings, name), finder->domain_was_seen)) {
		if (!lm_vec_append(&finder->markers, (struct marker){ .name = name }))
			return false;
		*verdict = (uint32_t)finder->markers.count;
	} else if (!*verdict) {
		*verdict = NO_MARKER;
	}
	return *verdict == NO_MARKER || count_slice(finder, *verdict - 1, slice);
}

static bool set_threads(struct lm_findings *out, struct marker *marker, struct lm_value *cells)
{
	lm_vec_sort(&marker->threads, lm_order_texts);
	struct lm_buf joined = { 0 }, list = { 0 };
	lm_vec_for_each(const char *const, thread, &marker->threads) {
		lm_buf_printf(&joined, "%s%s", joined.size ? ", " : "", *thread);
		lm_buf_append(&list, (struct lm_span){ *thread, strlen(*thread) + 1 });
	}
	bool has_room = !joined.failed && !list.failed &&
			lm_findings_set_text(out, &cells[DETAIL], lm_buf_span(&joined)) &&
			lm_findings_set_text(out, &cells[THREADS], lm_buf_span(&list));
	if (has_room)
		cells[THREADS].type = LM_VALUE_LIST;
	lm_buf_deinit(&joined);
	lm_buf_deinit(&list);
	return has_room;
}

static struct lm_value ms_cell(int64_t ns)
{
	return (struct lm_value){ .type = LM_VALUE_REAL, .real = lm_ms((double)ns) };
}

static bool add_row(const struct lm_focus *focus, struct marker *marker, struct lm_findings *out)
{
	struct lm_finding *row = lm_findings_add(out);
	if (!row)
		return false;
	struct lm_value *cells = row->cells;
	cells[COUNT] = (struct lm_value){ .type = LM_VALUE_INTEGER, .integer = marker->count };
	cells[TOTAL] = ms_cell(marker->total);
	cells[MAX] = ms_cell(marker->max);
	cells[SELF] = ms_cell(marker->self);
	cells[RUNNING] = ms_cell(marker->running);
	cells[WAITING] = ms_cell(marker->waiting);
	cells[LONGEST] = (struct lm_value){ .type = LM_VALUE_INTEGER, .integer = marker->longest };
	cells[UNFINISHED] =
		(struct lm_value){ .type = LM_VALUE_INTEGER, .integer = marker->is_unfinished };
	row->metric = cells[SELF].real;
	row->fired = true;
	return lm_findings_set_text(out, &cells[LOCATION],
				    lm_str_span(focus->trace->strings, marker->name)) &&
	       set_threads(out, marker, cells);
}

bool lm_markers_find(const struct lm_focus *focus, bool *domain_was_seen, struct lm_findings *out)
{
	struct finder finder = { .focus = focus,
				 .domain_was_seen = domain_was_seen,
				 .verdicts = calloc(focus->names.count, sizeof(uint32_t)) };
	bool has_room = finder.verdicts;
	for (size_t i = 0; has_room && i < LM_COUNT(column_names); i++)
		has_room = lm_vec_append(&out->columns, column_names[i]);
	for (size_t i = 0; has_room && i < focus->subject->slices.count; i++)
		has_room = visit(&finder, focus->subject->slices.items[i]);
	lm_vec_for_each(struct marker, marker, &finder.markers) {
		has_room = has_room && add_row(focus, marker, out);
		lm_vec_deinit(&marker->threads);
	}
	free(finder.verdicts);
	lm_vec_deinit(&finder.markers);
	lm_map_deinit(&finder.counted);
	lm_map_deinit(&finder.outermost);
	lm_map_deinit(&finder.threads);
	return has_room;
}

/* frames.c - window_frame: the process's frames and their deadlines.
 *
 * They come from the frame timeline if the process is in it. Otherwise they are estimated from
 * the slices of the main thread and RenderThread.
 */
#include "analysis/tables/tables.h"
#include "base/sort.h"

/* A longer pause between two ticks is a display at rest, not its period. */
#define LONGEST_VSYNC_PERIOD (100 * LM_NS_PER_MS)

struct frames {
	struct lm_table table;
	uint32_t *slice_id;
	int64_t *ts, *dur, *expected_dur;
	lm_str *jank_type, *jank_tag;
	int8_t *is_estimate;
	int64_t *ui_dur, *render_dur;
};

#define COLUMN(field, type) LM_COLUMN(struct frames, field, type, 0)
static const struct lm_column columns[] = {
	COLUMN(slice_id, ID),	   COLUMN(ts, I64),	   COLUMN(dur, I64),
	COLUMN(expected_dur, I64), COLUMN(jank_type, STR), COLUMN(jank_tag, STR),
	COLUMN(is_estimate, I8),   COLUMN(ui_dur, I64),	   COLUMN(render_dur, I64),
};

/* The compositor's own frames have only a display token. */
static uint64_t token_of(const struct lm_frames *frames, uint32_t row)
{
	int64_t token = frames->surface_frame_token[row];
	return (uint64_t)(token != LM_NULL_I64 ? token : frames->display_frame_token[row]);
}

static bool is_in_timeline(const struct lm_frames *frames, uint32_t upid)
{
	for (uint32_t row = 0; upid != LM_NONE && row < frames->table.count; row++)
		if (frames->upid[row] == upid)
			return true;
	return false;
}

/* A frame that spans several layers has a row for each. The longest stands for the frame. */
static bool add_actual(const struct lm_trace *trace, uint32_t actual_row,
		       const struct lm_map *deadlines, struct lm_map *rows, struct frames *frames)
{
	const struct lm_frames *actual = &trace->actual_frames;
	uint32_t slice = actual->slice_id[actual_row];
	uint64_t token = token_of(actual, actual_row);
	int64_t ts = trace->slices.ts[slice];
	int64_t dur = trace->slices.dur[slice] < 0 ? LM_NULL_I64 : trace->slices.dur[slice];
	uint32_t row = lm_map_get(rows, token, (uint64_t)ts);
	if (row != LM_NONE && frames->dur[row] >= dur)
		return true;
	row = row == LM_NONE ? lm_table_add_null(&frames->table) : row;
	uint32_t deadline = lm_map_get(deadlines, token, 0);
	frames->slice_id[row] = slice;
	frames->ts[row] = ts;
	frames->dur[row] = dur;
	frames->expected_dur[row] = deadline == LM_NONE ? LM_NULL_I64 : trace->slices.dur[deadline];
	frames->jank_type[row] = actual->jank_type[actual_row];
	frames->jank_tag[row] = actual->jank_tag[actual_row];
	frames->is_estimate[row] = false;
	return lm_map_put(rows, token, (uint64_t)ts, row);
}

static bool fill_from_timeline(const struct lm_focus *focus, uint32_t upid, struct frames *frames)
{
	const struct lm_slices *slices = &focus->trace->slices;
	const struct lm_frames *expected = &focus->trace->expected_frames;
	const struct lm_frames *actual = &focus->trace->actual_frames;
	struct lm_map deadlines = { 0 }, rows = { 0 };
	bool has_room = true;
	for (uint32_t i = 0; i < expected->table.count && has_room; i++)
		if (expected->upid[i] == upid && slices->dur[expected->slice_id[i]] >= 0)
			has_room = lm_map_put(&deadlines, token_of(expected, i), 0,
					      expected->slice_id[i]);
	for (uint32_t i = 0; i < actual->table.count && has_room; i++) {
		uint32_t slice = actual->slice_id[i];
		int64_t end = lm_window_slice_end(&focus->window, slices, slice);
		if (actual->upid[i] == upid &&
		    lm_window_holds(&focus->window, slices->ts[slice], end))
			has_room = add_actual(focus->trace, i, &deadlines, &rows, frames);
	}
	lm_map_deinit(&deadlines);
	lm_map_deinit(&rows);
	return has_room;
}

/* The median time between changes of the counter VSYNC-app; NULL without it. */
static bool find_vsync_period(const struct lm_trace *trace, int64_t *ret)
{
	const struct lm_counters *counters = &trace->counters;
	lm_str name = lm_strings_find(trace->strings, lm_span_of("VSYNC-app"));
	LM_VEC(struct lm_keyed) periods = { 0 };
	bool has_room = true;
	uint32_t last = LM_NONE;
	for (uint32_t row = 0; name && row < counters->table.count && has_room; row++) {
		if (trace->tracks.name[counters->track_id[row]] != name)
			continue;
		int64_t period = last == LM_NONE ? 0 : counters->ts[row] - counters->ts[last];
		if (period > 0 && period <= LONGEST_VSYNC_PERIOD)
			has_room = lm_vec_append(&periods, (struct lm_keyed){ .key = period });
		last = row;
	}
	has_room = has_room && lm_sort_keyed(periods.items, periods.count);
	*ret = periods.count ? periods.items[(periods.count - 1) / 2].key : LM_NULL_I64;
	lm_vec_deinit(&periods);
	return has_room;
}

static void add_ui_frames(const struct lm_focus *focus, int64_t period, struct frames *frames)
{
	int64_t busy_until = INT64_MIN;
	lm_vec_for_each(const uint32_t, slice, &focus->main->slices) {
		if (focus->slices.ts[*slice] < busy_until ||
		    !lm_span_starts(lm_focus_slice_name(focus, *slice), "Choreographer#doFrame"))
			continue;
		busy_until = lm_focus_slice_end(focus, *slice);
		if (focus->slices.is_unfinished[*slice])
			continue;
		uint32_t row = lm_table_add_null(&frames->table);
		frames->slice_id[row] = focus->slices.slice_id[*slice];
		frames->ts[row] = focus->slices.ts[*slice];
		frames->dur[row] = frames->ui_dur[row] = focus->slices.dur[*slice];
		frames->expected_dur[row] = period;
		frames->is_estimate[row] = true;
		frames->render_dur[row] = 0;
	}
}

/* Lengthens each frame by the draws that began inside it. */
static void add_draws(const struct lm_focus *focus, const struct lm_focus_thread *render_thread,
		      struct frames *frames)
{
	uint32_t row = 0;
	lm_vec_for_each(const uint32_t, slice, &render_thread->slices) {
		if (focus->slices.is_recursive[*slice] || focus->slices.is_unfinished[*slice] ||
		    !lm_span_starts(lm_focus_slice_name(focus, *slice), "DrawFrame"))
			continue;
		int64_t ts = focus->slices.ts[*slice];
		while (row < frames->table.count && frames->ts[row] + frames->ui_dur[row] < ts)
			row++;
		if (row == frames->table.count || frames->ts[row] > ts)
			continue;
		frames->render_dur[row] += focus->slices.dur[*slice];
		frames->dur[row] = LM_MAX(frames->dur[row],
					  lm_focus_slice_end(focus, *slice) - frames->ts[row]);
	}
}

static bool fill(struct lm_focus *focus, void *table)
{
	uint32_t upid = focus->subject->process ? focus->subject->process->upid : LM_NONE;
	if (is_in_timeline(&focus->trace->actual_frames, upid))
		return fill_from_timeline(focus, upid, table);

	int64_t period;
	if (!find_vsync_period(focus->trace, &period))
		return false;
	add_ui_frames(focus, period, table);
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads) {
		/* Without scheduler events a trace may not name its threads. */
		lm_str name = focus->trace->threads.name[thread->utid];
		if (name ? lm_span_is(lm_str_span(focus->trace->strings, name), "RenderThread")
			 : !thread->is_main)
			add_draws(focus, thread, table);
	}
	return true;
}

const struct lm_table_recipe lm_frames_recipe =
	LM_RECIPE("window_frame", struct frames, columns, fill);

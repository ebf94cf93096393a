/* text_writer.c - a trace as the kernel's text. Slices and counters become markers. */
#include "export/lines.h"
#include "export/writers.h"

struct text_writer {
	struct lm_player player;
	struct lm_lines lines;
	struct lm_map named_tracks;
};

static void put_event(struct lm_player *player, const struct lm_event *event)
{
	lm_lines_put_event(&((struct text_writer *)player)->lines, event);
}

/* Every viewer knows S and F, but their slices cannot nest and give the track its name. Other
 * tracks need G and H. */
static void find_named_tracks(struct text_writer *writer)
{
	struct lm_plan *plan = writer->lines.plan;
	const struct lm_slices *slices = &plan->trace->slices;
	for (uint32_t id = 0; id < slices->table.count; id++) {
		uint32_t track = slices->track_id[id];
		if (!lm_plan_is_own_track(plan, track) &&
		    (slices->depth[id] || slices->name[id] != plan->trace->tracks.name[track]))
			lm_plan_kept(plan, lm_map_put(&writer->named_tracks, track, 0, 0));
	}
}

/* `phases` has the one for a thread's own track, for a plain async track and for a named one. */
static void put_marker(struct text_writer *writer, uint32_t slice, int64_t ts, const char *phases,
		       struct lm_span name)
{
	struct lm_plan *plan = writer->lines.plan;
	uint32_t track = plan->trace->slices.track_id[slice];
	struct lm_marker marker = { *phases, .name = name, .number = track /* the cookie */ };
	if (!lm_plan_is_own_track(plan, track)) {
		lm_str track_name = plan->trace->tracks.name[track];
		marker.phase =
			phases[lm_map_get(&writer->named_tracks, track, 0) == LM_NONE ? 1 : 2];
		marker.track = track_name ? lm_plan_text(plan, track_name) : lm_span_of("Track");
	}
	if (marker.phase == 'F')
		marker.name = lm_details_name(&plan->details, slice);
	lm_lines_put_marker(&writer->lines, ts, lm_lines_speaker(&writer->lines, track), &marker);
}

static void put_end(struct lm_player *player, uint32_t slice, int64_t ts, unsigned open_inside)
{
	struct text_writer *writer = (struct text_writer *)player;
	for (unsigned i = 0; i <= open_inside; i++)
		put_marker(writer, slice, ts, "EFH", (struct lm_span){ 0 });
	lm_plan_omit(writer->lines.plan, LM_OMIT_LATE_ENDS, open_inside);
}

static void put_details(struct lm_slice_details *details, uint32_t slice)
{
	lm_buf_append(&details->bytes, lm_details_name(details, slice));
	details->omitted_args += lm_details_count_args(details, slice);
}

static void put_begin(struct lm_player *player, uint32_t slice, struct lm_span name)
{
	struct text_writer *writer = (struct text_writer *)player;
	struct lm_plan *plan = writer->lines.plan;
	const struct lm_slices *slices = &plan->trace->slices;
	bool is_instant = plan->is_instant.items[slice];
	bool is_one_marker = is_instant && lm_plan_is_own_track(plan, slices->track_id[slice]);
	put_marker(writer, slice, slices->ts[slice], is_one_marker ? "I" : "BSG",
		   slices->name[slice] ? name : (struct lm_span){ 0 });
	if (is_instant && !is_one_marker)
		put_end(player, slice, slices->ts[slice], 0);

	lm_plan_omit(plan, LM_OMIT_CATEGORIES, slices->category[slice] != LM_STR_NULL);
	lm_plan_omit(plan, LM_OMIT_THREAD_TIMES,
		     lm_plan_thread_time(plan, slice, false) != LM_NO_THREAD_TIME);
}

static void put_counter(struct lm_player *player, uint32_t row)
{
	lm_lines_put_counter(&((struct text_writer *)player)->lines, row);
}

static void count_omissions(const struct text_writer *writer)
{
	struct lm_plan *plan = writer->lines.plan;
	const struct lm_trace *trace = plan->trace;
	lm_omit_beyond_text(plan);
	lm_plan_omit(plan, LM_OMIT_FLOWS, plan->flow_ends.count / 2);
	lm_plan_omit(plan, LM_OMIT_THREAD_STATES, trace->event_counts[LM_EVENT_STATE]);
	for (uint32_t track = 0; track < trace->tracks.table.count; track++)
		lm_plan_omit(plan, LM_OMIT_OWNERS,
			     trace->tracks.upid[track] == LM_NONE &&
				     !lm_plan_is_own_track(plan, track));
	for (uint32_t utid = 1; utid < trace->threads.table.count; utid++)
		lm_plan_omit(plan, LM_OMIT_THREAD_NAMES,
			     trace->threads.name[utid] &&
				     !lm_lines_has_named(&writer->lines, utid));
	/* The kernel's events name a process that they start; no other has a name in text. */
	for (uint32_t upid = 1; upid < trace->processes.table.count; upid++)
		lm_plan_omit(plan, LM_OMIT_PROCESS_NAMES,
			     trace->processes.name[upid] &&
				     (trace->processes.cmdline[upid] ||
				      trace->threads.start_ts[plan->main_threads.items[upid]] ==
					      LM_NULL_I64));
}

static int write_text(struct lm_plan *plan, struct lm_error *err)
{
	struct text_writer writer = { { &writer.lines.text, put_event, NULL, put_details, put_begin,
					put_end, put_counter } };
	lm_lines_init(&writer.lines, plan, false);
	lm_lines_put_header(&writer.lines);
	lm_lines_put_losses(&writer.lines);
	find_named_tracks(&writer);
	int rc = lm_plan_play(plan, &writer.player, err);
	lm_plan_write(plan, &writer.lines.text);
	count_omissions(&writer);
	lm_map_deinit(&writer.named_tracks);
	lm_lines_deinit(&writer.lines);
	return rc;
}

const struct lm_writer lm_systrace_writer = { lm_plan_passes_kernel, write_text };

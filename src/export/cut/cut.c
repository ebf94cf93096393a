/* cut.c - one pass that hands each event to whichever part carries its kind over the edges. */
#include <inttypes.h>
#include <stdlib.h>

#include "export/cut/counter_edges.h"
#include "export/cut/name_edges.h"
#include "export/cut/sched_edges.h"
#include "export/cut/selection.h"
#include "export/cut/slice_edges.h"
#include "export/writers.h"

struct cutter {
	struct lm_rolling rolling;
	const struct lm_cut_request *request;
	const struct lm_selection *selection;
	struct lm_clip *clip;
	struct lm_slice_edges slices;
	struct lm_sched_edges sched;
	struct lm_counter_edges counters;
	struct lm_name_edges names;
	bool is_placed;	     /* the range has its place on the trace's clock */
	bool keeps_flows;    /* of the latest slice event */
	bool is_withholding; /* the latest listed kernel event, as another process's */
};

/* One that never ended is reported last, when it is known whether its owner lived to the range. */
static void keep_slice(struct lm_rolling *rolling, const struct lm_found_slice *slice)
{
	struct cutter *cutter = (struct cutter *)rolling;
	if (!lm_selection_has(cutter->selection, &slice->begin.event, slice->owner))
		return;
	if (slice->end_ts == LM_NEVER && slice->begin.event.ts < cutter->clip->from &&
	    (!lm_name_edges_has(&cutter->names, slice->owner) ||
	     lm_rolling_owner_end(rolling, slice) <= cutter->clip->from))
		return;
	lm_slice_edges_add(&cutter->slices, slice);
}

static void place_range(struct cutter *cutter)
{
	struct lm_cut_range range = lm_place_range(cutter->rolling.times, cutter->request);
	cutter->clip->from = range.from;
	cutter->clip->to = LM_MAX(range.to, range.from);
	cutter->is_placed = true;
}

static bool is_wanted(struct cutter *cutter, const struct lm_event *event, struct lm_owner owner)
{
	const struct lm_clip *clip = cutter->clip;
	/* Its loss is told, and without its other edge it would close what it should not. */
	if (cutter->rolling.listener.model->has_dropped)
		return false;
	if (event->kind == LM_EVENT_STATE)
		return lm_clip_overlaps(clip, event->ts, event->ts + event->state.dur);
	if (event->kind == LM_EVENT_FLOW && event->flow.step < LM_FLOW_START &&
	    !cutter->keeps_flows)
		return false;
	return lm_clip_holds(clip, event->ts) && lm_selection_has(cutter->selection, event, owner);
}

static void take(struct lm_rolling *rolling, const struct lm_event *event, struct lm_effect effect)
{
	struct cutter *cutter = (struct cutter *)rolling;
	if (!cutter->is_placed && rolling->times->start != LM_UNKNOWN_TIME)
		place_range(cutter);
	lm_model_kept(rolling->listener.model, !cutter->clip->failed && !cutter->counters.failed);

	struct lm_owner owner = effect.owner;
	uint64_t number = rolling->listener.number;
	bool is_scheduling = lm_sched_edges_take(&cutter->sched, event, number);
	if (lm_name_edges_take(&cutter->names, event) || is_scheduling)
		return;
	if (!(event->flags & LM_EVENT_UNLISTED))
		lm_counter_edges_follow(&cutter->counters, event, effect);
	if (effect.is_in_slice) {
		cutter->keeps_flows = lm_selection_has(cutter->selection, event, owner);
		if (!(event->flags & LM_EVENT_UNLISTED))
			cutter->is_withholding = !cutter->keeps_flows;
		return;
	}
	if (effect.sample != LM_NONE && event->ts <= cutter->clip->from)
		lm_counter_edges_note(&cutter->counters, &rolling->listener, event, effect,
				      cutter->clip->from);
	bool is_kept = is_wanted(cutter, event, owner);
	if (event->ts >= cutter->clip->to &&
	    lm_counter_edges_is_awaited(&cutter->counters, &rolling->listener, event, effect))
		is_kept = lm_selection_has(cutter->selection, event, owner);
	if (!(event->flags & LM_EVENT_UNLISTED))
		cutter->is_withholding = !is_kept;
	if (!is_kept)
		return;
	struct lm_event kept = *event;
	if (cutter->is_withholding && lm_gauge_is_whole_event(&kept))
		kept.flags &= ~LM_EVENT_UNLISTED;
	if (kept.kind != LM_EVENT_RSS || kept.flags & LM_EVENT_EARLY ||
	    lm_counter_edges_bind(&cutter->counters, &rolling->listener, owner, &kept))
		lm_clip_keep(cutter->clip, &kept, number);
}

static bool has_failed(const struct cutter *cutter)
{
	return cutter->clip->failed || cutter->rolling.listener.model->failed ||
	       cutter->counters.failed;
}

static int finish(struct cutter *cutter, struct lm_error *err)
{
	lm_sched_edges_start(&cutter->sched);
	lm_name_edges_finish(&cutter->names);
	if (has_failed(cutter))
		return lm_fail_memory(err);
	lm_rolling_finish(&cutter->rolling);
	lm_slice_edges_finish(&cutter->slices);
	lm_vec_for_each(const struct lm_last_value, value, &cutter->counters.values)
		if (value->sample.number &&
		    lm_selection_has(cutter->selection, &value->sample.event, value->owner) &&
		    lm_name_edges_has(&cutter->names, value->owner))
			lm_clip_keep(cutter->clip, &value->sample.event, value->sample.number);
	lm_name_edges_keep_earlier_ends(&cutter->names);
	lm_clip_sort(cutter->clip);
	return has_failed(cutter) ? lm_fail_memory(err) : 0;
}

/* Gives the part of the range that the trace holds, from the trace's start. */
static int check_range(const struct lm_trace_times *times, const struct lm_cut_request *request,
		       const char *name, struct lm_error *err, struct lm_cut_range *ret)
{
	if (times->start == LM_UNKNOWN_TIME)
		return lm_fail(err, LM_ENOANSWER, "%s: the trace has no events to cut", name);
	struct lm_cut_range range = lm_place_range(times, request);
	range.from = LM_MAX(range.from, times->start);
	if (range.from > times->end)
		return lm_fail(err, LM_ENOANSWER,
			       "%s: the range starts at %.9gs, but the trace is only %.9gs long",
			       name, (double)(range.from - times->start) / 1e9,
			       (double)(times->end - times->start) / 1e9);
	if (range.to <= range.from)
		return lm_fail(err, LM_ENOANSWER,
			       "%s: the range ends at ts %" PRId64 ", but starts at %" PRId64
			       "; a time from the start of the trace needs a unit, such as 1.5s",
			       name, range.to, range.from);
	*ret = (struct lm_cut_range){ range.from - times->start,
				      LM_MIN(range.to, times->end) - times->start };
	return 0;
}

static int fill_clip(struct lm_source *source, const struct lm_cut_request *request,
		     const struct lm_selection *selection, struct lm_error *err,
		     struct lm_clip *clip)
{
	struct cutter *cutter = malloc(sizeof(*cutter));
	if (!cutter)
		return lm_fail_memory(err);
	*cutter = (struct cutter){
		{ take, keep_slice, selection->rolling.times }, request, selection, clip
	};
	/* Until the range has its place, everything lies before it. */
	lm_clip_deinit(clip);
	*clip = (struct lm_clip){ .from = request->from.ns ? INT64_MAX : -1, .to = INT64_MAX };
	lm_sched_edges_init(&cutter->sched, clip, source->strings);
	cutter->slices = (struct lm_slice_edges){ clip, &cutter->rolling.listener };
	cutter->names = (struct lm_name_edges){ clip, &cutter->rolling.listener, selection };

	int rc = lm_rolling_read(&cutter->rolling, source, err);
	if (!rc)
		rc = finish(cutter, err);

	lm_name_edges_deinit(&cutter->names);
	lm_counter_edges_deinit(&cutter->counters);
	lm_sched_edges_deinit(&cutter->sched);
	lm_slice_edges_deinit(&cutter->slices);
	lm_rolling_deinit(&cutter->rolling);
	free(cutter);
	return rc;
}

/* A read that counted from the wrong start is made again. */
static bool must_repeat(struct lm_trace_times *times, const struct lm_cut_request *request)
{
	bool was_revised = times->was_revised;
	times->was_revised = false;
	return was_revised && (request->from.is_given || request->to.is_given);
}

int lm_cut(struct lm_source *source, const struct lm_cut_request *request, struct lm_export *export,
	   struct lm_error *err, struct lm_cut_result *ret)
{
	struct lm_cut_request narrowed = *request;
	struct lm_cut_result result = { 0 };
	struct lm_trace_times times = { LM_UNKNOWN_TIME };
	struct lm_selection selection;
	struct lm_clip clip = { 0 };
	int rc = lm_selection_init(&selection, source, request, &times, err);
	if (!rc && request->around) {
		do
			rc = lm_search_around(source, request, &selection, err, &result);
		while (must_repeat(&times, request));
		narrowed.from = (struct lm_moment){ true, true, result.range.from };
		narrowed.to = (struct lm_moment){ true, true, result.range.to };
	}
	for (bool is_due = !rc; is_due; is_due = must_repeat(&times, &narrowed))
		rc = fill_clip(source, &narrowed, &selection, err, &clip);
	if (!rc)
		rc = check_range(&times, &narrowed, source->name, err, &result.range);

	struct lm_feed feed = { source,
				true,
				clip.events.items,
				clip.events.count,
				clip.to,
				selection.has_package.items };
	if (!rc)
		rc = lm_write_feed(&feed, export, err);
	lm_selection_deinit(&selection);
	export->omitted[LM_OMIT_CATEGORIES] += clip.lost_categories;
	lm_clip_deinit(&clip);
	if (!rc)
		*ret = result;
	return rc;
}

/* cut.c - one pass that hands each event to whichever part carries its kind over the edges. */
#include <stdlib.h>

#include "export/cut/counter_edges.h"
#include "export/cut/name_edges.h"
#include "export/cut/sched_edges.h"
#include "export/cut/slice_edges.h"
#include "export/cut/survey.h"
#include "export/writers.h"
#include "model/trackers.h"

struct cutter {
	struct lm_sink sink;
	struct lm_cut_range range;
	const struct lm_selection *selection;
	struct lm_extent extent;
	struct lm_clip *clip;
	struct lm_census census;
	struct lm_open_slices open_slices;
	struct lm_slice_edges slices;
	struct lm_sched_edges sched;
	struct lm_counter_edges counters;
	struct lm_name_edges names;
	bool is_finishing;
	bool keeps_flows;    /* of the latest slice event */
	bool is_withholding; /* the latest listed kernel event, as another process's */
};

static void keep_slice(void *context, const struct lm_found_slice *slice)
{
	struct cutter *cutter = context;
	int64_t begin = slice->begin.event.ts;
	if (!lm_selection_has(cutter->selection, &slice->begin.event, slice->owner))
		return;
	if (cutter->is_finishing && begin < cutter->clip->from &&
	    (!lm_name_edges_has(&cutter->names, slice->owner) ||
	     lm_census_end_of(&cutter->census, slice->owner, begin) <= cutter->clip->from))
		return;
	lm_slice_edges_add(&cutter->slices, slice);
}

/* The range is counted from the first event that shows anything. */
static void place_range(struct cutter *cutter)
{
	int64_t start = cutter->extent.start;
	if (cutter->range.from > 0)
		cutter->clip->from = start + cutter->range.from;
	if (cutter->range.to != LM_OPEN_END)
		cutter->clip->to = start + LM_MIN(cutter->range.to, LM_LATEST_TIME);
}

static bool is_wanted(struct cutter *cutter, const struct lm_event *event, struct lm_owner owner)
{
	const struct lm_clip *clip = cutter->clip;
	if (event->kind == LM_EVENT_STATE)
		return lm_clip_overlaps(clip, event->ts, event->ts + event->state.dur);
	if (event->kind == LM_EVENT_FLOW && event->flow.step < LM_FLOW_START &&
	    !cutter->keeps_flows)
		return false;
	return lm_clip_holds(clip, event->ts) && lm_selection_has(cutter->selection, event, owner);
}

static void take(struct cutter *cutter, const struct lm_event *event)
{
	bool is_first = cutter->extent.start == LM_OPEN_END;
	lm_extent_add(&cutter->extent, event);
	if (is_first && cutter->extent.start != LM_OPEN_END)
		place_range(cutter);

	struct lm_owner owner = lm_census_note(&cutter->census, event);
	uint64_t number = cutter->census.number;
	bool is_scheduling = lm_sched_edges_take(&cutter->sched, event, number);
	if (lm_name_edges_take(&cutter->names, event) || is_scheduling)
		return;
	if (lm_open_slices_take(&cutter->open_slices, event, number, owner)) {
		cutter->keeps_flows = lm_selection_has(cutter->selection, event, owner);
		return;
	}
	if (event->ts <= cutter->clip->from)
		lm_counter_edges_note(&cutter->counters, &cutter->census, event, owner,
				      cutter->clip->from);
	bool is_kept = is_wanted(cutter, event, owner);
	if (!(event->flags & LM_EVENT_UNLISTED))
		cutter->is_withholding = !is_kept;
	if (!is_kept)
		return;
	struct lm_event kept = *event;
	/* A global counter then stands for the event that it was made from. */
	if (cutter->is_withholding && kept.kind == LM_EVENT_GAUGE)
		kept.flags &= ~LM_EVENT_UNLISTED;
	if (kept.kind != LM_EVENT_RSS || kept.flags & LM_EVENT_EARLY ||
	    lm_counter_edges_bind(&cutter->counters, &cutter->census, owner, &kept))
		lm_clip_keep(cutter->clip, &kept, number);
}

static bool has_failed(const struct cutter *cutter)
{
	return cutter->clip->failed || cutter->census.model->failed || cutter->open_slices.failed ||
	       cutter->counters.failed;
}

static int consume(struct lm_sink *sink, const struct lm_event *events, size_t count,
		   struct lm_error *err)
{
	struct cutter *cutter = (struct cutter *)sink;
	for (size_t i = 0; i < count && !has_failed(cutter); i++)
		take(cutter, &events[i]);
	return has_failed(cutter) ? lm_fail_memory(err) : 0;
}

static int finish(struct cutter *cutter, struct lm_error *err)
{
	lm_sched_edges_start(&cutter->sched);
	lm_name_edges_finish(&cutter->names);
	if (has_failed(cutter))
		return lm_fail_memory(err);
	cutter->is_finishing = true;
	lm_exits_settle(cutter->census.model);
	lm_open_slices_finish(&cutter->open_slices);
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

static int check_range(const struct cutter *cutter, const char *name, struct lm_error *err,
		       struct lm_cut_range *ret)
{
	int64_t length = cutter->extent.end - cutter->extent.start;
	if (cutter->extent.start == LM_OPEN_END)
		return lm_fail(err, LM_ENOANSWER, "%s: the trace has no events to cut", name);
	if (cutter->range.from > length)
		return lm_fail(err, LM_ENOANSWER,
			       "%s: the range starts at %.9gs, but the trace is only %.9gs long",
			       name, (double)cutter->range.from / 1e9, (double)length / 1e9);
	ret->from = LM_MAX(cutter->range.from, 0);
	ret->to = cutter->range.to == LM_OPEN_END ? length : LM_MIN(cutter->range.to, length);
	return 0;
}

/* Narrows *range to what the trace holds. */
static int fill_clip(struct lm_source *source, const struct lm_selection *selection,
		     struct lm_cut_range *range, struct lm_error *err, struct lm_clip *clip)
{
	struct cutter *cutter = malloc(sizeof(*cutter));
	if (!cutter)
		return lm_fail_memory(err);
	*cutter = (struct cutter){ { consume }, *range, selection, LM_NO_EXTENT, clip };
	/* Until the range has its place, everything lies before it. */
	*clip = (struct lm_clip){ .from = range->from > 0 ? INT64_MAX : -1, .to = INT64_MAX };
	int rc = lm_census_init(&cutter->census, source, err);
	lm_open_slices_init(&cutter->open_slices, cutter->census.model, keep_slice, cutter);
	lm_sched_edges_init(&cutter->sched, clip, source->strings);
	cutter->slices = (struct lm_slice_edges){ clip, &cutter->census };
	cutter->names = (struct lm_name_edges){ clip, &cutter->census, selection };

	if (!rc)
		rc = lm_source_read(source, &cutter->sink, err);
	if (!rc)
		rc = check_range(cutter, source->name, err, range);
	if (!rc)
		rc = finish(cutter, err);

	lm_name_edges_deinit(&cutter->names);
	lm_counter_edges_deinit(&cutter->counters);
	lm_sched_edges_deinit(&cutter->sched);
	lm_slice_edges_deinit(&cutter->slices);
	lm_open_slices_deinit(&cutter->open_slices);
	lm_census_deinit(&cutter->census);
	free(cutter);
	return rc;
}

int lm_cut(struct lm_source *source, const struct lm_cut_request *request, struct lm_export *export,
	   struct lm_error *err, struct lm_cut_result *ret)
{
	struct lm_cut_result result = { .range = request->range };
	struct lm_selection selection;
	struct lm_clip clip = { 0 };
	int rc = lm_selection_init(&selection, source, request, err);
	if (!rc && request->around)
		rc = lm_survey_around(source, request, &selection, err, &result);
	if (!rc)
		rc = fill_clip(source, &selection, &result.range, err, &clip);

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

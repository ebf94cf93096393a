#include "export/cut/survey.h"

#include <fnmatch.h>

#include "export/cut/open_slices.h"

/* A slice's neighbours say why it began and how it ended, as a startup's last marker does. */
#define MARGIN_SHARE 10
#define LEAST_MARGIN 1000000

/* Names often hold brackets, so a name also matches itself. */
static bool matches(const char *glob, const char *name)
{
	return name && (strcmp(glob, name) == 0 || fnmatch(glob, name, FNM_NOESCAPE) == 0);
}

struct census_sink {
	struct lm_sink sink;
	struct lm_census *census;
};

static int take_census(struct lm_sink *sink, const struct lm_event *events, size_t count,
		       struct lm_error *err)
{
	struct lm_census *census = ((struct census_sink *)sink)->census;
	for (size_t i = 0; i < count && !census->model->failed; i++)
		lm_census_note(census, &events[i]);
	return census->model->failed ? lm_fail_memory(err) : 0;
}

/* A process without a name goes by its main thread's. */
static bool select_matching(struct lm_selection *selection, const char *glob)
{
	const struct lm_trace *trace = selection->census.trace;
	bool found = false;
	for (uint32_t utid = 1; utid < trace->threads.table.count; utid++) {
		if (trace->threads.is_main_thread[utid] != true)
			continue;
		uint32_t upid = trace->threads.upid[utid];
		lm_str name = trace->processes.name[upid];
		int64_t pid;
		if (matches(glob,
			    lm_str_text(trace->strings, name ? name : trace->threads.name[utid])) ||
		    (lm_span_to_int(lm_span_of(glob), &pid) && pid == trace->processes.pid[upid]))
			found = selection->is_selected.items[upid] = true;
	}
	return found;
}

int lm_selection_init(struct lm_selection *selection, struct lm_source *source,
		      const struct lm_cut_request *request, struct lm_error *err)
{
	*selection = (struct lm_selection){ 0 };
	if (!request->process_count)
		return 0;
	struct census_sink sink = { { take_census }, &selection->census };
	int rc = lm_census_init(&selection->census, source, err);
	if (!rc)
		rc = lm_source_read(source, &sink.sink, err);
	while (!rc && selection->is_selected.count < selection->census.trace->processes.table.count)
		if (!lm_vec_push(&selection->is_selected))
			rc = lm_fail_memory(err);
	for (size_t i = 0; !rc && i < request->process_count; i++)
		if (!select_matching(selection, request->processes[i]))
			rc = lm_fail(err, LM_ENOANSWER,
				     "%s: no process matches '%s'; lagmap probe lists them",
				     source->name, request->processes[i]);
	return rc;
}

void lm_selection_deinit(struct lm_selection *selection)
{
	lm_census_deinit(&selection->census);
	lm_vec_deinit(&selection->is_selected);
}

bool lm_selection_has(const struct lm_selection *selection, struct lm_owner owner)
{
	if (!selection->is_selected.count || (owner.utid == LM_NONE && owner.upid == LM_NONE))
		return true;
	uint32_t upid = lm_census_process(&selection->census, owner);
	return upid != LM_NONE && selection->is_selected.items[upid];
}

void lm_extent_add(struct lm_extent *extent, const struct lm_event *event)
{
	int64_t end = event->ts;
	if (!lm_event_shows_time(event))
		return;
	switch (event->kind) {
	case LM_EVENT_END:
	case LM_EVENT_ASYNC_END:
	case LM_EVENT_FRAME_END:
		if (extent->start == LM_OPEN_END)
			return;
		break;
	case LM_EVENT_COMPLETE:
		end += LM_MAX(event->slice.dur, 0);
		break;
	case LM_EVENT_STATE:
		end += LM_MAX(event->state.dur, 0);
		break;
	default:
		break;
	}
	if (extent->start == LM_OPEN_END)
		extent->start = event->ts;
	extent->end = LM_MAX(extent->end, end);
}

struct candidate {
	int64_t begin, end; /* from the start of the trace; `end` may be LM_NEVER */
	lm_str name;
};

struct search {
	struct lm_sink sink;
	const struct lm_cut_request *request;
	const struct lm_selection *selection;
	struct lm_census census;
	struct lm_open_slices slices;
	struct lm_extent extent;
	struct lm_map verdicts; /* by name: whether it matches */
	struct candidate best;
	uint64_t matches;
};

static bool name_matches(struct search *search, lm_str name)
{
	uint32_t verdict = lm_map_get(&search->verdicts, name, 0);
	if (verdict == LM_NONE) {
		verdict = matches(search->request->around,
				  lm_str_text(search->census.trace->strings, name));
		search->slices.failed |= !lm_map_put(&search->verdicts, name, 0, verdict);
	}
	return verdict;
}

/* A slice that never ended is chosen only if none did. */
static int64_t merit(struct candidate candidate)
{
	return candidate.end == LM_NEVER ? -1 : candidate.end - candidate.begin;
}

static void consider(void *context, const struct lm_found_slice *slice)
{
	struct search *search = context;
	struct lm_cut_range range = search->request->range;
	int64_t start = search->extent.start;
	struct candidate found = { slice->begin.event.ts - start,
				   slice->end_ts == LM_NEVER ? LM_NEVER : slice->end_ts - start,
				   slice->name };
	if (found.begin < range.from || (range.to != LM_OPEN_END && found.begin >= range.to) ||
	    !name_matches(search, found.name) || !lm_selection_has(search->selection, slice->owner))
		return;
	if (!search->matches++ || merit(found) > merit(search->best) ||
	    (merit(found) == merit(search->best) && found.begin < search->best.begin))
		search->best = found;
}

static int search_events(struct lm_sink *sink, const struct lm_event *events, size_t count,
			 struct lm_error *err)
{
	struct search *search = (struct search *)sink;
	for (const struct lm_event *event = events; event < events + count; event++) {
		struct lm_owner owner = lm_census_note(&search->census, event);
		lm_extent_add(&search->extent, event);
		lm_open_slices_take(&search->slices, event, search->census.number, owner);
		if (search->census.model->failed || search->slices.failed)
			return lm_fail_memory(err);
	}
	return 0;
}

static struct lm_cut_range with_margin(const struct search *search)
{
	struct candidate best = search->best;
	int64_t end = LM_MIN(best.end, search->extent.end - search->extent.start);
	int64_t margin = LM_MAX((end - best.begin) / MARGIN_SHARE, LEAST_MARGIN);
	return (struct lm_cut_range){ LM_MAX(best.begin - margin, 0),
				      end < LM_LATEST_TIME ? end + margin : LM_OPEN_END };
}

int lm_survey_around(struct lm_source *source, const struct lm_cut_request *request,
		     const struct lm_selection *selection, struct lm_error *err,
		     struct lm_cut_result *ret)
{
	struct search search = { { search_events }, request, selection, .extent = LM_NO_EXTENT };
	int rc = lm_census_init(&search.census, source, err);
	lm_open_slices_init(&search.slices, search.census.model, consider, &search);
	if (!rc)
		rc = lm_source_read(source, &search.sink, err);
	if (!rc)
		lm_open_slices_finish(&search.slices);
	if (!rc && search.slices.failed)
		rc = lm_fail_memory(err);
	if (!rc && !search.matches)
		rc = lm_fail(err, LM_ENOANSWER,
			     "%s: no slice matches '%s'; lagmap names lists them", source->name,
			     request->around);
	if (!rc)
		*ret = (struct lm_cut_result){ with_margin(&search), search.matches,
					       search.best.name };
	lm_map_deinit(&search.verdicts);
	lm_open_slices_deinit(&search.slices);
	lm_census_deinit(&search.census);
	return rc;
}

#include "export/cut/survey.h"

#include <fnmatch.h>

#include "export/cut/open_slices.h"
#include "model/trackers.h"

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

/* A process is its app's by its uid, or by a name such as "com.shop:sync". */
static bool index_selection(struct lm_selection *selection, const struct lm_source *source)
{
	enum {
		FIRST_APP_ID = 10000 /* the system's packages share the uids below */
	};
	const struct lm_trace *trace = selection->census.trace;
	struct lm_map apps = { 0 }; /* by (uid, 0) and by (0, name) */
	bool is_fine = true;
	for (uint32_t utid = 1; is_fine && utid < trace->threads.table.count; utid++) {
		uint32_t upid = trace->threads.upid[utid];
		if (trace->threads.is_main_thread[utid] != true ||
		    !selection->is_selected.items[upid])
			continue;
		struct lm_span name = lm_str_span(trace->strings, trace->processes.name[upid]);
		lm_str package = lm_strings_find(trace->strings, lm_span_split(&name, ':'));
		int32_t uid = trace->processes.android_appid[upid];
		is_fine =
			lm_map_put(&selection->pids, (uint32_t)trace->processes.pid[upid], 0, 0) &&
			(uid < FIRST_APP_ID || lm_map_put(&apps, (uint64_t)uid, 0, 0)) &&
			(!package || lm_map_put(&apps, 0, package, 0));
	}
	const struct lm_packages *packages = &source->packages;
	for (uint32_t row = 0; is_fine && row < packages->table.count; row++)
		is_fine = lm_vec_append(
			&selection->has_package,
			lm_map_get(&apps, (uint64_t)packages->uid[row], 0) != LM_NONE ||
				lm_map_get(&apps, 0, packages->package_name[row]) != LM_NONE);
	lm_map_deinit(&apps);
	return is_fine;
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
	return rc || index_selection(selection, source) ? rc : lm_fail_memory(err);
}

void lm_selection_deinit(struct lm_selection *selection)
{
	lm_census_deinit(&selection->census);
	lm_vec_deinit(&selection->is_selected);
	lm_vec_deinit(&selection->has_package);
	lm_map_deinit(&selection->pids);
}

bool lm_selection_has_process(const struct lm_selection *selection, uint32_t upid)
{
	return !selection->is_selected.count ||
	       (upid != LM_NONE && selection->is_selected.items[upid]);
}

static uint32_t described_track(const struct lm_event *event)
{
	if (event->kind >= LM_EVENT_BEGIN && event->kind <= LM_EVENT_INSTANT)
		return event->slice.track;
	if (event->kind >= LM_EVENT_ASYNC_BEGIN && event->kind <= LM_EVENT_ASYNC_INSTANT)
		return event->async.track;
	return event->kind == LM_EVENT_COUNTER ? event->counter.track : 0;
}

bool lm_selection_has(const struct lm_selection *selection, const struct lm_event *event,
		      struct lm_owner owner)
{
	if (!selection->is_selected.count)
		return true;
	if (owner.utid != LM_NONE || owner.upid != LM_NONE)
		return lm_selection_has_process(selection,
						lm_census_process(&selection->census, owner));
	uint32_t track = described_track(event);
	if (!track)
		return true;
	/* Any program can write to a global track, so slices there stay only if one of ours did. */
	int32_t writer = selection->census.trace->source->tracks.items[track - 1].writer;
	return writer ? lm_map_get(&selection->pids, (uint32_t)writer, 0) != LM_NONE
		      : event->kind == LM_EVENT_COUNTER;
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
	int64_t begin = slice->begin.event.ts;
	int64_t end = slice->end_ts == LM_NEVER
			      ? lm_census_end_of(&search->census, slice->owner, begin)
			      : slice->end_ts;
	struct candidate found = { begin - start, end == LM_NEVER ? LM_NEVER : end - start,
				   slice->name };
	if (found.begin < range.from || (range.to != LM_OPEN_END && found.begin >= range.to) ||
	    !name_matches(search, found.name) ||
	    !lm_selection_has(search->selection, &slice->begin.event, slice->owner))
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
	if (!rc) {
		lm_exits_settle(search.census.model);
		lm_open_slices_finish(&search.slices);
	}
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

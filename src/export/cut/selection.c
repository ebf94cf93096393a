#include "export/cut/selection.h"

#include <fnmatch.h>

/* A slice's neighbours say why it began and how it ended, as a startup's last marker does. */
#define MARGIN_SHARE 10
#define LEAST_MARGIN 1000000

/* Names often hold brackets, so a name also matches itself. */
static bool matches(const char *glob, const char *name)
{
	return name && (strcmp(glob, name) == 0 || fnmatch(glob, name, FNM_NOESCAPE) == 0);
}

/* A process without a name goes by its main thread's. */
static bool select_matching(struct lm_selection *selection, const char *glob)
{
	const struct lm_trace *trace = selection->rolling.listener.trace;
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
	const struct lm_trace *trace = selection->rolling.listener.trace;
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
		      const struct lm_cut_request *request, struct lm_trace_times *times,
		      struct lm_error *err)
{
	*selection = (struct lm_selection){ .rolling.times = times };
	if (!request->process_count)
		return 0;
	int rc = lm_rolling_read(&selection->rolling, source, err);
	while (!rc && selection->is_selected.count <
			      selection->rolling.listener.trace->processes.table.count)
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
	lm_rolling_deinit(&selection->rolling);
	lm_vec_deinit(&selection->is_selected);
	lm_vec_deinit(&selection->has_package);
	lm_map_deinit(&selection->pids);
}

bool lm_selection_has_process(const struct lm_selection *selection, uint32_t upid)
{
	return !selection->is_selected.count ||
	       (upid != LM_NONE && selection->is_selected.items[upid]);
}

bool lm_selection_has(const struct lm_selection *selection, const struct lm_event *event,
		      struct lm_owner owner)
{
	if (!selection->is_selected.count)
		return true;
	if (owner.utid != LM_NONE || owner.upid != LM_NONE)
		return lm_selection_has_process(
			selection, lm_listener_process(&selection->rolling.listener, owner));
	uint32_t track = event->kind == LM_EVENT_FLOW ? 0 : lm_event_described_track(event);
	if (!track)
		return true;
	/* Any program can write to a global track, so slices there stay only if one of ours did. */
	int32_t writer = selection->rolling.listener.trace->source->tracks.items[track - 1].writer;
	return writer ? lm_map_get(&selection->pids, (uint32_t)writer, 0) != LM_NONE
		      : event->kind == LM_EVENT_COUNTER;
}

struct slice_match {
	int64_t begin, end; /* `end` may be LM_NEVER */
	lm_str name;
};

struct slice_search {
	struct lm_rolling rolling;
	const struct lm_cut_request *request;
	const struct lm_selection *selection;
	struct lm_map verdicts; /* by name: whether it matches */
	struct slice_match best;
	uint64_t matches;
};

static bool name_matches(struct slice_search *search, lm_str name)
{
	struct lm_model *model = search->rolling.listener.model;
	uint32_t verdict = lm_map_get(&search->verdicts, name, 0);
	if (verdict == LM_NONE) {
		verdict =
			matches(search->request->around, lm_str_text(model->trace->strings, name));
		lm_model_put(model, &search->verdicts, name, 0, verdict);
	}
	return verdict;
}

/* A slice that never ended is chosen only if none did. */
static int64_t merit(struct slice_match candidate)
{
	return candidate.end == LM_NEVER ? -1 : candidate.end - candidate.begin;
}

static void consider(struct lm_rolling *rolling, const struct lm_found_slice *slice)
{
	struct slice_search *search = (struct slice_search *)rolling;
	struct lm_cut_range range = lm_place_range(rolling->times, search->request);
	struct slice_match found = { slice->begin.event.ts, slice->end_ts, slice->name };
	if (found.begin < range.from || found.begin >= range.to ||
	    !name_matches(search, found.name) ||
	    !lm_selection_has(search->selection, &slice->begin.event, slice->owner))
		return;
	if (found.end == LM_NEVER)
		found.end = lm_rolling_owner_end(rolling, slice);
	if (!search->matches++ || merit(found) > merit(search->best) ||
	    (merit(found) == merit(search->best) && found.begin < search->best.begin))
		search->best = found;
}

int lm_search_around(struct lm_source *source, const struct lm_cut_request *request,
		     const struct lm_selection *selection, struct lm_error *err,
		     struct lm_cut_result *ret)
{
	struct lm_trace_times *times = selection->rolling.times;
	struct slice_search search = { { NULL, consider, times }, request, selection };
	int rc = lm_rolling_read(&search.rolling, source, err);
	if (!rc)
		lm_rolling_finish(&search.rolling);
	if (!rc && search.rolling.listener.model->failed)
		rc = lm_fail_memory(err);
	if (!rc && !search.matches)
		rc = lm_fail(err, LM_ENOANSWER,
			     "%s: no slice matches '%s'; lagmap names lists them", source->name,
			     request->around);
	if (!rc) {
		int64_t begin = search.best.begin, end = LM_MIN(search.best.end, times->end);
		int64_t margin = LM_MAX((end - begin) / MARGIN_SHARE, LEAST_MARGIN);
		*ret = (struct lm_cut_result){
			{ begin - margin, LM_MIN(end, LM_NEVER - margin) + margin },
			search.matches,
			search.best.name,
		};
	}
	lm_map_deinit(&search.verdicts);
	lm_rolling_deinit(&search.rolling);
	return rc;
}

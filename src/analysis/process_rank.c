#include "analysis/process_rank.h"

#include <stdlib.h>

#include "analysis/idle.h"
#include "base/duration.h"
#include "base/sort.h"

#define SHORTEST_FREEZE (INT64_C(2000) * LM_NS_PER_MS)
#define LEAST_LATENESS (3 * LM_LEAST_OVERRUN)
/* The status bar draws a few frames in any trace. */
#define FEWEST_SYSTEM_FRAMES 10

/* Until they are sorted, the ranks are in the order of the subject's processes. */
struct ranker {
	const struct lm_subject *subject;
	struct lm_ranked *ranks;
	struct lm_map places; /* upid to its place */
};

static void promote(struct lm_ranked *known, enum lm_chosen_by by, int64_t weight)
{
	if (by < known->by || (by == known->by && weight > known->weight)) {
		known->by = by;
		known->weight = weight;
	}
}

static struct lm_ranked *rank_of_thread(const struct ranker *ranker, uint32_t utid)
{
	return &ranker->ranks[ranker->subject->threads.items[utid].process];
}

static void rank_by_long_messages(const struct ranker *ranker)
{
	const struct lm_trace *trace = ranker->subject->trace;
	const struct lm_slices *slices = &trace->slices;
	for (uint32_t slice = 0; slice < slices->table.count; slice++) {
		if (slices->dur[slice] < SHORTEST_FREEZE)
			continue;
		uint32_t utid = lm_slice_utid(trace, slice);
		if (utid != LM_NONE && rank_of_thread(ranker, utid)->process->main_utid == utid &&
		    lm_is_looper_message(lm_str_span(trace->strings, slices->name[slice])))
			promote(rank_of_thread(ranker, utid), LM_CHOSEN_BY_FREEZE,
				slices->dur[slice]);
	}
}

/* The compositor draws whenever anybody does. The rest of the system, such as the status bar or a
 * wallpaper, comes after every app that draws. */
static void rank_by_frames(const struct ranker *ranker, bool of_system, bool *has_drawn)
{
	const struct lm_drawn_frame *frames = ranker->subject->frames.list.items;
	size_t count = ranker->subject->frames.list.count;
	bool is_last = *has_drawn;
	for (size_t begin = 0, end = 0; begin < count; begin = end) {
		int64_t lateness = 0;
		for (; end < count && frames[end].upid == frames[begin].upid; end++)
			if (lm_frame_overrun(&frames[end]) >= LM_LEAST_OVERRUN)
				lateness = lm_add_time(lateness, lm_frame_overrun(&frames[end]));
		struct lm_ranked *known =
			&ranker->ranks[lm_map_get(&ranker->places, frames[begin].upid, 0)];
		if (known->process->is_system != of_system || frames[begin].is_composition ||
		    (of_system && end - begin < FEWEST_SYSTEM_FRAMES && lateness < LEAST_LATENESS))
			continue;
		*has_drawn = true;
		promote(known, LM_CHOSEN_BY_FRAMES, is_last ? 0 : (int64_t)(end - begin));
		if (!is_last && lateness >= LEAST_LATENESS)
			promote(known, LM_CHOSEN_BY_LATE_FRAMES, lateness);
	}
}

/* Outweighs any other renderer, such as an extension's or an advertisement's. */
static int rank_by_page(void *context, sqlite3_stmt *row, struct lm_error *err)
{
	(void)err;
	const struct ranker *ranker = context;
	uint32_t place = lm_map_get(&ranker->places, (uint64_t)sqlite3_column_int64(row, 0), 0);
	struct lm_ranked *known = &ranker->ranks[place];
	if (lm_process_is_active(known->process))
		promote(known, LM_CHOSEN_BY_PAGE,
			lm_add_time(LM_MAX(known->weight, 0), INT64_MAX / 2));
	return 0;
}

/* DevTools says which process holds the inspected page, at the start and after each navigation. */
static int rank_by_inspected_page(struct ranker *ranker, struct lm_error *err)
{
	static const char query[] =
		"SELECT upid FROM process WHERE pid IN ("
		"  SELECT extract_arg(arg_set_id, iif(name GLOB 'Tracing*',"
		"    'args.data.frames[0].processId', 'args.data.processId'))"
		"  FROM slice WHERE name IN ('TracingStartedInBrowser', 'FrameCommittedInBrowser')"
		"    AND extract_arg(arg_set_id, 'args.data.parent') IS NULL)";
	const struct lm_subject *subject = ranker->subject;
	if (!lm_strings_find(subject->trace->strings, lm_span_of("TracingStartedInBrowser")))
		return 0;
	return lm_sql_run(subject->sql, "pages", lm_span_of(query), rank_by_page, ranker, err);
}

/* Of Chrome's renderers, the one whose main thread worked longest. */
static bool rank_by_renderers(const struct ranker *ranker)
{
	const struct lm_trace *trace = ranker->subject->trace;
	lm_str name = lm_strings_find(trace->strings, lm_span_of("CrRendererMain"));
	if (!name)
		return true;
	int64_t *work = calloc(trace->threads.table.count, sizeof(*work));
	if (!work)
		return false;
	for (uint32_t slice = 0; slice < trace->slices.table.count; slice++) {
		uint32_t utid = lm_slice_utid(trace, slice);
		if (utid == LM_NONE || trace->threads.name[utid] != name ||
		    trace->slices.depth[slice])
			continue;
		work[utid] = lm_add_time(work[utid], LM_MAX(trace->slices.dur[slice], 0));
		promote(rank_of_thread(ranker, utid), LM_CHOSEN_BY_PAGE, work[utid]);
	}
	free(work);
	return true;
}

/* The lower, the more fit to be chosen for being busy. */
static int reluctance(const struct lm_process_load *process)
{
	bool is_faceless = process->upid == LM_NONE || (!process->name && !process->slices);
	return 4 * process->is_tracer + 2 * process->is_system + is_faceless;
}

/* The subject's processes are the busiest first. */
static int compare_ranks(const void *left, const void *right)
{
	const struct lm_ranked *a = left, *b = right;
	if (a->by != b->by)
		return a->by < b->by ? -1 : 1;
	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return LM_ORDER(a->process, b->process);
}

static bool is_far_fetched(const struct lm_ranked *other, const struct lm_ranked *best)
{
	const struct lm_process_load *process = other->process;
	return other->by == LM_CHOSEN_BY_BUSIEST &&
	       (other->weight ||
		(!process->slices && (best->by != LM_CHOSEN_BY_BUSIEST ||
				      process->running < best->process->running / 10)));
}

static int rank_all(struct ranker *ranker, struct lm_error *err)
{
	const struct lm_subject *subject = ranker->subject;
	for (uint32_t place = 0; place < subject->processes.count; place++) {
		const struct lm_process_load *process = &subject->processes.items[place];
		ranker->ranks[place] = (struct lm_ranked){ process, LM_CHOICES };
		if (lm_process_is_active(process))
			promote(&ranker->ranks[place], LM_CHOSEN_BY_BUSIEST, -reluctance(process));
		if (!lm_map_put(&ranker->places, process->upid, 0, place))
			return lm_fail_memory(err);
	}
	lm_vec_for_each(const struct lm_launch, launch, &subject->launches)
		if (launch->process)
			promote(&ranker->ranks[launch->process - subject->processes.items],
				LM_CHOSEN_BY_LAUNCH, launch->dur);
	rank_by_long_messages(ranker);
	bool has_drawn = false;
	rank_by_frames(ranker, false, &has_drawn);
	rank_by_frames(ranker, true, &has_drawn);
	lm_vec_for_each(const struct lm_declared_anr, anr, &subject->anrs)
		promote(&ranker->ranks[anr->process - subject->processes.items],
			LM_CHOSEN_BY_FREEZE, INT64_MAX);
	return rank_by_renderers(ranker) ? rank_by_inspected_page(ranker, err)
					 : lm_fail_memory(err);
}

int lm_ranking_init(struct lm_ranking *ranks, const struct lm_subject *subject,
		    struct lm_error *err)
{
	*ranks = (struct lm_ranking){ 0 };
	size_t count = subject->processes.count;
	if (!lm_vec_reserve(&ranks->list, count + 1))
		return lm_fail_memory(err);
	struct ranker ranker = { subject, ranks->list.items };
	int rc = rank_all(&ranker, err);
	lm_map_deinit(&ranker.places);
	if (rc)
		return rc;
	qsort(ranker.ranks, count, sizeof(*ranker.ranks), compare_ranks);
	for (struct lm_ranked *each = ranker.ranks;
	     each < ranker.ranks + count && each->by != LM_CHOICES; each++) {
		each->is_far_fetched = is_far_fetched(each, ranker.ranks);
		ranks->list.count++;
	}
	return 0;
}

void lm_ranking_deinit(struct lm_ranking *ranks)
{
	lm_vec_deinit(&ranks->list);
}

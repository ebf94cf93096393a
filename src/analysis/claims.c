#include "analysis/claims.h"

#include <stdlib.h>

#include "analysis/duration.h"
#include "analysis/idle.h"

#define SHORTEST_FREEZE (INT64_C(2000) * LM_NS_PER_MS)
#define LEAST_LATENESS (3 * LM_LEAST_OVERRUN)
/* The status bar draws a few frames in any trace. */
#define FEWEST_SYSTEM_FRAMES 10

/* Until they are sorted, the claims are in the order of the subject's processes. */
struct claimer {
	const struct lm_subject *subject;
	struct lm_claim *claims;
	struct lm_map places; /* upid to its place */
};

static void claim(struct lm_claim *known, enum lm_chosen_by by, int64_t weight)
{
	if (by < known->by || (by == known->by && weight > known->weight)) {
		known->by = by;
		known->weight = weight;
	}
}

static struct lm_claim *claim_of_thread(const struct claimer *claimer, uint32_t utid)
{
	return &claimer->claims[claimer->subject->threads.items[utid].process];
}

static void claim_long_messages(const struct claimer *claimer)
{
	const struct lm_trace *trace = claimer->subject->trace;
	const struct lm_slices *slices = &trace->slices;
	for (uint32_t slice = 0; slice < slices->table.count; slice++) {
		if (slices->dur[slice] < SHORTEST_FREEZE)
			continue;
		uint32_t utid = lm_slice_utid(trace, slice);
		if (utid != LM_NONE && claim_of_thread(claimer, utid)->process->main_utid == utid &&
		    lm_is_looper_message(lm_str_span(trace->strings, slices->name[slice])))
			claim(claim_of_thread(claimer, utid), LM_CHOSEN_BY_FREEZE,
			      slices->dur[slice]);
	}
}

/* The compositor draws whenever anybody does. The rest of the system, such as the status bar or a
 * wallpaper, comes after every app that draws. */
static void claim_frames(const struct claimer *claimer, bool of_system, bool *has_drawn)
{
	const struct lm_drawn_frame *frames = claimer->subject->frames.list.items;
	size_t count = claimer->subject->frames.list.count;
	bool is_last = *has_drawn;
	for (size_t begin = 0, end = 0; begin < count; begin = end) {
		int64_t lateness = 0;
		for (; end < count && frames[end].upid == frames[begin].upid; end++)
			if (lm_frame_overrun(&frames[end]) >= LM_LEAST_OVERRUN)
				lateness = lm_add_time(lateness, lm_frame_overrun(&frames[end]));
		struct lm_claim *known =
			&claimer->claims[lm_map_get(&claimer->places, frames[begin].upid, 0)];
		if (known->process->is_system != of_system || frames[begin].is_composition ||
		    (of_system && end - begin < FEWEST_SYSTEM_FRAMES && lateness < LEAST_LATENESS))
			continue;
		*has_drawn = true;
		claim(known, LM_CHOSEN_BY_FRAMES, is_last ? 0 : (int64_t)(end - begin));
		if (!is_last && lateness >= LEAST_LATENESS)
			claim(known, LM_CHOSEN_BY_LATE_FRAMES, lateness);
	}
}

/* Outweighs any other renderer, such as an extension's or an advertisement's. */
static int claim_page(void *context, sqlite3_stmt *row, struct lm_error *err)
{
	(void)err;
	const struct claimer *claimer = context;
	uint32_t place = lm_map_get(&claimer->places, (uint64_t)sqlite3_column_int64(row, 0), 0);
	struct lm_claim *known = &claimer->claims[place];
	if (lm_process_is_active(known->process))
		claim(known, LM_CHOSEN_BY_PAGE,
		      lm_add_time(LM_MAX(known->weight, 0), INT64_MAX / 2));
	return 0;
}

/* DevTools says which process holds the inspected page, at the start and after each navigation. */
static int claim_inspected_page(struct claimer *claimer, struct lm_error *err)
{
	static const char query[] =
		"SELECT upid FROM process WHERE pid IN ("
		"  SELECT extract_arg(arg_set_id, iif(name GLOB 'Tracing*',"
		"    'args.data.frames[0].processId', 'args.data.processId'))"
		"  FROM slice WHERE name IN ('TracingStartedInBrowser', 'FrameCommittedInBrowser')"
		"    AND extract_arg(arg_set_id, 'args.data.parent') IS NULL)";
	const struct lm_subject *subject = claimer->subject;
	if (!lm_strings_find(subject->trace->strings, lm_span_of("TracingStartedInBrowser")))
		return 0;
	return lm_sql_run(subject->sql, "pages", lm_span_of(query), claim_page, claimer, err);
}

/* Of Chrome's renderers, the one whose main thread worked longest. */
static bool claim_renderers(const struct claimer *claimer)
{
	const struct lm_trace *trace = claimer->subject->trace;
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
		claim(claim_of_thread(claimer, utid), LM_CHOSEN_BY_PAGE, work[utid]);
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
static int compare_claims(const void *left, const void *right)
{
	const struct lm_claim *a = left, *b = right;
	if (a->by != b->by)
		return a->by < b->by ? -1 : 1;
	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return (a->process > b->process) - (a->process < b->process);
}

static bool is_far_fetched(const struct lm_claim *other, const struct lm_claim *best)
{
	const struct lm_process_load *process = other->process;
	return other->by == LM_CHOSEN_BY_BUSIEST &&
	       (other->weight ||
		(!process->slices && (best->by != LM_CHOSEN_BY_BUSIEST ||
				      process->running < best->process->running / 10)));
}

static int make_claims(struct claimer *claimer, struct lm_error *err)
{
	const struct lm_subject *subject = claimer->subject;
	for (uint32_t place = 0; place < subject->processes.count; place++) {
		const struct lm_process_load *process = &subject->processes.items[place];
		claimer->claims[place] = (struct lm_claim){ process, LM_CHOICES };
		if (lm_process_is_active(process))
			claim(&claimer->claims[place], LM_CHOSEN_BY_BUSIEST, -reluctance(process));
		if (!lm_map_put(&claimer->places, process->upid, 0, place))
			return lm_fail_memory(err);
	}
	lm_vec_for_each(const struct lm_launch, launch, &subject->launches)
		if (launch->process)
			claim(&claimer->claims[launch->process - subject->processes.items],
			      LM_CHOSEN_BY_LAUNCH, launch->dur);
	claim_long_messages(claimer);
	bool has_drawn = false;
	claim_frames(claimer, false, &has_drawn);
	claim_frames(claimer, true, &has_drawn);
	lm_vec_for_each(const struct lm_declared_anr, anr, &subject->anrs)
		claim(&claimer->claims[anr->process - subject->processes.items],
		      LM_CHOSEN_BY_FREEZE, INT64_MAX);
	return claim_renderers(claimer) ? claim_inspected_page(claimer, err) : lm_fail_memory(err);
}

int lm_claims_init(struct lm_claims *claims, const struct lm_subject *subject, struct lm_error *err)
{
	*claims = (struct lm_claims){ 0 };
	size_t count = subject->processes.count;
	if (!lm_vec_reserve(&claims->list, count + 1))
		return lm_fail_memory(err);
	struct claimer claimer = { subject, claims->list.items };
	int rc = make_claims(&claimer, err);
	lm_map_deinit(&claimer.places);
	if (rc)
		return rc;
	qsort(claimer.claims, count, sizeof(*claimer.claims), compare_claims);
	for (struct lm_claim *each = claimer.claims;
	     each < claimer.claims + count && each->by != LM_CHOICES; each++) {
		each->is_far_fetched = is_far_fetched(each, claimer.claims);
		claims->list.count++;
	}
	return 0;
}

void lm_claims_deinit(struct lm_claims *claims)
{
	lm_vec_deinit(&claims->list);
}

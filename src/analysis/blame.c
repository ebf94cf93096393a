#include "analysis/blame.h"

#include <stdlib.h>

/* A smaller cause explains nothing, and would crowd out the rows that do. */
#define LEAST_NS 100000

enum blame_column {
	LOCATION,
	SCOPE,
	KIND,
	CULPRIT,
	PROCESS,
	SECTION,
	LINK,
	WAITER,
	COLUMNS,
};
static const char *const column_names[COLUMNS] = { "location", "detail",  "kind", "culprit",
						   "process",  "section", "link", "waiter" };

struct lm_blamed {
	enum lm_cause_kind kind;
	lm_str waiter, thread, process, section;
	double dur;
	/* Of the longest piece. */
	int64_t longest;
	enum lm_link link; /* LM_LINKS if nobody waited for the culprit */
	struct lm_occurrence example;
};

bool lm_blame_open(struct lm_blame *blame)
{
	blame->plumbing = calloc(blame->focus->names.count + 1, sizeof(*blame->plumbing));
	bool has_room = blame->plumbing;
	for (size_t i = 0; i < COLUMNS && has_room; i++)
		has_room = lm_vec_append(&blame->out->columns, column_names[i]);
	blame->out->status = LM_STATUS_FIRED;
	return has_room;
}

void lm_blame_deinit(struct lm_blame *blame)
{
	lm_vec_deinit(&blame->sums);
	lm_map_deinit(&blame->places);
	free(blame->plumbing);
}

static lm_str family_of(struct lm_blame *blame, lm_str name)
{
	return name ? lm_names_family(&blame->focus->names, name) : LM_STR_NULL;
}

static void respell(struct lm_blame *blame, lm_str *spelling, lm_str name)
{
	if (name)
		lm_names_respell(&blame->focus->names, spelling, name);
}

/* NULL when out of memory. */
static struct lm_blamed *sum_of(struct lm_blame *blame, enum lm_cause_kind kind, uint32_t utid,
				lm_str section)
{
	const struct lm_subject *subject = blame->focus->subject;
	lm_str thread = utid == LM_NONE ? LM_STR_NULL : lm_subject_thread_name(subject, utid);
	/* The chosen process goes without a name, which another build may spell differently. */
	lm_str process = utid == LM_NONE || lm_subject_has_thread(subject, utid)
				 ? LM_STR_NULL
				 : lm_process_name_of(subject, utid);
	uint64_t who = lm_pair(family_of(blame, thread), family_of(blame, process));
	uint64_t what = lm_pair(blame->waiter * LM_CAUSE_KINDS + kind, family_of(blame, section));
	uint32_t place = lm_map_get(&blame->places, who, what);
	if (place == LM_NONE) {
		place = (uint32_t)blame->sums.count;
		blame->failed =
			blame->failed ||
			!lm_vec_append(&blame->sums, (struct lm_blamed){ kind, blame->waiter,
									 .link = LM_LINKS }) ||
			!lm_map_put(&blame->places, who, what, place);
	}
	if (blame->failed)
		return NULL;
	struct lm_blamed *sum = &blame->sums.items[place];
	respell(blame, &sum->thread, thread);
	respell(blame, &sum->process, process);
	respell(blame, &sum->section, section);
	return sum;
}

/* The name of the slice or the nearest around it that is the program's own. */
static lm_str own_section(struct lm_blame *blame, uint32_t slice, int64_t ts)
{
	enum {
		IS_OWN = 1,
		IS_PLUMBING
	};
	const struct lm_timelines *timelines = &blame->focus->why->timelines;
	for (; slice != LM_NONE;
	     slice = lm_timelines_still_open(timelines, timelines->outer[slice], ts)) {
		lm_str name = timelines->trace->slices.name[slice];
		if (!blame->plumbing[name])
			blame->plumbing[name] =
				lm_is_plumbing(lm_str_span(timelines->trace->strings, name))
					? IS_PLUMBING
					: IS_OWN;
		if (blame->plumbing[name] == IS_OWN)
			return name;
	}
	return LM_STR_NULL;
}

void lm_blame_running(struct lm_blame *blame, uint32_t utid, lm_str section, int64_t dur)
{
	struct lm_blamed *sum = sum_of(blame, LM_CAUSE_RUNNING, utid, section);
	if (sum)
		sum->dur += (double)dur;
}

static struct lm_occurrence part_of(const struct lm_occurrence *whole, int64_t from, int64_t to)
{
	struct lm_occurrence part = *whole;
	for (size_t i = 0; i < part.count; i++) {
		part.legs[i].ts = LM_MIN(LM_MAX(part.legs[i].ts, from), to);
		part.legs[i].end = LM_MAX(LM_MIN(part.legs[i].end, to), from);
	}
	return part;
}

/* Splits a piece wherever one of the culprit's sections begins or ends. */
static void add_piece(struct lm_blame *blame, const struct lm_occurrence *occurrence,
		      const struct lm_path_piece *piece, double weight)
{
	const struct lm_why *why = blame->focus->why;
	const struct lm_trace *trace = why->timelines.trace;
	enum lm_link link =
		piece->way == LM_NONE ? LM_LINKS : why->walk.ways.items[piece->way].link;
	struct lm_row_cursor later =
		lm_row_index_seek(&why->timelines.slices, piece->utid, piece->ts);
	uint32_t slice = lm_row_at(later, 0);
	for (int64_t ts = piece->ts, end; ts < piece->end; ts = end) {
		while (later.next < later.end && trace->slices.ts[*later.next] <= ts)
			slice = *later.next++;
		slice = lm_timelines_still_open(&why->timelines, slice, ts);
		end = LM_MIN(piece->end,
			     later.next < later.end ? trace->slices.ts[*later.next] : INT64_MAX);
		end = slice == LM_NONE ? end : LM_MIN(end, lm_slice_end_ts(trace, slice));
		struct lm_blamed *sum = sum_of(blame, piece->verdict.kind, piece->utid,
					       own_section(blame, slice, ts));
		if (!sum)
			return;
		blame->pieces++;
		sum->dur += weight * (double)(end - ts);
		if (end - ts > sum->longest) {
			sum->longest = end - ts;
			sum->link = link == LM_LINK_FRAME ? LM_LINKS : link;
			sum->example = part_of(occurrence, ts, end);
		}
	}
}

void lm_blame_walk(struct lm_blame *blame, const struct lm_occurrence *occurrence, int64_t from,
		   int64_t to, double weight)
{
	struct lm_walk *walk = &blame->focus->why->walk;
	const struct lm_occurrence part = part_of(occurrence, from, to);
	if (weight <= 0 || blame->failed ||
	    (blame->failed = !lm_walk_legs(walk, part.legs, part.count)))
		return;
	lm_vec_for_each(const struct lm_path_piece, piece, &walk->pieces)
		add_piece(blame, occurrence, piece, weight);
}

static int largest_first(const void *left, const void *right)
{
	const struct lm_blamed *a = left, *b = right;
	int order = (a->dur < b->dur) - (a->dur > b->dur);
	order = order ? order
		      : (a->example.legs[0].ts > b->example.legs[0].ts) -
				(a->example.legs[0].ts < b->example.legs[0].ts);
	return order ? order : (int)a->kind - (int)b->kind;
}

static int add_row(struct lm_blame *blame, const struct lm_blamed *sum, const char *texts[COLUMNS],
		   bool has_example, struct lm_error *err)
{
	const struct lm_strings *strings = blame->focus->trace->strings;
	texts[KIND] = lm_cause_kind_names[sum->kind];
	texts[CULPRIT] = lm_str_text(strings, sum->thread);
	texts[PROCESS] = lm_str_text(strings, sum->process);
	texts[SECTION] = lm_str_text(strings, sum->section);
	texts[WAITER] = lm_str_text(strings, sum->waiter);
	texts[LINK] = sum->link == LM_LINKS ? NULL : lm_link_names[sum->link];
	struct lm_finding *row = lm_findings_add(blame->out);
	for (int column = 0; row && column < COLUMNS; column++)
		if (texts[column] && !lm_findings_set_text(blame->out, &row->cells[column],
							   lm_span_of(texts[column])))
			row = NULL;
	if (!row)
		return lm_fail_memory(err);
	row->metric = lm_ms(sum->dur);
	row->fired = true;
	struct lm_causes causes = { 0 };
	int rc = has_example ? lm_causes_find(blame->focus->why, sum->example.legs,
					      sum->example.count, blame->kept, err, &causes)
			     : 0;
	row->cause = causes.count ? causes.items : NULL;
	/* The samples of one piece say nothing of the sum. */
	if (causes.count)
		causes.items->sampled = NULL;
	return rc;
}

int lm_blame_close(struct lm_blame *blame, enum lm_cause_scope scope, const char *location,
		   size_t most, bool has_examples, struct lm_error *err)
{
	if (blame->failed || lm_names_failed(&blame->focus->names))
		return lm_fail_memory(err);
	struct lm_blamed *sums = blame->sums.items;
	if (blame->sums.count)
		qsort(sums, blame->sums.count, sizeof(*sums), largest_first);
	const char *texts[COLUMNS] = { location ? location : lm_scope_names[scope],
				       lm_scope_names[scope] };
	int rc = 0;
	for (size_t i = 0; i < LM_MIN(blame->sums.count, most) && sums[i].dur >= LEAST_NS && !rc;
	     i++)
		rc = add_row(blame, &sums[i], texts, has_examples, err);
	blame->sums.count = 0;
	blame->waiter = LM_STR_NULL;
	lm_map_deinit(&blame->places);
	return rc;
}

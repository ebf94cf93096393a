/* contrast.c - which causes differ between two groups by more than chance, by the gate's test.
 *
 * A trace is a repeat, with 0 for a cause that it lacks. Large groups are first dealt into bundles
 * of one size, by the hash of their names. Equal groups give bundles that are alike, so the test
 * stays exact, and its cost stops growing.
 */
#include <math.h>

#include "fleet/ranking.h"
#include "report/compare/significance.h"
#include "report/compare/verdict.h"

#define MOST_TESTED 100
#define FEWEST_BUNDLES 300 /* of the smaller side, if it has as many traces */
#define MOST_BUNDLES 1200
/* For the total, and for all causes together. Each is two-sided. */
#define LEVEL 0.003
/* Five traces a side cannot give a p under 2/252, so few are held to the gate's own level. */
#define LEVEL_OF_FEW 0.008
#define FEW 10
#define READ_FOR_EACH_UNREAD 20

struct tested_cause {
	double *values;		 /* of each bundle, those before first */
	double ms[2], all_ms[2]; /* the second: a lone row's mean with episodes too */
	int64_t hits[2];
	struct lm_tested_row test;
};

struct contrast {
	struct lm_store *store;
	const char *names[2];
	size_t traces[2], bundles[2], bundle_size;
	double floor_ms, floor_pct;
	json_t *causes, *places;   /* the second: by identity */
	struct tested_cause *rows; /* the causes', then `lone`, the total's and `absent` */
	/* The causes again, in the traces without episodes alone; and 1 for each other trace. */
	struct tested_cause *lone, *total, *absent;
	size_t lone_traces[2];
	bool has_lone; /* else all stand-ins count in `rows` */
};

static bool sounds_old(const char *name)
{
	static const char *const words[] = {
		"old", "before", "base", "baseline", "main", "master"
	};
	for (size_t i = 0; i < LM_COUNT(words); i++)
		if (strcasecmp(name, words[i]) == 0)
			return true;
	return false;
}

static bool is_later(const json_t *a, const json_t *b)
{
	const char *x = lm_json_text_at(a, "name"), *y = lm_json_text_at(b, "name");
	return !y || (sounds_old(x) != sounds_old(y) ? sounds_old(y) : strverscmp(x, y) > 0);
}

/* The named ones; else the two that there are, or the last two builds. */
static bool choose_sides(struct contrast *contrast, const struct lm_call *call,
			 const json_t *groups)
{
	const char *named[] = { lm_call_value(call, "before"), lm_call_value(call, "after") };
	const json_t *sides[2] = { 0 };
	size_t known = 0;
	lm_json_for_each(group, groups) {
		const char *name = lm_json_text_at(group, "name");
		for (size_t side = 0; side < 2; side++)
			sides[side] = lm_same_text(name, named[side]) ? group : sides[side];
		if (named[0] || lm_same_text(name, LM_NO_GROUP))
			continue;
		known++;
		if (is_later(group, sides[0]))
			sides[0] = group;
		if (is_later(group, sides[1]))
			sides[0] = sides[1], sides[1] = group;
	}
	for (size_t side = 0; side < 2; side++) {
		if (named[side] && !sides[side] && !contrast->store->rc)
			contrast->store->rc =
				lm_fail(contrast->store->err, LM_EUSAGE,
					"no group is called '%s'; the largest is '%s'", named[side],
					lm_json_text_at(json_array_get(groups, 0), "name"));
		contrast->names[side] = lm_json_text_at(sides[side], "name");
		contrast->traces[side] =
			(size_t)json_integer_value(json_object_get(sides[side], "traces"));
	}
	return sides[0] && sides[1] &&
	       (known <= 2 || lm_same_text(lm_call_value(call, "by"), "build"));
}

static void hash_name(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	const char *name = (const char *)sqlite3_value_text(values[0]);
	sqlite3_result_int64(context, (int64_t)lm_fleet_hash(name ? name : ""));
}

static void add(const struct contrast *contrast, struct tested_cause *row, size_t side,
		size_t bundle, double ms)
{
	row->ms[side] += ms;
	row->hits[side] += ms > 0;
	if (bundle < contrast->bundles[side])
		row->values[side * contrast->bundles[0] + bundle] +=
			ms / (double)contrast->bundle_size;
}

static void gather_side(struct contrast *contrast, size_t side)
{
	struct lm_store *store = contrast->store;
	sqlite3_stmt *trace = lm_store_ask(store,
					   "SELECT id, ms, id IN compared, episodes FROM member "
					   "JOIN reading USING (id) WHERE label = ? "
					   "ORDER BY name_hash(name), name",
					   "t", contrast->names[side]);
	for (size_t number = 0; lm_store_next(store, trace); number++) {
		bool counts = sqlite3_column_int(trace, 2);
		bool is_lone = contrast->has_lone && !sqlite3_column_int(trace, 3);
		size_t bundle = number / contrast->bundle_size;
		contrast->lone_traces[side] += is_lone;
		add(contrast, contrast->absent, side, bundle, !is_lone);
		add(contrast, contrast->total, side, bundle,
		    counts ? sqlite3_column_double(trace, 1) : 0);
		sqlite3_stmt *row = lm_store_ask(
			store,
			"SELECT identity, value FROM fact WHERE reading = ? AND source = 'causes'",
			"i", (int64_t)sqlite3_column_int64(trace, 0));
		while (lm_store_next(store, row)) {
			const json_t *place =
				json_object_get(contrast->places, lm_store_text(row, 0));
			if (!place)
				continue;
			json_int_t i = json_integer_value(place);
			double ms = sqlite3_column_double(row, 1);
			contrast->lone[i].all_ms[side] += ms / (double)contrast->traces[side];
			add(contrast, &contrast->rows[i], side, bundle, counts ? ms : 0);
			add(contrast, &contrast->lone[i], side, bundle, is_lone ? ms : 0);
		}
	}
}

/* A trace with episodes is tested with the mean of both sides, so that their number moves nothing.
 */
static void fill_absent(const struct contrast *contrast)
{
	size_t traces = contrast->lone_traces[0] + contrast->lone_traces[1];
	for (struct tested_cause *row = contrast->lone; traces && row < contrast->total; row++)
		for (size_t i = 0; i < contrast->bundles[0] + contrast->bundles[1]; i++)
			row->values[i] += contrast->absent->values[i] * (row->ms[0] + row->ms[1]) /
					  (double)traces;
}

static bool has_enough(const struct contrast *contrast)
{
	return LM_MIN(contrast->traces[0], contrast->traces[1]) >= LM_FEWEST_REPEATS;
}

/* Which rows are tested must not depend on the side that a trace is on. */
static bool test_rows(struct contrast *contrast, struct tested_cause *rows, size_t count)
{
	struct lm_tested_row *tests[2 * MOST_TESTED];
	size_t enrolled = 0;
	for (struct tested_cause *row = rows; row < rows + count; row++) {
		row->test = (struct lm_tested_row){ { row->values, contrast->bundles[0] },
						    { row->values + contrast->bundles[0],
						      contrast->bundles[1] },
						    .p = NAN };
		if (has_enough(contrast) && row->hits[0] + row->hits[1] >= LM_FEWEST_REPEATS)
			tests[enrolled++] = &row->test;
	}
	return lm_test_rows(tests, enrolled);
}

/* The floor in milliseconds is for the traces that are hit, or a rare stall could never pass it. */
static void judge(const struct contrast *contrast, const struct tested_cause *row,
		  const size_t traces[2], json_t *made)
{
	double means[2], shares[2];
	bool has_room = true;
	for (size_t side = 0; side < 2; side++) {
		means[side] = row->ms[side] / (double)traces[side];
		shares[side] = (double)row->hits[side] / (double)traces[side];
		has_room &= !json_object_set_new(
			made, side ? "after" : "before",
			json_pack("{sI so so}", "traces", (json_int_t)row->hits[side], "traces_pct",
				  lm_json_number(100 * shares[side]), "mean_ms",
				  lm_json_number(means[side])));
	}
	double level = LM_MIN(traces[0], traces[1]) < FEW ? LEVEL_OF_FEW : LEVEL;
	double move = means[1] - means[0], p = row->test.p;
	double floor = fmax(contrast->floor_ms * fmax(shares[0], shares[1]),
			    means[0] * contrast->floor_pct / 100);
	enum lm_verdict verdict = fabs(move) <= floor ? LM_VERDICT_STEADY
				  : isnan(p)	      ? LM_VERDICT_UNCONFIRMED
				  : p > level || row->test.grew != (move > 0) ? LM_VERDICT_NOISE
				  : move > 0				      ? LM_VERDICT_REGRESSED
									      : LM_VERDICT_IMPROVED;
	has_room &= !json_object_update_new(made, json_pack("{so ss so}", "delta_ms",
							    lm_json_number(move), "verdict",
							    lm_verdict_names[verdict], "p",
							    isnan(p) ? json_null() : json_real(p)));
	lm_store_has_room(contrast->store, has_room);
}

static size_t rank_of(const json_t *row)
{
	size_t rank = 0;
	while (rank < LM_VERDICTS &&
	       !lm_same_text(lm_verdict_names[rank], lm_json_text_at(row, "verdict")))
		rank++;
	return rank;
}

static bool has_moved(const json_t *row)
{
	return rank_of(row) == LM_VERDICT_REGRESSED || rank_of(row) == LM_VERDICT_IMPROVED;
}

/* A stall that shrank to a lone section makes those grow, so the cause's whole time must agree. */
static void judge_cause(const struct contrast *contrast, size_t i, json_t *cause)
{
	const struct tested_cause *row = &contrast->rows[i], *lone = &contrast->lone[i];
	judge(contrast, row, contrast->traces, cause);
	if (has_moved(cause) ||
	    LM_MIN(contrast->lone_traces[0], contrast->lone_traces[1]) < LM_FEWEST_REPEATS)
		return;
	json_t *other = json_pack("{sb}", "stands_in", true);
	judge(contrast, lone, contrast->lone_traces, other);
	if (!(row->hits[0] + row->hits[1]) ||
	    (has_moved(other) && lone->test.grew == (lone->all_ms[1] > lone->all_ms[0])))
		lm_store_has_room(contrast->store, !json_object_update(cause, other));
	json_decref(other);
}

static json_t *make_rows(const struct contrast *contrast)
{
	json_t *rows = json_array(), *cause;
	size_t i;
	json_array_foreach(contrast->causes, i, cause) {
		judge_cause(contrast, i, cause);
		/* It is only in too few traces without episodes, and is not known to be steady. */
		if (!(contrast->rows[i].hits[0] + contrast->rows[i].hits[1]) &&
		    !json_object_get(cause, "stands_in"))
			continue;
		size_t place = 0;
		for (const json_t *other; (other = json_array_get(rows, place)); place++)
			if (rank_of(other) != rank_of(cause)
				    ? rank_of(other) > rank_of(cause)
				    : fabs(lm_json_number_at(other, "delta_ms")) <
					      fabs(lm_json_number_at(cause, "delta_ms")))
				break;
		lm_store_has_room(contrast->store, !json_array_insert(rows, place, cause));
	}
	return rows;
}

/* What is missing that could hide a regression; else NULL. */
static const char *find_gap(const struct lm_fleet *fleet, const struct contrast *contrast)
{
	struct lm_store *store = contrast->store;
	lm_json_for_each(warning, fleet->warnings) {
		if (lm_same_text(lm_json_text_at(warning, "id"), "missing_shards"))
			return "a shard is missing";
		if (lm_same_text(lm_json_text_at(warning, "id"), "no_traces"))
			return "a path has no traces";
	}
	for (size_t side = 0; side < 2; side++)
		if (lm_store_do(store,
				"SELECT count(*) FROM unread WHERE label ISNULL OR label = ?", "t",
				contrast->names[side]) *
			    READ_FOR_EACH_UNREAD >
		    (int64_t)contrast->traces[side])
			return "the traces that failed may be over 5% of a side";
	if (lm_call_has(fleet->reply->call, "after"))
		return NULL;
	if (lm_store_do(store,
			"SELECT 1 FROM unread u WHERE NOT EXISTS "
			"(SELECT 1 FROM member WHERE label = u.label)",
			""))
		return "a trace that failed may be of a later group; name the sides with --before "
		       "and --after";
	if (lm_same_text(lm_call_value(fleet->reply->call, "by"), "build") &&
	    lm_store_do(store, "SELECT 1 FROM member WHERE label = ?", "t", LM_NO_GROUP))
		return "a trace with no build may be of a later one; name the sides with --before "
		       "and --after";
	return NULL;
}

static json_t *make_gate(const struct lm_fleet *fleet, const struct contrast *contrast,
			 const json_t *total, const json_t *rows)
{
	int64_t are_alike = lm_store_do(
		contrast->store,
		"WITH commonest AS (SELECT process, max(n) FROM (SELECT label, process, count(*) "
		"AS n"
		"  FROM member JOIN reading USING (id) WHERE label IN (?, ?) GROUP BY 1, 2)"
		"  GROUP BY label) SELECT count(DISTINCT process) < 2 FROM commonest",
		"tt", contrast->names[0], contrast->names[1]);
	/* A side that was recorded without sections would seem to have lost all of its causes. */
	int64_t measured = lm_store_do(contrast->store,
				       "SELECT count(DISTINCT label) FROM member JOIN reading "
				       "USING (id) WHERE label IN (?, ?) AND ms > 0",
				       "tt", contrast->names[0], contrast->names[1]);
	const char *reason = !has_enough(contrast) ? "a side has under 5 traces"
			     : !are_alike	   ? "the sides are mostly of different processes"
			     : !json_array_size(rows) ? "no trace has a stretch to explain"
			     : measured < 2 ? "no trace of one side has a stretch to explain"
					    : NULL;
	bool has_failed = rank_of(total) == LM_VERDICT_REGRESSED ||
			  rank_of(json_array_get(rows, 0)) == LM_VERDICT_REGRESSED;
	if (!reason && !has_failed)
		reason = find_gap(fleet, contrast);
	return json_pack("{ss ss*}", "result",
			 reason	      ? "cannot_judge"
			 : has_failed ? "failed"
				      : "passed",
			 "reason", reason);
}

static bool prepare(struct contrast *contrast, struct lm_arena *arena)
{
	size_t count = json_array_size(contrast->causes);
	size_t fewest = LM_MIN(contrast->traces[0], contrast->traces[1]);
	contrast->bundle_size = LM_MAX(fewest / FEWEST_BUNDLES, 1);
	for (size_t side = 0; side < 2; side++)
		contrast->bundles[side] =
			LM_MIN(contrast->traces[side] / contrast->bundle_size, MOST_BUNDLES);
	contrast->places = json_object();
	contrast->rows = lm_arena_alloc(arena, (2 * count + 2) * sizeof(*contrast->rows));
	bool has_room = contrast->causes && contrast->rows &&
			!sqlite3_create_function(contrast->store->db, "name_hash", 1, SQLITE_UTF8,
						 NULL, hash_name, NULL, NULL);
	for (size_t i = 0; i < 2 * count + 2 && has_room; i++) {
		size_t size = (contrast->bundles[0] + contrast->bundles[1]) * sizeof(double);
		has_room = (contrast->rows[i].values = lm_arena_alloc(arena, size));
		if (i < count)
			lm_json_set(
				&contrast->places,
				lm_json_text_at(json_array_get(contrast->causes, i), "identity"),
				json_integer((json_int_t)i));
	}
	return has_room && contrast->places;
}

json_t *lm_fleet_contrast(struct lm_fleet *fleet, const json_t *groups)
{
	struct lm_store *store = &fleet->store;
	struct contrast contrast = { store, .floor_ms = fleet->floor_ms,
				     .floor_pct = fleet->floor_pct };
	if (!choose_sides(&contrast, fleet->reply->call, groups))
		return json_null();
	/* An episode takes the place of a trace's stand-in, which would seem to shrink. Where
	 * episodes are this rare, that stays under the floor. */
	contrast.has_lone = lm_store_do(store,
					"SELECT avg(episodes > 0) >= 0.04 FROM member JOIN reading "
					"USING (id) WHERE label IN (?, ?)",
					"tt", contrast.names[0], contrast.names[1]);
	lm_store_script(store, "CREATE TEMP TABLE compared(id INTEGER PRIMARY KEY)");
	lm_store_do(store,
		    "INSERT INTO compared SELECT id FROM member WHERE id IN counted OR NOT ?", "i",
		    (int64_t)contrast.has_lone);
	lm_store_script(store, "INSERT OR IGNORE INTO counted SELECT id FROM member");
	contrast.causes =
		lm_rank(fleet, &(struct lm_fleet_ranking){ "causes",
							   { contrast.names[0], contrast.names[1] },
							   contrast.traces[0] + contrast.traces[1],
							   MOST_TESTED });
	size_t count = json_array_size(contrast.causes);
	json_t *made = NULL;
	if (lm_store_has_room(store, prepare(&contrast, &fleet->arena))) {
		contrast.lone = contrast.rows + count;
		contrast.total = contrast.lone + count;
		contrast.absent = contrast.total + 1;
		gather_side(&contrast, 0);
		gather_side(&contrast, 1);
		fill_absent(&contrast);
		lm_store_has_room(store, test_rows(&contrast, contrast.rows, 2 * count) &&
						 test_rows(&contrast, contrast.total, 1));
		json_t *total = json_object(), *rows = make_rows(&contrast);
		judge(&contrast, contrast.total, contrast.traces, total);
		made = json_pack(
			"{s{ss sI} s{ss sI} so so so}", "before", "name", contrast.names[0],
			"traces", (json_int_t)contrast.traces[0], "after", "name",
			contrast.names[1], "traces", (json_int_t)contrast.traces[1], "gate",
			make_gate(fleet, &contrast, total, rows), "total", total, "causes", rows);
	}
	json_decref(contrast.causes);
	json_decref(contrast.places);
	return made;
}

#include "report/compare/pairing.h"

#include <math.h>

#include "analysis/matching.h"
#include "analysis/measures.h"
#include "analysis/names.h"
#include "analysis/numbers.h"
#include "report/report_load.h"

#define FULL_BELOW 100

/* A test of either side, a row of either report, or an entry of its `below`. */
struct item {
	const json_t *row;
	enum lm_side side;
	bool fired;
	const struct item *partner;
	bool is_spelled_alike;
};

struct items {
	LM_VEC(struct item) list;
	struct lm_matching matching;
};

/* One source of rows, in both reports. */
struct table {
	enum lm_pair_kind kind;
	const char *name;
	const char *metric; /* NULL if each row tells its own */
	const json_t *rows[LM_SIDES], *below[LM_SIDES];
	const json_t *identity; /* a detector's columns */
	size_t repeats[LM_SIDES];
	double unlisted_ms[LM_SIDES];
};

struct work {
	struct lm_pairing *pairing;
	const struct lm_comparison_input *input;
	const struct lm_test_pair *test;
	struct lm_buf text;
	struct lm_error *err;
};

static void add_item(struct items *items, const json_t *row, enum lm_side side, bool fired)
{
	lm_matching_add(&items->matching, side, !fired);
	items->matching.failed |= !lm_vec_append(&items->list, (struct item){ row, side, fired });
}

static int link_items(struct items *items, struct lm_error *err)
{
	if (!lm_matching_run(&items->matching, LM_SIDES))
		return lm_fail_memory(err);
	const struct lm_matched *entries = items->matching.entries.items;
	for (size_t i = 0; i < items->list.count; i++) {
		struct item *a = &items->list.items[entries[i].match], *b = &items->list.items[i];
		if (a == b)
			continue;
		a->partner = b;
		b->partner = a;
		a->is_spelled_alike = b->is_spelled_alike =
			entries[entries[i].match].identity == entries[i].identity;
	}
	return 0;
}

static void items_deinit(struct items *items)
{
	lm_vec_deinit(&items->list);
	lm_matching_deinit(&items->matching);
}

static int add_gap(struct work *work, const char *test, const char *name, enum lm_side has,
		   const char *other_state)
{
	struct lm_blind_spot gap = { test, name };
	gap.states[has] = "present";
	gap.states[!has] = other_state;
	return lm_vec_append(&work->pairing->gaps, gap) ? 0 : lm_fail_memory(work->err);
}

static const json_t *values_of(const json_t *row)
{
	const json_t *spread = json_object_get(row, "spread");
	return json_object_get(spread ? spread : row, "values");
}

/* Without a row there are `repeats` zeros; without values, the metric is the one value. */
static int measure(struct work *work, const json_t *row, const char *metric, size_t repeats,
		   struct lm_measure *ret)
{
	const json_t *given = values_of(row);
	size_t listed = json_array_size(given), count = LM_MAX(row ? listed : repeats, 1);
	if (count > LM_MOST_REPEATS)
		return lm_fail(work->err, LM_EINPUT, "a report has more than %d repeats",
			       LM_MOST_REPEATS);
	double *values = lm_arena_alloc(&work->pairing->arena, count * sizeof(double));
	if (!values)
		return lm_fail_memory(work->err);

	double sorted[LM_MOST_REPEATS], sum = 0;
	for (size_t i = 0; i < count; i++) {
		sorted[i] = values[i] = json_number_value(listed ? json_array_get(given, i)
								 : json_object_get(row, metric));
		sum += values[i];
	}
	*ret = (struct lm_measure){ .row = row,
				    .sample = { values, count },
				    .median = lm_median(sorted, count),
				    .mean = sum / (double)count };
	ret->least = sorted[0];
	ret->most = sorted[count - 1];
	return 0;
}

static int add_duration(struct work *work, const char *name, const json_t *before,
			const json_t *after)
{
	struct lm_row_pair pair = { .kind = LM_PAIR_DURATION,
				    .test = work->test,
				    .detector = name,
				    .location = name,
				    .metric = "dur_ms",
				    .matched_by = "identity" };
	int rc = measure(work, before, pair.metric, 0, &pair.sides[LM_BEFORE]);
	if (rc || (rc = measure(work, after, pair.metric, 0, &pair.sides[LM_AFTER])))
		return rc;
	return lm_vec_append(&work->pairing->pairs, pair) ? 0 : lm_fail_memory(work->err);
}

static const char *column_name(const struct table *table, size_t position)
{
	if (table->metric)
		return lm_measured_identity[position];
	if (!json_array_size(table->identity))
		return position ? NULL : "location";
	return json_string_value(json_array_get(table->identity, position));
}

static void put_value(struct lm_buf *out, const json_t *value)
{
	if (json_is_string(value))
		lm_buf_puts(out, json_string_value(value));
	else if (json_is_integer(value))
		lm_buf_put_int(out, json_integer_value(value));
	else if (json_is_real(value))
		lm_buf_put_double(out, json_real_value(value));
}

static const char *keep_text(struct work *work)
{
	return work->text.failed ? NULL
				 : lm_arena_copy(&work->pairing->arena, lm_buf_span(&work->text));
}

static const char *real_name(struct work *work, const json_t *row, const char *recorded)
{
	bool is_retraced = false;
	work->text.size = 0;
	lm_json_for_each(place, json_object_get(row, "places")) {
		const char *role = lm_json_text_at(place, "role");
		if (!role || (strcmp(role, "owner") != 0 && strcmp(role, "blocked") != 0))
			continue;
		is_retraced |= lm_json_flag_at(place, "retraced");
		lm_buf_printf(&work->text, "%s ", role);
		lm_buf_puts(&work->text, lm_json_text_at(place, "symbol"));
	}
	return is_retraced && lm_names_lock_wait(recorded) ? lm_buf_text(&work->text) : recorded;
}

static void add_rows(struct work *work, struct table *table, enum lm_side side, bool fired,
		     struct items *items)
{
	const json_t *rows = fired ? table->rows[side] : table->below[side];
	lm_json_for_each(row, rows) {
		const char *column;
		for (size_t j = 0; (column = column_name(table, j)); j++) {
			const char *text = lm_json_text_at(row, column);
			if (text)
				lm_matching_text(&items->matching, real_name(work, row, text),
						 table->kind == LM_PAIR_BENCHMARK ? NULL : text);
			else
				lm_matching_number(&items->matching,
						   lm_json_number_at(row, column));
		}
		add_item(items, row, side, fired);
		if (json_array_size(values_of(row)))
			table->repeats[side] = json_array_size(values_of(row));
	}
	items->matching.failed |= work->text.failed;
}

static int describe(struct work *work, const struct table *table, const json_t *row,
		    struct lm_row_pair *pair)
{
	const char *location = lm_json_text_at(row, "location");
	pair->location = location ? location : "";
	pair->metric = table->metric ? table->metric : lm_row_metric(row);
	work->text.size = 0;
	const char *column;
	for (size_t i = 0; (column = column_name(table, i)); i++) {
		const json_t *value = json_object_get(row, column);
		if (strcmp(column, "location") == 0 || !value || json_is_null(value))
			continue;
		lm_buf_puts(&work->text, work->text.size ? ", " : "");
		put_value(&work->text, value);
	}
	if ((work->text.size || work->text.failed) && !(pair->detail = keep_text(work)))
		return lm_fail_memory(work->err);
	return 0;
}

static int add_pair(struct work *work, const struct table *table, const struct item *item)
{
	struct lm_row_pair pair = { .kind = table->kind,
				    .test = work->test,
				    .detector = table->name };
	if (item->partner)
		pair.matched_by = !item->partner->fired	   ? "below"
				  : item->is_spelled_alike ? "identity"
							   : "family";
	int rc = describe(work, table, item->row, &pair);
	/* A metric that was not taken is not zero. */
	if (!rc && table->kind == LM_PAIR_BENCHMARK && !item->partner)
		return pair.detail && strcmp(pair.detail, "P50") != 0
			       ? 0
			       : add_gap(work, work->test->name, pair.location, item->side,
					 "absent");
	for (enum lm_side side = 0; side < LM_SIDES && !rc; side++) {
		const struct item *own = item->side == side ? item : item->partner;
		rc = measure(work, own ? own->row : NULL, pair.metric, table->repeats[side],
			     &pair.sides[side]);
		pair.sides[side].unlisted_ms = own ? 0 : table->unlisted_ms[side];
	}
	if (!rc && !lm_vec_append(&work->pairing->pairs, pair))
		rc = lm_fail_memory(work->err);
	return rc;
}

static size_t count_runs(const json_t *object)
{
	double runs = json_number_value(json_object_get(object, "runs"));
	return (size_t)LM_MIN(LM_MAX(runs, 1), LM_MOST_REPEATS + 1);
}

static int add_table(struct work *work, struct table *table)
{
	struct items items = { .matching.temp_prefix = work->input->temp_prefix };
	for (enum lm_side side = 0; side < LM_SIDES; side++) {
		if (!table->repeats[side])
			table->repeats[side] = count_runs(work->test->of[side]);
		add_rows(work, table, side, true, &items);
		add_rows(work, table, side, false, &items);
	}
	int rc = link_items(&items, work->err);
	/* What fired on both sides is named as it is after. */
	lm_vec_for_each(const struct item, item, &items.list)
		if (!rc && item->fired &&
		    (item->side == LM_AFTER || !item->partner || !item->partner->fired))
			rc = add_pair(work, table, item);
	items_deinit(&items);
	return rc;
}

static int find_unlisted(struct work *work, struct table *table, enum lm_side side)
{
	size_t listed = json_array_size(table->below[side]);
	for (size_t i = 0; listed >= FULL_BELOW && i < listed; i++) {
		struct lm_measure group;
		int rc =
			measure(work, json_array_get(table->below[side], i), "total_ms", 0, &group);
		if (rc)
			return rc;
		if (!i || group.median < table->unlisted_ms[side])
			table->unlisted_ms[side] = group.median;
	}
	return 0;
}

static int add_detector(struct work *work, const json_t *after)
{
	const char *name = lm_json_text_at(after, "name");
	const json_t *before = lm_report_detector(work->test->of[LM_BEFORE], name);
	if (!lm_detector_looked(before) || !lm_detector_looked(after))
		return 0;
	const json_t *identity = json_object_get(after, "identity");
	struct table table = {
		.kind = LM_PAIR_FINDING,
		.name = name,
		.rows = { json_object_get(before, "rows"), json_object_get(after, "rows") },
		.below = { json_object_get(before, "below"), json_object_get(after, "below") },
		.identity =
			json_equal(identity, json_object_get(before, "identity")) ? identity : NULL,
	};
	int rc = 0;
	for (enum lm_side side = 0; side < LM_SIDES && !rc; side++)
		rc = find_unlisted(work, &table, side);
	return rc ? rc : add_table(work, &table);
}

/* Tells the sums from the threads among the pairs from `first` on. */
static int sort_threads(struct work *work, size_t first)
{
	struct lm_pairing *pairing = work->pairing;
	size_t count = pairing->pairs.count, all = count;
	double relief_ms = 0;
	int rc = 0;
	for (size_t i = first; i < count && !rc; i++) {
		struct lm_row_pair *pair = &pairing->pairs.items[i];
		bool is_main = strcmp(pair->location, LM_MAIN_THREAD) == 0;
		all = strcmp(pair->location, LM_ALL_THREADS) == 0 ? i : all;
		if (is_main || all == i)
			pair->kind = LM_PAIR_SUM;
		if (is_main || !pair->sides[LM_AFTER].row)
			relief_ms += fmax(
				pair->sides[LM_BEFORE].median - pair->sides[LM_AFTER].median, 0);
		if (is_main && !pair->sides[LM_AFTER].row)
			rc = add_gap(work, work->test->name, "the " LM_MAIN_THREAD, LM_BEFORE,
				     "absent");
	}
	for (size_t i = first; i < count; i++)
		pairing->pairs.items[i].relief_ms = relief_ms;
	/* The sum of one thread says nothing more. */
	if (count == first + 2 && all < count)
		pairing->pairs.items[all] = pairing->pairs.items[--pairing->pairs.count];
	return rc;
}

static const json_t *find_named(const json_t *sources, const char *name)
{
	lm_json_for_each(source, sources)
		if (lm_json_is(source, "name", name))
			return source;
	return NULL;
}

static int add_measured(struct work *work, enum lm_measured source)
{
	bool is_by_thread =
		source == LM_MEASURED_THREAD_CPU || source == LM_MEASURED_THREAD_SECTIONS;
	struct table table = {
		.kind = source == LM_MEASURED_FULL_DISPLAY || source == LM_MEASURED_RUN_TIME
				? LM_PAIR_DURATION
			: is_by_thread ? LM_PAIR_THREAD
				       : LM_PAIR_FINDING,
		.name = lm_measured_sources[source].name,
		.metric = lm_measured_sources[source].metric,
	};
	const json_t *stored[LM_SIDES];
	for (enum lm_side side = 0; side < LM_SIDES; side++) {
		stored[side] = json_object_get(work->test->of[side], "measures");
		const json_t *own = find_named(stored[side], table.name);
		table.rows[side] = json_object_get(own, "rows");
		table.below[side] = json_object_get(own, "below");
		table.repeats[side] = count_runs(own);
		table.unlisted_ms[side] = json_number_value(json_object_get(own, "unlisted_ms"));
	}
	if (!table.rows[LM_BEFORE] || !table.rows[LM_AFTER]) {
		enum lm_side has = table.rows[LM_BEFORE] ? LM_BEFORE : LM_AFTER;
		return table.rows[has] && source < LM_MEASURED_CAUSES
			       ? add_gap(work, work->test->name, table.name, has,
					 stored[!has] ? "absent" : "not stored")
			       : 0;
	}
	size_t first = work->pairing->pairs.count;
	int rc = add_table(work, &table);
	struct lm_pairing *pairing = work->pairing;
	if (source >= LM_MEASURED_CAUSES) {
		for (size_t i = first; i < pairing->pairs.count && !rc; i++)
			if (!lm_vec_append(&pairing->causes, pairing->pairs.items[i]))
				rc = lm_fail_memory(work->err);
		pairing->pairs.count = first;
	}
	return rc || !is_by_thread ? rc : sort_threads(work, first);
}

static int add_reports(struct work *work)
{
	const json_t *before = work->test->of[LM_BEFORE], *after = work->test->of[LM_AFTER];
	const json_t *windows[] = { json_object_get(before, "window"),
				    json_object_get(after, "window") };
	const json_t *startups[] = { json_object_get(windows[LM_BEFORE], "startup"),
				     json_object_get(windows[LM_AFTER], "startup") };
	int rc = 0;
	if (json_is_object(startups[LM_BEFORE]) && json_is_object(startups[LM_AFTER]))
		rc = add_duration(work, "startup", startups[LM_BEFORE], startups[LM_AFTER]);
	if (!rc && lm_window_is_bounded(before) && lm_window_is_bounded(after))
		rc = add_duration(work, "window", windows[LM_BEFORE], windows[LM_AFTER]);

	struct table markers = {
		.kind = LM_PAIR_MARKER,
		.name = "markers",
		.rows = { json_object_get(before, "markers"), json_object_get(after, "markers") },
	};
	if (!rc)
		rc = add_table(work, &markers);
	const json_t *detectors = json_object_get(after, "detectors");
	for (size_t i = 0; i < json_array_size(detectors) && !rc; i++)
		rc = add_detector(work, json_array_get(detectors, i));
	for (enum lm_measured source = LM_MEASURED_SOURCES; source-- && !rc;)
		rc = add_measured(work, source);
	return rc;
}

static int add_test(struct work *work, struct lm_test_pair test)
{
	struct lm_test_pair *kept = lm_arena_alloc(&work->pairing->arena, sizeof(*kept));
	if (!kept || !lm_vec_append(&work->pairing->tests, kept))
		return lm_fail_memory(work->err);
	*kept = test;
	work->test = kept;
	if (!test.is_benchmark)
		return add_reports(work);
	struct table table = {
		.kind = LM_PAIR_BENCHMARK,
		.name = "benchmark",
		.metric = "value",
		.rows = { json_object_get(test.of[LM_BEFORE], "rows"),
			  json_object_get(test.of[LM_AFTER], "rows") },
	};
	return add_table(work, &table);
}

static const char *test_name(const json_t *test, bool is_benchmark)
{
	return lm_json_text_at(test, is_benchmark ? "name" : "test");
}

/* Tests of one name, from several classes or devices, pair by those. */
static void list_tests(const struct work *work, enum lm_side side, bool of_benchmarks,
		       struct items *items)
{
	const json_t *document = work->input->reports[side];
	const json_t *list =
		json_object_get(document, of_benchmarks ? "benchmarks" : "other_tests");
	bool is_own = !of_benchmarks && json_object_get(document, "detectors");
	for (size_t i = 0; i < json_array_size(list) + is_own; i++) {
		const json_t *test = is_own && !i ? document : json_array_get(list, i - is_own);
		const char *name = test_name(test, of_benchmarks), *pattern = work->input->test;
		if (pattern && name && !lm_pattern_matches(pattern, name))
			continue;
		lm_matching_text(&items->matching, name, NULL);
		lm_matching_text(&items->matching, lm_json_text_at(test, "class"), "");
		lm_matching_text(&items->matching, lm_json_text_at(test, "device"), "");
		add_item(items, test, side, true);
	}
}

static int add_lone_test(struct work *work, const char *name, bool is_benchmark, enum lm_side has)
{
	if (is_benchmark &&
	    !(name = lm_arena_printf(&work->pairing->arena, "%s in benchmarkData.json", name)))
		return lm_fail_memory(work->err);
	return add_gap(work, NULL, name ? name : "the set of traces", has, "absent");
}

static int add_tests(struct work *work, bool of_benchmarks)
{
	struct items items = { .matching.temp_prefix = work->input->temp_prefix };
	list_tests(work, LM_BEFORE, of_benchmarks, &items);
	size_t before = items.list.count;
	list_tests(work, LM_AFTER, of_benchmarks, &items);
	int rc = link_items(&items, work->err);
	/* With one set of traces a side there is no choice, whatever their files are called. */
	if (!rc && !of_benchmarks && before == 1 && items.list.count == 2) {
		items.list.items[0].partner = &items.list.items[1];
		items.list.items[1].partner = &items.list.items[0];
	}
	lm_vec_for_each(const struct item, item, &items.list) {
		const char *name = test_name(item->row, of_benchmarks);
		if (!rc && !item->partner)
			rc = add_lone_test(work, name, of_benchmarks, item->side);
		else if (!rc && item->side == LM_AFTER)
			rc = add_test(work,
				      (struct lm_test_pair){ name,
							     { item->partner->row, item->row },
							     of_benchmarks });
	}
	items_deinit(&items);
	return rc;
}

int lm_pairing_init(struct lm_pairing *pairing, const struct lm_comparison_input *input,
		    struct lm_error *err)
{
	*pairing = (struct lm_pairing){ 0 };
	struct work work = { .pairing = pairing, .input = input, .err = err };
	int rc = add_tests(&work, false);
	if (!rc)
		rc = add_tests(&work, true);
	lm_buf_deinit(&work.text);
	return rc;
}

void lm_pairing_deinit(struct lm_pairing *pairing)
{
	lm_vec_deinit(&pairing->tests);
	lm_vec_deinit(&pairing->pairs);
	lm_vec_deinit(&pairing->causes);
	lm_vec_deinit(&pairing->gaps);
	lm_arena_deinit(&pairing->arena);
}

bool lm_window_is_bounded(const json_t *report)
{
	const json_t *window = json_object_get(report, "window");
	return lm_json_flag_at(window, "launch") ||
	       (lm_json_flag_at(json_object_get(window, "start"), "matched") &&
		lm_json_flag_at(json_object_get(window, "end"), "matched"));
}

#include "report/compare/pairing.h"

#include <stdlib.h>

#include "analysis/family.h"
#include "analysis/numbers.h"
#include "report/report_load.h"

#define MOST_REPEATS 1000
#define FULL_BELOW 100

/* A row of either report, or an entry of its `below`. */
struct item {
	const json_t *row;
	enum lm_side side;
	bool fired;
	const char *key; /* what it is matched by in the current pass */
	struct item *partner;
	const char *matched_by;
};

/* The markers, or one detector, in both reports. */
struct table {
	enum lm_pair_kind kind;
	const char *name;
	const json_t *rows[LM_SIDES], *below[LM_SIDES];
	const json_t *identity; /* its columns; NULL for the location alone */
	size_t repeats[LM_SIDES];
	double unlisted_ms[LM_SIDES];
	struct item *items;
	size_t count;
};

struct work {
	struct lm_pairing *pairing;
	const json_t *const *reports;
	const char *temp_prefix;
	struct lm_buf text;
	struct lm_error *err;
};

static const json_t *spread_values(const json_t *row)
{
	return json_object_get(json_object_get(row, "spread"), "values");
}

/* Without a row there are `repeats` zeros; without a spread, the metric is the one value. */
static int measure(struct work *work, const json_t *row, const char *metric, size_t repeats,
		   struct lm_measure *ret)
{
	const json_t *given = spread_values(row);
	size_t count = LM_MAX(row ? json_array_size(given) : repeats, 1);
	if (count > MOST_REPEATS)
		return lm_fail(work->err, LM_EINPUT, "a report has more than %d repeats",
			       MOST_REPEATS);
	double *values = lm_arena_alloc(&work->pairing->arena, 2 * count * sizeof(double));
	if (!values)
		return lm_fail_memory(work->err);

	double *sorted = values + count;
	for (size_t i = 0; i < count; i++)
		sorted[i] = values[i] =
			json_number_value(json_array_size(given) ? json_array_get(given, i)
								 : json_object_get(row, metric));
	*ret = (struct lm_measure){ .row = row,
				    .sample = { values, count },
				    .median = lm_median(sorted, count) };
	ret->least = sorted[0];
	ret->most = sorted[count - 1];
	return 0;
}

static int add_duration(struct work *work, const char *name, const json_t *before,
			const json_t *after)
{
	struct lm_row_pair pair = { .kind = LM_PAIR_DURATION,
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

static const char *make_key(struct work *work, const struct table *table, const json_t *row,
			    bool by_family)
{
	work->text.size = 0;
	const char *column;
	for (size_t i = 0; (column = column_name(table, i)); i++) {
		const json_t *value = json_object_get(row, column);
		size_t start = work->text.size;
		if (by_family && json_is_string(value))
			lm_family(&work->text, lm_span_of(json_string_value(value)),
				  work->temp_prefix);
		else
			put_value(&work->text, value);
		/* With its length after each value, no two identities run together alike. */
		lm_buf_printf(&work->text, "\1%zu\1", work->text.size - start);
	}
	return keep_text(work);
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = *(struct item *const *)left, *b = *(struct item *const *)right;
	int order = strcmp(a->key, b->key);
	return order ? order : (a > b) - (a < b);
}

/* `items` share a key, and those from before come first. */
static void link_items(struct item **items, size_t count, bool by_family)
{
	size_t before = 0;
	while (before < count && items[before]->side == LM_BEFORE)
		before++;
	if (by_family && count != 2)
		return;
	for (size_t i = 0; i < before && before + i < count; i++) {
		struct item *a = items[i], *b = items[before + i];
		a->partner = b;
		b->partner = a;
		a->matched_by = b->matched_by = !a->fired || !b->fired ? "below"
						: by_family	       ? "family"
								       : "identity";
	}
}

struct pass {
	bool by_family, takes_below;
};

static int run_pass(struct work *work, const struct table *table, struct pass pass)
{
	struct item **left = lm_arena_alloc(&work->pairing->arena, table->count * sizeof(*left));
	if (!left)
		return lm_fail_memory(work->err);
	size_t count = 0;
	for (struct item *item = table->items; item < table->items + table->count; item++) {
		if (item->partner || (!item->fired && !pass.takes_below))
			continue;
		if (!(item->key = make_key(work, table, item->row, pass.by_family)))
			return lm_fail_memory(work->err);
		left[count++] = item;
	}
	qsort(left, count, sizeof(*left), compare_items);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && strcmp(left[end]->key, left[first]->key) == 0)
			end++;
		link_items(left + first, end - first, pass.by_family);
	}
	return 0;
}

static int describe(struct work *work, const struct table *table, const json_t *row,
		    struct lm_row_pair *pair)
{
	const char *location = lm_json_text_at(row, "location");
	pair->location = location ? location : "";
	pair->metric = lm_row_metric(row);
	work->text.size = 0;
	const char *column;
	for (size_t i = 0; (column = column_name(table, i)); i++) {
		const json_t *value = json_object_get(row, column);
		if (strcmp(column, "location") == 0 || !value || json_is_null(value))
			continue;
		lm_buf_puts(&work->text, work->text.size ? ", " : "");
		put_value(&work->text, value);
	}
	if (work->text.size && !(pair->detail = keep_text(work)))
		return lm_fail_memory(work->err);
	return 0;
}

static int add_pair(struct work *work, const struct table *table, const struct item *item)
{
	struct lm_row_pair pair = { .kind = table->kind,
				    .detector = table->name,
				    .matched_by = item->matched_by };
	int rc = describe(work, table, item->row, &pair);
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

static void add_items(struct table *table, enum lm_side side, const json_t *rows, bool fired)
{
	const json_t *row;
	size_t i;
	json_array_foreach(rows, i, row) {
		table->items[table->count++] =
			(struct item){ .row = row, .side = side, .fired = fired };
		if (json_array_size(spread_values(row)))
			table->repeats[side] = json_array_size(spread_values(row));
	}
}

static int gather_side(struct work *work, struct table *table, enum lm_side side)
{
	double runs = json_number_value(json_object_get(work->reports[side], "runs"));
	table->repeats[side] = (size_t)LM_MIN(LM_MAX(runs, 1), MOST_REPEATS + 1);
	add_items(table, side, table->rows[side], true);
	add_items(table, side, table->below[side], false);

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

static int add_table(struct work *work, struct table *table)
{
	static const struct pass passes[] = {
		{ .takes_below = true },
		{ .by_family = true },
		{ .by_family = true, .takes_below = true },
	};
	size_t total = 0;
	for (enum lm_side side = 0; side < LM_SIDES; side++)
		total += json_array_size(table->rows[side]) + json_array_size(table->below[side]);
	if (!total)
		return 0;
	table->items = lm_arena_alloc(&work->pairing->arena, total * sizeof(struct item));
	int rc = table->items ? 0 : lm_fail_memory(work->err);
	for (enum lm_side side = 0; side < LM_SIDES && !rc; side++)
		rc = gather_side(work, table, side);
	for (size_t i = 0; i < LM_COUNT(passes) && !rc; i++)
		rc = run_pass(work, table, passes[i]);

	for (size_t i = 0; i < table->count && !rc; i++) {
		/* What fired on both sides is named as it is now. */
		const struct item *item = &table->items[i];
		if (item->fired &&
		    (item->side == LM_AFTER || !item->partner || !item->partner->fired))
			rc = add_pair(work, table, item);
	}
	return rc;
}

static int add_detector(struct work *work, const json_t *after)
{
	const char *name = lm_json_text_at(after, "name");
	const json_t *before = lm_report_detector(work->reports[LM_BEFORE], name);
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
	return add_table(work, &table);
}

static int add_all(struct work *work)
{
	const json_t *before = work->reports[LM_BEFORE], *after = work->reports[LM_AFTER];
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
	return rc;
}

int lm_pairing_init(struct lm_pairing *pairing, const json_t *const reports[LM_SIDES],
		    const char *temp_prefix, struct lm_error *err)
{
	*pairing = (struct lm_pairing){ 0 };
	struct work work = {
		.pairing = pairing, .reports = reports, .temp_prefix = temp_prefix, .err = err
	};
	int rc = add_all(&work);
	lm_buf_deinit(&work.text);
	return rc;
}

void lm_pairing_deinit(struct lm_pairing *pairing)
{
	lm_vec_deinit(&pairing->pairs);
	lm_arena_deinit(&pairing->arena);
}

bool lm_window_is_bounded(const json_t *report)
{
	const json_t *window = json_object_get(report, "window");
	return json_is_true(json_object_get(window, "launch")) ||
	       (json_is_true(json_object_get(json_object_get(window, "start"), "matched")) &&
		json_is_true(json_object_get(json_object_get(window, "end"), "matched")));
}

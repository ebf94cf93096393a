#include "fleet/ranking.h"

#include <math.h>

#include "base/path.h"
#include "fleet/examples.h"

#define BEST_TRACES 3

#define ROWS_WHERE(condition) \
	"SELECT source, identity, spelled, value, reading, iif(example NOTNULL, serial, -1), " \
	"name " \
	"FROM member CROSS JOIN counted USING (id) CROSS JOIN reading USING (id) " \
	"CROSS JOIN fact ON reading = id WHERE source GLOB ?1 " condition \
	" ORDER BY source, identity, value DESC, name"

/* One identity's rows so far, the largest first. */
struct sum {
	struct lm_buf source, identity;
	json_t *family, *spelled, *best;
	LM_VEC(double) values;
	double ms;
	int64_t reading, serial; /* of the largest that has an example */
};

static json_t *parse(const char *text)
{
	json_t *object = text ? json_loads(text, 0, NULL) : NULL;
	if (json_is_object(object))
		return object;
	json_decref(object);
	return json_object();
}

/* A name is shown as it is spelt if all spell it alike, else as its family. */
static void respell(struct sum *sum, const char *spelled)
{
	if (!sum->values.count) {
		sum->family = parse(lm_buf_text(&sum->identity));
		sum->spelled = parse(spelled ? spelled : lm_buf_text(&sum->identity));
	} else if (!json_equal(sum->spelled, sum->family)) {
		json_t *own = parse(spelled), *value;
		const char *key;
		json_object_foreach(sum->family, key, value)
			if (!json_equal(json_object_get(own, key),
					json_object_get(sum->spelled, key)))
				lm_json_set(&sum->spelled, key, json_incref(value));
		json_decref(own);
	}
}

static bool add_row(struct sum *sum, sqlite3_stmt *row)
{
	double ms = sqlite3_column_double(row, 3);
	if (!sum->values.count) {
		lm_buf_puts(&sum->source, lm_store_text(row, 0));
		lm_buf_puts(&sum->identity, lm_store_text(row, 1));
		sum->best = json_array();
	}
	respell(sum, lm_store_text(row, 2));
	if (sum->values.count < BEST_TRACES)
		lm_json_push(&sum->best,
			     json_pack("{so so}", "trace", lm_json_text(lm_store_text(row, 6)),
				       "ms", lm_json_number(ms)));
	if (!sum->reading && sqlite3_column_int64(row, 5) >= 0) {
		sum->reading = sqlite3_column_int64(row, 4);
		sum->serial = sqlite3_column_int64(row, 5);
	}
	sum->ms += ms;
	return lm_vec_append(&sum->values, ms) && sum->spelled && sum->best &&
	       !sum->source.failed && !sum->identity.failed;
}

/* By nearest rank. */
static json_t *make_percentile(const struct sum *sum, size_t percent)
{
	size_t count = sum->values.count;
	return lm_json_number(sum->values.items[count - (count * percent + 99) / 100]);
}

static void add_example(struct lm_store *store, const struct sum *sum, json_t **made)
{
	sqlite3_stmt *row =
		lm_store_ask(store,
			     "SELECT example, name, value, label, build, process FROM fact "
			     "JOIN reading ON id = reading JOIN member USING (id) WHERE reading = "
			     "? AND serial = ?",
			     "ii", sum->reading, sum->serial);
	bool has_example = lm_store_next(store, row);
	json_t *example = has_example ? parse(lm_store_text(row, 0))
				      : json_pack("{s[O*]}", "stack",
						  json_object_get(sum->spelled, "section"));
	lm_json_set(made, "example",
		    !has_example ? json_null()
				 : json_pack("{so so so so so}", "trace",
					     lm_json_text(lm_store_text(row, 1)), "ms",
					     lm_json_number(sqlite3_column_double(row, 2)), "group",
					     lm_json_text(lm_store_text(row, 3)), "build",
					     lm_json_text(lm_store_text(row, 4)), "process",
					     lm_json_text(lm_store_text(row, 5))));
	sqlite3_reset(row);
	lm_store_has_room(store, !json_object_update_missing(*made, example));
	json_decref(example);
}

static json_t *make_row(struct lm_store *store, struct sum *sum,
			const struct lm_fleet_ranking *ranking)
{
	static const char *const keys[] = { "kind", "thread", "process", "section" };
	struct lm_span detector = lm_span_of(lm_buf_text(&sum->source));
	bool is_cause = !lm_span_skip(&detector, "detector:");
	json_t *made = is_cause ? json_object()
				: json_pack("{so sO}", "detector", lm_json_text(detector.at), "row",
					    sum->spelled);
	for (size_t i = 0; is_cause && i < LM_COUNT(keys); i++)
		lm_json_set(&made, keys[i], lm_json_text(lm_json_text_at(sum->spelled, keys[i])));
	lm_json_set(&made, "traces", json_integer((json_int_t)sum->values.count));
	lm_json_set(&made, "ms", lm_json_number(sum->ms));
	lm_json_set(&made, "traces_pct",
		    lm_json_number(100.0 * (double)sum->values.count / (double)ranking->traces));
	lm_json_set(&made, "p50_ms", make_percentile(sum, 50));
	lm_json_set(&made, "p90_ms", make_percentile(sum, 90));
	lm_json_set(&made, "p99_ms", make_percentile(sum, 99));
	lm_json_set(&made, "max_ms", make_percentile(sum, 100));
	lm_json_set(&made, "best", json_incref(sum->best));
	lm_json_set(&made, "identity", lm_json_buf(&sum->identity));
	if (is_cause)
		add_example(store, sum, &made);
	return made;
}

/* Keeps the list sorted and short, and empties the sum. */
static void close_sum(struct lm_store *store, struct sum *sum, struct lm_fleet_ranking *ranking,
		      json_t *list)
{
	size_t place = json_array_size(list);
	while (place && lm_json_number_at(json_array_get(list, place - 1), "ms") <
				round(sum->ms * 100) / 100)
		place--;
	if (sum->values.count && place < ranking->most && !store->rc)
		lm_store_has_room(
			store, !json_array_insert_new(list, place, make_row(store, sum, ranking)));
	json_array_remove(list, ranking->most);
	ranking->other_count += sum->values.count != 0;
	ranking->other_ms += sum->ms;
	lm_buf_deinit(&sum->source);
	lm_buf_deinit(&sum->identity);
	json_decref(sum->family);
	json_decref(sum->spelled);
	json_decref(sum->best);
	lm_vec_deinit(&sum->values);
	*sum = (struct sum){ 0 };
}

static bool belongs(struct sum *sum, sqlite3_stmt *row)
{
	return lm_same_text(lm_buf_text(&sum->identity), lm_store_text(row, 1)) &&
	       lm_same_text(lm_buf_text(&sum->source), lm_store_text(row, 0));
}

json_t *lm_rank(struct lm_fleet *fleet, struct lm_fleet_ranking *ranking)
{
	struct lm_store *store = &fleet->store;
	json_t *list = json_array(), *listed;
	struct sum sum = { 0 };
	lm_store_has_room(store, list);
	sqlite3_stmt *row =
		ranking->groups[0]
			? lm_store_ask(store, ROWS_WHERE("AND label IN (?2, ?3)"), "ttt",
				       ranking->sources, ranking->groups[0], ranking->groups[1])
			: lm_store_ask(store, ROWS_WHERE(""), "t", ranking->sources);
	while (lm_store_next(store, row)) {
		if (sum.values.count && !belongs(&sum, row))
			close_sum(store, &sum, ranking, list);
		lm_store_has_room(store, add_row(&sum, row));
	}
	close_sum(store, &sum, ranking, list);
	size_t i;
	json_array_foreach(list, i, listed) {
		ranking->other_count--;
		ranking->other_ms -= lm_json_number_at(listed, "ms");
	}
	if (store->rc)
		json_decref(list);
	return store->rc ? NULL : list;
}

/* "" for none. */
static const char *mapping_of(const struct lm_fleet *fleet, const json_t *cause,
			      struct lm_buf *path)
{
	const json_t *example = json_object_get(cause, "example");
	const struct lm_reply *reply = fleet->reply;
	const char *folder = lm_call_value(reply->call, "mappings");
	const char *trace = lm_json_text_at(example, "trace");
	for (int i = 0; folder && i < 4; i++) {
		const char *name = lm_json_text_at(example, i < 2 ? "build" : "group");
		path->size = 0;
		lm_buf_printf(path, i % 2 ? "%s/%s.txt" : "%s/%s/mapping.txt", folder,
			      name ? name : "");
		if (name && !strstr(name, "..") && lm_path_is_file(lm_buf_text(path)))
			return path->data;
	}
	if (trace && !lm_call_has(reply->call, "mapping") &&
	    lm_fleet_beside(trace, "mapping.txt", path))
		return path->data;
	return reply->settings.mapping ? reply->settings.mapping : "";
}

static void place_batch(struct lm_fleet *fleet, const char *mapping, const json_t *causes)
{
	struct lm_store *store = &fleet->store;
	struct lm_settings settings = fleet->reply->settings;
	struct lm_catalog catalog = fleet->reply->catalog;
	catalog.settings = &settings;
	settings.mapping = *mapping ? mapping : NULL;
	struct lm_placing_job job = { .catalog = &catalog,
				      .process_name = lm_json_text_at(
					      json_object_get(json_array_get(causes, 0), "example"),
					      "process") };
	json_t *report = json_pack("{s[]}", "warnings"), *each;
	size_t i;
	bool has_room = report;
	json_array_foreach(causes, i, each)
		has_room = has_room && lm_example_list(each, &job, &fleet->arena);
	if (lm_store_has_room(store, has_room) && !store->rc)
		store->rc = lm_report_place(&job, report, store->err);
	json_array_foreach(json_object_get(report, "warnings"), i, each)
		lm_fleet_warn(fleet, lm_json_text_at(each, "id"), "%s",
			      lm_json_text_at(each, "text"));
	lm_placing_job_deinit(&job);
	json_decref(report);
}

void lm_rank_place(struct lm_fleet *fleet, const json_t *causes)
{
	struct lm_buf path = { 0 };
	json_t *batches = json_object(), *each;
	bool has_room = batches;
	size_t i;
	json_array_foreach(causes, i, each) {
		const char *mapping = mapping_of(fleet, each, &path);
		if (!json_object_get(batches, mapping))
			json_object_set_new_nocheck(batches, mapping, json_array());
		has_room &= !json_array_append(json_object_get(batches, mapping), each);
	}
	lm_store_has_room(&fleet->store, has_room && !path.failed);
	const char *mapping;
	json_object_foreach(batches, mapping, each)
		place_batch(fleet, mapping, each);
	json_array_foreach(causes, i, each)
		lm_example_tidy(each);
	json_decref(batches);
	lm_buf_deinit(&path);
}

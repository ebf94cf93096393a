/* fleet_json.c - the summary of a store, as the document that fleet.json holds. */
#include "base/version.h"
#include "fleet/ranking.h"

#define MOST_LISTED 200
#define MOST_OF_A_GROUP 10
#define MOST_RANKED_GROUPS 100
#define MOST_FAILED 10000

/* A stand-in counts where it stands out in the fleet as a slow section does in a trace. Where
 * nothing was slow at all, they all count. */
static const char counted_sql[] =
	"CREATE TEMP TABLE counted(id INTEGER PRIMARY KEY);"
	"INSERT INTO counted SELECT id FROM trace WHERE episodes;"
	"CREATE TEMP TABLE usual(stand_in TEXT PRIMARY KEY, median REAL);"
	"INSERT INTO usual SELECT stand_in, min(ms) FROM (SELECT stand_in, ms,"
	"    cume_dist() OVER (PARTITION BY stand_in ORDER BY ms) AS share"
	"  FROM trace WHERE stand_in NOTNULL) WHERE share >= 0.5 GROUP BY 1;"
	"INSERT INTO counted SELECT id FROM trace JOIN usual USING (stand_in)"
	"  WHERE ms >= 3 * median AND ms >= median + 10";

/* The statement's rows as objects, with the columns' names as keys. */
static json_t *make_objects(struct lm_store *store, sqlite3_stmt *row)
{
	json_t *list = json_array();
	while (lm_store_next(store, row)) {
		json_t *made = json_object();
		for (int i = 0; i < sqlite3_column_count(row); i++) {
			int type = sqlite3_column_type(row, i);
			lm_json_set(&made, sqlite3_column_name(row, i),
				    type == SQLITE_INTEGER
					    ? json_integer(sqlite3_column_int64(row, i))
				    : type == SQLITE_FLOAT
					    ? lm_json_number(sqlite3_column_double(row, i))
					    : lm_json_text(lm_store_text(row, i)));
		}
		lm_json_push(&list, made);
	}
	return list;
}

/* A sum of whole microseconds is the same in any order. */
#define TOTALS \
	"count(*) AS traces, count(counted.id) AS slow_traces, sum(episodes) AS episodes, " \
	"total(round(iif(counted.id, ms, 0) * 1000)) / 1000 AS ms " \
	"FROM member JOIN reading USING (id) LEFT JOIN counted USING (id)"

static void warn_of_traces(struct lm_fleet *fleet, json_t *processes, int64_t traces)
{
	struct lm_store *store = &fleet->store;
	sqlite3_stmt *row = lm_store_ask(
		store,
		"SELECT iif(source = 'warning', identity, source), count(*), min(name), example,"
		"  source = 'data_loss' FROM trace CROSS JOIN fact ON reading = id "
		"WHERE source IN ('warning', 'data_loss') GROUP BY source, identity ORDER BY 2 "
		"DESC",
		"");
	while (lm_store_next(store, row))
		lm_fleet_warn(fleet, lm_store_text(row, 0), "%d of %lld traces, such as %s: %s%s",
			      sqlite3_column_int(row, 1), (long long)traces, lm_store_text(row, 2),
			      sqlite3_column_int(row, 4) ? "data was lost: " : "",
			      lm_store_text(row, 3));
	const json_t *commonest = json_array_get(processes, 0);
	const char *name = lm_json_text_at(commonest, "name");
	if (json_array_size(processes) > 1 &&
	    lm_store_do(store, "SELECT json ->> 'process' ISNULL FROM settings WHERE is_current",
			""))
		lm_fleet_warn(fleet, "several_processes",
			      "the traces are of several processes, and only %.0f of %s; --process "
			      "picks one",
			      lm_json_number_at(commonest, "traces"), name ? name : LM_UNNAMED);
}

static void add_groups(struct lm_fleet *fleet, json_t **document, json_t *all)
{
	struct lm_store *store = &fleet->store;
	json_t *groups = make_objects(store, lm_store_ask(store,
							  "SELECT label AS name, " TOTALS
							  " GROUP BY label ORDER BY 2 DESC, label",
							  ""));
	for (size_t i = 0; i < LM_MIN(json_array_size(groups), MOST_RANKED_GROUPS); i++) {
		json_t *group = json_array_get(groups, i);
		json_t *causes = lm_rank(fleet, &(struct lm_fleet_ranking){
							"causes",
							{ lm_json_text_at(group, "name") },
							(size_t)lm_json_number_at(group, "traces"),
							MOST_OF_A_GROUP });
		lm_store_has_room(store, !json_object_set_new(group, "causes", causes) &&
						 !json_array_extend(all, causes));
	}
	json_t *comparison = lm_fleet_contrast(fleet, groups);
	if (json_is_object(comparison))
		lm_store_has_room(store,
				  !json_array_extend(all, json_object_get(comparison, "causes")));
	lm_json_set(document, "by", lm_json_text(lm_call_value(fleet->reply->call, "by")));
	lm_json_set(document, "groups", groups);
	lm_json_set(document, "comparison", comparison);
}

static void add_causes(struct lm_fleet *fleet, json_t **document, size_t traces)
{
	struct lm_store *store = &fleet->store;
	lm_store_script(store, counted_sql);
	bool stands_in = !lm_store_do(store, "SELECT 1 FROM counted", "");
	if (stands_in)
		lm_store_script(store,
				"INSERT INTO counted SELECT id FROM trace WHERE stand_in NOTNULL");
	json_t *totals = make_objects(store, lm_store_ask(store, "SELECT " TOTALS, ""));
	lm_store_has_room(store, !json_object_update(*document, json_array_get(totals, 0)));
	json_decref(totals);
	lm_json_set(document, "stands_in", json_boolean(stands_in));

	struct lm_fleet_ranking ranking = { "causes", .traces = traces, .most = MOST_LISTED };
	json_t *causes = lm_rank(fleet, &ranking), *all = json_array();
	lm_store_has_room(store, !json_array_extend(all, causes));
	lm_json_set(document, "causes", causes);
	if (ranking.other_count)
		lm_json_set(document, "other_causes",
			    json_pack("{sI so}", "count", (json_int_t)ranking.other_count, "ms",
				      lm_json_number(ranking.other_ms)));
	if (lm_call_has(fleet->reply->call, "by"))
		add_groups(fleet, document, all);
	lm_rank_place(fleet, all);
	json_decref(all);
	if (!lm_store_do(store,
			 "SELECT json ->> 'detectors' NOTNULL FROM settings WHERE is_current", ""))
		return;
	lm_store_script(store, "INSERT OR IGNORE INTO counted SELECT id FROM member");
	lm_json_set(document, "findings",
		    lm_rank(fleet, &(struct lm_fleet_ranking){ "detector:*", .traces = traces,
							       .most = MOST_LISTED }));
	lm_json_set(
		document, "unavailable",
		make_objects(store, lm_store_ask(store,
						 "SELECT identity AS detector, count(*) AS traces "
						 "FROM long_row WHERE source = 'unavailable' "
						 "GROUP BY 1 ORDER BY 1",
						 "")));
}

json_t *lm_fleet_summarize(struct lm_fleet *fleet, bool has_causes)
{
	struct lm_store *store = &fleet->store;
	int64_t traces = lm_store_do(store, "SELECT count(*) FROM member", "");
	int64_t failed = lm_store_do(store, "SELECT count(*) FROM failed", "");
	json_t *document = json_pack("{si ss ss sI sI}", "schema", LM_FLEET_SCHEMA, "kind", "fleet",
				     "version", LM_VERSION, "traces", (json_int_t)traces,
				     "failed_count", (json_int_t)failed);
	lm_json_set(&document, "failed",
		    make_objects(store, lm_store_ask(store,
						     "SELECT name AS trace, error FROM failed "
						     "ORDER BY name LIMIT ?",
						     "i", (int64_t)MOST_FAILED)));
	json_t *processes = make_objects(
		store, lm_store_ask(store,
				    "SELECT process AS name, count(*) AS traces FROM trace "
				    "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20",
				    ""));
	warn_of_traces(fleet, has_causes ? processes : NULL, traces);
	lm_json_set(&document, "processes", processes);
	lm_json_set(&document, "warnings", json_incref(fleet->warnings));
	if (has_causes)
		add_causes(fleet, &document, (size_t)traces);
	if (lm_store_has_room(store, document) && !store->rc)
		return document;
	json_decref(document);
	return NULL;
}

/* merging.c - the stores of shards as one, whatever their order. */
#include <errno.h>

#include "base/path.h"
#include "fleet/fleet.h"

/* Of two readings of one name, the later file counts, and then a success. */
static const char copy_sql[] =
	"INSERT OR IGNORE INTO main.shard SELECT * FROM part.shard;"
	"CREATE TEMP TABLE taken AS SELECT p.name, p.settings AS theirs, s.id AS ours"
	"  FROM part.reading p JOIN main.settings s ON s.is_current"
	"  LEFT JOIN main.reading m ON (m.settings, m.name, m.choice) = (s.id, p.name, 0)"
	"  WHERE p.is_listed AND (NOT coalesce(m.is_listed, 0) OR"
	"    (p.mtime, p.size, p.state = 'read', coalesce(p.error, '')) >"
	"    (m.mtime, m.size, m.state = 'read', coalesce(m.error, '')));"
	"DELETE FROM main.reading WHERE id IN (SELECT id FROM taken t"
	"  CROSS JOIN main.reading m ON (m.settings, m.name) = (ours, t.name));"
	"INSERT INTO main.reading SELECT NULL, ours, p.name, choice, size, mtime, is_listed, NULL,"
	"  state, error, process, build, device, sdk, system, episodes, ms, stand_in"
	"  FROM taken t CROSS JOIN part.reading p ON (p.settings, p.name) = (theirs, t.name);"
	"INSERT INTO main.fact SELECT m.id, serial, source, identity, spelled, metric, value, "
	"example"
	"  FROM taken t CROSS JOIN part.reading p ON (p.settings, p.name) = (theirs, t.name)"
	"  CROSS JOIN main.reading m ON (m.settings, m.name, m.choice) = (ours, p.name, p.choice)"
	"  CROSS JOIN part.fact ON reading = p.id;"
	"DROP TABLE taken";

struct merger {
	struct lm_fleet *fleet;
	const char *first, *settings; /* the first store, and what it was made with */
	struct stat own;
};

static void fail_unlike(struct merger *merger, const char *path, const char *settings)
{
	json_t *ours = json_loads(merger->settings, 0, NULL),
	       *theirs = json_loads(settings, 0, NULL);
	void *at = json_object_iter(ours);
	while (at && json_equal(json_object_iter_value(at),
				json_object_get(theirs, json_object_iter_key(at))))
		at = json_object_iter_next(ours, at);
	merger->fleet->store.rc =
		lm_fail(merger->fleet->store.err, LM_EUSAGE,
			"%s and %s cannot be merged: they were made with another %s", merger->first,
			path, at ? json_object_iter_key(at) : "lagmap");
	json_decref(ours);
	json_decref(theirs);
}

/* False if the store has listed nothing. */
static bool take_settings(struct merger *merger, const char *sql, const char *path)
{
	struct lm_store *store = &merger->fleet->store;
	sqlite3_stmt *row = lm_store_ask(store, sql, "");
	const char *settings = lm_store_next(store, row) ? lm_store_text(row, 0) : NULL;
	if (settings && !merger->first) {
		merger->first = path;
		merger->settings = lm_arena_copy(&merger->fleet->arena, lm_span_of(settings));
		lm_store_has_room(store, merger->settings);
	} else if (settings && strcmp(settings, merger->settings) != 0) {
		fail_unlike(merger, path, settings);
	}
	sqlite3_reset(row);
	return settings;
}

static void add_store(struct merger *merger, const char *path)
{
	struct lm_store *store = &merger->fleet->store;
	struct stat st;
	if (stat(path, &st) != 0) {
		store->rc = lm_fail(store->err, LM_EINPUT, "%s: cannot open: %s", path,
				    strerror(errno));
		return;
	}
	lm_output_terms_add(&store->terms, &st);
	/* Failures from here on are this file's, most likely. */
	const char *own = store->path;
	store->path = path;
	char *attach = sqlite3_mprintf("ATTACH '%s%q' AS part", *path == '/' ? "" : "./", path);
	if (lm_store_has_room(store, attach))
		lm_store_save(store, attach);
	sqlite3_free(attach);
	bool is_first = !merger->first;
	if (!lm_store_do(store, "SELECT count(*) FROM part.sqlite_schema", "")) {
		lm_fleet_warn(merger->fleet, "missing_shards",
			      "%s is empty, as when its run ends before it has listed the traces",
			      path);
	} else if (!lm_store_check(store, "part", path) &&
		   take_settings(merger, "SELECT json FROM part.settings WHERE is_current", path)) {
		if (is_first)
			lm_store_choose(store, merger->settings);
		lm_store_script(store, copy_sql);
	}
	store->path = own;
	lm_store_save(store, "DETACH part");
}

static void list_stores(struct lm_fleet *fleet, const char *operand, struct lm_paths *stores)
{
	struct lm_store *store = &fleet->store;
	struct lm_paths files = { 0 };
	size_t before = stores->list.count;
	if (lm_fleet_is_table(operand) && lm_path_is_file(operand)) {
		lm_store_has_room(store, lm_vec_append(&fleet->tables.list, operand));
		return;
	}
	if (!lm_path_is_directory(operand))
		lm_store_has_room(store, lm_vec_append(&stores->list, operand));
	else
		store->rc = lm_directory_list(operand, &fleet->arena, store->err, &files);
	lm_vec_for_each(const char *const, file, &files.list)
		if (lm_span_ends(lm_span_of(*file), ".db"))
			lm_store_has_room(store, lm_vec_append(&stores->list, *file));
	if (!store->rc && stores->list.count == before)
		store->rc = lm_fail(store->err, LM_EINPUT, "%s: no .db file is there", operand);
	lm_vec_deinit(&files.list);
}

static void warn_of_missing(struct lm_fleet *fleet)
{
	sqlite3_stmt *row =
		lm_store_ask(&fleet->store,
			     "SELECT count - count(*), count, (SELECT min(number + 1) FROM"
			     "  (SELECT number FROM shard WHERE count = s.count UNION SELECT -1) "
			     "WHERE number + 1"
			     "  NOT IN (SELECT number FROM shard WHERE count = s.count)) "
			     "FROM shard s GROUP BY count HAVING count(*) < count",
			     "");
	while (lm_store_next(&fleet->store, row))
		lm_fleet_warn(fleet, "missing_shards", "%d of %d shards are missing, such as %d/%d",
			      sqlite3_column_int(row, 0), sqlite3_column_int(row, 1),
			      sqlite3_column_int(row, 2), sqlite3_column_int(row, 1));
}

void lm_fleet_merge(struct lm_fleet *fleet)
{
	struct lm_store *store = &fleet->store;
	const struct lm_call *call = fleet->reply->call;
	struct merger merger = { fleet };
	struct lm_paths stores = { 0 };
	fstat(store->fd, &merger.own);
	for (size_t i = 0; i < call->operands.count && !store->rc; i++)
		list_stores(fleet, call->operands.items[i], &stores);
	/* What the store itself has listed stays, if it is among them. */
	lm_vec_for_each(const char *const, path, &stores.list)
		if (lm_leads_to_file(*path, &merger.own))
			take_settings(&merger, "SELECT json FROM settings WHERE is_current", *path);
	for (size_t i = 0; i < stores.list.count && !store->rc; i++) {
		lm_progress("merging", (double)i / (double)stores.list.count);
		if (!lm_leads_to_file(stores.list.items[i], &merger.own))
			add_store(&merger, stores.list.items[i]);
	}
	if (!store->rc && !merger.first)
		store->rc = lm_fail(store->err, LM_EINPUT, "there is nothing to merge");
	warn_of_missing(fleet);
	lm_vec_deinit(&stores.list);
}

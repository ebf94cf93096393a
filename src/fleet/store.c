#include "fleet/store.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/host.h"

#define APPLICATION_ID 0x6c6d666c /* "lmfl" */
#define PAUSE_MS 100
#define TEXT_OF(number) #number
#define NUMBER(macro) TEXT_OF(macro)

/* clang-format off */
static const char schema[] =
	"PRAGMA application_id = " NUMBER(APPLICATION_ID) ";"
	"PRAGMA user_version = " NUMBER(LM_STORE_VERSION) ";"
	"CREATE TABLE settings(id INTEGER PRIMARY KEY, json TEXT UNIQUE NOT NULL, is_current INT);"
	"CREATE TABLE shard(number INT, count INT, UNIQUE (number, count));"
	/* Choice 0 is the trace, under the process that it chose. Only it is ever listed, and it may
	 * be `shown` as another choice. */
	"CREATE TABLE reading(id INTEGER PRIMARY KEY, settings INT, name TEXT, choice INT,"
	"  size INT, mtime INT, is_listed INT, shown INT, state TEXT, error TEXT, process TEXT,"
	"  build TEXT, device TEXT, sdk INT, system TEXT, episodes INT, ms REAL, stand_in TEXT,"
	"  UNIQUE (settings, name, choice));"
	"CREATE TABLE fact(reading INT, serial INT, source TEXT, identity, spelled TEXT,"
	"  metric TEXT, value, example TEXT, PRIMARY KEY (reading, serial)) WITHOUT ROWID;"
	"CREATE TRIGGER forget AFTER DELETE ON reading"
	"  BEGIN DELETE FROM fact WHERE reading = old.id; END;"
	"CREATE VIEW trace AS SELECT r.id, l.name, l.size, l.mtime, r.process, r.build, r.device,"
	"  r.sdk, r.system, r.episodes, r.ms, r.stand_in FROM reading l"
	"  JOIN reading r ON r.id = coalesce(l.shown, l.id) WHERE l.is_listed AND l.state = 'read';"
	"CREATE VIEW failed AS SELECT name, coalesce(error, 'not read yet') AS error"
	"  FROM reading WHERE is_listed AND state != 'read';"
	"CREATE VIEW long_row AS SELECT name AS trace, source, identity, metric, value"
	"  FROM trace JOIN fact ON reading = id;"
	"CREATE VIEW cause AS SELECT trace, json_extract(identity, '$.kind') AS kind,"
	"  json_extract(identity, '$.thread') AS thread,"
	"  json_extract(identity, '$.process') AS process,"
	"  json_extract(identity, '$.section') AS section, value AS ms"
	"  FROM long_row WHERE source = 'causes';";
/* clang-format on */

static void note(struct lm_store *store, int result)
{
	if (store->rc || result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
		return;
	bool is_damaged = result == SQLITE_NOTADB || result == SQLITE_CORRUPT;
	if (lm_store_has_room(store, result != SQLITE_NOMEM))
		store->rc = lm_fail(store->err, is_damaged ? LM_EINPUT : LM_EOUTPUT, "%s: %s",
				    store->path, sqlite3_errmsg(store->db));
}

bool lm_store_has_room(struct lm_store *store, bool has_room)
{
	if (!has_room && !store->rc)
		store->rc = lm_fail_memory(store->err);
	return has_room;
}

void lm_store_script(struct lm_store *store, const char *sql)
{
	if (lm_store_has_room(store, sql) && !store->rc)
		note(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(struct lm_store *store, const char *sql)
{
	lm_vec_for_each(const struct lm_store_statement, known, &store->statements)
		if (known->sql == sql)
			return known->prepared;
	struct lm_store_statement *added = lm_vec_push(&store->statements);
	if (!lm_store_has_room(store, added))
		return NULL;
	added->sql = sql;
	note(store, sqlite3_prepare_v2(store->db, sql, -1, &added->prepared, NULL));
	return added->prepared;
}

sqlite3_stmt *lm_store_ask(struct lm_store *store, const char *sql, const char *types, ...)
{
	sqlite3_stmt *rows = store->rc ? NULL : prepare(store, sql);
	sqlite3_reset(rows);
	va_list given;
	va_start(given, types);
	for (int i = 0; rows && types[i]; i++)
		note(store, types[i] == 'i'
				    ? sqlite3_bind_int64(rows, i + 1, va_arg(given, int64_t))
				    : sqlite3_bind_text(rows, i + 1, va_arg(given, const char *),
							-1, SQLITE_TRANSIENT));
	va_end(given);
	return rows;
}

bool lm_store_next(struct lm_store *store, sqlite3_stmt *rows)
{
	int result = store->rc ? SQLITE_DONE : sqlite3_step(rows);
	note(store, result);
	if (result != SQLITE_ROW)
		sqlite3_reset(rows);
	return result == SQLITE_ROW;
}

int64_t lm_store_finish(struct lm_store *store, sqlite3_stmt *rows)
{
	int64_t value = lm_store_next(store, rows) ? sqlite3_column_int64(rows, 0) : 0;
	sqlite3_reset(rows);
	return value;
}

static int64_t read_pragma(struct lm_store *store, const char *database, const char *name)
{
	char sql[64];
	sqlite3_stmt *rows = NULL;
	snprintf(sql, sizeof(sql), "PRAGMA %s.%s", database, name);
	note(store, sqlite3_prepare_v2(store->db, sql, -1, &rows, NULL));
	int64_t value = lm_store_finish(store, rows);
	sqlite3_finalize(rows);
	return value;
}

int lm_store_check(struct lm_store *store, const char *database, const char *path)
{
	int64_t id = read_pragma(store, database, "application_id");
	int64_t version = read_pragma(store, database, "user_version");
	if (!store->rc && id != APPLICATION_ID)
		store->rc =
			lm_fail(store->err, LM_EINPUT, "%s: not a file of 'lagmap fleet'", path);
	if (!store->rc && version != LM_STORE_VERSION)
		store->rc = lm_fail(store->err, LM_EINPUT,
				    "%s: the file has version %d, which needs a later lagmap", path,
				    (int)version);
	return store->rc;
}

static int wait_for_others(void *context, int tries)
{
	if (tries == 1000 / PAUSE_MS)
		lm_note("waiting for another program that has %s open",
			((struct lm_store *)context)->path);
	sqlite3_sleep(PAUSE_MS);
	return 1;
}

int lm_store_open(struct lm_store *store, const char *path, bool is_typed, struct lm_error *err)
{
	*store = (struct lm_store){ path ? path : "a temporary file", .fd = -1, .err = err };
	int flags = O_RDWR | O_CREAT | O_CLOEXEC | (is_typed ? 0 : O_NOFOLLOW);
	if (path && (store->fd = open(path, flags, 0666)) < 0)
		return lm_fail(err, LM_EOUTPUT, "%s: cannot write: %s", path, strerror(errno));
	/* To SQLite, a name such as "file:x" or ":memory:" is no file's. */
	char *plain = sqlite3_mprintf("%s%s", !path || *path == '/' ? "" : "./", path ? path : "");
	if (lm_store_has_room(store, plain))
		note(store, sqlite3_open_v2(plain, &store->db,
					    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
	sqlite3_free(plain);
	if (store->rc)
		return store->rc;
	sqlite3_busy_handler(store->db, wait_for_others, store);
	lm_store_script(store, "BEGIN EXCLUSIVE; PRAGMA main.locking_mode = EXCLUSIVE");
	if (!lm_store_do(store, "SELECT count(*) FROM sqlite_schema", ""))
		lm_store_script(store, schema);
	return lm_store_check(store, "main", store->path);
}

void lm_store_close(struct lm_store *store)
{
	lm_vec_for_each(const struct lm_store_statement, known, &store->statements)
		sqlite3_finalize(known->prepared);
	lm_vec_deinit(&store->statements);
	sqlite3_close(store->db);
	if (store->path && store->fd >= 0)
		close(store->fd);
	*store = (struct lm_store){ 0 };
}

int lm_store_save(struct lm_store *store, const char *between)
{
	if (store->fd >= 0)
		lm_output_terms_apply(&store->terms, store->fd);
	lm_store_script(store, "COMMIT");
	lm_store_script(store, between ? between : "");
	lm_store_script(store, "BEGIN");
	return store->rc;
}

void lm_store_choose(struct lm_store *store, const char *settings)
{
	lm_store_script(store, "UPDATE reading SET is_listed = 0, shown = NULL WHERE is_listed;"
			       "DELETE FROM shard; DROP VIEW IF EXISTS result");
	lm_store_do(store, "INSERT OR IGNORE INTO settings(json) VALUES (?)", "t", settings);
	lm_store_do(store, "UPDATE settings SET is_current = (json = ?)", "t", settings);
}

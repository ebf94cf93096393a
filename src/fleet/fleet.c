#include "fleet/fleet.h"

#include <fnmatch.h>
#include <fts.h>
#include <sha2.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "report/compare/comparison.h"
#include "sql/lexer.h"

#define LARGEST_SCRIPT ((size_t)64 << 20)
#define MOST_SHARDS 1000000
#define MOST_NAMED_FAILURES 10
#define MOST_MERGED_BAD_QUERIES 1000 /* two of the Dask driver's largest batches */

void lm_fleet_warn(struct lm_fleet *fleet, const char *id, const char *format, ...)
{
	struct lm_buf text = { 0 };
	va_list given;
	va_start(given, format);
	lm_buf_vprintf(&text, format, given);
	va_end(given);
	json_t *warning = lm_json_warning(id ? id : "", lm_json_buf(&text)), *known;
	size_t i;
	bool is_new = true;
	json_array_foreach(fleet->warnings, i, known)
		is_new &= !json_equal(known, warning);
	if (is_new && !fleet->store.rc &&
	    lm_store_has_room(&fleet->store, !json_array_append(fleet->warnings, warning)))
		lm_warn("%s", lm_buf_text(&text));
	json_decref(warning);
	lm_buf_deinit(&text);
}

static int take_shard(struct lm_fleet *fleet, const char *text, struct lm_error *err)
{
	struct lm_span count = lm_span_of(text), number = lm_span_split(&count, '/');
	if (!lm_span_to_int(number, &fleet->shard) || !lm_span_to_int(count, &fleet->shards) ||
	    fleet->shards < 1 || fleet->shards > MOST_SHARDS || fleet->shard < 0 ||
	    fleet->shard > fleet->shards)
		return lm_fail(err, LM_EUSAGE, "--shard takes I/N, such as 3/10, not '%s'", text);
	fleet->shard %= fleet->shards;
	return 0;
}

static int take_sql(struct lm_fleet *fleet, const char *sql, struct lm_error *err)
{
	int rc = 0;
	if (lm_span_ends(lm_span_of(sql), ".sql") && (lm_path_is_file(sql) || !strchr(sql, ' ')))
		rc = lm_file_read_text(sql, LARGEST_SCRIPT, err, &fleet->sql);
	else
		lm_buf_puts(&fleet->sql, sql);
	struct lm_span text = lm_buf_span(&fleet->sql);
	if (!rc && !lm_lex_has_statement(&text))
		return fleet->sql.failed ? lm_fail_memory(err)
					 : lm_fail(err, LM_EUSAGE, "--sql: there is no statement");
	return rc;
}

static bool is_merge(const struct lm_call *call)
{
	bool are_stores = call->operands.count;
	lm_vec_for_each(const char *const, operand, &call->operands)
		are_stores &= lm_span_ends(lm_span_of(*operand), ".db");
	return are_stores || lm_call_has(call, "merge");
}

static int check_flags(const struct lm_call *call, struct lm_error *err)
{
	static const char *const needs[][2] = { { "before", "after" },
						{ "after", "before" },
						{ "before", "by" },
						{ "csv", "by" },
						{ "fail-on-regression", "by" } };
	static const char *const for_reading[] = {
		"list", "sql",	 "test", "process",  "start",
		"end",	"slice", "set",	 "defaults", "findings"
	};
	static const char *const for_causes[] = {
		"slice", "start", "end", "findings", "set", "before", "fail-on-regression", "html"
	};
	for (size_t i = 0; i < LM_COUNT(needs); i++)
		if (lm_call_has(call, needs[i][0]) && !lm_call_has(call, needs[i][1]))
			return lm_fail(err, LM_EUSAGE, "--%s needs --%s", needs[i][0], needs[i][1]);
	for (size_t i = 0; i < LM_COUNT(for_reading) && is_merge(call); i++)
		if (lm_call_has(call, for_reading[i]))
			return lm_fail(err, LM_EUSAGE,
				       "--%s is for reading traces, and a merge reads none",
				       for_reading[i]);
	const char *before = lm_call_value(call, "before");
	if (before && lm_same_text(before, lm_call_value(call, "after")))
		return lm_fail(err, LM_EUSAGE, "--before and --after both name '%s'", before);
	const char *shard = lm_call_value(call, "shard");
	if (is_merge(call) && shard && strcmp(shard, "1/1") != 0)
		return lm_fail(err, LM_EUSAGE,
			       "a merge takes only --shard 1/1, with which it reports nothing");
	for (size_t i = 0; i < LM_COUNT(for_causes) && lm_call_has(call, "sql"); i++)
		if (lm_call_has(call, for_causes[i]))
			return lm_fail(err, LM_EUSAGE, "--%s does not go with --sql",
				       for_causes[i]);
	if (lm_call_has(call, "format") && !lm_call_has(call, "sql") && !is_merge(call))
		return lm_fail(err, LM_EUSAGE, "--format is for --sql; --json prints the causes");
	const char *mappings = lm_call_value(call, "mappings");
	if (mappings && !lm_path_is_directory(mappings))
		return lm_fail(err, LM_EINPUT, "--mappings %s: there is no such folder", mappings);
	if (!call->operands.count && !lm_call_has(call, "list"))
		return lm_fail(err, LM_EUSAGE, "fleet needs PATH...; see 'lagmap fleet --help'");
	return 0;
}

static int take_flags(struct lm_fleet *fleet, const struct lm_call *call, struct lm_error *err)
{
	const char *shard = lm_call_value(call, "shard"), *sql = lm_call_value(call, "sql");
	int format = LM_RESULT_TABLE, rc;
	fleet->floor_ms = LM_DEFAULT_FLOOR_MS;
	fleet->floor_pct = LM_DEFAULT_FLOOR_PCT;
	fleet->has_findings = lm_call_has(call, "findings") || lm_call_has(call, "set") ||
			      lm_call_has(call, "defaults");
	if ((rc = check_flags(call, err)) ||
	    (rc = lm_call_integer(call, "jobs", 1, LM_MOST_WORKERS, err, &fleet->jobs)) ||
	    (rc = lm_call_number(call, "timeout", 0.001, err, &fleet->timeout)) ||
	    (rc = lm_call_number(call, "floor-ms", 0, err, &fleet->floor_ms)) ||
	    (rc = lm_call_number(call, "floor-pct", 0, err, &fleet->floor_pct)) ||
	    (rc = lm_call_choice(call, "format", lm_result_formats, err, &format)) ||
	    (shard && (rc = take_shard(fleet, shard, err))))
		return rc;
	fleet->format = (enum lm_result_format)format;
	return sql ? take_sql(fleet, sql, err) : 0;
}

static json_t *make_values(const struct lm_call *call, const char *flag)
{
	json_t *values = json_array();
	size_t cursor = 0;
	for (const char *value; (value = lm_call_next(call, flag, &cursor));)
		lm_json_push(&values, lm_json_text(value));
	return values;
}

static json_t *make_detectors(const struct lm_catalog *catalog)
{
	SHA2_CTX sha;
	char digest[SHA256_DIGEST_STRING_LENGTH];
	SHA256Init(&sha);
	lm_vec_for_each(const struct lm_detector, detector, &catalog->detectors) {
		if (detector->is_off)
			continue;
		SHA256Update(&sha, (const uint8_t *)detector->source.at, detector->source.size);
		lm_vec_for_each(const struct lm_parameter, parameter, &detector->parameters)
			SHA256Update(&sha, (const uint8_t *)parameter->text,
				     strlen(parameter->text) + 1);
	}
	return json_string(SHA256End(&sha, digest));
}

/* A binary's first page has its build id, so its copies on other machines count as the same. 0 for
 * what has no symbols, such as the traces and results that may lie among them. */
static uint64_t hash_symbols(const FTSENT *entry)
{
	struct {
		int64_t size;
		uint8_t page[4096];
	} head = { 0 };
	struct stat st;
	FILE *file = stat(entry->fts_path, &st) == 0 && S_ISREG(st.st_mode)
			     ? fopen(entry->fts_path, "rbe")
			     : NULL;
	if (!file)
		return 0;
	size_t size = fread(head.page, 1, sizeof(head.page), file);
	fclose(file);
	head.size = st.st_size;
	char digest[SHA256_DIGEST_STRING_LENGTH];
	bool is_list = !entry->fts_level || strstr(entry->fts_name, "kallsyms") ||
		       fnmatch("perf-*.map", entry->fts_name, 0) == 0;
	if (memcmp(head.page, "\177ELF", 4) == 0)
		SHA256Data((const uint8_t *)&head, sizeof(head.size) + size, digest);
	else if (!is_list || !SHA256File(entry->fts_path, digest))
		return 0;
	return lm_fleet_hash(digest) << 32 | lm_fleet_hash(entry->fts_path);
}

/* Each place, and a sum of what it holds. */
static json_t *make_symbols(const struct lm_call *call)
{
	json_t *places = json_array();
	size_t cursor = 0;
	for (const char *place; (place = lm_call_next(call, "symbols", &cursor));) {
		FTS *walk = fts_open((char *const[]){ (char *)place, NULL },
				     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
		uint64_t sum = 0;
		for (const FTSENT *entry; walk && (entry = fts_read(walk));)
			sum += hash_symbols(entry);
		if (walk)
			fts_close(walk);
		lm_json_push(&places, json_pack("[o I]", lm_json_text(place), (json_int_t)sum));
	}
	return places;
}

/* All that a trace's rows depend on, but for the trace. Rows are kept apart by this text. */
static void choose_settings(struct lm_fleet *fleet)
{
	const struct lm_call *call = fleet->reply->call;
	const struct lm_settings *settings = &fleet->reply->settings;
	const char *map = lm_call_value(call, "method-map");
	char digest[SHA256_DIGEST_STRING_LENGTH];
	const char *const texts[][2] = {
		{ "version", LM_VERSION },
		{ "sql", fleet->sql.size ? lm_buf_text(&fleet->sql) : NULL },
		{ "process", settings->process },
		{ "package", settings->package },
		{ "start", settings->start },
		{ "end", settings->end },
		{ "window", settings->window_is_launch ? "launch" : NULL },
		{ "slice", lm_call_value(call, "slice") },
		{ "temp_prefix", settings->temp_prefix },
		{ "max_size", lm_call_value(call, "max-size") },
		{ "method_map", map ? SHA256File(map, digest) : NULL },
	};
	json_t *made = json_object();
	for (size_t i = 0; i < LM_COUNT(texts); i++)
		lm_json_set(&made, texts[i][0], lm_json_text(texts[i][1]));
	lm_json_set(&made, "counter", make_values(call, "counter"));
	lm_json_set(&made, "symbols", make_symbols(call));
	lm_json_set(&made, "detectors",
		    fleet->has_findings ? make_detectors(&fleet->reply->catalog) : json_null());
	char *text = json_dumps(made, JSON_COMPACT);
	if (map && !lm_path_is_file(map))
		fleet->store.rc = lm_fail(fleet->store.err, LM_EINPUT,
					  "--method-map %s: there is no such file", map);
	if (lm_store_has_room(&fleet->store, text))
		lm_store_choose(&fleet->store, text);
	free(text);
	json_decref(made);
}

/* As with a report, a default folder that cannot be written stops nothing. */
static int open_store(struct lm_fleet *fleet, struct lm_error *err)
{
	struct lm_reply *reply = fleet->reply;
	const char *typed = lm_call_value(reply->call, "db"),
		   *out = lm_call_value(reply->call, "out");
	const char *name =
		fleet->shards ? lm_arena_printf(&fleet->arena, "fleet-%lld-of-%lld.db",
						(long long)fleet->shard, (long long)fleet->shards)
			      : "fleet.db";
	const char *path = typed || !name ? typed
					  : lm_path_from(out ? out : reply->settings.out_directory,
							 name, &reply->settings.arena);
	const char *folder = path ? lm_path_directory(path, &fleet->arena) : NULL;
	int rc = folder ? lm_make_directories(folder, err) : lm_fail_memory(err);
	if (!rc && !(rc = lm_store_open(&fleet->store, path, typed, err)))
		reply->found_input = path;
	if (rc != LM_EOUTPUT || typed || out || fleet->shards)
		return rc;
	lm_warn("the rows are not saved: %s", err->message);
	lm_store_close(&fleet->store);
	return lm_store_open(&fleet->store, NULL, false, err);
}

static void name_failures(struct lm_fleet *fleet, int64_t failed)
{
	sqlite3_stmt *row =
		lm_store_ask(&fleet->store, "SELECT * FROM failed ORDER BY name LIMIT ?", "i",
			     (int64_t)MOST_NAMED_FAILURES);
	while (lm_store_next(&fleet->store, row))
		lm_warn("%s: %s", lm_store_text(row, 0), lm_store_text(row, 1));
	if (failed > MOST_NAMED_FAILURES)
		lm_warn("%lld more traces failed; the view `failed` of %s has them all",
			(long long)failed - MOST_NAMED_FAILURES, fleet->store.path);
}

/* As among repeats, the process that most traces chose is that of all that have it to offer. */
static void agree_on_process(struct lm_store *store)
{
	lm_store_script(
		store,
		"UPDATE reading SET shown = NULL WHERE shown;"
		"UPDATE reading AS l SET shown = other FROM ("
		"  SELECT settings, name, id AS other, min(choice) FROM reading"
		"  WHERE settings = (SELECT id FROM settings WHERE is_current) AND process = ("
		"    SELECT process FROM reading WHERE is_listed AND process NOTNULL"
		"    GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1)"
		"  GROUP BY settings, name HAVING min(choice)) o "
		"WHERE (l.settings, l.name, l.choice) = (o.settings, o.name, 0) AND is_listed");
	lm_store_save(store, NULL);
}

static void conclude(struct lm_fleet *fleet)
{
	struct lm_store *store = &fleet->store;
	struct lm_reply *reply = fleet->reply;
	int64_t read = lm_store_do(store, "SELECT count(*) FROM trace", "");
	int64_t failed = lm_store_do(store, "SELECT count(*) FROM failed", "");
	bool is_query = lm_store_do(
		store, "SELECT json ->> 'sql' NOTNULL FROM settings WHERE is_current", "");
	if (!fleet->shards || is_merge(reply->call))
		lm_fleet_check_query(store, fleet->shards ? MOST_MERGED_BAD_QUERIES : 1);
	if (store->rc)
		return;
	if (is_query || fleet->shards || !read)
		name_failures(fleet, failed);
	if (fleet->shards) {
		lm_note("%s has %lld traces, and %lld that failed", store->path, (long long)read,
			(long long)failed);
		return;
	}
	if (!read) {
		store->rc = lm_fail(store->err, LM_EINPUT, "no trace could be read");
		return;
	}
	agree_on_process(store);
	lm_fleet_group(fleet);
	reply->document = lm_fleet_summarize(fleet, !is_query);
	if (is_query) {
		lm_fleet_print_rows(fleet);
		return;
	}
	reply->render = lm_fleet_render;
	reply->write_page = lm_fleet_write_page;
}

int lm_fleet_answer(struct lm_reply *reply, struct lm_error *err)
{
	struct lm_fleet fleet = { reply, .warnings = json_array() };
	int rc = fleet.warnings ? take_flags(&fleet, reply->call, err) : lm_fail_memory(err);
	if (!rc && !(rc = open_store(&fleet, err))) {
		if (is_merge(reply->call)) {
			lm_fleet_merge(&fleet);
		} else {
			choose_settings(&fleet);
			lm_fleet_list(&fleet);
			lm_fleet_work(&fleet);
		}
		conclude(&fleet);
		rc = fleet.store.rc;
	}
	lm_store_close(&fleet.store);
	json_decref(fleet.warnings);
	lm_vec_deinit(&fleet.tables.list);
	lm_buf_deinit(&fleet.sql);
	lm_arena_deinit(&fleet.arena);
	return rc;
}

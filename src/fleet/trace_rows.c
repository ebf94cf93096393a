#include "fleet/trace_rows.h"

#include <errno.h>
#include <unistd.h>

#include "analysis/blame.h"
#include "analysis/family.h"
#include "analysis/result_parts.h"
#include "analysis/why/question.h"
#include "fleet/examples.h"
#include "read/runs.h"

#define MOST_CAUSES 50
/* An example is ten times the size of its row. */
#define MOST_EXAMPLES 8

/* A value is its SQLite type in a byte, then 8 bytes: a number, or the size of what follows. */
static void put_word(struct lm_buf *out, int type, const void *word)
{
	lm_buf_putc(out, (char)type);
	lm_buf_append(out, (struct lm_span){ word, 8 });
}

static void put_bytes(struct lm_buf *out, int type, struct lm_span bytes)
{
	put_word(out, bytes.at ? type : SQLITE_NULL, &(uint64_t){ bytes.size });
	lm_buf_append(out, bytes);
	lm_buf_putc(out, '\0');
}

static void put_text(struct lm_buf *out, const char *text)
{
	put_bytes(out, SQLITE_TEXT, lm_span_of(text));
}

static void put_integer(struct lm_buf *out, int64_t value)
{
	put_word(out, SQLITE_INTEGER, &value);
}

/* Takes the value. */
static void put_json(struct lm_buf *out, json_t *value)
{
	char *text = json_is_null(value) ? NULL : json_dumps(value, JSON_COMPACT);
	out->failed |= !text && !json_is_null(value);
	put_text(out, text);
	free(text);
	json_decref(value);
}

static int take(struct lm_span *message, void *word, struct lm_span *bytes)
{
	if (message->size < 9)
		return 0;
	int type = (unsigned char)*message->at;
	uint64_t size;
	memcpy(word, message->at + 1, 8);
	memcpy(&size, word, 8);
	*message = lm_span_after(*message, 9);
	if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
		return type;
	if (size >= message->size)
		return 0;
	*bytes = (struct lm_span){ message->at, size };
	*message = lm_span_after(*message, size + 1);
	return type;
}

bool lm_message_bind(struct lm_span *message, sqlite3_stmt *statement, int parameter)
{
	union {
		int64_t integer;
		double real;
	} word;
	struct lm_span bytes = { 0 };
	switch (take(message, &word, &bytes)) {
	case SQLITE_INTEGER:
		return !sqlite3_bind_int64(statement, parameter, word.integer);
	case SQLITE_FLOAT:
		return !sqlite3_bind_double(statement, parameter, word.real);
	case SQLITE_TEXT:
		return !sqlite3_bind_text64(statement, parameter, bytes.at, bytes.size,
					    SQLITE_STATIC, SQLITE_UTF8);
	case SQLITE_BLOB:
		return !sqlite3_bind_blob64(statement, parameter, bytes.at, bytes.size,
					    SQLITE_STATIC);
	case SQLITE_NULL:
		return !sqlite3_bind_null(statement, parameter);
	default:
		return false;
	}
}

const char *lm_message_text(struct lm_span *message)
{
	int64_t word;
	struct lm_span bytes = { 0 };
	return take(message, &word, &bytes) == SQLITE_TEXT ? bytes.at : NULL;
}

/* A row whose identity is one word. */
static void put_count(struct lm_buf *out, const char *source, const char *identity, int64_t count,
		      const char *example)
{
	put_text(out, source);
	put_text(out, identity);
	put_text(out, NULL);
	put_text(out, "count");
	put_integer(out, count);
	put_text(out, example);
}

static void put_losses(struct lm_buf *out, const struct lm_source *source)
{
	int64_t totals[LM_STATS] = { 0 };
	lm_vec_for_each(const struct lm_stat_count, count, &source->stats.counts)
		if (lm_stat_is_loss(count))
			totals[count->stat] = lm_add_time(totals[count->stat], count->value);
	for (enum lm_stat stat = 0; stat < LM_STATS; stat++)
		if (totals[stat])
			put_count(out, "data_loss", lm_stat_infos[stat].name, totals[stat],
				  lm_stat_infos[stat].description);
}

/* The app's version code, which a process such as "com.app:sync" shares. */
static int64_t version_of(const struct lm_source *source, const char *process)
{
	struct lm_span rest = lm_span_of(process), package = lm_span_split(&rest, ':');
	if (!process && source->packages.table.count == 1) /* as in a redacted trace */
		return source->packages.version_code[0];
	for (uint32_t row = 0; process && row < source->packages.table.count; row++)
		if (lm_span_equal(package,
				  lm_str_span(source->strings, source->packages.package_name[row])))
			return source->packages.version_code[row];
	return 0;
}

/* A fingerprint is brand/product/device:release/id/increment:type/tags. */
static void put_facts(struct lm_buf *out, const struct lm_source *source, const char *process)
{
	struct lm_span system = lm_source_text(source, "android_build_fingerprint"), rest = system;
	if (!system.size)
		system = lm_source_text(source, "system_release");
	int64_t version = version_of(source, process);
	uint32_t sdk = lm_source_metadata(source, "android_sdk_version");
	put_text(out, process);
	if (version)
		put_integer(out, version);
	else
		put_bytes(out, SQLITE_TEXT, system);
	struct lm_span brand = lm_span_split(&rest, '/');
	lm_span_split(&rest, '/');
	struct lm_span model = lm_span_split(&rest, ':');
	char device[128];
	snprintf(device, sizeof(device), "%.*s %.*s", LM_SPAN_ARG(brand), LM_SPAN_ARG(model));
	put_text(out, model.size ? device : NULL);
	if (sdk != LM_NONE)
		put_integer(out, source->metadata.int_value[sdk]);
	else
		put_text(out, NULL);
	put_bytes(out, SQLITE_TEXT, system);
}

static json_t *make_family(const char *name, const char *temp_prefix)
{
	struct lm_buf text = { 0 };
	lm_family(&text, lm_span_of(name), temp_prefix);
	json_t *family = lm_json_buf(&text);
	lm_buf_deinit(&text);
	return family;
}

/* `keys` name the columns that make up the identity; it has no key for one that is NULL. */
static void put_finding(struct lm_buf *out, const struct lm_settings *settings, const char *source,
			const struct lm_findings *findings, const struct lm_finding *row,
			const struct lm_header_value *keys, size_t count, json_t *example)
{
	json_t *identity = json_object(), *spelled = json_object();
	for (const struct lm_header_value *key = keys; key < keys + count; key++) {
		int column = lm_findings_column(findings, key->text);
		if (column < 0 || row->cells[column].type == LM_VALUE_NULL)
			continue;
		const struct lm_value *cell = &row->cells[column];
		const char *name = strcmp(key->text, "culprit") ? key->text : "thread";
		bool is_text = cell->type == LM_VALUE_TEXT;
		lm_json_set(&spelled, name,
			    is_text ? lm_json_text(cell->text)
				    : lm_json_count(lm_value_number(cell)));
		lm_json_set(&identity, name,
			    is_text ? make_family(cell->text, settings->temp_prefix)
				    : lm_json_count(lm_value_number(cell)));
	}
	if (json_equal(identity, spelled)) {
		json_decref(spelled);
		spelled = json_null();
	}
	put_text(out, source);
	put_json(out, identity);
	put_json(out, spelled);
	put_text(out, "ms");
	put_word(out, SQLITE_FLOAT, &row->metric);
	put_json(out, example);
}

static int put_detectors(const struct lm_subject *subject, const struct lm_catalog *catalog,
			 struct lm_error *err, struct lm_buf *out)
{
	struct lm_result *result = NULL;
	int rc = lm_result_create(subject, catalog, err, &result);
	for (size_t i = 0; !rc && i < catalog->detectors.count; i++) {
		const struct lm_detector *detector = &catalog->detectors.items[i];
		const struct lm_findings *findings = &result->findings.items[i];
		char source[256];
		snprintf(source, sizeof(source), "detector:%s", detector->name);
		if (findings->status == LM_STATUS_UNAVAILABLE)
			put_count(out, "unavailable", detector->name, 1, findings->missing);
		lm_vec_for_each(const struct lm_finding, row, &findings->rows)
			if (row->fired)
				put_finding(out, catalog->settings, source, findings, row,
					    detector->identity.values.items,
					    detector->identity.values.count, json_null());
	}
	lm_result_destroy(result);
	return rc;
}

static void put_warnings(const struct lm_focus *focus, const struct lm_asked *asked,
			 struct lm_buf *out)
{
	const struct lm_settings *settings = focus->catalog->settings;
	const struct lm_path_clues *clues = &focus->why->walk.clues;
	const struct {
		bool holds;
		const char *id, *text;
	} warnings[] = {
		{ settings->start && !focus->window.start_matched, "unmatched_start",
		  "no slice matches the start anchor, so the window opens with the trace" },
		{ settings->end && !focus->window.end_matched, "unmatched_end",
		  "no slice matches the end anchor, so the window closes with the trace" },
		{ settings->window_is_launch && !focus->window.is_launch, "no_launch",
		  "the process was not launched, so the window is the whole trace" },
		{ clues->from == INT64_MAX, "no_scheduler_events",
		  "no scheduler events, so running cannot be told from waiting" },
		{ clues->from != INT64_MAX && !clues->has_wakeups, "no_wakeup_events",
		  "no wakeup events, so only binder calls, locks and flows lead to other threads" },
		{ asked->episodes.has_unplaced_misses, "unplaced_misses",
		  "missed blocks are stamped on another clock than the trace, and are left out" },
	};
	for (size_t i = 0; i < LM_COUNT(warnings); i++)
		if (warnings[i].holds)
			put_count(out, "warning", warnings[i].id, 1, warnings[i].text);
}

static int put_episodes(struct lm_blame *blame, const char *slice, struct lm_error *err,
			struct lm_buf *out)
{
	static const struct lm_header_value keys[] = {
		{ "kind" }, { "culprit" }, { "process" }, { "section" }
	};
	const struct lm_focus *focus = blame->focus;
	const struct lm_settings *settings = focus->catalog->settings;
	struct lm_asked asked = { 0 };
	int rc =
		lm_ask(focus->why, settings, &(struct lm_question){ SIZE_MAX, slice }, err, &asked);
	const struct lm_episode *worst = asked.episodes.list.items;
	/* A thread's whole time without its functions is no news. */
	if (rc || (asked.stands_in && worst->kind == LM_EPISODE_STRETCH && !focus->why->sites))
		asked.episodes.list.count = 0;
	double ms = lm_ms((double)lm_scopes_walk_episodes(blame, &asked.episodes));
	struct lm_buf stand_in = { 0 };
	if (asked.stands_in && asked.episodes.list.count)
		lm_family(&stand_in,
			  worst->name ? lm_str_span(focus->trace->strings, worst->name)
				      : lm_span_of(LM_MAIN_THREAD),
			  settings->temp_prefix);
	put_integer(out, asked.stands_in ? 0 : (int64_t)asked.episodes.list.count);
	put_word(out, SQLITE_FLOAT, &ms);
	put_text(out, stand_in.size ? lm_buf_text(&stand_in) : NULL);
	out->failed |= stand_in.failed;
	lm_buf_deinit(&stand_in);
	put_warnings(focus, &asked, out);
	lm_asked_deinit(&asked);
	if (!rc)
		rc = lm_blame_close(blame, LM_CAUSES_OF_EPISODES, NULL, MOST_CAUSES, true, err);
	lm_vec_for_each(const struct lm_finding, row, &blame->out->rows)
		put_finding(
			out, settings, "causes", blame->out, row, keys, LM_COUNT(keys),
			row->cause && row < blame->out->rows.items + MOST_EXAMPLES
				? lm_example_create(row->cause, row->metric, focus->trace->source)
				: json_null());
	return rc;
}

static int put_choice(const struct lm_fleet *fleet, const struct lm_subject *subject,
		      struct lm_error *err, struct lm_buf *out)
{
	const struct lm_reply *reply = fleet->reply;
	put_facts(out, subject->trace->source, subject->process ? subject->process->name : NULL);
	struct lm_focus focus;
	struct lm_kept kept = { 0 };
	struct lm_findings rows = { 0 }, functions = { 0 };
	struct lm_blame blame = { &focus, &kept, &rows, &functions };
	int rc = lm_focus_init_for_walks(&focus, subject, &reply->catalog, err);
	if (!rc)
		rc = lm_blame_open(&blame)
			     ? put_episodes(&blame, lm_call_value(reply->call, "slice"), err, out)
			     : lm_fail_memory(err);
	out->failed |= kept.failed;
	lm_blame_deinit(&blame);
	lm_findings_deinit(&rows);
	lm_findings_deinit(&functions);
	lm_kept_deinit(&kept);
	lm_focus_deinit(&focus);
	put_losses(out, subject->trace->source);
	return rc || !fleet->has_findings ? rc : put_detectors(subject, &reply->catalog, err, out);
}

/* A hog, or a few late frames of another app, may sway one trace's choice, and in just the traces
 * that matter. Only the whole fleet can tell, so its close rivals are explained too. */
static int put_causes(const struct lm_fleet *fleet, struct lm_loaded *loaded, struct lm_error *err,
		      struct lm_buf *out)
{
	struct lm_settings settings = fleet->reply->settings;
	const struct lm_subject *subject;
	int rc = lm_loaded_subject(loaded, &settings, err, &subject);
	if (rc || (rc = put_choice(fleet, subject, err, out)))
		return rc;
	const struct lm_runners_up rivals = subject->runners_up;
	const enum lm_chosen_by by = subject->chosen_by;
	for (const struct lm_runner_up *rival = rivals.items; rival < rivals.items + rivals.count;
	     rival++) {
		if (by < LM_CHOSEN_BY_LATE_FRAMES || !rival->name ||
		    (rival->by == LM_CHOSEN_BY_BUSIEST && by != rival->by))
			continue;
		char pid[16];
		snprintf(pid, sizeof(pid), "%d", rival->pid);
		settings.process = pid;
		size_t before = out->size;
		lm_buf_puts(out, LM_NEXT_CHOICE);
		if (!(rc = lm_loaded_subject(loaded, &settings, err, &subject)))
			rc = put_choice(fleet, subject, err, out);
		if (rc == LM_ENOMEM)
			return rc;
		out->size = rc ? before : out->size;
	}
	return 0;
}

static void put_cell(struct lm_buf *out, sqlite3_stmt *row, int column)
{
	int type = sqlite3_column_type(row, column);
	if (type == SQLITE_INTEGER) {
		put_integer(out, sqlite3_column_int64(row, column));
	} else if (type == SQLITE_FLOAT) {
		put_word(out, type, &(double){ sqlite3_column_double(row, column) });
	} else {
		const char *at = sqlite3_column_blob(row, column);
		size_t size = at ? (size_t)sqlite3_column_bytes(row, column) : 0;
		put_bytes(out, type, (struct lm_span){ at ? at : "", size });
	}
}

/* Row 0 has the columns, with no values. A name that is taken gets a number, as in "name:1". */
static int put_rows(struct lm_query *query, struct lm_error *err, struct lm_buf *out)
{
	sqlite3_stmt *row = lm_query_statement(query);
	json_t *names = json_pack("{sn}", "trace");
	for (int column = 0; column < sqlite3_column_count(row); column++) {
		json_t *plain = lm_json_text(sqlite3_column_name(row, column));
		json_t *name = json_incref(plain);
		for (int i = 1; name && json_object_get(names, json_string_value(name)); i++) {
			json_decref(name);
			name = json_sprintf("%s:%d", json_string_value(plain), i);
		}
		lm_json_set(&names, json_string_value(name), name);
		json_decref(plain);
	}
	int rc = names ? 1 : lm_fail_memory(err);
	json_object_del(names, "trace");
	for (int64_t number = 0; rc > 0 && !out->failed; number++, rc = lm_query_step(query, err)) {
		int column = 0;
		for (void *at = json_object_iter(names); at;
		     at = json_object_iter_next(names, at)) {
			put_text(out, number ? "sql" : "sql_columns");
			put_integer(out, number ? number : column);
			put_text(out, NULL);
			put_text(out, json_object_iter_key(at));
			if (number)
				put_cell(out, row, column);
			else
				put_text(out, NULL);
			put_text(out, NULL);
			column++;
		}
	}
	json_decref(names);
	return LM_MIN(rc, 0);
}

static int put_query(const struct lm_fleet *fleet, struct lm_loaded *loaded, struct lm_error *err,
		     struct lm_buf *out)
{
	/* A query is about the whole trace, and choosing a process may cost as much as loading. */
	put_facts(out, loaded->trace->source, fleet->reply->settings.process);
	for (int unknown = 0; unknown < 3; unknown++)
		put_text(out, NULL);
	struct lm_sql *sql;
	struct lm_query *query = NULL;
	int rc = lm_loaded_sql(loaded, 0, err, &sql);
	if (!rc && !(rc = lm_query_create(sql, "query", lm_buf_span(&fleet->sql), err, &query)))
		rc = put_rows(query, err, out);
	lm_query_destroy(query);
	put_losses(out, loaded->trace->source);
	return rc;
}

static enum lm_outcome put_trace(const struct lm_fleet *fleet, const char *path,
				 const struct lm_read_options *options, struct lm_error *err,
				 struct lm_buf *out)
{
	struct lm_loaded *loaded = NULL;
	int rc = lm_loaded_get(&(struct lm_engine_request){ 0 }, path, options, err, &loaded);
	enum lm_outcome failure = !rc && fleet->sql.size ? LM_OUTCOME_BAD_QUERY : LM_OUTCOME_BAD;
	if (!rc)
		rc = (fleet->sql.size ? put_query : put_causes)(fleet, loaded, err, out);
	if (!rc)
		rc = out->failed ? lm_fail_memory(err)
				 : lm_source_check(loaded->trace->source, err);
	lm_loaded_close(loaded);
	return !rc				     ? LM_OUTCOME_READ
	       : rc == LM_ENOMEM || rc == LM_EOUTPUT ? LM_OUTCOME_UNLUCKY
						     : failure;
}

/* A file in an archive has a file for a folder. */
static int check_file(const char *path, struct lm_error *err)
{
	struct stat st;
	if (stat(path, &st) != 0 || access(path, R_OK) != 0)
		return errno == ENOTDIR
			       ? 0
			       : lm_fail(err, LM_EINPUT, "cannot open: %s", strerror(errno));
	return S_ISREG(st.st_mode) ? 0 : lm_fail(err, LM_EINPUT, "not a regular file");
}

void lm_trace_rows(const struct lm_fleet *fleet, const char *path, unsigned threads,
		   struct lm_buf *out)
{
	struct lm_read_options options = fleet->reply->reading.options;
	struct lm_arena arena = { 0 };
	struct lm_buf map = { 0 };
	struct lm_paths runs = { 0 };
	struct lm_error err;
	options.threads = threads;
	options.progress = NULL;
	if (!options.method_map)
		options.method_map = lm_fleet_beside(path, "methodMapping.txt", &map);
	lm_buf_deinit(out);
	lm_buf_putc(out, 0);
	enum lm_outcome outcome = LM_OUTCOME_UNLUCKY;
	int rc = check_file(path, &err);
	if (!rc && (map.failed || !lm_runs_list(path, &options, &arena, &runs)))
		rc = lm_fail_memory(&err);
	if (!rc)
		outcome = runs.list.count > 1 ? LM_OUTCOME_ARCHIVE
					      : put_trace(fleet, path, &options, &err, out);
	for (size_t i = 0; outcome == LM_OUTCOME_ARCHIVE && i < runs.list.count; i++)
		put_text(out, runs.list.items[i] + strlen(path));
	if (outcome >= LM_OUTCOME_BAD) {
		/* The trace goes by its name, and the path may be a temporary one. */
		struct lm_span text = lm_span_of(err.message), reason = text;
		if (!lm_span_skip(&reason, path) || !lm_span_starts(reason, ":"))
			reason = text;
		else
			reason = lm_span_trim(lm_span_after(reason, 1));
		lm_buf_deinit(out);
		lm_buf_putc(out, 0);
		/* The first line has the cause; a list of processes may follow. */
		put_bytes(out, SQLITE_TEXT,
			  outcome == LM_OUTCOME_BAD_QUERY ? reason : lm_span_split(&reason, '\n'));
	}
	if (!out->failed)
		out->data[0] = (char)outcome;
	lm_vec_deinit(&runs.list);
	lm_buf_deinit(&map);
	lm_arena_deinit(&arena);
}

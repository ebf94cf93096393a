/* grouping.c - each trace's group under --by: a fact of its own, a part of its path, or a column of
 * a CSV file. */
#include <dirent.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/path.h"
#include "base/text.h"
#include "fleet/fleet.h"

#define LARGEST_TABLE ((size_t)1 << 30)

static const char *const facts[] = { "process", "build", "device", "sdk", "system" };

/* Among an app's versions a system is no build, and its name would sort as the latest. */
static const char has_build_sql[] =
	"(build IS NOT system OR NOT EXISTS (SELECT 1 FROM trace WHERE build IS NOT system))";

bool lm_fleet_is_table(const char *path)
{
	return fnmatch("[!.]*.[ct]sv", lm_path_name(path), FNM_CASEFOLD) == 0;
}

struct csv {
	struct lm_span rest;
	char separator;
	bool ends_record; /* the last field did */
	struct lm_buf field;
};

/* RFC 4180. What is returned has no space around it, and lasts until the next call. */
static const char *next_field(struct csv *csv)
{
	csv->field.size = 0;
	csv->ends_record = true;
	for (bool is_quoted = false; csv->rest.size;) {
		char c = *csv->rest.at;
		csv->rest = lm_span_after(csv->rest, 1);
		if (!is_quoted && (c == '\n' || c == csv->separator)) {
			csv->ends_record = c == '\n';
			break;
		}
		if (c == '"' && (is_quoted ? !lm_span_skip(&csv->rest, "\"") : !csv->field.size))
			is_quoted = !is_quoted;
		else if (c != ' ' || csv->field.size)
			lm_buf_putc(&csv->field, c);
	}
	while (lm_span_ends(lm_buf_span(&csv->field), " "))
		csv->field.size--;
	return lm_buf_text(&csv->field);
}

/* The header is the first record that has the column and another. False if there is none. */
static bool find_header(struct csv *csv, const char *wanted, int *ret_key, int *ret_value)
{
	static const char *const keys[] = { "trace", "file", "filename", "file name", "path" };
	for (int line = 0; csv->rest.size && line < 20; line++) {
		const struct lm_span start = csv->rest;
		for (const char *separator = ",;\t"; *separator; separator++) {
			int key = -1, value = -1, count = 0;
			csv->rest = start;
			csv->separator = *separator;
			do {
				const char *name = next_field(csv);
				for (size_t i = 0; i < LM_COUNT(keys); i++)
					key = key < 0 && !strcasecmp(name, keys[i]) ? count : key;
				value = value < 0 && !strcasecmp(name, wanted) ? count : value;
				count++;
			} while (!csv->ends_record);
			*ret_key = key < 0 ? !value : key;
			*ret_value = value;
			if (value >= 0 && count > 1)
				return true;
		}
	}
	return false;
}

/* A table among traces speaks for those under its folder, and one that lies apart for all. */
static bool has_traces(struct lm_store *store, const char *folder)
{
	return lm_store_do(
		store,
		"SELECT 1 FROM reading WHERE name > ?1 AND name < ?1 || char(0x10ffff) AND "
		"settings = (SELECT id FROM settings WHERE is_current) AND is_listed",
		"t", folder);
}

/* Each row is kept under its key, and under that key's place as seen from the file. */
static bool read_table(struct lm_store *store, const char *path, const char *wanted)
{
	struct lm_buf text = { 0 }, folder = { 0 }, cells[2] = { 0 };
	struct lm_span place = lm_span_between(path, lm_path_name(path));
	lm_span_skip(&place, "./");
	/* A fetched copy, as in tmp/s3://bucket/a/about.csv, lies where its URL says. */
	const char *url = strstr(path, "://");
	while (url && url > path && url[-1] != '/')
		url--;
	place = url ? lm_span_between(url, lm_path_name(path)) : place;
	lm_buf_append(&folder, place);
	const char *scope = has_traces(store, lm_buf_text(&folder)) ? lm_buf_text(&folder) : "";
	if (!store->rc)
		store->rc = lm_file_read_text(path, LARGEST_TABLE, store->err, &text);
	struct csv csv = { lm_buf_span(&text) };
	int key, value;
	bool has_column = !store->rc && find_header(&csv, wanted, &key, &value);
	while (has_column && csv.rest.size) {
		cells[0].size = cells[1].size = 0;
		for (int column = 0; !column || !csv.ends_record; column++) {
			const char *field = next_field(&csv);
			lm_buf_puts(&cells[0], column == key ? field : "");
			lm_buf_puts(&cells[1], column == value ? field : "");
		}
		struct lm_span name = lm_span_of(lm_buf_text(&cells[0]));
		lm_span_skip(&name, "./");
		if (name.size && cells[1].size)
			lm_store_do(store,
				    "INSERT INTO label SELECT replace(column1, '\\', '/'), ?4, ?3 "
				    "FROM (VALUES (?1), (?2 || ?1))",
				    "tttt", name.at, lm_buf_text(&folder), scope,
				    lm_buf_text(&cells[1]));
	}
	lm_store_has_room(store, !csv.field.failed && !folder.failed && !cells[0].failed &&
					 !cells[1].failed);
	lm_buf_deinit(&csv.field);
	lm_buf_deinit(&cells[0]);
	lm_buf_deinit(&cells[1]);
	lm_buf_deinit(&folder);
	lm_buf_deinit(&text);
	return has_column;
}

/* By the longest end of the name that is a key, and failing that by the file's name up to a dot. */
static void put_label(struct lm_store *store, const char *name, struct lm_buf *out)
{
	struct lm_buf key = { 0 };
	lm_buf_puts(&key, name);
	for (const char *at = lm_buf_text(&key); at && !out->size && !key.failed;) {
		sqlite3_stmt *row =
			lm_store_ask(store,
				     "SELECT min(value), max(value) FROM label WHERE key = ?1 "
				     "AND (key = ?2 AND instr(key, '/') OR scope = substr(?2, 1, "
				     "length(scope)))",
				     "tt", at, name);
		if (lm_store_next(store, row) && lm_store_text(row, 0) && lm_store_text(row, 1)) {
			lm_buf_puts(out, lm_store_text(row, 0));
			if (strcmp(lm_store_text(row, 0), lm_store_text(row, 1)) != 0)
				store->rc =
					lm_fail(store->err, LM_EINPUT,
						"%s: the CSV gives '%s' both '%s' and '%s'", name,
						at, lm_store_text(row, 0), lm_store_text(row, 1));
		}
		sqlite3_reset(row);
		char *slash = strchr(at, '/'), *dot = strrchr(at, '.');
		if (!slash && dot)
			*dot = '\0';
		at = slash ? slash + 1 : dot ? at : NULL;
	}
	out->failed |= key.failed;
	lm_buf_deinit(&key);
}

/* From 1 for the first, or from -1 for the file's name. */
static struct lm_span part_of(const char *name, int64_t number)
{
	int64_t count = 0;
	for (const char *at = name; *at; at++)
		count += *at != '/' && (at == name || at[-1] == '/');
	number += number < 0 ? count + 1 : 0;
	for (struct lm_span rest = lm_span_of(name); rest.at && number > 0;) {
		struct lm_span part = lm_span_split(&rest, '/');
		if (part.size && !--number)
			return part;
	}
	return (struct lm_span){ 0 };
}

static void label_by_name(struct lm_store *store, int64_t part)
{
	struct lm_buf label = { 0 };
	sqlite3_stmt *row =
		lm_store_ask(store, "SELECT id, name FROM member JOIN reading USING (id)", "");
	while (lm_store_next(store, row)) {
		const char *name = lm_store_text(row, 1);
		label.size = 0;
		if (name && part)
			lm_buf_append(&label, part_of(name, part));
		else if (name)
			put_label(store, name, &label);
		lm_store_do(store, "UPDATE member SET label = nullif(?, '') WHERE id = ?", "ti",
			    lm_buf_text(&label), (int64_t)sqlite3_column_int64(row, 0));
	}
	lm_store_has_room(store, !label.failed);
	lm_buf_deinit(&label);
}

/* For traces that were not found by walking a folder. */
static bool read_neighbours(struct lm_store *store, const char *by)
{
	bool has_column = false;
	sqlite3_stmt *row = lm_store_ask(
		store, "SELECT DISTINCT rtrim(name, replace(name, '/', '')) FROM trace", "");
	while (lm_store_next(store, row)) {
		const char *prefix = lm_store_text(row, 0);
		DIR *folder = prefix ? opendir(*prefix ? prefix : ".") : NULL;
		for (const struct dirent *entry; folder && (entry = readdir(folder));) {
			if (!lm_fleet_is_table(entry->d_name))
				continue;
			char *path = sqlite3_mprintf("%s%s", prefix, entry->d_name);
			has_column |= lm_store_has_room(store, path) && lm_path_is_file(path) &&
				      read_table(store, path, by);
			sqlite3_free(path);
		}
		if (folder)
			closedir(folder);
	}
	return has_column;
}

static bool read_tables(struct lm_fleet *fleet, const char *by)
{
	struct lm_store *store = &fleet->store;
	const char *path;
	bool has_column = false;
	lm_store_script(store, "CREATE TEMP TABLE label(key TEXT, value TEXT, scope TEXT);"
			       "CREATE INDEX temp.label_by_key ON label(key)");
	for (size_t cursor = 0; (path = lm_call_next(fleet->reply->call, "csv", &cursor));)
		if (!(has_column = read_table(store, path, by)) && !store->rc)
			store->rc = lm_fail(store->err, LM_EUSAGE, "%s: no column is called '%s'",
					    path, by);
	if (!has_column)
		lm_vec_for_each(const char *const, found, &fleet->tables.list)
			has_column |= read_table(store, *found, by);
	return has_column || read_neighbours(store, by);
}

void lm_fleet_group(struct lm_fleet *fleet)
{
	struct lm_store *store = &fleet->store;
	const char *by = lm_call_value(fleet->reply->call, "by");
	lm_store_script(store, "CREATE TEMP TABLE member(id INTEGER PRIMARY KEY, label TEXT);"
			       "INSERT INTO member SELECT id, NULL FROM trace");
	if (!by)
		return;
	/* A path or a table tells the group of a trace that was not read, too. */
	lm_store_script(store, "CREATE TEMP TABLE unread AS SELECT id, NULL AS label FROM reading "
			       "WHERE is_listed AND state != 'read';"
			       "INSERT INTO member SELECT * FROM unread");
	struct lm_span number = lm_span_of(by);
	int64_t part = lm_span_is(number, "folder") ? -2 : 0;
	size_t fact = 0;
	while (fact < LM_COUNT(facts) && strcmp(by, facts[fact]) != 0)
		fact++;
	if (lm_span_skip(&number, "path:") && !lm_span_to_int(number, &part))
		part = 0;
	if (read_tables(fleet, by))
		label_by_name(store, 0);
	else if (part)
		label_by_name(store, part);
	else if (fact < LM_COUNT(facts))
		lm_store_script(store,
				lm_arena_printf(&fleet->arena,
						"UPDATE member SET label = %s FROM trace "
						"WHERE trace.id = member.id AND %s",
						by, strcmp(by, "build") ? "1" : has_build_sql));
	else if (!store->rc)
		store->rc =
			lm_fail(store->err, LM_EUSAGE,
				"--by takes build, device, sdk, system, process, folder, path:N "
				"or a column of a CSV file, not '%s'",
				by);
	lm_store_script(store,
			"UPDATE unread SET label = m.label FROM member m WHERE m.id = unread.id;"
			"DELETE FROM member WHERE id IN (SELECT id FROM unread)");
	int64_t unknown = lm_store_do(store, "SELECT count(*) FROM member WHERE label IS NULL", "");
	if (unknown)
		lm_fleet_warn(fleet, "no_group",
			      "%lld traces have no %s, and are grouped as " LM_NO_GROUP
			      "; --by folder or --csv FILE can give them one",
			      (long long)unknown, by);
	lm_store_script(store, "UPDATE member SET label = '" LM_NO_GROUP "' WHERE label IS NULL;"
			       "CREATE INDEX temp.member_by_label ON member(label)");
}

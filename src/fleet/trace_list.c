/* trace_list.c - from folders, globs and lists to the traces of a run, in constant memory. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>

#include "base/path.h"
#include "base/text.h"
#include "fleet/fleet.h"

struct trace_lister {
	struct lm_fleet *fleet;
	const char *test;
	struct lm_buf path, scratch;
	const char *pattern; /* what followed a `**`; else NULL */
	size_t head_size;    /* of the folder that the walk began in */
	size_t seen;	     /* traces, of all shards */
};

uint64_t lm_fleet_hash(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325u; /* FNV-1a, then a mix for the low bits */
	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3u;
	return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u >> 32;
}

const char *lm_fleet_beside(const char *trace, const char *file, struct lm_buf *scratch)
{
	scratch->size = 0;
	lm_buf_append(scratch, lm_span_between(trace, lm_path_name(trace)));
	lm_buf_puts(scratch, file);
	return lm_path_is_file(lm_buf_text(scratch)) ? scratch->data : NULL;
}

void lm_fleet_enlist(struct lm_fleet *fleet, const char *path, const char *name, int64_t size,
		     int64_t mtime)
{
	struct lm_store *store = &fleet->store;
	sqlite3_stmt *known = lm_store_ask(
		store,
		"SELECT id, is_listed, size = ?2 AND mtime = ?3 AND state IN ('read', 'bad') "
		"FROM reading WHERE settings = (SELECT id FROM settings WHERE is_current) "
		"AND name = ?1 AND choice = 0",
		"tii", name, size, mtime);
	bool is_known = lm_store_next(store, known);
	int64_t id = is_known ? sqlite3_column_int64(known, 0) : 0;
	bool is_listed = is_known && sqlite3_column_int(known, 1);
	bool is_done = is_known && sqlite3_column_int(known, 2);
	sqlite3_reset(known);
	if (is_done)
		lm_store_do(store, "UPDATE reading SET is_listed = 1 WHERE id = ?", "i", id);
	if (is_done || is_listed)
		return;
	if (is_known)
		lm_store_do(store,
			    "DELETE FROM reading WHERE name = ? "
			    "AND settings = (SELECT id FROM settings WHERE is_current)",
			    "t", name);
	lm_store_do(store,
		    "INSERT INTO reading(settings, name, choice, size, mtime, is_listed, state) "
		    "SELECT id, ?, 0, ?, ?, 1, 'waiting' FROM settings WHERE is_current",
		    "tii", name, size, mtime);
	lm_store_do(store, "INSERT INTO queue(reading, path) VALUES (?, nullif(?, ?))", "itt",
		    (int64_t)sqlite3_last_insert_rowid(store->db), path, name);
}

/* What builds, benchmarks and lagmap itself leave among traces. */
static bool is_no_trace(const char *path)
{
	static const char *const patterns[] = { ".*",
						"*.csv",
						"*.tsv",
						"*.db",
						"*.db-journal",
						"*.parquet",
						"*.md",
						"*.yml",
						"*mapping.txt",
						"*benchmarkData.json",
						"*_iter*-methodTracing*",
						"additionaltestoutput.*" };
	for (size_t i = 0; i < LM_COUNT(patterns); i++)
		if (fnmatch(patterns[i], lm_path_name(path), FNM_CASEFOLD) == 0)
			return true;
	return lm_is_own_output(path);
}

static bool is_of_test(struct trace_lister *lister, const char *name)
{
	lister->scratch.size = 0;
	lm_buf_printf(&lister->scratch, "%s_iter[0-9]*", lister->test);
	return fnmatch(lm_buf_text(&lister->scratch), lm_path_name(name), 0) == 0;
}

/* Whether this shard reads it. */
static bool admit(struct trace_lister *lister, const char *name, bool was_found)
{
	struct lm_fleet *fleet = lister->fleet;
	if (was_found && lm_fleet_is_table(name) && lm_path_is_file(name)) {
		const char *copy = lm_arena_copy(&fleet->arena, lm_span_of(name));
		lm_store_has_room(&fleet->store, copy && lm_vec_append(&fleet->tables.list, copy));
	}
	if ((was_found && is_no_trace(name)) || (lister->test && !is_of_test(lister, name)))
		return false;
	lister->seen++;
	return !fleet->shards ||
	       lm_fleet_hash(name) % (uint64_t)fleet->shards == (uint64_t)fleet->shard;
}

static int64_t time_of(struct lm_fleet *fleet, const char *path, int64_t *ret_size)
{
	struct stat st;
	if (!path || stat(path, &st) != 0)
		return 0;
	lm_output_terms_add(&fleet->store.terms, &st);
	*ret_size = st.st_size;
	return (int64_t)((uint64_t)st.st_mtim.tv_sec * 1000000000 + (uint64_t)st.st_mtim.tv_nsec);
}

/* One that cannot be opened is listed too, so that its worker names it as failed. */
static void add_file(struct trace_lister *lister, const char *path, bool was_found)
{
	while (lm_span_starts(lm_span_of(path), "./") && strcmp(path, "./-") != 0)
		path += 1 + strspn(path + 1, "/");
	if (!admit(lister, path, was_found))
		return;
	/* A map is mostly older than its traces, so only its size tells that it has arrived. */
	int64_t size = 0, map_size = 0;
	int64_t mtime = time_of(lister->fleet, path, &size);
	const char *map = lm_fleet_beside(path, "methodMapping.txt", &lister->scratch);
	int64_t map_mtime = time_of(lister->fleet, map, &map_size);
	lm_fleet_enlist(lister->fleet, path, path, size + map_size, LM_MAX(mtime, map_mtime));
}

/* From any depth below the head. Only with a second `**` does a star match a slash. */
static bool is_wanted(const struct trace_lister *lister, const char *path)
{
	if (!lister->pattern)
		return true;
	int flags = strstr(lister->pattern, "**") ? 0 : FNM_PATHNAME | FNM_LEADING_DIR;
	for (const char *at = path + lister->head_size; at; at = strchr(at + 1, '/'))
		if (fnmatch(lister->pattern, at + 1, flags) == 0)
			return true;
	return false;
}

/* A link to a folder, such as `latest`, would count its traces twice, or for ever. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than a path is long
static void add_folder(struct trace_lister *lister)
{
	struct lm_buf *path = &lister->path;
	DIR *folder = opendir(lm_buf_text(path));
	if (!folder) {
		add_file(lister, lm_buf_text(path), false);
		return;
	}
	while (lm_span_ends(lm_buf_span(path), "/"))
		path->size--;
	size_t size = path->size;
	lister->head_size = LM_MIN(lister->head_size, size);
	for (struct dirent *entry; !lister->fleet->store.rc && (errno = 0, entry = readdir(folder));
	     path->size = size) {
		lm_buf_printf(path, "/%s", entry->d_name);
		const char *below = lm_buf_text(path);
		if (entry->d_name[0] == '.' || path->failed)
			continue;
		struct stat st;
		if (entry->d_type == DT_REG || !lm_path_is_directory(below)) {
			if (is_wanted(lister, below))
				add_file(lister, below, true);
		} else if (lstat(below, &st) == 0 && S_ISDIR(st.st_mode)) {
			add_folder(lister);
		}
	}
	if (errno && !lister->fleet->store.rc)
		lister->fleet->store.rc =
			lm_fail(lister->fleet->store.err, LM_EINPUT, "%s: cannot list: %s",
				lm_buf_text(path), strerror(errno));
	closedir(folder);
}

static void add_path(struct trace_lister *lister, const char *path, bool was_found)
{
	lister->path.size = 0;
	lister->head_size = SIZE_MAX;
	lm_buf_puts(&lister->path, path);
	if (lm_path_is_directory(path))
		add_folder(lister);
	else if (!lister->pattern)
		add_file(lister, path, was_found);
}

/* glob() takes what comes before a `**`, and the walk below its matches takes the rest. */
static void add_glob(struct trace_lister *lister, const char *pattern)
{
	struct lm_fleet *fleet = lister->fleet;
	const char *stars = strstr(pattern, "**"), *rest = stars;
	while (rest && rest > pattern && rest[-1] != '/')
		rest--;
	const char *head = !rest ? pattern
			   : rest == pattern
				   ? "."
				   : lm_arena_copy(&fleet->arena, lm_span_between(pattern, rest));
	if (rest)
		lister->pattern = lm_span_starts(lm_span_of(rest), "**/") ? rest + 3 : rest;
	if (!lm_store_has_room(&fleet->store, head))
		return;
	glob_t found = { 0 };
	lm_store_has_room(&fleet->store,
			  glob(head, GLOB_NOSORT | GLOB_BRACE, NULL, &found) != GLOB_NOSPACE);
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_path(lister, found.gl_pathv[i], true);
	globfree(&found);
	lister->pattern = NULL;
}

/* A shell has expanded most globs, so files among many count as found and not as named. */
static void add_operand(struct trace_lister *lister, const char *operand, bool is_among_many)
{
	struct stat st;
	size_t before = lister->seen;
	if (lstat(operand, &st) != 0 && strpbrk(operand, "*?[{"))
		add_glob(lister, operand);
	else
		add_path(lister, operand, is_among_many);
	if (lister->seen == before && !lm_path_is_file(operand))
		lm_fleet_warn(lister->fleet, "no_traces", "%s: no trace is there", operand);
}

/* PATH, or PATH, NAME, SIZE and MTIME with tabs between them. */
static bool add_line(void *context, struct lm_span line)
{
	struct trace_lister *lister = context;
	struct lm_store *store = &lister->fleet->store;
	struct lm_buf copy = { 0 };
	lm_buf_append(&copy, line);
	const char *path = lm_buf_text(&copy);
	struct lm_span rest = lm_buf_span(&copy), fields[4];
	for (size_t i = 0; i < LM_COUNT(fields); i++)
		fields[i] = lm_span_split(&rest, '\t');
	int64_t size, mtime, unused;
	if (copy.failed || store->rc) {
		lm_store_has_room(store, !copy.failed);
	} else if (!fields[1].at) {
		add_operand(lister, path, true);
	} else if (rest.at || !fields[1].size || !lm_span_to_int(fields[2], &size) ||
		   !lm_span_to_int(fields[3], &mtime)) {
		store->rc =
			lm_fail(store->err, LM_EINPUT,
				"--list: '%s' is neither a path, nor a path, a name, a size and "
				"a time with tabs between them",
				path);
	} else {
		copy.data[fields[0].size] = copy.data[fields[0].size + 1 + fields[1].size] = '\0';
		time_of(lister->fleet, path, &unused);
		if (admit(lister, fields[1].at, true))
			lm_fleet_enlist(lister->fleet, path, fields[1].at, size, mtime);
	}
	lm_buf_deinit(&copy);
	return true;
}

void lm_fleet_list(struct lm_fleet *fleet)
{
	const struct lm_call *call = fleet->reply->call;
	struct lm_store *store = &fleet->store;
	struct trace_lister lister = { fleet, lm_call_value(call, "test") };
	lm_store_script(store, "CREATE TEMP TABLE queue(serial INTEGER PRIMARY KEY, reading INT, "
			       "path TEXT)");
	lm_vec_for_each(const char *const, operand, &call->operands)
		add_operand(&lister, *operand, call->operands.count > 1);
	const char *list;
	for (size_t cursor = 0; !store->rc && (list = lm_call_next(call, "list", &cursor));) {
		int rc = lm_read_lines(strcmp(list, "-") ? list : "/dev/stdin", add_line, &lister,
				       store->err);
		store->rc = rc ? rc : store->rc;
	}
	if (fleet->shards)
		lm_store_do(store, "INSERT INTO shard VALUES (?, ?)", "ii", fleet->shard,
			    fleet->shards);
	lm_store_has_room(store, !lister.path.failed && !lister.scratch.failed);
	if (!store->rc && !lister.seen && !fleet->shards)
		store->rc = lm_fail(store->err, LM_EINPUT, "no trace was found");
	lm_buf_deinit(&lister.path);
	lm_buf_deinit(&lister.scratch);
}

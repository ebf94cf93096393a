/* modules.c - the standard library: module a.b is the embedded file sql/a/b.sql. */
#include <fnmatch.h>
#include <stdio.h>

#include "base/embedded.h"
#include "base/nearest.h"
#include "sql/connection.h"

#define LONGEST_NAME 128
#define SUGGESTIONS 3

/* False for a file that is no module. */
static bool name_module(const struct lm_embedded_file *file, char name[LONGEST_NAME])
{
	struct lm_span path = lm_span_of(file->path);
	if (!lm_span_skip(&path, "sql/") || !lm_span_ends(path, ".sql"))
		return false;
	path.size -= strlen(".sql");
	snprintf(name, LONGEST_NAME, "%.*s", LM_SPAN_ARG(path));
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	return true;
}

/* Marked first, so that modules may include each other. One that was stopped has made some of its
 * names, so it goes on from there. */
static int include_file(struct lm_sql *sql, const struct lm_embedded_file *file,
			struct lm_error *err)
{
	struct lm_entry *entry = lm_catalog_find(sql, LM_ENTRY_MODULE, file->path);
	if (entry && !entry->was_stopped)
		return 0;
	size_t done = entry ? entry->done : 0;
	int rc = 0;
	if (entry)
		entry->was_stopped = false;
	else if ((rc = lm_catalog_add(
			  sql, (struct lm_entry){ .name = file->path, .kind = LM_ENTRY_MODULE },
			  err)))
		return rc;
	rc = lm_sql_run_built_in(sql, file->path, (struct lm_span){ file->text, file->size }, &done,
				 err);
	if (rc && (entry = lm_catalog_find(sql, LM_ENTRY_MODULE, file->path))) {
		entry->was_stopped = true;
		entry->done = done;
	}
	return rc;
}

/* Parts of Perfetto that are not about time, by the patterns of their modules, tables and
 * functions. */
static const struct {
	const char *subject, *names;
} left_out[] = {
	{ "heap graphs",
	  "android.memory.heap_graph* heap_graph* _heap_graph* android_heap_graph*" },
	{ "Winscope's tables",
	  "android.winscope* winscope* android_winscope* surfaceflinger_* android_surfaceflinger_* "
	  "window_manager_shell_* android_window_manager_shell_* android_windowmanager* protolog "
	  "android_viewcapture* android_inputmethod_* android_key_events android_motion_events "
	  "android_input_event_dispatch" },
	{ "Perfetto's metrics", "run_metric* *_metric *_metric_output metrics.*" },
	{ "Chrome's modules", "chrome.* chrome_* _chrome_* v8.* v8_* _v8_*" },
};

static bool explain_absence(const char *name, struct lm_buf *out)
{
	for (size_t i = 0; i < LM_COUNT(left_out); i++) {
		for (struct lm_span rest = lm_span_of(left_out[i].names); rest.at;) {
			char pattern[LONGEST_NAME];
			struct lm_span word = lm_span_split(&rest, ' ');
			snprintf(pattern, sizeof(pattern), "%.*s", LM_SPAN_ARG(word));
			if (fnmatch(pattern, name, FNM_CASEFOLD) != 0)
				continue;
			lm_buf_printf(out, "; lagmap leaves out %s", left_out[i].subject);
			return true;
		}
	}
	return false;
}

struct near_module {
	char name[LONGEST_NAME];
	size_t distance, folders; /* those that it shares with the typed name */
	bool is_close;
};

static bool is_nearer(const struct near_module *a, const struct near_module *b)
{
	if (a->is_close != b->is_close)
		return a->is_close;
	return a->folders != b->folders && !a->is_close ? a->folders > b->folders
							: a->distance < b->distance;
}

static void suggest_modules(const char *typed, struct lm_buf *out)
{
	struct near_module best[SUGGESTIONS + 1];
	size_t count = 0;
	for (const struct lm_embedded_file *file = lm_embedded_files; file->path; file++) {
		struct near_module next = { 0 };
		if (!name_module(file, next.name) || !strchr(next.name, '.') ||
		    strstr(next.name, "._"))
			continue;
		struct lm_nearest nearest = { .typed = typed };
		lm_nearest_offer(&nearest, next.name);
		next.distance = nearest.distance;
		next.is_close = lm_nearest_is_close(&nearest);
		for (size_t i = 0; typed[i] && typed[i] == next.name[i]; i++)
			next.folders += typed[i] == '.';
		size_t at = count;
		for (; at && is_nearer(&next, &best[at - 1]); at--)
			best[at] = best[at - 1];
		best[at] = next;
		count += count < SUGGESTIONS;
	}
	if (count && best->is_close && best->distance <= 2) {
		lm_buf_printf(out, "; did you mean %s?", best->name);
		return;
	}
	for (size_t i = 0; i < count; i++)
		lm_buf_printf(out, "%s%s",
			      !i	      ? "; the nearest are "
			      : i + 1 < count ? ", "
					      : " and ",
			      best[i].name);
}

static int fail_unknown(struct lm_sql *sql, const char *pattern, const struct lm_token *at,
			struct lm_error *err)
{
	struct lm_buf message = { 0 };
	lm_buf_printf(&message, "no such module: %.100s", pattern);
	if (!explain_absence(pattern, &message))
		suggest_modules(pattern, &message);
	int rc = at ? lm_dialect_fail(&sql->dialect, at, err, "%s", lm_buf_text(&message))
		    : lm_fail(err, LM_EUSAGE, "%s", lm_buf_text(&message));
	lm_buf_deinit(&message);
	return rc;
}

int lm_modules_include(struct lm_sql *sql, const char *pattern, const struct lm_token *at,
		       struct lm_error *err)
{
	bool is_found = false;
	char name[LONGEST_NAME];
	for (const struct lm_embedded_file *file = lm_embedded_files; file->path; file++) {
		if (!name_module(file, name) || sqlite3_strglob(pattern, name) != 0)
			continue;
		is_found = true;
		int rc = include_file(sql, file, err);
		if (rc == LM_EUSAGE && at)
			lm_dialect_add_context(&sql->dialect, "in the module included at",
					       at->text.at, err);
		if (rc)
			return rc;
	}
	return is_found ? 0 : fail_unknown(sql, pattern, at, err);
}

static bool defines(const struct lm_embedded_file *file, const char *name)
{
	struct lm_span rest = { file->text, file->size };
	bool follows_keyword = false;
	for (struct lm_token token; lm_lex_token(&rest, &token);) {
		if (follows_keyword && lm_token_is(&token, name))
			return true;
		follows_keyword = lm_token_is(&token, "TABLE") || lm_token_is(&token, "VIEW") ||
				  lm_token_is(&token, "FUNCTION") || lm_token_is(&token, "MACRO");
	}
	return false;
}

bool lm_modules_advise(const char *name, struct lm_buf *out)
{
	char module[LONGEST_NAME];
	for (const struct lm_embedded_file *file = lm_embedded_files; file->path; file++) {
		if (name_module(file, module) && defines(file, name)) {
			lm_buf_printf(out, "; it needs INCLUDE PERFETTO MODULE %s", module);
			return true;
		}
	}
	return explain_absence(name, out);
}

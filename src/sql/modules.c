/* modules.c - the standard library: module a.b is the embedded file sql/a/b.sql. */
#include <stdio.h>

#include "base/embedded.h"
#include "base/nearest.h"
#include "sql/connection.h"

#define LONGEST_NAME 128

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

/* Marked first, so that modules may include each other. */
static int include_file(struct lm_sql *sql, const struct lm_embedded_file *file,
			struct lm_error *err)
{
	if (lm_catalog_find(sql, LM_ENTRY_MODULE, file->path))
		return 0;
	int rc = lm_catalog_add(
		sql, (struct lm_entry){ .name = file->path, .kind = LM_ENTRY_MODULE }, err);
	if (rc)
		return rc;
	rc = lm_sql_run_built_in(sql, file->path, (struct lm_span){ file->text, file->size }, err);
	if (rc)
		lm_catalog_remove(sql, lm_catalog_find(sql, LM_ENTRY_MODULE, file->path));
	return rc;
}

static int fail_unknown(struct lm_sql *sql, const char *pattern, const struct lm_token *at,
			struct lm_error *err)
{
	struct lm_buf message = { 0 }, all = { 0 };
	struct lm_nearest nearest = { .typed = pattern };
	char name[LONGEST_NAME], best[LONGEST_NAME] = "";
	for (const struct lm_embedded_file *file = lm_embedded_files; file->path; file++) {
		if (!name_module(file, name) || !strchr(name, '.'))
			continue;
		lm_buf_printf(&all, "%s%s", all.size ? ", " : "", name);
		lm_nearest_offer(&nearest, name);
		if (nearest.best == name)
			nearest.best = memcpy(best, name, sizeof(best));
	}
	lm_buf_printf(&message, "no such module: %.100s; ", pattern);
	if (lm_nearest_is_close(&nearest))
		lm_buf_printf(&message, "did you mean %s?", best);
	else
		lm_buf_printf(&message, "there are %s", lm_buf_text(&all));
	int rc = at ? lm_dialect_fail(&sql->dialect, at, err, "%s", lm_buf_text(&message))
		    : lm_fail(err, LM_EUSAGE, "%s", lm_buf_text(&message));
	lm_buf_deinit(&message);
	lm_buf_deinit(&all);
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
				  lm_token_is(&token, "FUNCTION");
	}
	return false;
}

bool lm_modules_find_definition(const char *name, struct lm_buf *out)
{
	char module[LONGEST_NAME];
	for (const struct lm_embedded_file *file = lm_embedded_files; file->path; file++) {
		if (name_module(file, module) && defines(file, name)) {
			lm_buf_puts(out, module);
			return true;
		}
	}
	return false;
}

/* cmd_explain.c - lagmap explain: what a word of an answer means, and what usually mends it.
 *
 * An entry of guide/explain opens with "== KIND: NAME | OTHER NAME", and a name may be a glob.
 * SQL's tables, functions and modules are the rows that the manual has for them.
 */
#include <fnmatch.h>

#include "base/embedded.h"
#include "base/escape.h"
#include "base/nearest.h"
#include "engine/reply.h"

#define LONGEST_TERM 128
#define LIST_WIDTH 80

struct lookup {
	struct lm_reply *reply;
	const char *word; /* NULL to list them all */
	json_t *entries;
	struct lm_nearest nearest;
	struct lm_buf text; /* of the entry at hand */
};

/* Otherwise the name may be suggested, without the star at its end. */
static bool is_wanted(struct lookup *lookup, struct lm_span name)
{
	char pattern[LONGEST_TERM];
	snprintf(pattern, sizeof(pattern), "%.*s", LM_SPAN_ARG(name));
	if (!lookup->word || fnmatch(pattern, lookup->word, FNM_CASEFOLD) == 0)
		return true;
	name.size -= lm_span_ends(name, "*");
	const char *copy = lm_arena_copy(&lookup->reply->settings.arena, name);
	if (copy)
		lm_nearest_offer(&lookup->nearest, copy);
	return false;
}

/* Empties the text. */
static void add_entry(struct lookup *lookup, struct lm_span kind, struct lm_span name)
{
	json_t *entry =
		json_pack("{ss% ss%}", "kind", kind.at, kind.size, "name", name.at, name.size);
	if (lookup->word)
		lm_json_set(&entry, "text", lm_json_buf(&lookup->text));
	lm_json_push(&lookup->entries, entry);
	lookup->text.size = 0;
}

static void put_detector(const struct lm_detector *detector, struct lm_buf *out)
{
	if (detector->fires.text)
		lm_buf_printf(out, "Fires when: %s\n", detector->fires.text);
	lm_vec_for_each(const struct lm_parameter, parameter, &detector->parameters)
		lm_buf_printf(out, "  %s = %s\n", parameter->name, parameter->text);
}

static void search_guide(struct lookup *lookup, struct lm_span rest)
{
	while (lm_span_skip(&rest, "== ")) {
		struct lm_span names = lm_span_split(&rest, '\n'),
			       kind = lm_span_split(&names, ':');
		const char *next = lm_span_find(rest, "\n== ");
		struct lm_span body = next ? lm_span_between(rest.at, next) : rest;
		rest = lm_span_after(rest, body.size + !!next);
		struct lm_span title = { 0 };
		bool matches = false;
		while (names.at) {
			struct lm_span name = lm_span_trim(lm_span_split(&names, '|'));
			title = title.at ? title : name;
			matches |= is_wanted(lookup, name);
		}
		lm_buf_append(&lookup->text, body);
		lm_vec_for_each(const struct lm_detector, own, &lookup->reply->catalog.detectors) {
			if (!lm_span_is(kind, "detector") || !lm_span_is(title, own->name))
				continue;
			put_detector(own, &lookup->text);
			matches &= own->is_built_in;
		}
		if (matches)
			add_entry(lookup, kind, title);
		lookup->text.size = 0;
	}
}

static void search_own_detectors(struct lookup *lookup)
{
	lm_vec_for_each(const struct lm_detector, own, &lookup->reply->catalog.detectors) {
		if (own->is_built_in || !is_wanted(lookup, lm_span_of(own->name)))
			continue;
		lm_buf_printf(&lookup->text, "%s\nThis project's own, in %s\n", own->title,
			      own->path);
		put_detector(own, &lookup->text);
		add_entry(lookup, lm_span_of("detector"), lm_span_of(own->name));
	}
}

/* The next name in backquotes, without its parameters. Absent after the last. */
static struct lm_span next_quoted(struct lm_span *cell)
{
	if (cell->at)
		lm_span_split(cell, '`');
	struct lm_span name = cell->at ? lm_span_split(cell, '`') : *cell;
	if (name.at)
		name.size = LM_MIN(name.size, strcspn(name.at, "(! "));
	return name;
}

static struct lm_span next_cell(struct lm_span *row)
{
	const char *bar = lm_span_find(*row, " |");
	struct lm_span cell = lm_span_between(row->at, bar ? bar : lm_span_end(*row));
	*row = lm_span_after(*row, LM_MIN(cell.size + 2, row->size));
	return lm_span_trim(cell);
}

/* Without Markdown's quotes and links. */
static void put_cell(struct lm_span cell, struct lm_buf *out)
{
	for (size_t i = 0; i < cell.size; i++) {
		struct lm_span rest = lm_span_after(cell, i);
		if (lm_span_starts(rest, "]("))
			i += strcspn(rest.at, ")");
		else if (!strchr("`\\", *rest.at) && !(*rest.at == '[' && lm_span_find(rest, "](")))
			lm_buf_putc(out, *rest.at);
	}
	lm_buf_putc(out, '\n');
}

/* A module's files say it at length, so SQL is asked, over a trace with nothing in it. Functions
 * and macros have no columns. */
static int put_columns(const char *module, struct lm_span table, struct lm_buf *out,
		       struct lm_error *err)
{
	struct lm_loaded *loaded = NULL;
	struct lm_sql *sql;
	struct lm_query *query = NULL;
	char text[LONGEST_TERM * 2];
	snprintf(text, sizeof(text), "SELECT * FROM %.*s", LM_SPAN_ARG(table));
	int rc = lm_loaded_open_empty(err, &loaded);
	if (!rc && !(rc = lm_loaded_sql(loaded, 0, err, &sql)) &&
	    !(rc = lm_sql_include(sql, module, err)))
		rc = lm_query_create(sql, "explain", lm_span_of(text), err, &query);
	int count = rc ? 0 : sqlite3_column_count(lm_query_statement(query));
	for (int i = 0; i < count; i++) {
		const char *name = sqlite3_column_name(lm_query_statement(query), i);
		out->failed |= !name;
		lm_buf_printf(out, "%s%s%s", i ? "" : "Columns: ", name ? name : "",
			      i + 1 < count ? ", " : "\n");
	}
	lm_query_destroy(query);
	lm_loaded_close(loaded);
	return rc;
}

static int search_module(struct lookup *lookup, struct lm_span row, struct lm_error *err)
{
	struct lm_span first = next_cell(&row), about = next_cell(&row);
	char module[LONGEST_TERM];
	first = next_quoted(&first);
	snprintf(module, sizeof(module), "%.*s", LM_SPAN_ARG(first));
	for (struct lm_span name; lookup->word && (name = next_quoted(&row)).at;) {
		if (!is_wanted(lookup, name))
			continue;
		bool is_table = name.at[name.size] == '`';
		lm_buf_printf(&lookup->text, "%.*s\nNeeds: INCLUDE PERFETTO MODULE %s;\nAbout: ",
			      (int)strcspn(name.at, "`"), name.at, module);
		put_cell(about, &lookup->text);
		int rc = is_table ? put_columns(module, name, &lookup->text, err) : 0;
		if (rc)
			return rc;
		add_entry(lookup, lm_span_of(is_table ? "table" : "function"), name);
	}
	return 0;
}

static void search_row(struct lookup *lookup, const char *kind, struct lm_span header,
		       struct lm_span row)
{
	struct lm_span rest = row, names = next_cell(&rest);
	for (struct lm_span name; (name = next_quoted(&names)).at;) {
		if (!is_wanted(lookup, name))
			continue;
		for (struct lm_span titles = header, cells = row; titles.size;) {
			lm_buf_append(&lookup->text, next_cell(&titles));
			lm_buf_puts(&lookup->text, ": ");
			put_cell(next_cell(&cells), &lookup->text);
		}
		add_entry(lookup, lm_span_of(kind), name);
	}
}

static int search_manual(struct lookup *lookup, struct lm_span rest, struct lm_error *err)
{
	struct lm_span header = { 0 };
	int rc = 0;
	while (!rc && rest.size) {
		struct lm_span row = lm_span_split(&rest, '\n');
		if (!lm_span_skip(&row, "| "))
			header = (struct lm_span){ 0 };
		else if (!header.at)
			header = row;
		else if (lm_span_starts(header, "Table |"))
			search_row(lookup, "table", header, row);
		else if (lm_span_starts(header, "Function |"))
			search_row(lookup, "function", header, row);
		else if (lm_span_starts(header, "Module |") &&
			 !(rc = search_module(lookup, row, err)))
			search_row(lookup, "module", header, row);
	}
	return rc;
}

static void render_list(const json_t *entries, struct lm_buf *out)
{
	static const char *const kinds[] = { "episode", "cause", "link",     "detector", "measure",
					     "section", "table", "function", "module" };
	for (size_t kind = 0; kind < LM_COUNT(kinds); kind++) {
		lm_buf_printf(out, "%s%ss:", kind ? "\n" : "", kinds[kind]);
		size_t used = LIST_WIDTH;
		lm_json_for_each(entry, entries) {
			const char *name = lm_json_text_at(entry, "name");
			if (strcmp(lm_json_text_at(entry, "kind"), kinds[kind]) != 0)
				continue;
			bool wraps = used + strlen(name) + 2 > LIST_WIDTH;
			lm_buf_printf(out, "%s%s", wraps ? "\n  " : "  ", name);
			used = (wraps ? 0 : used) + strlen(name) + 2;
		}
		lm_buf_putc(out, '\n');
	}
}

static void render_entries(const json_t *document, const struct lm_page *page)
{
	const json_t *entries = json_object_get(document, "entries");
	if (!lm_json_text_at(document, "word")) {
		render_list(entries, page->out);
		return;
	}
	lm_json_for_each(entry, entries) {
		lm_page_paragraph(page, "%s (%s)", lm_json_text_at(entry, "name"),
				  lm_json_text_at(entry, "kind"));
		lm_buf_putc(page->out, '\n');
		lm_escape_lines(page->out, lm_span_of(lm_json_text_at(entry, "text")));
	}
}

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	reply->render = render_entries;
	const char *word = reply->call->operands.count ? reply->call->operands.items[0] : NULL;
	struct lookup lookup = { reply, word, json_array(), { .typed = word } };
	int rc = 0;
	for (const struct lm_embedded_file *file = lm_embedded_files; file->path; file++)
		if (lm_span_starts(lm_span_of(file->path), "guide/explain/"))
			search_guide(&lookup, (struct lm_span){ file->text, file->size });
	search_own_detectors(&lookup);
	for (const struct lm_embedded_file *file = lm_embedded_files; !rc && file->path; file++)
		if (lm_span_starts(lm_span_of(file->path), "docs/"))
			rc = search_manual(&lookup, (struct lm_span){ file->text, file->size },
					   err);
	lm_buf_deinit(&lookup.text);
	reply->document =
		json_pack("{so so}", "word", lm_json_text(word), "entries", lookup.entries);
	if (rc || !reply->document)
		return rc ? rc : lm_fail_memory(err);
	if (json_array_size(lookup.entries))
		return 0;
	if (lm_nearest_is_close(&lookup.nearest))
		return lm_fail(err, LM_EUSAGE, "nothing is known of '%s'; did you mean '%s'?", word,
			       lookup.nearest.best);
	return lm_fail(err, LM_EUSAGE,
		       "nothing is known of '%s'. 'lagmap explain' lists the words, and 'lagmap "
		       "domains' finds the project's own sections",
		       word);
}

static const struct lm_option options[] = {
	{ "json", 0, NULL, "print JSON" },
	{ 0 },
};

const struct lm_command lm_command_explain = {
	.name = "explain",
	.operands = "[WORD]",
	.most = 1,
	.summary = "say what a word of an answer means, and what usually mends it",
	.description =
		"Explains a detector, a kind of cause or episode, a well-known section of ART,\n"
		"Compose or the Android framework, or an SQL table with its columns. Without a\n"
		"word it lists them.",
	.examples = "lagmap explain cpu_contention\n"
		    "lagmap explain 'Choreographer#doFrame 4711'\n"
		    "lagmap explain thread_state",
	.options = { options, lm_config_options },
	.needs = LM_NEEDS_CATALOG,
	.answer = answer,
};

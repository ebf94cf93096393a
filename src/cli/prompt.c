#include "cli/prompt.h"

#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/library.h"
#include "base/words.h"
#include "cli/console.h"

#define HISTORY_SIZE 1000

// clang-format off
#define FUNCTIONS(F) \
	F(el_end) F(el_get) F(el_gets) F(el_init) F(el_insertstr) F(el_line) F(el_set) \
	F(el_source) F(el_wset) F(history) F(history_end) F(history_init)
// clang-format on
LM_LIBRARY(libedit, "libedit.so.2", FUNCTIONS)

static const char help[] = "End a statement with a semicolon, or with an empty line.\n"
			   "Tab completes a table's name; Ctrl-C stops a query.\n"
			   "  .tables          list the tables and views\n"
			   "  .columns TABLE   list the columns of one\n"
			   "  .format FORMAT   print results as table, csv, json or perfetto\n"
			   "  .quit            leave, as Ctrl-D does\n";

struct prompt {
	struct lm_sql *sql;
	const struct lm_call *call;
	struct lm_result_style style;
	EditLine *editor;
	History *history;
	struct lm_buf history_path; /* empty if there is nowhere to keep it */
	struct lm_buf typed;	    /* the lines of the statement so far */
	bool is_over;
};

/* A signal handler can reach nothing but a global. */
static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int number)
{
	(void)number;
	is_interrupted = true;
}

static bool should_stop(void *unused)
{
	(void)unused;
	return is_interrupted;
}

static struct prompt *prompt_of(EditLine *editor)
{
	void *prompt = NULL;
	libedit.el_get(editor, EL_CLIENTDATA, &prompt);
	return prompt;
}

static const char *label(EditLine *editor)
{
	return prompt_of(editor)->typed.size ? "   ...> " : "lagmap> ";
}

/* Adds to the word before the cursor as much as all the tables that begin with it share. */
static unsigned char complete(EditLine *editor, int key)
{
	(void)key;
	const LineInfo *line = libedit.el_line(editor);
	const char *start = line->cursor;
	while (start > line->buffer && !strchr(" \t\n(,", start[-1]))
		start--;
	struct lm_span word = lm_span_between(start, line->cursor), shared = { 0 };
	if (!word.size)
		return libedit.el_insertstr(editor, " ") ? CC_ERROR : CC_REFRESH;

	struct lm_buf names = { 0 }, addition = { 0 };
	lm_sql_list_tables(prompt_of(editor)->sql, &names);
	for (struct lm_span rest = lm_buf_span(&names); rest.size;) {
		struct lm_span name = lm_span_split(&rest, '\n');
		if (name.size < word.size || memcmp(name.at, word.at, word.size) != 0)
			continue;
		name = lm_span_after(name, word.size);
		shared = shared.at ? shared : name;
		shared.size = LM_MIN(shared.size, name.size);
		while (memcmp(shared.at, name.at, shared.size) != 0)
			shared.size--;
	}
	lm_buf_append(&addition, shared);
	bool is_added = addition.size && !libedit.el_insertstr(editor, lm_buf_text(&addition));
	lm_buf_deinit(&names);
	lm_buf_deinit(&addition);
	return is_added ? CC_REFRESH : CC_NORM;
}

/* A history that cannot be kept is no reason to refuse the prompt. */
static void load_history(struct prompt *prompt)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
	struct lm_buf *path = &prompt->history_path;
	if (state && *state)
		lm_buf_printf(path, "%s/lagmap", state);
	else if (home && *home)
		lm_buf_printf(path, "%s/.local/state/lagmap", home);
	struct lm_error ignored;
	if (!path->size || lm_make_directories(lm_buf_text(path), &ignored)) {
		path->size = 0;
		return;
	}
	lm_buf_puts(path, "/sql_history");
	HistEvent event;
	libedit.history(prompt->history, &event, H_LOAD, lm_buf_text(path));
}

static void remember(struct prompt *prompt, const char *text)
{
	HistEvent event;
	libedit.history(prompt->history, &event, H_ENTER, text);
	if (prompt->history_path.size && !prompt->history_path.failed)
		libedit.history(prompt->history, &event, H_SAVE,
				lm_buf_text(&prompt->history_path));
}

static bool open_editor(struct prompt *prompt)
{
	setlocale(LC_CTYPE, "");
	prompt->history = libedit.history_init();
	prompt->editor = libedit.el_init("lagmap", stdin, stderr, stderr);
	if (!prompt->history || !prompt->editor)
		return false;
	HistEvent event;
	libedit.history(prompt->history, &event, H_SETSIZE, HISTORY_SIZE);
	libedit.history(prompt->history, &event, H_SETUNIQUE, 1);
	load_history(prompt);

	EditLine *editor = prompt->editor;
	libedit.el_set(editor, EL_CLIENTDATA, prompt);
	libedit.el_set(editor, EL_PROMPT, label);
	libedit.el_set(editor, EL_EDITOR, "emacs");
	libedit.el_set(editor, EL_SIGNAL, 1);
	libedit.el_set(editor, EL_HIST, libedit.history, prompt->history);
	/* The narrow form of this call leaks its copies of the names. */
	libedit.el_wset(editor, EL_ADDFN, L"complete-table", L"Complete a table's name", complete);
	libedit.el_set(editor, EL_BIND, "^I", "complete-table", NULL);
	libedit.el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
	libedit.el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
	libedit.el_source(editor, NULL);
	return true;
}

static int list_columns(struct prompt *prompt, const char *table, struct lm_error *err)
{
	char *text = sqlite3_mprintf("SELECT name, type FROM pragma_table_info(%Q)", table);
	int rc = text ? lm_sql_print(prompt->sql, ".columns", lm_span_of(text), &prompt->style, err)
		      : lm_fail_memory(err);
	sqlite3_free(text);
	return rc;
}

static int choose_format(struct prompt *prompt, const char *name, struct lm_error *err)
{
	for (int i = 0; lm_result_formats[i]; i++) {
		if (!strcmp(name, lm_result_formats[i])) {
			prompt->style.format = (enum lm_result_format)i;
			return 0;
		}
	}
	return lm_fail(err, LM_EUSAGE, "the formats are table, csv, json and perfetto");
}

/* `line` is followed by a NUL. */
static int run_command(struct prompt *prompt, struct lm_span line, struct lm_error *err)
{
	struct lm_span name = lm_span_split(&line, ' ');
	const char *operand = line.at ? lm_span_trim(line).at : "";
	if (lm_span_is(name, ".columns") && *operand)
		return list_columns(prompt, operand, err);
	if (lm_span_is(name, ".format"))
		return choose_format(prompt, operand, err);

	struct lm_buf text = { 0 };
	if (lm_span_is_any(name, LM_WORDS(".quit", ".q", ".exit")))
		prompt->is_over = true;
	else if (lm_span_is(name, ".tables"))
		lm_sql_list_tables(prompt->sql, &text);
	else
		lm_buf_puts(&text, help);
	return lm_console_print(&text, err);
}

static void run_typed(struct prompt *prompt)
{
	struct lm_span text = lm_span_trim(lm_buf_span(&prompt->typed));
	if (text.size && !prompt->typed.failed) {
		prompt->typed.size = (size_t)(lm_span_end(text) - prompt->typed.data);
		remember(prompt, lm_buf_text(&prompt->typed));
		prompt->style.width = lm_console_width(prompt->call);
		struct lm_error err;
		if (text.at[0] == '.'
			    ? run_command(prompt, text, &err)
			    : lm_sql_print(prompt->sql, "input", text, &prompt->style, &err))
			lm_console_error(&err);
	}
	lm_buf_deinit(&prompt->typed);
}

static void read_line(struct prompt *prompt)
{
	int size;
	const char *line = libedit.el_gets(prompt->editor, &size);
	if (!line) {
		fputc('\n', stderr);
		prompt->is_over = !is_interrupted;
		prompt->typed.size = 0;
	} else {
		is_interrupted = false; /* one that came between two keys is not for this query */
		lm_sql_limit(prompt->sql, (struct lm_sql_limits){ .should_stop = should_stop });
		lm_buf_puts(&prompt->typed, line);
		const char *typed = lm_buf_text(&prompt->typed);
		if (!lm_span_trim(lm_span_of(line)).size || typed[strspn(typed, " ")] == '.' ||
		    sqlite3_complete(typed))
			run_typed(prompt);
		lm_sql_limit(prompt->sql, (struct lm_sql_limits){ 0 });
	}
	is_interrupted = false;
}

int lm_prompt_run(struct lm_sql *sql, const struct lm_call *call, struct lm_result_style style,
		  struct lm_error *err)
{
	if (load_libedit(err))
		return err->code;
	struct prompt prompt = { .sql = sql, .call = call, .style = style };
	int rc = open_editor(&prompt) ? 0 : lm_fail_memory(err);
	struct sigaction action = { .sa_handler = note_interrupt, .sa_flags = SA_RESTART }, earlier;
	sigaction(SIGINT, &action, &earlier);
	if (!rc)
		lm_note("end SQL with a semicolon; .help tells more");
	while (!rc && !prompt.is_over)
		read_line(&prompt);

	sigaction(SIGINT, &earlier, NULL);
	if (prompt.editor)
		libedit.el_end(prompt.editor);
	if (prompt.history)
		libedit.history_end(prompt.history);
	lm_buf_deinit(&prompt.history_path);
	lm_buf_deinit(&prompt.typed);
	return rc;
}

/* anr_view.c - the document of `lagmap anr`, for people. */
#include "anr/anr_report.h"
#include "base/words.h"

/* Past these, a stack shows only own frames and a list only a count. The JSON has everything. */
#define MOST_FRAMES 24
#define MOST_NAMES 6
#define MOST_CPU_ROWS 10
#define MOST_ENTRIES 20

static const struct lm_field cpu_fields[] = {
	{ "CPU %", "percent", LM_FIELD_COUNT },
	{ "Process", "name", LM_FIELD_TEXT },
	{ "pid", "pid", LM_FIELD_COUNT },
	{ "Of which", "detail", LM_FIELD_TEXT },
	{ 0 },
};

static const struct lm_field entry_fields[] = {
	{ "Entry", "entry", LM_FIELD_COUNT },	   { "Process", "process", LM_FIELD_TEXT },
	{ "pid", "pid", LM_FIELD_COUNT },	   { "Time", "time", LM_FIELD_TEXT },
	{ "Reason", "reason", LM_FIELD_TEXT, 60 }, { 0 },
};

struct view {
	const struct lm_page *page;
	struct lm_buf line;
};

static size_t count_at(const json_t *object, const char *key)
{
	return (size_t)json_integer_value(json_object_get(object, key));
}

static void end_line(struct view *view)
{
	lm_page_line(view->page, 0, &view->line);
}

static void put_position(struct lm_buf *out, const json_t *where)
{
	lm_buf_puts(out, lm_json_text_at(where, "file"));
	if (count_at(where, "line"))
		lm_buf_printf(out, ":%zu", count_at(where, "line"));
}

/* An own frame is followed by its place, which an editor or a terminal can open. */
static void put_frame(struct lm_buf *out, const json_t *frame)
{
	const json_t *place = json_object_get(frame, "place");
	lm_buf_puts(out, json_is_object(frame) ? lm_json_text_at(frame, "symbol") : "(no stack)");
	if (lm_json_text_at(frame, "library")) {
		lm_buf_puts(out, lm_json_text_at(frame, "symbol") ? " " : "");
		lm_put_library(out, lm_json_text_at(frame, "library"));
	} else if (json_is_object(place)) {
		lm_buf_puts(out, " → ");
		put_position(out, place);
		lm_buf_puts(out,
			    lm_json_flag_at(place, "exact") ? "" : " (or a file of the same name)");
	} else if (lm_json_flag_at(frame, "native")) {
		lm_buf_puts(out, "(Native method)");
	} else if (lm_json_text_at(frame, "file")) {
		lm_buf_putc(out, '(');
		put_position(out, frame);
		lm_buf_putc(out, ')');
	}
}

static void put_thread(struct lm_buf *out, const json_t *thread)
{
	const char *state = lm_json_text_at(thread, "state");
	const char *number = count_at(thread, "tid") ? "tid" : "sys_tid";
	lm_buf_printf(out, "\"%s\"", lm_json_text_at(thread, "name"));
	if (count_at(thread, number))
		lm_buf_printf(out, " (%s %zu%s%s)", number, count_at(thread, number),
			      state ? ", " : "", state ? state : "");
}

static void put_names(struct lm_buf *out, const json_t *threads, size_t begin, size_t end)
{
	for (size_t i = begin; i < end && i < begin + MOST_NAMES; i++)
		lm_buf_printf(out, "%s%s", i > begin ? ", " : "",
			      lm_json_text_at(json_array_get(threads, i), "name"));
	if (end - begin > MOST_NAMES)
		lm_buf_printf(out, " and %zu more", end - begin - MOST_NAMES);
}

static void render_frame(struct view *view, const char *label, const json_t *frame)
{
	lm_buf_puts(&view->line, label);
	put_frame(&view->line, frame);
	lm_buf_puts(&view->line, lm_json_flag_at(frame, "inlined") ? ", inlined" : "");
	end_line(view);
}

static void render_gap(struct view *view, size_t frames)
{
	if (!frames)
		return;
	lm_buf_printf(&view->line, "    … %zu more frame%s", frames, lm_plural(frames));
	end_line(view);
}

static void render_stack(struct view *view, const char *role, const json_t *thread)
{
	lm_page_break(view->page);
	lm_buf_puts(&view->line, role);
	put_thread(&view->line, thread);
	end_line(view);
	const json_t *frame;
	size_t i, skipped = 0;
	json_array_foreach(json_object_get(thread, "stack"), i, frame) {
		bool is_ours = lm_json_flag_at(frame, "ours");
		if (i >= MOST_FRAMES && !is_ours) {
			skipped++;
			continue;
		}
		render_gap(view, skipped);
		skipped = 0;
		render_frame(view, is_ours ? "  * " : "    ", frame);
	}
	render_gap(view, skipped);
}

/* Threads that stand at the same frames share their lines. */
static void render_threads(struct view *view, const json_t *threads)
{
	for (size_t begin = 0, end; begin < json_array_size(threads); begin = end) {
		const json_t *first = json_array_get(threads, begin), *next;
		json_t *at = json_object_get(first, "at"), *top = json_object_get(first, "top");
		for (end = begin + 1; (next = json_array_get(threads, end)); end++)
			if (!json_equal(at, json_object_get(next, "at")) ||
			    !json_equal(top, json_object_get(next, "top")))
				break;
		lm_buf_puts(&view->line, "  ");
		if (end - begin == 1)
			put_thread(&view->line, first);
		else
			put_names(&view->line, threads, begin, end);
		end_line(view);
		render_frame(view, "      at  ", at);
		if (!json_equal(at, top))
			render_frame(view, "      top ", top);
	}
}

static void put_holder(struct lm_buf *out, const json_t *holder)
{
	if (lm_json_text_at(holder, "name")) {
		lm_buf_puts(out, "held by ");
		put_thread(out, holder);
	} else if (json_is_object(holder)) {
		lm_buf_printf(out, "holder unknown: the dump has no thread %zu that holds it",
			      count_at(holder, "tid"));
	} else {
		lm_buf_puts(out, "holder unknown");
	}
}

static void render_lock(struct view *view, const json_t *lock, bool is_inferred)
{
	const char *class = lm_json_text_at(lock, "class");
	const char *guess = lm_json_text_at(lock, "probable_class");
	const json_t *taken_at = json_object_get(lock, "taken_at");
	lm_page_break(view->page);
	lm_buf_printf(&view->line, "Waiting for %s",
		      class	    ? class
		      : is_inferred ? "a lock, inferred from the state and the top frame"
				    : "a lock");
	if (guess)
		lm_buf_printf(&view->line, " (probably %s)", guess);
	if (lm_json_text_at(lock, "address"))
		lm_buf_printf(&view->line, " <%s>", lm_json_text_at(lock, "address"));
	lm_buf_puts(&view->line, ", ");
	put_holder(&view->line, json_object_get(lock, "holder"));
	end_line(view);
	render_threads(view, json_object_get(lock, "waiters"));
	if (json_is_object(taken_at))
		render_frame(view, "  taken at ", taken_at);
}

static void render_role(struct view *view, const char *label, const json_t *threads)
{
	if (!json_array_size(threads))
		return;
	put_names(&view->line, threads, 0, json_array_size(threads));
	lm_page_item(view->page, label, &view->line);
}

static bool is_same_thread(const json_t *a, const json_t *b)
{
	return json_equal(json_object_get(a, "tid"), json_object_get(b, "tid")) &&
	       json_equal(json_object_get(a, "name"), json_object_get(b, "name"));
}

/* The main thread's stack has a section of its own. */
static void render_chain(struct view *view, const json_t *chain, const json_t *main)
{
	const json_t *root = json_object_get(chain, "root");
	const json_t *deadlock = json_object_get(chain, "deadlock");
	lm_page_heading(
		view->page, 2, "%s%s", json_array_size(deadlock) ? "Deadlock" : "Lock chain",
		lm_json_flag_at(chain, "blocks_main") ? " that blocks the main thread" : "");
	render_role(view, "Queued", json_object_get(chain, "queued"));
	render_role(view, "Links", json_object_get(chain, "links"));
	render_role(view, "In the cycle", deadlock);
	if (!json_array_size(deadlock))
		lm_page_fact(view->page, "Root",
			     json_is_object(root) ? lm_json_text_at(root, "name") : "unknown");
	lm_json_for_each(each, json_object_get(chain, "locks"))
		render_lock(view, each, lm_json_flag_at(chain, "inferred"));
	if (json_is_object(root))
		render_stack(view, "Stack of the root, ", root);
	lm_json_for_each(each, deadlock)
		if (!is_same_thread(each, main))
			render_stack(view, "Stack of ", each);
}

static void put_count(struct lm_buf *out, size_t count, const char *one, const char *many)
{
	if (count)
		lm_buf_printf(out, "%s%zu %s", out->size ? ", " : "", count,
			      count == 1 ? one : many);
}

static const char *source_of(const json_t *report)
{
	struct lm_span format = lm_span_of(lm_json_text_at(report, "format"));
	return lm_span_is(format, "art")	   ? "as ART writes them"
	       : lm_span_is(format, "play")	   ? "as the Play Console writes them"
	       : lm_span_is(format, "crashlytics") ? "as Crashlytics writes them"
	       : lm_span_is(format, "stack")
		       ? "a lone stack"
		       : "with no stacks, only where each sleeps in the kernel";
}

static void render_header(struct view *view, const json_t *report)
{
	const json_t *process = json_object_get(report, "process");
	const json_t *aside = json_object_get(report, "set_aside");
	const json_t *retrace = json_object_get(report, "retraced");
	const char *name = lm_json_text_at(process, "name");
	const char *reason = lm_json_text_at(report, "reason");
	struct lm_buf *line = &view->line;
	lm_page_facts(view->page, "Warning", json_object_get(report, "warnings"));
	lm_buf_puts(line, name ? name : "not named");
	if (count_at(process, "pid"))
		lm_buf_printf(line, " (pid %zu)", count_at(process, "pid"));
	lm_page_item(view->page, "Process", line);
	if (json_array_size(json_object_get(report, "other_entries")))
		lm_page_fact(view->page, "Time", lm_json_text_at(report, "time"));
	lm_page_fact(view->page, "Reason", reason ? reason : "not recorded");
	lm_buf_printf(line, "%zu, %s", count_at(report, "threads"), source_of(report));
	lm_page_item(view->page, "Threads", line);

	put_count(line, count_at(aside, "idle_threads"), "idle thread", "idle threads");
	put_count(line, count_at(aside, "processes"), "other process", "other processes");
	put_count(line, count_at(aside, "entries"), "other entry", "other entries");
	put_count(line, count_at(aside, "unread_lines"), "line not understood",
		  "lines not understood");
	if (line->size)
		lm_page_item(view->page, "Set aside", line);
	put_count(line, count_at(retrace, "frames"), "frame", "frames");
	put_count(line, count_at(retrace, "unplaced"), "of them unplaced", "of them unplaced");
	if (line->size)
		lm_page_item(view->page, "Retraced", line);
}

static void render_main(struct view *view, const json_t *main)
{
	if (!json_is_object(main))
		return;
	render_stack(view, "Main thread, ", main);
	if (lm_json_flag_at(main, "idle"))
		lm_page_paragraph(
			view->page,
			"The main thread was idle when the dump was taken, so its stack is "
			"not the cause: the slow work had ended, or was elsewhere.");
}

static void render_others(struct view *view, const json_t *report)
{
	const json_t *processes = json_object_get(report, "other_processes");
	lm_page_section(view->page, "Other ANRs in the file, for --process or --entry",
			json_object_get(report, "other_entries"), MOST_ENTRIES, entry_fields);
	if (json_array_size(processes)) {
		lm_page_heading(view->page, 2, "Other processes dumped with it, for --process");
		put_names(&view->line, processes, 0, json_array_size(processes));
		end_line(view);
	}
}

static void render_rest(struct view *view, const json_t *report)
{
	const json_t *working = json_object_get(report, "working");
	if (json_array_size(working)) {
		lm_page_heading(view->page, 2, "Other threads at work");
		render_threads(view, working);
	}
	if (!lm_json_flag_at(report, "own_frames") && lm_json_number_at(report, "threads") > 0)
		lm_page_paragraph(view->page, "No frame is the project's own. If some should be, "
					      "check --root, and --mapping or project.mapping.");
	lm_page_section(view->page, "CPU use on the device", json_object_get(report, "cpu"),
			MOST_CPU_ROWS, cpu_fields);
	render_others(view, report);
	lm_page_heading(view->page, 2, "What the file cannot tell");
	lm_page_facts(view->page, NULL, json_object_get(report, "cannot_tell"));
}

void lm_anr_report_render(const json_t *report, const struct lm_page *page)
{
	struct view view = { page };
	render_header(&view, report);
	const json_t *main = json_object_get(report, "main");
	lm_json_for_each(chain, json_object_get(report, "chains"))
		render_chain(&view, chain, main);
	render_main(&view, main);
	render_rest(&view, report);
	lm_buf_deinit(&view.line);
}

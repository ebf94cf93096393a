#include "report/why_view.h"

#include "report/why_words.h"

#define INDENT 15
#define HANGING 2

/* A clock this much slower than in the usual occurrence is a cause of its own. */
#define SLOWER_CLOCK 1.5

/* A terminal that leaves less room than this beside the indent wraps lines by itself. */
#define NARROWEST_TEXT 20

/* How much of a text goes on a line of `room` characters: up to a space, and at least a word. */
static size_t fitting_part(struct lm_span text, size_t room)
{
	size_t end = 0, width = 0;
	for (size_t at = 0; at < text.size; at++) {
		if (text.at[at] == ' ' && width > INDENT && (width <= room || !end))
			end = at;
		width += (text.at[at] & 0xc0) != 0x80;
		if (width > room && end)
			return end;
	}
	return text.size;
}

/* What does not fit the terminal goes on below, at `hanging`. Empties `text`. */
static void put_wrapped(const struct lm_page *page, int indent, int hanging, struct lm_buf *text)
{
	struct lm_buf line = { .failed = text->failed };
	struct lm_span rest = lm_buf_span(text);
	do {
		size_t size = page->width < (size_t)hanging + NARROWEST_TEXT
				      ? rest.size
				      : fitting_part(rest, page->width - (size_t)indent);
		lm_buf_append(&line, (struct lm_span){ rest.at, size });
		lm_page_line(page, indent, &line);
		rest = lm_span_after(rest, LM_MIN(size + 1, rest.size));
		indent = hanging;
	} while (rest.size);
	lm_buf_deinit(&line);
	text->size = 0;
}

static void put_paragraph(const struct lm_page *page, struct lm_buf *text)
{
	lm_page_break(page);
	if (page->is_markdown)
		lm_page_paragraph(page, "%s", lm_buf_text(text));
	else
		put_wrapped(page, 0, 0, text);
	page->out->failed |= text->failed;
	text->size = 0;
}

/* Markdown has no columns, so there the lines below a cause are a list within the list. */
static void put_line(const struct lm_page *page, struct lm_buf *text)
{
	if (!text->size)
		return;
	if (!page->is_markdown) {
		put_wrapped(page, INDENT, INDENT + HANGING, text);
		return;
	}
	lm_buf_puts(page->out, "  ");
	lm_page_item(page, NULL, text);
}

static void open_share(struct lm_buf *text, double ms, double whole, const struct lm_page *page)
{
	struct lm_buf time = { 0 };
	lm_put_duration(&time, ms);
	double percent = whole > 0 ? 100 * ms / whole : 0;
	if (page->is_markdown)
		lm_buf_printf(text, "%s (%.0f%%): ", lm_buf_text(&time), percent);
	else
		lm_buf_printf(text, "%8s %3.0f%%  ", lm_buf_text(&time), percent);
	text->failed |= time.failed;
	lm_buf_deinit(&time);
}

static void close_share(struct lm_buf *text, const struct lm_page *page)
{
	if (page->is_markdown)
		lm_page_item(page, NULL, text);
	else
		put_wrapped(page, 0, INDENT + HANGING, text);
}

/* The self time of a section and of the later ones that are shown alike, since only their outer
 * sections differ; 0 if an earlier one is shown so. */
static double time_shown_as(const json_t *sections, size_t place, struct lm_buf *words)
{
	struct lm_buf other = { 0 };
	double ms = 0;
	lm_put_stack(words, json_object_get(json_array_get(sections, place), "stack"), NULL);
	for (size_t i = 0; words->size && i < json_array_size(sections); i++) {
		const json_t *section = json_array_get(sections, i);
		other.size = 0;
		lm_put_stack(&other, json_object_get(section, "stack"), NULL);
		if (!lm_span_is(lm_buf_span(&other), lm_buf_text(words)))
			continue;
		if (i < place)
			break;
		ms += lm_json_number_at(section, "self_ms");
	}
	words->failed |= other.failed;
	lm_buf_deinit(&other);
	return ms;
}

/* Only where no one section tells the story. */
static void render_sections(const json_t *cause, struct lm_buf *text, const struct lm_page *page)
{
	const json_t *sections = json_object_get(cause, "sections");
	double whole = lm_json_number_at(cause, "ms");
	bool is_blind = lm_json_is(cause, "reason", "no_scheduler_events");
	struct lm_buf words = { 0 };
	for (size_t i = 0; i < (is_blind ? json_array_size(sections) : 3); i++) {
		words.size = 0;
		double ms = time_shown_as(sections, i, &words);
		if (!i && ms > whole * (is_blind ? 0.9 : 0.5))
			break;
		if (!(ms > 0 && ms >= whole / (is_blind ? 50 : 10)))
			continue;
		lm_put_duration(text, ms);
		lm_buf_printf(text, " of it in %s", lm_buf_text(&words));
		put_line(page, text);
	}
	text->failed |= words.failed;
	lm_buf_deinit(&words);
}

/* Only where no one function tells the story. The first is on the cause's own line. */
static void render_functions(const json_t *cause, double whole, struct lm_buf *text,
			     const struct lm_page *page)
{
	const json_t *functions = json_object_get(cause, "functions");
	double own = lm_json_number_at(cause, "ms");
	if (100 * lm_json_number_at(json_array_get(functions, 0), "ms") >=
	    LM_ONE_FUNCTION_PCT * own)
		return;
	/* Without the scheduler's events the functions are all that there is to say. */
	bool is_profile = lm_json_is(cause, "kind", "running") && !json_object_get(cause, "cpu");
	for (size_t i = 1; i < json_array_size(functions); i++) {
		const json_t *function = json_array_get(functions, i);
		double ms = lm_json_number_at(function, "ms");
		if (!(ms >= (is_profile ? own / 100 : whole / 50)))
			break;
		lm_buf_printf(text, "%.0f%% of it in ", 100 * ms / own);
		lm_put_function(text, function);
		put_line(page, text);
	}
}

static void put_slower_clock(struct lm_buf *text, const json_t *cause, const json_t *answer)
{
	const json_t *usual = json_object_get(json_object_get(answer, "usual"), "causes");
	lm_json_for_each(other, usual) {
		double mhz = lm_json_number_at(other, "mhz");
		const char *core = lm_json_text_at(other, "core"),
			   *own = lm_json_text_at(cause, "core");
		bool is_bigger = core && own && strcmp(core, own) != 0 &&
				 (strcmp(core, "big") == 0 || strcmp(own, "little") == 0);
		if (lm_json_number_at(other, "tid") != lm_json_number_at(cause, "tid") ||
		    !(mhz > 0) ||
		    !(is_bigger || mhz >= SLOWER_CLOCK * lm_json_number_at(cause, "mhz")))
			continue;
		lm_buf_puts(text, "it usually runs faster,");
		if (is_bigger)
			lm_buf_printf(text, " on a %s core", core);
		lm_buf_printf(text, " at %.1f GHz", mhz / 1000);
	}
}

static void render_usual(const json_t *answer, struct lm_buf *text, const struct lm_page *page)
{
	const json_t *causes = json_object_get(json_object_get(answer, "usual"), "causes");
	for (size_t i = 0; i < json_array_size(causes); i++) {
		const json_t *cause = json_array_get(causes, i);
		if (i &&
		    lm_json_number_at(cause, "ms") < lm_json_number_at(answer, "usual_ms") / 10)
			break;
		lm_buf_printf(text, "%*s", page->is_markdown ? 0 : INDENT,
			      page->is_markdown ? "usually "
			      : i		? ""
						: "usually  ");
		lm_put_duration(text, lm_json_number_at(cause, "ms"));
		lm_buf_puts(text, ": ");
		lm_put_cause(text, cause, answer);
		close_share(text, page);
	}
}

static void render_cycles(const json_t *cycles, const struct lm_page *page)
{
	static const char *const parts[][2] = { { " cycles came every ", "period_ms" },
						{ " (p90 ", "p90_ms" },
						{ ", p99 ", "p99_ms" },
						{ ", longest ", "max_ms" } };
	struct lm_buf text = { 0 };
	lm_buf_printf(&text, "%.0f", lm_json_number_at(cycles, "count"));
	for (size_t i = 0; i < LM_COUNT(parts); i++) {
		lm_buf_puts(&text, parts[i][0]);
		lm_put_duration(&text, lm_json_number_at(cycles, parts[i][1]));
	}
	lm_buf_printf(&text, "); %.0f ended a period late", lm_json_number_at(cycles, "late"));
	put_wrapped(page, 0, HANGING, &text);
	lm_buf_deinit(&text);
}

void lm_why_render_cause(const json_t *cause, const json_t *answer, double whole,
			 const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	open_share(&text, lm_json_number_at(cause, "ms"), whole, page);
	lm_put_cause(&text, cause, answer);
	close_share(&text, page);
	render_functions(cause, whole, &text, page);
	lm_put_way(&text, cause, answer);
	put_line(page, &text);
	lm_put_inversion(&text, cause);
	put_line(page, &text);
	page->out->failed |= text.failed;
	lm_buf_deinit(&text);
}

void lm_why_render_answer(const json_t *answer, bool names_trace, const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	if (names_trace && lm_json_text_at(answer, "trace"))
		lm_buf_printf(&text, "%s: ", lm_json_text_at(answer, "trace"));
	lm_put_episode(&text, answer);
	lm_page_break(page);
	if (page->is_markdown)
		lm_page_heading(page, 3, "%s", lm_buf_text(&text));
	else
		put_wrapped(page, 0, HANGING, &text);
	text.size = 0;
	if (json_is_object(json_object_get(answer, "cycles")))
		render_cycles(json_object_get(answer, "cycles"), page);
	lm_page_break(page);

	double whole = lm_json_number_at(answer, "dur") / 1e6;
	lm_json_for_each(cause, json_object_get(answer, "causes")) {
		lm_why_render_cause(cause, answer, whole, page);
		if (!(lm_json_number_at(cause, "ms") >= whole / 4))
			continue;
		if (lm_json_number_at(cause, "mhz") > 0)
			put_slower_clock(&text, cause, answer);
		put_line(page, &text);
		render_sections(cause, &text, page);
	}
	const json_t *others = json_object_get(answer, "other_causes");
	if (others) {
		open_share(&text, lm_json_number_at(others, "ms"), whole, page);
		lm_buf_printf(&text, "%.0f smaller causes", lm_json_number_at(others, "count"));
		close_share(&text, page);
	}
	render_usual(answer, &text, page);
	page->out->failed |= text.failed;
	lm_buf_deinit(&text);
}

static void render_missing(const json_t *missing, struct lm_buf *text, const struct lm_page *page)
{
	lm_json_for_each(lack, missing) {
		lm_buf_printf(text, "Missing: %.*s. Next time, %.*s.",
			      LM_SPAN_ARG(lm_span_of(lm_json_text_at(lack, "missing"))),
			      LM_SPAN_ARG(lm_span_of(lm_json_text_at(lack, "how_to_record"))));
		put_paragraph(page, text);
	}
}

static bool has_waits(const json_t *answer)
{
	lm_json_for_each(cause, json_object_get(answer, "causes"))
		if (json_array_size(json_object_get(cause, "via")))
			return true;
	return false;
}

void lm_why_render_stand_in(const json_t *answer, const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	lm_buf_printf(&text,
		      "No launch, freeze, late frame, slow section or late cycle was found.%s",
		      !answer				? ""
		      : lm_json_text_at(answer, "name") ? " This is the thread's longest section."
							: " This is the thread's whole time.");
	put_paragraph(page, &text);
	lm_buf_deinit(&text);
}

void lm_why_render(const json_t *document, const struct lm_page *page)
{
	const json_t *answers = json_object_get(document, "answers");
	size_t count = json_array_size(answers);
	if (lm_json_flag_at(document, "stands_in"))
		lm_why_render_stand_in(json_array_get(answers, 0), page);
	bool waited = false;
	for (size_t i = 0; i < count; i++) {
		lm_why_render_answer(json_array_get(answers, i), false, page);
		waited |= has_waits(json_array_get(answers, i));
	}
	double more = lm_json_number_at(document, "episodes") - (double)count;
	struct lm_buf text = { 0 };
	if (waited)
		lm_buf_puts(&text, "Removing a cause saves at most its time. ");
	if (more > 0)
		lm_buf_printf(&text, "%.0f more episode%s: see --top. ", more, more > 1 ? "s" : "");
	if (text.size) {
		text.size--;
		put_paragraph(page, &text);
	}
	const json_t *longer = json_object_get(document, "longer_section");
	if (lm_json_text_at(longer, "name")) {
		lm_buf_printf(&text, "%s took ", lm_json_text_at(longer, "name"));
		lm_put_duration(&text, lm_json_number_at(longer, "ms"));
		lm_buf_puts(&text, ", but nothing shows that to be unusual: see --slice.");
		put_paragraph(page, &text);
	}
	render_missing(json_object_get(document, "missing"), &text, page);
	page->out->failed |= text.failed;
	lm_buf_deinit(&text);
}

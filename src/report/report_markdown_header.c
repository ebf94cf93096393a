/* report_markdown_header.c - what opens a report: warnings, then the facts of the recording. */
#include <math.h>

#include "analysis/subject.h"
#include "report/report_markdown.h"

#define MOST_LOSSES 10
#define MOST_REASONS 8
/* Rounding, and medians that were taken part by part, leave a smaller share than this. */
#define LEAST_UNEXPLAINED 0.05

static const char *or_else(const char *text, const char *fallback)
{
	return text ? text : fallback;
}

void lm_report_render_losses(const json_t *losses, bool names_traces, const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	size_t count = json_array_size(losses);
	for (size_t i = 0; i < LM_MIN(count, MOST_LOSSES); i++) {
		const json_t *loss = json_array_get(losses, i);
		const json_t *in_window = json_object_get(loss, "in_window");
		if (names_traces)
			lm_buf_printf(&text, "%s: ", or_else(lm_json_text_at(loss, "trace"), "?"));
		lm_buf_puts(&text,
			    or_else(lm_json_text_at(loss, "text"), lm_json_text_at(loss, "kind")));
		if (json_is_boolean(in_window))
			lm_buf_puts(&text, json_is_true(in_window) ? " (touches the window)"
								   : " (outside the window)");
		if (i + 1 == MOST_LOSSES && count > MOST_LOSSES)
			lm_buf_printf(&text, "; and %zu more", count - MOST_LOSSES);
		lm_page_item(page, "Data loss", &text);
	}
	lm_buf_deinit(&text);
}

void lm_report_render_warnings(const json_t *report, const struct lm_page *page)
{
	lm_page_break(page);
	lm_report_render_losses(json_object_get(report, "data_loss"),
				lm_json_number_at(report, "runs") > 1, page);
	lm_page_facts(page, "Warning", json_object_get(report, "warnings"));
}

void lm_report_put_process(struct lm_buf *text, const json_t *process)
{
	double pid = lm_json_number_at(process, "pid");
	if (isnan(pid)) {
		lm_buf_puts(text, "none");
		return;
	}
	lm_buf_printf(text, "%s (pid %.0f)", or_else(lm_json_text_at(process, "name"), "(unnamed)"),
		      pid);
	for (enum lm_chosen_by by = 0; by < LM_CHOICES; by++)
		if (lm_json_is(process, "chosen_by", lm_choice_words[by].key))
			lm_buf_printf(text, ", %s", lm_choice_words[by].phrase);
	const json_t *others = json_object_get(process, "runners_up");
	for (size_t i = 0; i < json_array_size(others); i++) {
		const json_t *other = json_array_get(others, i);
		lm_buf_printf(text, "%s%s (pid %.0f)", i ? ", " : "; next come ",
			      or_else(lm_json_text_at(other, "name"), "(unnamed)"),
			      lm_json_number_at(other, "pid"));
	}
}

static void put_traces(struct lm_buf *text, const json_t *traces)
{
	size_t count = json_array_size(traces);
	const char *first = json_string_value(json_array_get(traces, 0));
	const char *last = json_string_value(json_array_get(traces, count - 1));
	if (count > 1)
		lm_buf_printf(text, "%zu repeats, %s %s %s; numbers are medians", count,
			      or_else(first, "?"), count > 2 ? "to" : "and", or_else(last, "?"));
	else
		lm_buf_puts(text, first);
}

/* "120.00 ms", and for repeats their range. */
static void put_duration(struct lm_buf *text, const json_t *object)
{
	const json_t *spread = json_object_get(object, "spread");
	double dur = lm_json_number_at(object, "dur_ms");
	if (isnan(dur))
		lm_buf_puts(text, "of unknown length");
	else
		lm_buf_printf(text, "%.2f ms", dur);
	if (json_array_size(json_object_get(spread, "values")) > 1)
		lm_buf_printf(text, " (%.2f to %.2f)", lm_json_number_at(spread, "min"),
			      lm_json_number_at(spread, "max"));
}

static void put_anchor(struct lm_buf *text, const json_t *anchor, const char *edge)
{
	const char *glob = lm_json_text_at(anchor, "glob");
	if (!glob)
		lm_buf_printf(text, "the trace's %s", edge);
	else
		lm_buf_printf(text, "'%s'%s", glob,
			      lm_json_flag_at(anchor, "matched") ? "" : " (not matched)");
}

static void put_window(struct lm_buf *text, const json_t *window)
{
	const json_t *start = json_object_get(window, "start"),
		     *end = json_object_get(window, "end");
	put_duration(text, window);
	if (lm_json_flag_at(window, "launch")) {
		lm_buf_puts(text, ", the launch");
	} else if (!lm_json_text_at(start, "glob") && !lm_json_text_at(end, "glob")) {
		lm_buf_puts(text, ", the whole trace");
	} else {
		lm_buf_puts(text, ", from ");
		put_anchor(text, start, "start");
		lm_buf_puts(text, " to ");
		put_anchor(text, end, "end");
	}
}

/* The members above zero, each with its share of `dur`, and what they leave unexplained. */
static void put_shares(struct lm_buf *text, const json_t *parts, double dur)
{
	const char *name;
	json_t *part;
	double sum = 0, rest = 0;
	json_object_foreach((json_t *)parts, name, part)
		sum += json_number_value(part);
	double whole = fmax(sum, dur);
	size_t shown = 0;
	json_object_foreach((json_t *)parts, name, part) {
		double ms = json_number_value(part);
		if (ms > 0 && shown == MOST_REASONS)
			rest += ms;
		else if (ms > 0)
			lm_buf_printf(text, "%s%s %.2f ms (%.0f%%)", shown++ ? " · " : "", name, ms,
				      100 * ms / whole);
	}
	if (rest > 0)
		lm_buf_printf(text, " · the rest %.2f ms (%.0f%%)", rest, 100 * rest / whole);
	if (!shown)
		lm_buf_puts(text, "not recorded");
	else if (whole - sum > whole * LEAST_UNEXPLAINED)
		lm_buf_printf(text, " · not known %.2f ms (%.0f%%)", whole - sum,
			      100 * (whole - sum) / whole);
}

static void put_offset(struct lm_buf *text, const char *verb, double ms)
{
	if (ms == 0)
		lm_buf_printf(text, "%s with the window", verb);
	else
		lm_buf_printf(text, "%s %.2f ms %s the window does", verb, fabs(ms),
			      ms < 0 ? "before" : "after");
}

static void render_startup(const json_t *window, struct lm_buf *text, const struct lm_page *page)
{
	const json_t *startup = json_object_get(window, "startup");
	if (!json_is_object(startup))
		return;
	lm_buf_printf(text, "%s, ", or_else(lm_json_text_at(startup, "type"), "of unknown type"));
	put_duration(text, startup);
	double start = lm_json_number_at(startup, "start_offset_ms");
	double end = lm_json_number_at(startup, "end_offset_ms");
	if (!lm_json_flag_at(window, "launch") && !isnan(start) && !isnan(end)) {
		put_offset(text, "; begins", start);
		put_offset(text, ", ends", end);
	}
	lm_page_item(page, "Startup", text);
	put_shares(text, json_object_get(startup, "reasons"), lm_json_number_at(startup, "dur_ms"));
	lm_page_item(page, "Spent in", text);
}

static void put_reading(struct lm_buf *text, const char *label, double value, int decimals,
			const char *unit)
{
	lm_buf_printf(text, "%s%s ", text->size ? " · " : "", label);
	if (isnan(value))
		lm_buf_puts(text, "not recorded");
	else
		lm_buf_printf(text, "%.*f %s", decimals, value, unit);
}

static void put_device(struct lm_buf *text, const json_t *device)
{
	const json_t *throttled = json_object_get(device, "throttled");
	double mhz = lm_json_number_at(device, "cpu_mhz");
	double celsius = lm_json_number_at(device, "max_temp_c");
	double megabytes = lm_json_number_at(device, "min_free_mb");
	if (isnan(mhz) && isnan(celsius) && isnan(megabytes) && !json_is_boolean(throttled)) {
		lm_buf_puts(text, "clock, temperature, throttling and free memory not recorded");
		return;
	}
	put_reading(text, "CPU clock", mhz, 0, "MHz");
	put_reading(text, "temperature", celsius, 1, "°C at most");
	lm_buf_puts(text, json_is_true(throttled)    ? " · throttled"
			  : json_is_false(throttled) ? " · not throttled"
						     : " · throttling not recorded");
	put_reading(text, "free memory", megabytes, 0, "MB at least");
}

static void render_sampling(const json_t *sampling, struct lm_buf *text, const struct lm_page *page)
{
	double samples = lm_json_number_at(sampling, "samples");
	double with_stack = lm_json_number_at(sampling, "with_stack_pct");
	if (isnan(samples))
		return;
	lm_buf_printf(text, "%.0f in the window", samples);
	if (!isnan(with_stack))
		lm_buf_printf(text, ", %.0f%% with a stack", with_stack);
	lm_page_item(page, "Samples", text);
}

static void render_retraced(const json_t *retraced, struct lm_buf *text, const struct lm_page *page)
{
	double unplaced = lm_json_number_at(retraced, "unplaced");
	if (!lm_json_text_at(retraced, "mapping"))
		return;
	lm_buf_printf(text, "retraced through %s; the evidence is as it was recorded",
		      lm_json_text_at(retraced, "mapping"));
	if (unplaced > 0)
		lm_buf_printf(text, "; %.0f of %.0f frames are not in the mapping", unplaced,
			      lm_json_number_at(retraced, "frames"));
	lm_page_item(page, "Places", text);
}

void lm_report_render_header(const json_t *report, const struct lm_page *page)
{
	const json_t *window = json_object_get(report, "window");
	const json_t *device = json_object_get(report, "environment");
	struct lm_buf text = { 0 };
	lm_page_break(page);
	put_traces(&text, json_object_get(report, "traces"));
	lm_page_item(page, "Trace", &text);
	lm_page_fact(page, "Scenario", lm_json_text_at(report, "scenario"));
	lm_report_put_process(&text, json_object_get(report, "process"));
	lm_page_item(page, "Process", &text);
	put_window(&text, window);
	lm_page_item(page, "Window", &text);
	put_shares(&text, json_object_get(window, "budget"), 0);
	lm_page_item(page, "Main thread", &text);
	render_startup(window, &text, page);
	put_device(&text, device);
	lm_page_item(page, "Device", &text);
	render_sampling(json_object_get(device, "sampling"), &text, page);
	render_retraced(json_object_get(report, "retraced"), &text, page);
	lm_buf_deinit(&text);
}

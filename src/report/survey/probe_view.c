/* probe_view.c - the document of `lagmap probe`, for people. */
#include "report/report_markdown.h"
#include "report/survey/probe.h"

#define MOST_LAUNCHES 10
#define MOST_PROCESSES 15
#define MOST_THREADS 20

static const struct lm_field launch_fields[] = {
	{ "Package", "package", LM_FIELD_TEXT },
	{ "Type", "type", LM_FIELD_TEXT },
	{ "At ms", "offset_ms", LM_FIELD_OFFSET },
	{ "Duration ms", "dur_ms", LM_FIELD_MS },
	{ 0 },
};

static const struct lm_field process_fields[] = {
	{ "Process", "name", LM_FIELD_TEXT }, { "pid", "pid", LM_FIELD_COUNT },
	{ "CPU ms", "cpu_ms", LM_FIELD_MS },  { "slices", "slices", LM_FIELD_COUNT },
	{ "async", "async", LM_FIELD_COUNT }, { 0 },
};

static const struct lm_field thread_fields[] = {
	{ "Thread", "name", LM_FIELD_TEXT },
	{ "tid", "tid", LM_FIELD_COUNT },
	{ "CPU ms", "cpu_ms", LM_FIELD_MS },
	{ "slices", "slices", LM_FIELD_COUNT },
	{ 0 },
};

static const struct lm_field anchor_fields[] = {
	{ "Slice", "name", LM_FIELD_TEXT },
	{ "At ms", "offset_ms", LM_FIELD_OFFSET },
	{ "Duration ms", "dur_ms", LM_FIELD_MS },
	{ "Thread", "thread", LM_FIELD_TEXT },
	{ 0 },
};

static void render_facts(const json_t *probe, const struct lm_page *page)
{
	const json_t *containers = json_object_get(probe, "containers");
	const json_t *sources = json_object_get(probe, "sources");
	struct lm_buf text = { 0 };
	lm_report_render_losses(json_object_get(probe, "data_loss"), false, page);
	lm_page_fact(page, "Trace", lm_json_text_at(probe, "trace"));
	lm_buf_puts(&text, lm_json_text_at(probe, "format"));
	lm_buf_puts(&text, json_array_size(containers) ? ", inside " : "");
	lm_put_list(&text, containers, SIZE_MAX);
	lm_page_item(page, "Format", &text);
	lm_buf_printf(&text, "%.2f ms", lm_json_number_at(probe, "dur_ms"));
	lm_page_item(page, "Duration", &text);
	lm_report_put_process(&text, json_object_get(probe, "process"));
	lm_page_item(page, "Process", &text);
	lm_put_list(&text, json_object_get(sources, "present"), SIZE_MAX);
	lm_buf_puts(&text, text.size ? "" : "nothing that detectors read");
	lm_page_item(page, "Recorded", &text);
	lm_json_for_each(source, json_object_get(sources, "missing")) {
		lm_buf_printf(&text, "%s: %s", lm_json_text_at(source, "name"),
			      lm_json_text_at(source, "how_to_record"));
		lm_page_item(page, "Missing", &text);
	}
	lm_page_facts(page, "Not read", json_object_get(probe, "not_read"));
	lm_buf_deinit(&text);
}

void lm_probe_render(const json_t *probe, const struct lm_page *page)
{
	render_facts(probe, page);
	lm_page_section(page, "Launches", json_object_get(probe, "launches"), MOST_LAUNCHES,
			launch_fields);
	lm_page_section(page, "Processes, the busiest first", json_object_get(probe, "processes"),
			MOST_PROCESSES, process_fields);
	lm_page_section(page, "The chosen process's threads", json_object_get(probe, "threads"),
			MOST_THREADS, thread_fields);
	lm_page_section(page, "Its longest slices, as anchors for --start and --end",
			json_object_get(probe, "anchors"), SIZE_MAX, anchor_fields);
}

#include "cli/analyzing.h"

#include "cli/console.h"
#include "cli/indexing.h"

/* Those about the config were said when it was loaded. */
static void say_warnings(const json_t *warnings, size_t from)
{
	for (size_t i = from; i < json_array_size(warnings); i++) {
		const json_t *warning = json_array_get(warnings, i);
		if (strcmp(lm_json_text_at(warning, "id"), "config") != 0)
			lm_console_warn("%s", lm_json_text_at(warning, "text"));
	}
}

int lm_analyzing_repeats(struct lm_repeats *repeats, const struct lm_call *call,
			 const struct lm_catalog *catalog, const char *const *paths, size_t count,
			 struct lm_error *err)
{
	*repeats = (struct lm_repeats){ 0 };
	struct lm_reading reading;
	int rc = lm_reading_init(&reading, call, err);
	if (!rc)
		rc = lm_repeats_init(repeats, catalog, paths, count, &reading.options,
				     lm_reading_warn, err);
	lm_console_progress_end();
	return rc ? rc : lm_analyzing_announce(repeats, err);
}

int lm_analyzing_announce(const struct lm_repeats *repeats, struct lm_error *err)
{
	const struct lm_result *first = lm_repeats_first(repeats);
	if (*first->choice)
		lm_console_note("%s", first->choice);
	json_t *warnings = lm_report_warnings(repeats);
	if (!warnings)
		return lm_fail_memory(err);
	say_warnings(warnings, 0);
	json_decref(warnings);
	return 0;
}

int lm_analyzing_merge(const struct lm_repeats *repeats, struct lm_error *err, json_t **ret)
{
	json_t *announced = lm_report_warnings(repeats);
	repeats->catalog->checkout->progress = lm_indexing_progress;
	int rc = announced ? lm_report_create(repeats, err, ret) : lm_fail_memory(err);
	lm_console_progress_end();
	if (!rc)
		say_warnings(json_object_get(*ret, "warnings"), json_array_size(announced));
	json_decref(announced);
	return rc;
}

int lm_analyzing_report(const struct lm_call *call, const struct lm_catalog *catalog,
			const char *const *paths, size_t count, struct lm_error *err, json_t **ret)
{
	struct lm_repeats repeats;
	int rc = lm_analyzing_repeats(&repeats, call, catalog, paths, count, err);
	if (!rc)
		rc = lm_analyzing_merge(&repeats, err, ret);
	lm_repeats_deinit(&repeats);
	return rc;
}

int lm_print_document(const struct lm_call *call, const json_t *document, lm_render_fn *render,
		      struct lm_error *err)
{
	struct lm_buf text = { 0 };
	if (lm_call_has(call, "json"))
		lm_json_dump(document, &text);
	else
		render(document,
		       &(struct lm_page){ .out = &text, .width = lm_console_width(call) });
	int rc = lm_console_print(&text, err);
	lm_buf_deinit(&text);
	return rc;
}

int lm_opened_load(struct lm_opened *opened, const struct lm_call *call, struct lm_error *err)
{
	int rc = lm_reading_load(&opened->reading, call, call->operands.items[0], err,
				 &opened->trace);
	if (!rc)
		rc = lm_subject_init(&opened->subject, opened->trace, &opened->settings, err);
	if (!rc && opened->subject.choice.size)
		lm_console_note("%s", lm_buf_text(&opened->subject.choice));
	return rc;
}

void lm_opened_deinit(struct lm_opened *opened)
{
	lm_subject_deinit(&opened->subject);
	lm_trace_destroy(opened->trace);
	lm_settings_deinit(&opened->settings);
}

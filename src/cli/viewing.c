#include "cli/viewing.h"

#include "base/path.h"
#include "base/sort.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/settings.h"
#include "page/timeline.h"

static int analyse_loaded(struct lm_viewed *viewed, const struct lm_catalog *catalog,
			  struct lm_error *err)
{
	int rc = lm_repeats_init_loaded(&viewed->repeats, catalog, viewed->trace, err);
	if (!rc)
		rc = lm_analyzing_announce(&viewed->repeats, err);
	return rc ? rc : lm_analyzing_merge(&viewed->repeats, err, &viewed->report);
}

int lm_viewed_analyse(struct lm_viewed *viewed, const struct lm_call *call,
		      const struct lm_catalog *catalog, struct lm_error *err)
{
	const char *const *paths = call->operands.items;
	if (call->operands.count == 1 && !lm_path_is_directory(paths[0])) {
		int rc = lm_reading_load(&viewed->reading, call, paths[0], err, &viewed->trace);
		return rc ? rc : analyse_loaded(viewed, catalog, err);
	}
	int rc = lm_reading_init(&viewed->reading, call, err);
	if (!rc)
		rc = lm_analyzing_repeats(&viewed->repeats, call, catalog, paths,
					  call->operands.count, err);
	return rc ? rc : lm_analyzing_merge(&viewed->repeats, err, &viewed->report);
}

/* NULL when out of memory. */
static const struct lm_result *median_repeat(const struct lm_repeats *repeats)
{
	LM_VEC(struct lm_keyed) lengths = { 0 };
	bool has_room = true;
	for (size_t i = 0; i < repeats->results.count && has_room; i++) {
		const struct lm_result *result = repeats->results.items[i];
		int64_t dur = result->startup.exists ? result->startup.dur
						     : result->window.to - result->window.from;
		has_room = lm_vec_append(&lengths, (struct lm_keyed){ dur, i });
	}
	const struct lm_result *median = NULL;
	if (has_room && lengths.items && lm_sort_keyed(lengths.items, lengths.count))
		median = repeats->results.items[lengths.items[(lengths.count - 1) / 2].value];
	lm_vec_deinit(&lengths);
	return median;
}

int lm_viewed_write(struct lm_viewed *viewed, const char *title, FILE *page, struct lm_error *err)
{
	const struct lm_result *result = median_repeat(&viewed->repeats);
	if (!result)
		return lm_fail_memory(err);
	int rc = viewed->trace ? 0
			       : lm_trace_load(result->trace, &viewed->reading.options, err,
					       &viewed->trace);
	const struct lm_timeline timeline = { viewed->trace,
					      title ? title : basename(result->trace),
					      &viewed->repeats, result, viewed->report };
	if (!rc)
		rc = lm_timeline_write(&timeline, page, err);
	lm_console_progress_end();
	return rc;
}

void lm_viewed_deinit(struct lm_viewed *viewed)
{
	json_decref(viewed->report);
	lm_repeats_deinit(&viewed->repeats);
	lm_trace_destroy(viewed->trace);
}

/* A project's config must not keep anyone from looking at a trace of something else. */
static int analyse_any_process(struct lm_viewed *viewed, struct lm_settings *settings,
			       const struct lm_catalog *catalog, struct lm_error *err)
{
	int rc = analyse_loaded(viewed, catalog, err);
	if (rc != LM_EUSAGE || !settings->process || settings->process_is_from_flag)
		return rc;
	const char *wanted = settings->process;
	settings->process = NULL;
	lm_repeats_deinit(&viewed->repeats);
	rc = analyse_loaded(viewed, catalog, err);
	if (!rc)
		lm_console_warn("the trace lacks '%s', the process that %s names", wanted,
				settings->path);
	return rc;
}

int lm_viewing_write(const struct lm_call *call, const char *trace, const char *title,
		     const char *page, struct lm_error *err)
{
	struct lm_settings settings;
	struct lm_catalog catalog = { 0 };
	struct lm_viewed viewed = { 0 };
	struct lm_output output = { 0 };
	int rc = lm_settings_from_call(&settings, call, err);
	if (!rc)
		rc = lm_inputs_open_output(&(struct lm_inputs){ call, &settings, trace }, page, err,
					   &output);
	if (!rc)
		rc = lm_catalog_init(&catalog, &settings, err);
	if (!rc)
		rc = lm_reading_load(&viewed.reading, call, trace, err, &viewed.trace);
	if (!rc)
		rc = lm_timeline_check(viewed.trace, err);
	if (!rc)
		rc = analyse_any_process(&viewed, &settings, &catalog, err);
	if (!rc)
		rc = lm_viewed_write(&viewed, title, output.stream, err);
	if (!rc)
		rc = lm_output_commit(&output, err);
	lm_output_abandon(&output);
	lm_viewed_deinit(&viewed);
	lm_catalog_deinit(&catalog);
	lm_settings_deinit(&settings);
	return rc;
}

#include "cli/inputs.h"

#include <unistd.h>

#include "base/directory.h"
#include "cli/console.h"
#include "config/config.h"
#include "config/files.h"
#include "page/html.h"
#include "report/report_load.h"

struct check {
	const char *output;
	struct stat st;
	bool exists;
	bool may_replace; /* the input at hand */
	struct lm_output_terms terms;
	struct lm_arena arena;
};

static bool find_file(const char *path, int standard_stream, struct stat *ret)
{
	int rc = strcmp(path, "-") == 0 ? fstat(standard_stream, ret) : stat(path, ret);
	return rc == 0 && S_ISREG(ret->st_mode);
}

static int take_file(struct check *check, const char *path, struct lm_error *err)
{
	struct stat st;
	if (!path || !find_file(path, STDIN_FILENO, &st))
		return 0;
	lm_output_terms_add(&check->terms, &st);
	if (check->exists && !check->may_replace && lm_is_same_file(&st, &check->st))
		return lm_fail(
			err, LM_EUSAGE,
			"%s: this is the input %s, which would be lost; give -o another name",
			check->output, path);
	return 0;
}

/* An earlier report among the traces, and not a trace that is named like one. */
static bool is_earlier_output(const char *path)
{
	if (!lm_is_own_output(path))
		return false;
	if (!lm_span_ends(lm_span_of(path), ".json"))
		return !lm_span_ends(lm_span_of(path), ".html") || lm_html_is_page(path);
	struct lm_buf head = { 0 };
	struct lm_error cut_short;
	lm_file_read(path, 0, &cut_short, &head);
	bool is_report = lm_is_report(lm_buf_span(&head));
	lm_buf_deinit(&head);
	return is_report;
}

/* A directory that cannot be listed is for its reader to report. */
static int take(struct check *check, const char *path, struct lm_error *err)
{
	if (!path || !lm_path_is_directory(path))
		return take_file(check, path, err);
	struct lm_paths files = { 0 };
	struct lm_error unlisted;
	int rc = lm_directory_list(path, &check->arena, &unlisted, &files);
	rc = rc == LM_ENOMEM ? lm_fail_memory(err) : 0;
	for (size_t i = 0; !rc && i < files.list.count; i++) {
		check->may_replace = is_earlier_output(files.list.items[i]);
		rc = take_file(check, files.list.items[i], err);
	}
	check->may_replace = false;
	lm_vec_deinit(&files.list);
	return rc;
}

static int take_call(struct check *check, const struct lm_inputs *inputs, struct lm_error *err)
{
	const struct lm_call *call = inputs->call;
	int rc = 0;
	for (size_t i = 0; !rc && i < call->operands.count; i++) {
		check->may_replace = inputs->may_replace_operand;
		rc = take(check, call->operands.items[i], err);
	}
	check->may_replace = false;
	lm_vec_for_each(const struct lm_given_option, given, &call->options) {
		const struct lm_option *option = given->option;
		if (given->value == check->output)
			check->terms.is_typed = true;
		else if (!rc && option->value && option->letter != 'o' &&
			 (strstr(option->value, "FILE") || strstr(option->value, "PATH")))
			rc = take_file(check, given->value, err);
	}
	return rc;
}

static int take_settings(struct check *check, const struct lm_settings *settings,
			 struct lm_error *err)
{
	struct lm_config_files config;
	const char *detectors = lm_path_from(settings->state_directory, "detectors", &check->arena);
	if (!detectors || !lm_config_files_locate(&config, settings->path, &check->arena))
		return lm_fail_memory(err);
	const char *paths[] = { config.shared.path, config.local.path, settings->mapping,
				detectors };
	int rc = 0;
	for (size_t i = 0; !rc && i < LM_COUNT(paths); i++)
		rc = take(check, paths[i], err);
	return rc;
}

int lm_inputs_spare(const struct lm_inputs *inputs, const char *output, struct lm_error *err,
		    struct lm_output_terms *ret)
{
	struct check check = { output };
	check.exists = find_file(output, STDOUT_FILENO, &check.st);
	int rc = take_call(&check, inputs, err);
	if (!rc)
		rc = take(&check, inputs->also, err);
	if (!rc && inputs->settings)
		rc = take_settings(&check, inputs->settings, err);
	lm_arena_deinit(&check.arena);
	*ret = check.terms;
	return rc;
}

int lm_inputs_open_output(const struct lm_inputs *inputs, const char *path, struct lm_error *err,
			  struct lm_output *output)
{
	*output = (struct lm_output){ 0 };
	struct lm_output_terms terms;
	int rc = lm_inputs_spare(inputs, path, err, &terms);
	if (rc || (rc = lm_output_open_as(output, path, &terms, err)))
		return rc;
	return lm_console_guard(&output->stream) ? 0 : lm_fail_memory(err);
}

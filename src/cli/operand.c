#include "cli/operand.h"

#include "base/directory.h"
#include "read/detect.h"
#include "report/report_load.h"
#include "report/report_memory.h"

int lm_saved_report_in(const char *directory, struct lm_arena *arena, struct lm_error *err,
		       const char **ret)
{
	if (!(*ret = lm_path_from(directory, "report.json", arena)))
		return lm_fail_memory(err);
	if (!lm_path_is_file(*ret))
		return lm_fail(err, LM_EINPUT,
			       "%s: no such report; 'lagmap analyze TRACE' writes it", *ret);
	return 0;
}

/* A directory that holds only what lagmap wrote there stands for its report. */
static int open_directory(struct lm_operand *operand, struct lm_error *err)
{
	struct lm_arena arena = { 0 };
	struct lm_paths files = { 0 };
	int rc = lm_directory_list(operand->path, &arena, err, &files);
	bool is_saved = !rc && files.list.count;
	lm_vec_for_each(const char *, file, &files.list)
		is_saved &= lm_is_own_output(*file);
	const char *path;
	if (is_saved && !(rc = lm_saved_report_in(operand->path, &arena, err, &path)))
		rc = lm_report_load(path, err, &operand->report);
	lm_vec_deinit(&files.list);
	lm_arena_deinit(&arena);
	return rc;
}

static int screen(const char *name, struct lm_span head, struct lm_error *err)
{
	return lm_is_report(head) ? 0 : lm_screen_foreign(name, head, err);
}

int lm_operand_open(struct lm_operand *operand, const char *path, const struct lm_call *call,
		    struct lm_error *err)
{
	operand->path = path;
	bool is_stdin = strcmp(path, "-") == 0;
	if (!is_stdin && lm_path_is_directory(path))
		return open_directory(operand, err);

	int rc = lm_reading_init(&operand->reading, call, err);
	uint64_t limit = operand->reading.options.max_size;
	struct lm_input *input;
	if (rc ||
	    (rc = lm_input_open(path, limit ? limit : LM_DEFAULT_MAX_SIZE, screen, err, &input)))
		return rc;
	if (lm_is_report(lm_input_bytes(input))) {
		rc = lm_report_parse(lm_input_name(input), lm_input_bytes(input), err,
				     &operand->report);
	} else if (is_stdin || !lm_path_is_file(path)) {
		operand->piped = input;
		return 0;
	}
	lm_input_destroy(input);
	return rc;
}

void lm_operand_close(struct lm_operand *operand)
{
	json_decref(operand->report);
	lm_input_destroy(operand->piped);
}

int lm_operand_analyse(struct lm_operand *operand, const struct lm_call *call,
		       const struct lm_catalog *catalog, struct lm_error *err)
{
	if (operand->report)
		return 0;
	if (!operand->piped)
		return lm_analyzing_report(call, catalog, &operand->path, 1, err, &operand->report);
	return lm_report_from_memory(catalog, lm_input_name(operand->piped),
				     lm_input_bytes(operand->piped), &operand->reading.options, err,
				     &operand->report);
}

#include "engine/operand.h"

#include "base/directory.h"
#include "read/detect.h"
#include "report/benchmarks.h"
#include "report/compare/comparison.h"
#include "report/report_json.h"
#include "report/report_load.h"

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
	const char *path = lm_path_from(operand->path, "report.json", &arena);
	if (!rc && !path)
		rc = lm_fail_memory(err);
	else if (is_saved && lm_path_is_file(path))
		rc = lm_report_load(path, err, &operand->report);
	lm_vec_deinit(&files.list);
	lm_arena_deinit(&arena);
	return rc;
}

static int screen(const char *name, struct lm_span head, struct lm_error *err)
{
	return lm_is_report(head) || lm_is_benchmark_data(head)
		       ? 0
		       : lm_screen_foreign(name, head, err);
}

static int parse_results(struct lm_operand *operand, const struct lm_input *input,
			 struct lm_error *err)
{
	json_t *benchmarks = NULL;
	int rc = lm_benchmarks_parse(lm_input_name(input), lm_input_bytes(input), err, &benchmarks);
	if (!rc && !(operand->report = json_pack("{sO}", "benchmarks", benchmarks)))
		rc = lm_fail_memory(err);
	json_decref(benchmarks);
	return rc;
}

static int open_file(struct lm_operand *operand, bool is_stdin, struct lm_error *err)
{
	const char *path = operand->path;
	uint64_t limit = operand->reading.options.max_size;
	struct lm_input *input;
	int rc = lm_input_open(path, limit ? limit : LM_DEFAULT_MAX_SIZE, screen, err, &input);
	if (rc)
		return rc;
	if (lm_is_report(lm_input_bytes(input))) {
		rc = lm_report_parse(lm_input_name(input), lm_input_bytes(input), err,
				     &operand->report);
	} else if (lm_is_benchmark_data(lm_input_bytes(input))) {
		rc = parse_results(operand, input, err);
	} else if (is_stdin || !lm_path_is_file(path)) {
		operand->piped = input;
		return 0;
	}
	lm_input_destroy(input);
	return rc;
}

/* A flag that is given once is for both sides. */
static int take_own(const struct lm_call *call, const char *flag, size_t side, const char *found,
		    struct lm_error *err, const char **ret)
{
	size_t cursor = 0, count = 0;
	*ret = found;
	for (const char *value; (value = lm_call_next(call, flag, &cursor)); count++)
		*ret = count <= side ? value : *ret;
	if (count > 2)
		return lm_fail(err, LM_EUSAGE,
			       "--%s: give it once for both sides, or twice: before, then after",
			       flag);
	return 0;
}

static int check_repeats(const struct lm_operand *operand, struct lm_error *err)
{
	double most = json_number_value(json_object_get(operand->report, "runs"));
	lm_vec_for_each(const struct lm_test, test, &operand->suite.tests)
		most = LM_MAX(most, (double)test->traces.list.count);
	if (most > LM_MOST_REPEATS)
		return lm_fail(err, LM_EINPUT,
			       "%s: %.0f repeats; a side may not have more than %d repeats",
			       operand->path, most, LM_MOST_REPEATS);
	return 0;
}

int lm_operand_open(struct lm_operand *operand, const char *path, size_t side,
		    const struct lm_call *call, struct lm_error *err)
{
	operand->path = path;
	bool is_stdin = strcmp(path, "-") == 0,
	     is_directory = !is_stdin && lm_path_is_directory(path);
	int rc = lm_reading_init(&operand->reading, call, err);
	if (!rc)
		rc = is_directory ? open_directory(operand, err)
				  : open_file(operand, is_stdin, err);
	if (!rc && !operand->report && !operand->piped)
		rc = lm_suite_init(&operand->suite, &operand->path, 1, lm_call_value(call, "test"),
				   &operand->reading.options, err);
	if (!rc)
		rc = take_own(call, "method-map", side, operand->suite.method_map, err,
			      &operand->reading.options.method_map);
	if (!rc)
		rc = take_own(call, "mapping", side, operand->suite.mapping, err,
			      &operand->mapping);
	if (!rc && operand->mapping && !lm_path_is_file(operand->mapping))
		return lm_fail(err, LM_EINPUT, "--mapping %s: there is no such file",
			       operand->mapping);
	return rc ? rc : check_repeats(operand, err);
}

void lm_operand_close(struct lm_operand *operand)
{
	json_decref(operand->report);
	lm_input_destroy(operand->piped);
	lm_suite_deinit(&operand->suite);
}

static int analyse(struct lm_operand *operand, const char *process, struct lm_reply *reply,
		   struct lm_error *err, json_t **ret)
{
	/* These borrow all but the mapping and the process. */
	struct lm_settings settings = reply->settings;
	struct lm_catalog own = reply->catalog;
	own.settings = &settings;
	settings.mapping = operand->mapping ? operand->mapping : settings.mapping;
	settings.process = process;
	if (!operand->piped)
		return lm_analyzing_suite(reply, &operand->suite, &own, &operand->reading.options,
					  err, ret);
	return lm_report_from_memory(&own, lm_input_name(operand->piped),
				     lm_input_bytes(operand->piped), &operand->reading.options, err,
				     ret);
}

int lm_operand_analyse(struct lm_operand *operand, struct lm_reply *reply, struct lm_error *err)
{
	return operand->report
		       ? 0
		       : analyse(operand, reply->settings.process, reply, err, &operand->report);
}

static const char *of_process(const struct lm_operand *operand, const char *key)
{
	return lm_json_text_at(json_object_get(operand->report, "process"), key);
}

static enum lm_chosen_by claim_of(const struct lm_operand *operand)
{
	enum lm_chosen_by by = 0;
	while (by < LM_CHOICES &&
	       !lm_span_is(lm_span_of(of_process(operand, "chosen_by")), lm_choice_words[by].key))
		by++;
	return by;
}

int lm_operands_agree(struct lm_operand operands[2], struct lm_reply *reply, struct lm_error *err)
{
	size_t weaker = claim_of(&operands[1]) >= claim_of(&operands[0]);
	for (size_t i = 0; i < 2 && !reply->settings.process; i++) {
		struct lm_operand *own = &operands[weaker ^ i];
		const char *name = of_process(own, "name"),
			   *wanted = of_process(&operands[!(weaker ^ i)], "name");
		if (!name || !wanted || strcmp(name, wanted) == 0)
			return 0;
		if (!own->piped && own->suite.tests.count != 1)
			continue;
		json_t *report;
		int rc = analyse(own, wanted, reply, err, &report);
		if (rc == LM_EUSAGE)
			continue;
		if (rc)
			return rc;
		lm_note("analysed %s in %s too, as on the other side", wanted, own->path);
		json_decref(own->report);
		own->report = report;
	}
	return 0;
}

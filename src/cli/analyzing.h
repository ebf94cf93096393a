/* analyzing.h - what the commands that analyse traces share: their notes and warnings. */
#ifndef LM_CLI_ANALYZING_H
#define LM_CLI_ANALYZING_H

#include "analysis/subject.h"
#include "analysis/suite.h"
#include "cli/reading.h"
#include "report/page.h"
#include "report/report_json.h"

/* For the option table of a command that takes a directory of traces. */
/* clang-format off */
#define LM_TEST_OPTION { "test", 0, "GLOB", "only these of Macrobenchmark's tests, such as '*_coldStart'" }
/* clang-format on */

/* lm_repeats_init for the one test that the paths hold, under the call's lm_reading_options, with a
 * progress bar. Tells standard error of lost data, automatic choices and warnings. Call
 * lm_repeats_deinit whatever the result. */
int lm_analyzing_repeats(struct lm_repeats *repeats, const struct lm_call *call,
			 const struct lm_catalog *catalog, const char *const *paths, size_t count,
			 struct lm_error *err);

/* lm_report_create, telling standard error of the warnings that placing adds. */
int lm_analyzing_merge(const struct lm_repeats *repeats, struct lm_error *err, json_t **ret);

/* The report of every test and of Macrobenchmark's results; with no traces, only `benchmarks`. */
int lm_analyzing_suite(const struct lm_suite *suite, const struct lm_catalog *catalog,
		       const struct lm_read_options *options, struct lm_error *err, json_t **ret);

/* That for some paths, which must hold a trace. Writes no file. */
int lm_analyzing_report(const struct lm_call *call, const struct lm_catalog *catalog,
			const char *const *paths, size_t count, struct lm_error *err, json_t **ret);

/* Tells standard error of the automatic choices and warnings of repeats made another way. */
int lm_analyzing_announce(const struct lm_repeats *repeats, struct lm_error *err);

typedef void lm_render_fn(const json_t *document, const struct lm_page *page);

/* Prints a document: as JSON under --json, else as `render` shows it. */
int lm_print_document(const struct lm_call *call, const json_t *document, lm_render_fn *render,
		      struct lm_error *err);

/* One trace, with its process chosen, for the commands that look at it as a whole. Must not move.
 */
struct lm_opened {
	struct lm_settings settings;
	struct lm_reading reading;
	struct lm_trace *trace;
	struct lm_subject subject;
};

/* Loads the trace that is the call's first operand. `settings` must be loaded and the rest zeroed.
 * Says what was lost and which process was chosen. Call deinit whatever the result. */
int lm_opened_load(struct lm_opened *opened, const struct lm_call *call, struct lm_error *err);

/* Frees the settings too. */
void lm_opened_deinit(struct lm_opened *opened);

#endif

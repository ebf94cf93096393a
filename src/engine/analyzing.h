/* analyzing.h - what the commands that run the detectors share. The host hears of lost data, of
 * automatic choices and of warnings.
 */
#ifndef LM_ENGINE_ANALYZING_H
#define LM_ENGINE_ANALYZING_H

#include "analysis/suite.h"
#include "engine/reply.h"

/* For the option table of a command that takes a directory of traces. */
/* clang-format off */
#define LM_TEST_OPTION { "test", 0, "GLOB", "only these of Macrobenchmark's tests, such as '*_coldStart'" }
/* clang-format on */

/* Sets the reply's repeats to those of its loaded trace. */
int lm_analyzing_loaded(struct lm_reply *reply, const struct lm_catalog *catalog,
			struct lm_error *err);

/* Sets them to those of the one test that the operands hold. */
int lm_analyzing_repeats(struct lm_reply *reply, struct lm_error *err);

/* The report of the reply's repeats. */
int lm_analyzing_merge(const struct lm_reply *reply, struct lm_error *err, json_t **ret);

/* The report of every test and of Macrobenchmark's results; with no traces, only `benchmarks`. */
int lm_analyzing_suite(struct lm_reply *reply, const struct lm_suite *suite,
		       const struct lm_catalog *catalog, const struct lm_read_options *options,
		       struct lm_error *err, json_t **ret);

/* That for the operands, which must hold a trace. */
int lm_analyzing_report(struct lm_reply *reply, struct lm_error *err, json_t **ret);

/* The timeline of the reply's repeats: of several, the one whose length is the median. */
int lm_analyzing_write_page(struct lm_reply *reply, const char *title, FILE *out,
			    struct lm_error *err);

#endif

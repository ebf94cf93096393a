/* suite.h - the traces that some paths stand for, told apart by the test that recorded them.
 *
 * Macrobenchmark writes the iterations of all its tests into one folder for each device, deep in
 * the build's outputs, as CLASS_METHOD_iter000_DATE.perfetto-trace. Only those of one test on one
 * device are repeats of each other. Any other traces are repeats of one test without a name.
 */
#ifndef LM_SUITE_H
#define LM_SUITE_H

#include "base/directory.h"
#include "read/source.h"

struct lm_test {
	const char *name; /* may be NULL; opens with its folder if another has the same test */
	struct lm_paths traces;
};

struct lm_suite {
	LM_VEC(struct lm_test) tests;	  /* by name */
	struct lm_paths results;	  /* benchmarkData.json files */
	const char *mapping, *method_map; /* the build's, if they lie beside its traces */
	struct lm_arena arena;
};

/* `paths` are traces, archives of runs or directories. A directory with no traces of its own is
 * searched for Macrobenchmark's files. With a `pattern`, keeps the tests that match it. Fails with
 * LM_EINPUT on a directory that holds nothing, and with LM_EUSAGE if no test matches. Call deinit
 * whatever the result. */
int lm_suite_init(struct lm_suite *suite, const char *const *paths, size_t count,
		  const char *pattern, const struct lm_read_options *options, struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_suite_deinit(struct lm_suite *suite);

/* For work that takes one test's traces. Fails, listing the tests, if there are several. */
int lm_suite_only_test(const struct lm_suite *suite, struct lm_error *err,
		       const struct lm_test **ret);

#endif

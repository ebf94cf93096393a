/* trace_set.h - a scenario's repeats in a folder: SCENARIO_iter000.perfetto-trace and on.
 *
 * A trace gets its name only when it is whole, and the scenario's previous set moves to a folder of
 * its own only when the first new one is. Nothing is ever deleted.
 */
#ifndef LM_TRACE_SET_H
#define LM_TRACE_SET_H

#include "base/arena.h"
#include "base/vec.h"
#include "record/logger.h"

#define LM_TRACE_EXTENSION ".perfetto-trace"

struct lm_trace_set {
	const char *folder, *scenario; /* borrowed */
	const struct lm_logger *logger;
	const char *arriving; /* where the next trace is to be written */
	LM_VEC(const char *) paths;
	struct lm_span test; /* the last that was added; borrowed */
	size_t repeats;	     /* of that test */
	struct lm_arena arena;
};

/* Makes the folder. Call deinit whatever the result; it accepts a zeroed struct. */
int lm_trace_set_init(struct lm_trace_set *set, const char *folder, const char *scenario,
		      const struct lm_logger *logger, struct lm_error *err);
void lm_trace_set_deinit(struct lm_trace_set *set);

/* Makes the file at `arriving` the next repeat. Where a scenario runs several tests, those of each
 * follow each other and are called SCENARIO@TEST_iter000, so that they are not merged. Otherwise
 * `test` is empty. */
int lm_trace_set_add(struct lm_trace_set *set, struct lm_span test, struct lm_error *err);

#endif

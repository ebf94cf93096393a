/* repeats.h - several recordings of one scenario, analysed side by side.
 *
 * Each thread holds one trace at a time and keeps only its result, so memory does not grow with
 * the number of repeats. Results are in the order of the paths, whichever thread made them.
 */
#ifndef LM_REPEATS_H
#define LM_REPEATS_H

#include "analysis/result.h"
#include "base/directory.h"

struct lm_repeats {
	const struct lm_catalog *catalog;
	LM_VEC(struct lm_result *) results; /* never empty after a success */
	LM_VEC(const char *) skipped;	    /* why each of the other traces was left out */
	struct lm_arena arena;
};

/* Told of each trace once it is read, from any thread. */
typedef void lm_read_observer(const struct lm_source *source);

/* `paths` are one or more traces; see suite.h. A trace that cannot be read, or that lacks the
 * process that was named, is skipped; it is an error only if all are. `options` and `observer` may
 * be NULL. The catalog must outlive the repeats. Call deinit whatever the result. */
int lm_repeats_init(struct lm_repeats *repeats, const struct lm_catalog *catalog,
		    const struct lm_paths *paths, const struct lm_read_options *options,
		    lm_read_observer *observer, struct lm_error *err);

/* The same for one trace that is loaded already. It is not needed afterwards. */
int lm_repeats_init_loaded(struct lm_repeats *repeats, const struct lm_catalog *catalog,
			   struct lm_trace *trace, struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_repeats_deinit(struct lm_repeats *repeats);

/* The first result that has a process, else the first. */
const struct lm_result *lm_repeats_first(const struct lm_repeats *repeats);

#endif

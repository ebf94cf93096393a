/* runs.h - whether the traces in an archive are separate runs, or the parts of one recording.
 *
 * Parts are recorded at the same time, each by threads of its own.
 */
#ifndef LM_RUNS_H
#define LM_RUNS_H

#include "base/directory.h"
#include "read/source.h"

/* Adds a path for each trace if `path` is an archive of separate runs, else `path` itself. False
 * when out of memory. */
bool lm_runs_list(const char *path, const struct lm_read_options *options, struct lm_arena *arena,
		  struct lm_paths *paths);

/* When a trace was recorded, and of whom. A zeroed struct is empty. */
struct lm_run_outline {
	struct lm_sink sink;
	int64_t first, last;
	uint64_t events;
	LM_VEC(uint64_t) threads; /* the pid and tid of those with slices */
	struct lm_map seen;
};

/* False if the source has no events, or cannot be read. The outline must be empty. */
bool lm_run_outline_read(struct lm_source *source, struct lm_run_outline *outline);
void lm_run_outline_deinit(struct lm_run_outline *outline);

bool lm_runs_are_separate(const struct lm_run_outline *a, const struct lm_run_outline *b);

#endif

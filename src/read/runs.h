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

#endif

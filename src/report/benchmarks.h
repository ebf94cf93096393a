/* benchmarks.h - Macrobenchmark's benchmarkData.json, as the `benchmarks` of report.json.
 *
 * Each metric becomes a row with a value for each iteration. A sampled metric has many samples in
 * an iteration, such as one for each frame. Those are no repeats of each other, so it becomes a row
 * for each of the percentiles that Macrobenchmark prints, taken within each iteration.
 */
#ifndef LM_BENCHMARKS_H
#define LM_BENCHMARKS_H

#include "base/error.h"
#include "render/document.h"

/* These append a file's tests to *benchmarks, which they make if it is NULL, and fail with
 * LM_EINPUT. The caller releases it whatever the result. */
int lm_benchmarks_parse(const char *name, struct lm_span bytes, struct lm_error *err,
			json_t **benchmarks);
int lm_benchmarks_load(const char *path, struct lm_error *err, json_t **benchmarks);

#endif

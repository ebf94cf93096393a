/* report_load.h - a saved report, read back and checked.
 *
 * Unknown keys are ignored, and most known ones may be absent or null. But a key that is there has
 * the type that the schema gives it, so whoever uses a loaded report need not check types again.
 */
#ifndef LM_REPORT_LOAD_H
#define LM_REPORT_LOAD_H

#include "base/error.h"
#include "render/document.h"

/* Tells a report from a trace, JSON ones included, by how the bytes begin. */
bool lm_is_report(struct lm_span bytes);

/* These fail with LM_EINPUT. The caller releases *ret with json_decref(). `name` is for messages;
 * the path "-" is standard input. */
int lm_report_parse(const char *name, struct lm_span bytes, struct lm_error *err, json_t **ret);
int lm_report_load(const char *path, struct lm_error *err, json_t **ret);

/* The same for Macrobenchmark's benchmarkData.json; see benchmarks.h. */
bool lm_is_benchmark_data(struct lm_span bytes);
int lm_benchmark_data_parse(const char *name, struct lm_span bytes, struct lm_error *err,
			    json_t **ret);

/* The detector of this name, or NULL. */
const json_t *lm_report_detector(const json_t *report, const char *name);

/* Whether a detector, which may be NULL, ran and had the data that it needs. */
bool lm_detector_looked(const json_t *detector);

/* The key that holds a row's metric: "self_ms" if it has one, else "total_ms". */
const char *lm_row_metric(const json_t *row);

#endif

/* report_json_parts.h - the parts of report.json, for report_json.c. Each is NULL when out of
 * memory. */
#ifndef LM_REPORT_JSON_PARTS_H
#define LM_REPORT_JSON_PARTS_H

#include "report/report_places.h"

/* `numbers` has room for one of each repeat. */
json_t *lm_report_window(const struct lm_repeats *repeats, double *numbers);
json_t *lm_report_environment(const struct lm_repeats *repeats, double *numbers);

json_t *lm_report_markers(struct lm_placing_job *job);
json_t *lm_report_detectors(struct lm_placing_job *job);

/* Of the values that are not NaN, of which there must be one. */
json_t *lm_report_spread(const double *values, size_t count);

#endif

/* report_measures.h - the `measures` of report.json: each source's rows, with a value per repeat.
 */
#ifndef LM_REPORT_MEASURES_H
#define LM_REPORT_MEASURES_H

#include "analysis/merge.h"
#include "report/report_json.h"

/* NULL when out of memory. */
json_t *lm_report_measures(const struct lm_repeats *repeats);

/* One of their rows. */
json_t *lm_report_measured(struct lm_merged *merged, const struct lm_merged_row *row);

#endif

/* report_places.h - from the rows of a report to lines of the checkout.
 *
 * Placing works on the merged document and changes none of its numbers. The checkout is indexed
 * only if some row names code. All Java frames of a report are retraced as one batch.
 */
#ifndef LM_REPORT_PLACES_H
#define LM_REPORT_PLACES_H

#include "report/report_json.h"

/* Fills each row's `places` and `code`, sets `retraced`, and appends to `warnings`. */
int lm_report_place(const struct lm_repeats *repeats, json_t *report, struct lm_error *err);

#endif

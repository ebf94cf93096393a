/* report_json.h - traces in, the report out, as the document that report.json holds. */
#ifndef LM_REPORT_JSON_H
#define LM_REPORT_JSON_H

#include <jansson.h>

#include "analysis/repeats.h"

#define LM_REPORT_SCHEMA 1

/* Merges the repeats. The caller releases *ret with json_decref(). */
int lm_report_create(const struct lm_repeats *repeats, struct lm_error *err, json_t **ret);

/* Appends a document as lagmap writes them all: indented, keys in the order they were set,
 * numbers in their shortest form, and a final line end. */
void lm_json_dump(const json_t *document, struct lm_buf *out);

#endif

/* report_json.h - traces in, the report out, as the document that report.json holds. */
#ifndef LM_REPORT_JSON_H
#define LM_REPORT_JSON_H

#include "analysis/repeats.h"
#include "render/document.h"

#define LM_REPORT_SCHEMA 1

/* Merges the repeats and places their rows. The caller releases *ret with json_decref(). */
int lm_report_create(const struct lm_repeats *repeats, struct lm_error *err, json_t **ret);

/* The same for a trace that is in memory and has no path to open. `options` may be NULL. */
int lm_report_from_memory(const struct lm_catalog *catalog, const char *name, struct lm_span bytes,
			  const struct lm_read_options *options, struct lm_error *err,
			  json_t **ret);

/* Parts that other documents share. NULL when out of memory. */
json_t *lm_report_warnings(const struct lm_repeats *repeats);
json_t *lm_report_loss(const char *trace, const struct lm_loss *loss);
json_t *lm_report_losses_of(const struct lm_source *source);
json_t *lm_report_process(const struct lm_subject *subject);

#endif

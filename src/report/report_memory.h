/* report_memory.h - the report of a trace that is in memory and has no path to open. */
#ifndef LM_REPORT_MEMORY_H
#define LM_REPORT_MEMORY_H

#include "report/report_json.h"

/* `options` may be NULL. The caller releases *ret with json_decref(). */
int lm_report_from_memory(const struct lm_catalog *catalog, const char *name, struct lm_span bytes,
			  const struct lm_read_options *options, struct lm_error *err,
			  json_t **ret);

#endif

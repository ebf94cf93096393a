#include "report/report_memory.h"

int lm_report_from_memory(const struct lm_catalog *catalog, const char *name, struct lm_span bytes,
			  const struct lm_read_options *options, struct lm_error *err, json_t **ret)
{
	struct lm_source *source;
	struct lm_trace *trace;
	int rc = lm_source_open_memory(name, bytes, options, err, &source);
	if (rc || (rc = lm_trace_create(source, err, &trace)))
		return rc;

	struct lm_repeats repeats;
	rc = lm_repeats_init_loaded(&repeats, catalog, trace, err);
	if (!rc)
		rc = lm_report_create(&repeats, err, ret);
	lm_repeats_deinit(&repeats);
	lm_trace_destroy(trace);
	return rc;
}

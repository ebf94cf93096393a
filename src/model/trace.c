#include "model/trace.h"

#include <stdlib.h>

#include "model/kernel_events.h"
#include "model/model.h"

struct lm_trace *lm_trace_create_empty(struct lm_source *source)
{
	struct lm_trace *trace = calloc(1, sizeof(*trace));
	if (!trace)
		return NULL;
	trace->arg_sets = calloc(1, sizeof(*trace->arg_sets));
	trace->emitters = calloc(1, sizeof(*trace->emitters));
	if (!trace->arg_sets || !trace->emitters || !lm_tables_init(trace)) {
		lm_trace_destroy(trace);
		return NULL;
	}
	trace->source = source;
	trace->strings = source->strings;
	return trace;
}

int lm_trace_create(struct lm_source *source, struct lm_error *err, struct lm_trace **ret)
{
	struct lm_trace *trace = lm_trace_create_empty(source);
	if (!trace) {
		lm_source_destroy(source);
		return lm_fail_memory(err);
	}
	struct lm_model *model = lm_model_create(trace);
	int rc = model ? lm_source_read(source, &model->sink, err) : lm_fail_memory(err);
	if (!rc) {
		lm_model_end_orphans(model);
		rc = lm_model_finish(model, err);
	}
	lm_model_destroy(model);
	if (rc)
		lm_trace_destroy(trace);
	else
		*ret = trace;
	return rc;
}

void lm_trace_destroy(struct lm_trace *trace)
{
	if (!trace)
		return;
	if (trace->emitters)
		lm_vec_deinit(&trace->emitters->changes);
	free(trace->emitters);
	lm_arg_sets_destroy(trace->arg_sets);
	lm_tables_deinit(trace);
	lm_source_destroy(trace->source);
	free(trace);
}

int lm_trace_load(const char *path, const struct lm_read_options *options, struct lm_error *err,
		  struct lm_trace **ret)
{
	struct lm_source *source;
	int rc = lm_source_open(path, options, err, &source);
	return rc ? rc : lm_trace_create(source, err, ret);
}

#include "model/trace.h"

#include <stdlib.h>

#include "model/kernel_events.h"
#include "model/model.h"

static bool init_tables(struct lm_trace *trace)
{
	bool is_kept = true;
#define LM_PLAIN(type, name) LM_COLUMN(rows, name, type, 0),
#define LM_SORTED(type, name) LM_COLUMN(rows, name, type, LM_COLUMN_SORTED),
#define LM_OPTIONAL(type, name) LM_COLUMN(rows, name, type, LM_COLUMN_OPTIONAL),
#define LM_TABLE(tag, member, ...) \
	{ \
		typedef struct tag rows; \
		static const struct lm_column columns[] = { __VA_ARGS__ }; \
		is_kept &= lm_table_init(&trace->member.table, columns, LM_COUNT(columns)); \
	}
#define LM_TABLE_LIKE(tag, member, of) \
	is_kept &= lm_table_init(&trace->member.table, trace->of.table.columns, \
				 trace->of.table.column_count);
#include "model/tables.def"
	return is_kept;
}

struct lm_trace *lm_trace_create_empty(struct lm_source *source)
{
	struct lm_trace *trace = calloc(1, sizeof(*trace));
	if (!trace)
		return NULL;
	pthread_mutex_init(&trace->decoding, NULL);
	trace->arg_sets = calloc(1, sizeof(*trace->arg_sets));
	trace->emitters = calloc(1, sizeof(*trace->emitters));
	if (!trace->arg_sets || !trace->emitters || !init_tables(trace)) {
		lm_trace_destroy(trace);
		return NULL;
	}
	trace->source = source;
	trace->strings = source->strings;
	return trace;
}

/* Leaves the source to the caller when it fails. */
static int fill(struct lm_source *source, bool may_restart, struct lm_error *err,
		struct lm_trace **ret)
{
	struct lm_trace *trace = lm_trace_create_empty(source);
	if (!trace)
		return lm_fail_memory(err);
	struct lm_model *model = lm_model_create(trace);
	if (model)
		model->sink.may_restart = may_restart;
	int rc = model ? lm_source_read(source, &model->sink, err) : lm_fail_memory(err);
	if (!rc) {
		lm_model_end_orphans(model);
		rc = lm_model_finish(model, err);
	}
	lm_model_destroy(model);
	if (!rc) {
		*ret = trace;
		return 0;
	}
	trace->source = NULL;
	lm_trace_destroy(trace);
	return rc;
}

int lm_trace_create(struct lm_source *source, struct lm_error *err, struct lm_trace **ret)
{
	int rc = fill(source, true, err, ret);
	if (rc == LM_ERESTART)
		rc = fill(source, false, err, ret);
	if (rc)
		lm_source_destroy(source);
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
#define LM_TABLE(tag, member, ...) lm_table_deinit(&trace->member.table);
#define LM_TABLE_LIKE LM_TABLE
#include "model/tables.def"
	lm_source_destroy(trace->source);
	pthread_mutex_destroy(&trace->decoding);
	free(trace);
}

int lm_trace_load(const char *path, const struct lm_read_options *options, struct lm_error *err,
		  struct lm_trace **ret)
{
	struct lm_source *source;
	int rc = lm_source_open(path, options, err, &source);
	return rc ? rc : lm_trace_create(source, err, ret);
}

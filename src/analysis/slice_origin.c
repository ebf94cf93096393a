#include "analysis/slice_origin.h"

int lm_origin_read(struct lm_trace *trace, uint32_t slice, struct lm_arg_list *args,
		   struct lm_arena *arena, struct lm_error *err, struct lm_origin *ret)
{
	const uint32_t *sets = trace->slices.arg_set_id;
	if (!sets || sets[slice] == LM_NONE)
		return 0;
	int rc = lm_trace_args(trace, sets[slice], err, args);
	const struct lm_arg *file = lm_arg_find(args, lm_span_of("source.file_name"));
	const struct lm_arg *line = lm_arg_find(args, lm_span_of("source.line_number"));
	if (rc || !file || file->type != LM_ARG_STRING)
		return rc;
	const struct lm_origin origin = {
		.location = lm_arena_copy(arena,
					  lm_str_span(trace->strings, trace->slices.name[slice])),
		.path = lm_arena_copy(arena, file->text),
		.line = line && line->integer > 0 && line->integer <= INT32_MAX
				? (uint32_t)line->integer
				: 0,
	};
	if (!origin.location || !origin.path)
		return lm_fail_memory(err);
	*ret = origin;
	return 0;
}

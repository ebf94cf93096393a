#include "export/slice_details.h"

#include "model/arg_sets.h"
#include "wire/code_address.h"

void lm_details_deinit(struct lm_slice_details *details)
{
	lm_buf_deinit(&details->bytes);
	lm_arg_list_deinit(&details->args);
	lm_arg_tree_deinit(&details->tree);
}

/* Nothing lists the events of a plan's trace, so its lock, on which the workers would take turns,
 * is not needed. Whether the input has shrunk is checked once, at the end. */
size_t lm_details_count_args(struct lm_slice_details *details, uint32_t slice)
{
	uint32_t set = details->trace->slices.arg_set_id[slice];
	if (set == LM_NONE)
		return 0;
	const struct lm_arg_sets *sets = details->trace->arg_sets;
	lm_arg_list_clear(&details->args);
	for (const struct lm_args_piece *piece = &sets->first_pieces.items[set]; piece;
	     piece = lm_args_next(sets, piece))
		lm_args_put(details->trace, piece, sets->compact_events.items, &details->args);
	details->bytes.failed |= details->args.failed;
	return details->args.args.count;
}

const struct lm_arg_node *lm_details_args(struct lm_slice_details *details, uint32_t slice)
{
	if (!lm_details_count_args(details, slice))
		return NULL;
	details->bytes.failed |= !lm_arg_tree_build(&details->tree, &details->args);
	return details->bytes.failed ? NULL : details->tree.nodes.items;
}

struct lm_span lm_details_name(struct lm_slice_details *details, uint32_t slice)
{
	const struct lm_trace *trace = details->trace;
	struct lm_span name = lm_str_span(trace->strings, trace->slices.name[slice]);
	if (!name.at || !memchr(name.at, '+', name.size) || !lm_details_count_args(details, slice))
		return name;
	const struct lm_arg *full = lm_arg_find(&details->args, lm_span_of("source.function_name"));
	struct lm_code_address address;
	return full && full->type == LM_ARG_STRING && lm_code_address_parse(full->text, &address) &&
			       lm_span_equal(address.short_name, name)
		       ? full->text
		       : name;
}

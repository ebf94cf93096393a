/* slice_details.h - the part of each slice's output that depends on no other: its name and its
 * arguments. Decoding those from the input is most of a slice's cost, so any thread may do it for a
 * run of slices. A zeroed struct with a trace is ready.
 */
#ifndef LM_SLICE_DETAILS_H
#define LM_SLICE_DETAILS_H

#include "export/arg_tree.h"
#include "model/trace.h"

#define LM_DETAILED_SLICES 4096

struct lm_slice_details {
	struct lm_trace *trace;
	uint32_t first, end; /* the slices in `bytes` */
	struct lm_buf bytes; /* also fails if memory ran out for anything else */
	size_t starts[LM_DETAILED_SLICES + 1];
	uint64_t omitted_args;
	struct lm_arg_list args;
	struct lm_arg_tree tree;
};

void lm_details_deinit(struct lm_slice_details *details);

/* Decodes a slice's arguments into `args`, and returns how many there are. */
size_t lm_details_count_args(struct lm_slice_details *details, uint32_t slice);

/* The nodes of a slice's arguments, valid until the next call; NULL if it has none. */
const struct lm_arg_node *lm_details_args(struct lm_slice_details *details, uint32_t slice);

/* The slice's name for a format without source locations: a function that symbolizing could not
 * name gets its full address back. Valid until the next call. */
struct lm_span lm_details_name(struct lm_slice_details *details, uint32_t slice);

#endif

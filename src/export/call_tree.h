/* call_tree.h - a trace's time on or off the CPUs, summed by thread and stack, for flame graphs.
 *
 * Stacks are the sampled ones where there are such, and else the open slices.
 */
#ifndef LM_CALL_TREE_H
#define LM_CALL_TREE_H

#include <stdio.h>

#include "model/trace.h"

/* A root is a thread's name. A caller comes before its callees. */
struct lm_call_node {
	uint32_t parent;
	lm_str name, file;
	int32_t line;
	int64_t count, weight; /* of the node itself, without its callees */
};

struct lm_call_tree {
	const struct lm_trace *trace;
	LM_VEC(struct lm_call_node) nodes;
	struct lm_map node_ids;
	const char *what, *unit; /* of the weights */
	bool failed;
};

/* Fails with LM_ENOANSWER if the trace has no such time. Call deinit whatever the result. */
int lm_call_tree_init(struct lm_call_tree *tree, const struct lm_trace *trace, bool is_off_cpu,
		      struct lm_error *err);
void lm_call_tree_deinit(struct lm_call_tree *tree);

/* The caller checks the stream for errors. */
int lm_call_tree_write_folded(const struct lm_call_tree *tree, FILE *stream, struct lm_error *err);
int lm_call_tree_write_pprof(const struct lm_call_tree *tree, FILE *stream, struct lm_error *err);

#endif

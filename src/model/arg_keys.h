/* arg_keys.h - which keys each arg set has, learnt without decoding most of them.
 *
 * A shape is a list of keys: a shorter shape and one more. Shape 0 is the empty list, and a shape's
 * number is above that of the shorter one. Traces have millions of sets, but few shapes.
 */
#ifndef LM_ARG_KEYS_H
#define LM_ARG_KEYS_H

#include "model/trace.h"

struct lm_arg_shape {
	uint32_t shorter, size;
	lm_str key; /* the last */
};

/* Zeroed, it knows no set. */
struct lm_arg_keys {
	LM_VEC(uint32_t) shape_of_set;
	LM_VEC(struct lm_arg_shape) shapes;
	struct lm_map by_key;	 /* a shape and a key, to the longer shape */
	struct lm_map by_layout; /* a shape and the layout of a piece, to the shape after it */
	bool is_whole;
};

void lm_arg_keys_deinit(struct lm_arg_keys *keys);

/* Learns more sets: at first those that the trace has, and at the next call those of kernel events,
 * which it reads again but does not list. */
int lm_arg_keys_extend(struct lm_arg_keys *keys, struct lm_trace *trace,
		       struct lm_trace_check check, struct lm_error *err);

#endif

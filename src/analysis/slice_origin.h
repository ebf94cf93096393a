/* slice_origin.h - where a slice itself says that its code is. */
#ifndef LM_SLICE_ORIGIN_H
#define LM_SLICE_ORIGIN_H

#include "model/trace.h"

struct lm_origin {
	const char *location, *path; /* the first is the slice's name */
	uint32_t line;		     /* 0 if it does not say */
};

/* Leaves *ret alone if the slice does not say. `args` is scratch. The texts go to the arena. */
int lm_origin_read(struct lm_trace *trace, uint32_t slice, struct lm_arg_list *args,
		   struct lm_arena *arena, struct lm_error *err, struct lm_origin *ret);

#endif

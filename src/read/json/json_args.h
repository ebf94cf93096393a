/* json_args.h - the "args" object of a JSON event, flattened when somebody asks. */
#ifndef LM_JSON_ARGS_H
#define LM_JSON_ARGS_H

#include "read/arg_list.h"

/* A reader's place for the object at `offset` of its bytes. */
static inline uint64_t lm_json_args_place(size_t offset, bool is_legacy_async)
{
	return (uint64_t)offset << 1 | is_legacy_async;
}

/* Adds one argument per leaf, under keys such as "args.sizes[2]". Those of legacy async events,
 * which Perfetto does not read, begin with "async" and so stay out of queries written for it. */
void lm_json_args(struct lm_span bytes, uint64_t place, struct lm_arg_list *out);

/* The same for the value that `text` begins with, under `key`. */
void lm_json_flatten(struct lm_span text, struct lm_span key, struct lm_arg_list *out);

#endif

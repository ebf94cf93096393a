/* names.h - the name under which a function is recorded: see wire/code_address.h.
 *
 * A name is made at a function's first call and kept for good, so a library may be unloaded before
 * its events are written. Any thread may ask, also from a signal handler or from within an
 * instrumented malloc: nothing here uses the heap, and a known address takes no lock.
 */
#ifndef LM_FUNCTIONS_NAMES_H
#define LM_FUNCTIONS_NAMES_H

#include <stdatomic.h>

#include "wire/span.h"

#define LM_NAME_BUCKET_BITS 15

struct lm_function_name {
	struct lm_function_name *next;
	const void *function;
	const atomic_bool *is_loaded; /* its module; another may since have taken the address */
	char text[];
};

extern struct lm_function_name *_Atomic lm_name_buckets[1 << LM_NAME_BUCKET_BITS];

static inline struct lm_function_name *_Atomic *lm_name_bucket(const void *function)
{
	return &lm_name_buckets[(uint32_t)(uintptr_t)function * 0x9e3779b1u >>
				(32 - LM_NAME_BUCKET_BITS)];
}

/* For lm_function_name. */
const char *lm_function_name_add(const void *function);

/* Never NULL. Keeps errno. */
static inline const char *lm_function_name(const void *function)
{
	const struct lm_function_name *name =
		atomic_load_explicit(lm_name_bucket(function), memory_order_acquire);
	for (; name; name = name->next)
		if (name->function == function &&
		    atomic_load_explicit(name->is_loaded, memory_order_relaxed))
			return name->text;
	return lm_function_name_add(function);
}

#endif

/* resolver.h - from the address in a slice's name to a function, each looked up once.
 *
 * Running out of memory is sticky, and lm_resolver_finish reports it. One thread at a time.
 */
#ifndef LM_SYMBOLS_RESOLVER_H
#define LM_SYMBOLS_RESOLVER_H

#include "symbols/symbolize.h"

struct lm_function {
	const char *name;      /* demangled, without parameters; else module+0xoffset */
	const char *signature; /* with them; NULL if the function has no symbol */
	const char *file;      /* or NULL */
	int line;
};

struct lm_resolver;

/* NULL when out of memory. */
struct lm_resolver *lm_resolver_create(struct lm_symbolize_job *job);

/* Accepts NULL. */
void lm_resolver_destroy(struct lm_resolver *resolver);

/* NULL for a name that is no code address. The result lasts until the next call. */
const struct lm_function *lm_function_of(struct lm_resolver *resolver, struct lm_span name);

/* Fills in the job's results. False if memory ran out at any time. */
bool lm_resolver_finish(struct lm_resolver *resolver);

#endif

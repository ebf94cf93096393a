#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <stdlib.h>

const char *lm_demangle(const char *symbol, bool with_parameters, struct lm_arena *arena)
{
	int options = DMGL_ANSI | (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : DMGL_NO_OPTS);
	const char *bare =
		lm_arena_copy(arena, (struct lm_span){ symbol, 1 + strcspn(symbol + 1, ".@") });
	char *readable = bare ? cplus_demangle_v3(bare, options) : NULL;
	const char *name = readable ? lm_arena_copy(arena, lm_span_of(readable)) : bare;
	free(readable);
	return name;
}

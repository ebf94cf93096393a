#include "symbols/demangle.h"

#include <libiberty/demangle.h>

#include "wire/buf.h"

static void append(const char *text, size_t size, void *out)
{
	lm_buf_append(out, (struct lm_span){ text, size });
}

const char *lm_demangle(const char *symbol, bool with_parameters, struct lm_arena *arena)
{
	int options = DMGL_ANSI | (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : DMGL_NO_OPTS);
	const char *bare =
		lm_arena_copy(arena, (struct lm_span){ symbol, 1 + strcspn(symbol + 1, ".@") });
	/* The variant that allocates cannot tell a want of memory from a C name. */
	struct lm_buf readable = { 0 };
	const char *name = bare;
	if (bare && cplus_demangle_v3_callback(bare, options, append, &readable))
		name = readable.failed ? NULL : lm_arena_copy(arena, lm_buf_span(&readable));
	lm_buf_deinit(&readable);
	return name;
}

bool lm_demangle_frame(struct lm_span *name, struct lm_arena *arena)
{
	/* Go, Java and JITs have dots in their names. */
	if (!lm_span_starts(*name, "_Z")) {
		if (lm_span_find(*name, "@GLIBC"))
			*name = lm_span_split(name, '@');
		return true;
	}
	const char *text = lm_arena_copy(arena, *name);
	text = text ? lm_demangle(text, false, arena) : NULL;
	if (text && lm_span_ends(*name, "@plt"))
		text = lm_arena_printf(arena, "%s@plt", text);
	*name = lm_span_of(text);
	return text;
}

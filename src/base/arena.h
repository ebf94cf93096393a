/* arena.h - many small allocations with one lifetime.
 *
 * Nothing moves and nothing is freed before the arena is. A zeroed struct is an empty arena.
 * One thread at a time.
 */
#ifndef LM_ARENA_H
#define LM_ARENA_H

#include "base/error.h"
#include "wire/span.h"

struct lm_arena {
	struct lm_arena_chunk *chunk; /* the newest, linked to the older ones */
	size_t used;
};

void lm_arena_deinit(struct lm_arena *arena);

/* Forgets every allocation but keeps the newest chunk for reuse. */
void lm_arena_reset(struct lm_arena *arena);

/* Zeroed and aligned to 8 bytes. These three return NULL when out of memory. */
void *lm_arena_alloc(struct lm_arena *arena, size_t size);

/* A NUL-terminated copy. */
char *lm_arena_copy(struct lm_arena *arena, struct lm_span text);
char *lm_arena_printf(struct lm_arena *arena, const char *format, ...) LM_PRINTF(2);

#endif

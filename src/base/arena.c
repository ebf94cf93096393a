#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/block.h"

#define FIRST_CHUNK ((size_t)4 << 10)
#define LARGEST_CHUNK ((size_t)4 << 20)

struct lm_arena_chunk {
	struct lm_arena_chunk *older;
	uint64_t size; /* with this header; 64 bits, so that what follows is aligned */
};

static void free_chunks(struct lm_arena_chunk *chunk)
{
	while (chunk) {
		struct lm_arena_chunk *older = chunk->older;
		lm_block_free(chunk, chunk->size);
		chunk = older;
	}
}

void lm_arena_deinit(struct lm_arena *arena)
{
	free_chunks(arena->chunk);
	*arena = (struct lm_arena){ 0 };
}

void lm_arena_reset(struct lm_arena *arena)
{
	if (!arena->chunk)
		return;
	free_chunks(arena->chunk->older);
	arena->chunk->older = NULL;
	arena->used = sizeof(*arena->chunk);
}

void *lm_arena_alloc(struct lm_arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = (size + 7) & ~(size_t)7;
	struct lm_arena_chunk *chunk = arena->chunk;
	if (!chunk || size > chunk->size - arena->used) {
		size_t total = chunk ? LM_MIN(chunk->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
		total = LM_MAX(total, size + sizeof(*chunk));
		chunk = lm_block_grow(NULL, 0, total);
		if (!chunk)
			return NULL;
		*chunk = (struct lm_arena_chunk){ arena->chunk, total };
		*arena = (struct lm_arena){ chunk, sizeof(*chunk) };
	}
	char *at = (char *)chunk + arena->used;
	arena->used += size;
	return memset(at, 0, size);
}

char *lm_arena_copy(struct lm_arena *arena, struct lm_span text)
{
	char *copy = lm_arena_alloc(arena, text.size + 1);
	if (copy && text.size)
		memcpy(copy, text.at, text.size);
	return copy;
}

char *lm_arena_printf(struct lm_arena *arena, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int size = vsnprintf(NULL, 0, format, args);
	va_end(args);

	char *text = size < 0 ? NULL : lm_arena_alloc(arena, (size_t)size + 1);
	if (text) {
		va_start(args, format);
		vsnprintf(text, (size_t)size + 1, format, args);
		va_end(args);
	}
	return text;
}

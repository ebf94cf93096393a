#include "base/block.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "wire/heap.h"

#define HUGE_PAGE ((size_t)2 << 20)
/* Below this, a block is likely to grow again, and small pages would end up inside it. */
#define SMALL_END_FROM (4 * HUGE_PAGE)

/* Sanitizers watch only what malloc returns. */
#ifdef LM_SANITIZED
#define MAP_FROM (SIZE_MAX - 2 * HUGE_PAGE)
#else
#define MAP_FROM ((size_t)1 << 20)
#endif

static bool is_mapped(size_t size)
{
	return size >= MAP_FROM;
}

static size_t whole_pages(size_t size)
{
	return (size + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1);
}

/* Only a range aligned to the huge page size can be backed by huge pages. */
static char *map_aligned(size_t size)
{
	char *wide = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (wide == MAP_FAILED)
		return NULL;
	size_t head = whole_pages((uintptr_t)wide) - (uintptr_t)wide;
	if (head)
		munmap(wide, head);
	munmap(wide + head + size, HUGE_PAGE - head);
	return wide + head;
}

/* The huge page in which a block ends would be partly wasted. Once a small page lies there, the
 * kernel puts no huge one; advising only a part would split the mapping, which mremap refuses. */
static void advise(char *block, size_t size, size_t huge_from)
{
	madvise(block, whole_pages(size), MADV_NOHUGEPAGE);
	if (size < huge_from)
		return;
	if (size >= SMALL_END_FROM && whole_pages(size) - size >= HUGE_PAGE / 4)
		((volatile char *)block)[size - 1] = 0;
	madvise(block, whole_pages(size), MADV_HUGEPAGE);
}

static void *grow(void *block, size_t old_size, size_t new_size, size_t huge_from)
{
	if (!is_mapped(new_size))
		return lm_realloc(block, new_size ? new_size : 1);
	if (new_size >= SIZE_MAX - 2 * HUGE_PAGE)
		return NULL;
	size_t size = whole_pages(new_size);
	if (is_mapped(old_size) && whole_pages(old_size) == size)
		return block;

	char *grown = map_aligned(size);
	if (!grown)
		return NULL;
	if (is_mapped(old_size) && mremap(block, whole_pages(old_size), size,
					  MREMAP_MAYMOVE | MREMAP_FIXED, grown) == MAP_FAILED) {
		munmap(grown, size);
		return NULL;
	}
	advise(grown, new_size, huge_from);
	if (is_mapped(old_size))
		return grown;
	if (old_size)
		memcpy(grown, block, old_size);
	lm_free(block);
	return grown;
}

void *lm_block_grow(void *block, size_t old_size, size_t new_size)
{
	return grow(block, old_size, new_size, 0);
}

void *lm_block_grow_ahead(void *block, size_t old_size, size_t new_size)
{
	return grow(block, old_size, new_size, 2 * HUGE_PAGE + 1);
}

void lm_block_free(void *block, size_t size)
{
	if (!is_mapped(size))
		lm_free(block);
	else if (block)
		munmap(block, whole_pages(size));
}

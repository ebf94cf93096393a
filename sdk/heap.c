/* heap.c - a mapping for each block. The library has few, and they grow by doubling. */
#include "wire/heap.h"

#include <sys/mman.h>

#include "wire/span.h"

union header {
	size_t size; /* of the mapping */
	max_align_t alignment;
};

void lm_mapped_free(void *block)
{
	union header *header = block;
	if (header)
		munmap(header - 1, header[-1].size);
}

void *lm_mapped_realloc(void *block, size_t size)
{
	const union header *old = block;
	size_t mapped = sizeof(*old) + size;
	union header *header = size < SIZE_MAX / 2 ? mmap(NULL, mapped, PROT_READ | PROT_WRITE,
							  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
						   : MAP_FAILED;
	if (header == MAP_FAILED)
		return NULL;
	header->size = mapped;
	if (old)
		memcpy(header + 1, old, LM_MIN(old[-1].size, mapped) - sizeof(*old));
	lm_mapped_free(block);
	return header + 1;
}

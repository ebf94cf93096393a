#include "base/vec.h"

#include <stdint.h>

bool lm_vec_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
	size_t wanted = *capacity ? *capacity * 2 : 4;
	if (wanted < total)
		wanted = total;
	if (wanted > SIZE_MAX / 2 / item_size)
		return false;

	void *block;
	memcpy(&block, items, sizeof(block));
	block = lm_block_grow_ahead(block, *capacity * item_size, wanted * item_size);
	if (!block)
		return false;
	memcpy(items, &block, sizeof(block));
	*capacity = wanted;
	return true;
}

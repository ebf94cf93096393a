#include "support/unit.h"

uint64_t test_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005u + 1442695040888963407u;
	uint64_t value = (*seed ^ *seed >> 32) * 0xd6e8feb86659fd93u;
	return value ^ value >> 32;
}

uint32_t test_below(uint64_t *seed, uint32_t bound)
{
	return (uint32_t)(test_random(seed) % bound);
}

#include "base/nearest.h"

#include <ctype.h>

#include "wire/span.h"

#define LONGEST 64

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours each count one. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
	uint8_t cost[LONGEST + 1][LONGEST + 1];
	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}
			int best = cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]);
			best = LM_MIN(best, cost[i - 1][j] + 1);
			best = LM_MIN(best, cost[i][j - 1] + 1);
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				best = LM_MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	}
	return cost[rows][columns];
}

void lm_nearest_offer(struct lm_nearest *nearest, const char *candidate)
{
	size_t distance = edit_distance(nearest->typed, candidate);
	if (!nearest->best || distance < nearest->distance) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}

bool lm_nearest_is_close(const struct lm_nearest *nearest)
{
	return nearest->best && nearest->distance <= 1 + strlen(nearest->typed) / 3;
}

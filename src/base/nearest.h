/* nearest.h - the valid name that a mistyped one most likely meant.
 *
 *	struct lm_nearest nearest = { .typed = word };
 *	lm_nearest_offer(&nearest, "analyze");
 */
#ifndef LM_NEAREST_H
#define LM_NEAREST_H

#include <stdbool.h>
#include <stddef.h>

struct lm_nearest {
	const char *typed;
	const char *best; /* borrowed; NULL before the first offer */
	size_t distance;  /* edits between the two, ignoring case */
};

void lm_nearest_offer(struct lm_nearest *nearest, const char *candidate);

/* Whether `best` is close enough to be a slip of the keyboard. */
bool lm_nearest_is_close(const struct lm_nearest *nearest);

#endif

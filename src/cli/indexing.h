/* indexing.h - the checkout of a command that reads sources. */
#ifndef LM_CLI_INDEXING_H
#define LM_CLI_INDEXING_H

#include "source/checkout.h"

/* Draws the progress bar. */
extern const struct lm_checkout_progress lm_indexing_progress;

/* lm_checkout_create() with that bar. Warns of what could not be read. */
int lm_indexing_load(const char *root, struct lm_error *err, struct lm_checkout **ret);

#endif

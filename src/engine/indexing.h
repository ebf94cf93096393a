/* indexing.h - the checkout of a command that reads sources. */
#ifndef LM_ENGINE_INDEXING_H
#define LM_ENGINE_INDEXING_H

#include "source/checkout.h"

/* Tells the host. */
extern const struct lm_checkout_progress lm_indexing_progress;

/* lm_checkout_create() with that. Warns of what could not be read. */
int lm_indexing_load(const char *root, struct lm_error *err, struct lm_checkout **ret);

#endif

/* keys.h - which keys a config may hold, and what each takes. */
#ifndef LM_CONFIG_KEYS_H
#define LM_CONFIG_KEYS_H

#include "config/tree.h"

/* Checks one file's tree, which may be NULL. Fails with LM_EUSAGE, naming the line. */
int lm_config_check_keys(const struct lm_node *root, struct lm_error *err);

#endif

/* keys.h - which keys a config may hold, and what each takes. */
#ifndef LM_CONFIG_KEYS_H
#define LM_CONFIG_KEYS_H

#include "config/tree.h"
#include "wire/buf.h"

/* Checks one file's tree, which may be NULL. Fails with LM_EUSAGE, naming the line. */
int lm_config_check_keys(const struct lm_node *root, struct lm_error *err);

/* Replaces *root by a tree without the keys that mean nothing here, and appends their names and
 * lines to *dropped. False when out of memory. */
bool lm_config_drop_unknown(const struct lm_node **root, struct lm_arena *arena,
			    struct lm_buf *dropped);

#endif

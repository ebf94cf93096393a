/* config_parts.h - the steps of loading a config that have a file of their own. */
#ifndef LM_CONFIG_PARTS_H
#define LM_CONFIG_PARTS_H

#include "config/config.h"
#include "config/tree.h"
#include "wire/buf.h"

/* keys.c: checks one file's tree, which may be NULL. Fails with LM_EUSAGE, naming the line. */
int lm_config_check_keys(const struct lm_node *root, struct lm_error *err);

/* Replaces *root by a tree without the keys that mean nothing here, and appends their names and
 * lines to *dropped. False when out of memory. */
bool lm_config_drop_unknown(const struct lm_node **root, struct lm_arena *arena,
			    struct lm_buf *dropped);

/* overrides.c: adds a checked `detectors` section, which may be NULL. False when out of memory. */
bool lm_overrides_add_section(struct lm_settings *settings, const struct lm_node *detectors,
			      bool applies);

/* Adds one --set, in place of whatever it contradicts. */
int lm_overrides_add_flag(struct lm_settings *settings, const char *assignment,
			  struct lm_error *err);

#endif

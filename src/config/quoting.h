/* quoting.h - names written into a config, so that loading it gives them back. */
#ifndef LM_CONFIG_QUOTING_H
#define LM_CONFIG_QUOTING_H

#include "wire/buf.h"

/* The length of the character that starts the text if YAML takes it as it is, else 0. */
size_t lm_yaml_printable(struct lm_span text);

/* What goes between double quotes. It is one line, and so suits a comment too. */
void lm_yaml_escape(struct lm_buf *out, struct lm_span text);

/* A glob that matches the name and nothing else, but for `?` in place of a stray byte. */
void lm_glob_escape(struct lm_buf *out, struct lm_span name);

#endif

/* domain_list.h - the sections that a checkout's own code opens, as `lagmap domains` lists them. */
#ifndef LM_DOMAIN_LIST_H
#define LM_DOMAIN_LIST_H

#include "render/document.h"
#include "source/checkout.h"

bool lm_domain_list_is_empty(const struct lm_checkout *checkout);

/* NULL when out of memory. */
json_t *lm_domain_list_json(const struct lm_checkout *checkout);

/* Appends a `domains:` section for lagmap.yml. If there is none, appends comments that name the
 * `top` largest modules. */
void lm_domain_list_put_yaml(const struct lm_checkout *checkout, size_t top, struct lm_buf *out);

#endif

/* comparison_page.h - a comparison for people, made from its JSON document and nothing else. */
#ifndef LM_COMPARISON_PAGE_H
#define LM_COMPARISON_PAGE_H

#include "render/text_page.h"

/* As Markdown it is meant for a pull request: the outcome comes first, and the table is cut to
 * what a comment can hold. */
void lm_comparison_render(const json_t *comparison, const struct lm_page *page);

/* Appends the name of one of its rows. */
void lm_comparison_put_where(struct lm_buf *text, const json_t *row);

#endif

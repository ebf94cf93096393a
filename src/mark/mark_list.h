/* mark_list.h - what `lagmap mark` prints: a plan, applied or not, or what was removed. */
#ifndef LM_MARK_LIST_H
#define LM_MARK_LIST_H

#include "mark/edit.h"
#include "render/text_page.h"

/* Both are NULL when out of memory. */
json_t *lm_mark_list_plan(const struct lm_mark_plan *plan, bool was_applied);
json_t *lm_mark_list_removal(const struct lm_removal *removal);

void lm_mark_list_render_plan(const json_t *plan, const struct lm_page *page);
void lm_mark_list_render_removal(const json_t *removal, const struct lm_page *page);

#endif

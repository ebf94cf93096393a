/* why_view.h - the answers of why_json.h, laid out for people. */
#ifndef LM_WHY_VIEW_H
#define LM_WHY_VIEW_H

#include "report/page.h"

/* The episode, its causes, and how a usual occurrence spends its time. */
void lm_why_render_answer(const json_t *answer, const struct lm_page *page);

/* A line for each entry of a `missing` array. */
void lm_why_render_missing(const json_t *missing, const struct lm_page *page);

void lm_why_render(const json_t *document, const struct lm_page *page);

#endif

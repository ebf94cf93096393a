/* why_view.h - the answers of why_json.h, laid out for people. */
#ifndef LM_WHY_VIEW_H
#define LM_WHY_VIEW_H

#include "render/text_page.h"

/* The episode, its causes, and how a usual occurrence spends its time. */
void lm_why_render_answer(const json_t *answer, bool names_trace, const struct lm_page *page);

/* One cause with its share of `whole` milliseconds, and the way to it. */
void lm_why_render_cause(const json_t *cause, const json_t *answer, double whole,
			 const struct lm_page *page);

/* Says that an answer is no episode, and what it is. It may be NULL. */
void lm_why_render_stand_in(const json_t *answer, const struct lm_page *page);

void lm_why_render(const json_t *document, const struct lm_page *page);

#endif

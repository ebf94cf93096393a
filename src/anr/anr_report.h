/* anr_report.h - the document of `lagmap anr`, and its text for people. */
#ifndef LM_ANR_REPORT_H
#define LM_ANR_REPORT_H

#include "anr/anr.h"
#include "render/text_page.h"

int lm_anr_report_create(const struct lm_anr *anr, struct lm_error *err, json_t **ret);

/* As plain text only. */
void lm_anr_report_render(const json_t *report, const struct lm_page *page);

#endif

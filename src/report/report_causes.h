/* report_causes.h - what opens a report: the worst episodes of all repeats, and the causes that
 * add up to most over every episode. */
#ifndef LM_REPORT_CAUSES_H
#define LM_REPORT_CAUSES_H

#include "render/text_page.h"
#include "report/report_places.h"

/* The keys that report.json has for them, with each cause listed in the job. NULL when out of
 * memory. */
json_t *lm_report_causes(struct lm_placing_job *job);

/* Shows at most `most` causes. False if the report has nothing of the kind. */
bool lm_report_render_causes(const json_t *report, size_t most, const struct lm_page *page);

#endif

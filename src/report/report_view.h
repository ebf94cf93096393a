/* report_view.h - one part of a saved report, for people or as JSON. */
#ifndef LM_REPORT_VIEW_H
#define LM_REPORT_VIEW_H

#include "render/text_page.h"

/* With no part chosen, the view is of the whole: one line for each detector. */
struct lm_view {
	const char *const *detectors;
	size_t detector_count;
	bool window, markers;
	size_t top; /* rows of each table; 0 for a few on a page, and for all in JSON */
};

/* A document with the report's keys, less those of the parts and the rows that were not chosen. If
 * it lacks any, its kind is "view". Fails with LM_EUSAGE for a detector that is not there. The
 * caller releases *ret with json_decref(). */
int lm_view_select(const struct lm_view *view, const json_t *report, struct lm_error *err,
		   json_t **ret);

/* The report must be one that lm_view_select has accepted the view for. */
void lm_view_render(const struct lm_view *view, const json_t *report, const struct lm_page *page);

#endif

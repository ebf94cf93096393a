/* timeline.h - the timeline page: a trace and its findings in one HTML file. */
#ifndef LM_TIMELINE_H
#define LM_TIMELINE_H

#include <jansson.h>

#include "analysis/repeats.h"

struct lm_timeline {
	struct lm_trace *trace;
	const char *title;
	const struct lm_repeats *repeats;
	const struct lm_result *result; /* the one of those that is this trace's */
	const json_t *report;		/* made from the repeats */
	struct lm_why *why;		/* about the trace, and the result's process */
};

/* Fails with LM_EINPUT if the trace has more events than a browser can hold. */
int lm_timeline_check(const struct lm_trace *trace, struct lm_error *err);

/* The trace's own events, encoded. They need no analysis, and so may be made beside one. */
struct lm_timeline_body;

/* Makes that check too. The trace must outlive the body. */
int lm_timeline_body_create(struct lm_trace *trace, struct lm_error *err,
			    struct lm_timeline_body **ret);

/* Accepts NULL. */
void lm_timeline_body_destroy(struct lm_timeline_body *body);

/* A body serves one page. Write errors are left on the stream. */
int lm_timeline_write(const struct lm_timeline *timeline, struct lm_timeline_body *body, FILE *out,
		      struct lm_error *err);

#endif

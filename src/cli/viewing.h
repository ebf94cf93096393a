/* viewing.h - what the commands that write a timeline page share. */
#ifndef LM_CLI_VIEWING_H
#define LM_CLI_VIEWING_H

#include "cli/analyzing.h"

/* Reads a trace file of any format, analyses it under the call's flags for reading and for the
 * settings, if it has any, and writes the page. `title` names the trace there. Warns of lost data.
 * Fails with LM_EINPUT on a trace too large for a page. */
int lm_viewing_write(const struct lm_call *call, const char *trace, const char *title,
		     const char *page, struct lm_error *err);

/* An analysis that can still be shown as a page. Must be zeroed at first, and must not move. */
struct lm_viewed {
	struct lm_reading reading;
	struct lm_trace *trace; /* NULL until the page is written, if there are several */
	struct lm_repeats repeats;
	json_t *report;
};

/* Analyses the call's operands. Call deinit whatever the result. */
int lm_viewed_analyse(struct lm_viewed *viewed, const struct lm_call *call,
		      const struct lm_catalog *catalog, struct lm_error *err);

/* Of several repeats, the page shows the one whose length is the median. A NULL `title` stands for
 * the trace's file name. */
int lm_viewed_write(struct lm_viewed *viewed, const char *title, FILE *page, struct lm_error *err);

void lm_viewed_deinit(struct lm_viewed *viewed);

#endif

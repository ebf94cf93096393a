/* writers.h - the three formats. Each says which events pass through, and plays the plan. */
#ifndef LM_WRITERS_H
#define LM_WRITERS_H

#include "export/export_plan.h"

struct lm_writer {
	bool (*passes)(struct lm_plan *plan, const struct lm_event *event);
	int (*write)(struct lm_plan *plan, struct lm_error *err);
};

extern const struct lm_writer lm_perfetto_writer, lm_systrace_writer, lm_json_writer;

int lm_write_feed(const struct lm_feed *feed, struct lm_export *export, struct lm_error *err);

/* Counts what neither systrace text nor JSON has a place for. */
void lm_omit_beyond_text(struct lm_plan *plan);

#endif

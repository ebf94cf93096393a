/* record.h - a kernel event as a tracepoint's name and fields, whatever format it came from.
 *
 * Fields have the names of wire/ftrace_schema.h. They are the event's original ones, overruled by
 * its payload: that way an event that a cut made or changed is written like any other, and one that
 * stood in for another (sched_wakeup, sched_stat_iowait) is written as what it meant.
 */
#ifndef LM_RECORD_H
#define LM_RECORD_H

#include "export/plan.h"

/* Meant to be reused. A zeroed struct is empty. */
struct lm_record {
	struct lm_span name;
	struct lm_arg_list fields;
	struct lm_buf scratch;
};

void lm_record_deinit(struct lm_record *record);

/* For a listed kernel event. prev_state is in letters, and a marker is the `buf` of a print. */
void lm_record_fill(struct lm_record *record, struct lm_plan *plan, const struct lm_event *event);

/* The event that read/rules/loss.c turns back into this count. */
void lm_record_fill_loss(struct lm_record *record, struct lm_plan *plan,
			 const struct lm_stat_count *loss);

/* A task_rename. */
void lm_record_fill_rename(struct lm_record *record, struct lm_plan *plan, int32_t tid,
			   lm_str name);

/* A polled CPU frequency is written as the kernel's event, which keeps it on its CPU. */
bool lm_record_is_frequency(const struct lm_plan *plan, uint32_t track);
void lm_record_fill_frequency(struct lm_record *record, struct lm_plan *plan, uint32_t counter_row);

#endif

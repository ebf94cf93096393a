/* kernel_record.h - a kernel event as a tracepoint's name and fields, whatever format it came from.
 *
 * The fields are the event's original ones, under the kernel's names for them, so writers need to
 * know no event by name.
 */
#ifndef LM_KERNEL_RECORD_H
#define LM_KERNEL_RECORD_H

#include "export/export_plan.h"
#include "read/rules/print_fmt.h"
#include "wire/ftrace_schema.h"

/* What all events of one name share. */
struct lm_event_class {
	struct lm_span name;
	const struct lm_ftrace_schema *schema; /* or NULL */
	struct lm_print_fmt format;
	LM_VEC(struct lm_ftrace_field) places; /* the schema's */
	bool has_symbols;		       /* which a Perfetto trace interns */
};

/* Meant to be reused. A zeroed struct is empty. */
struct lm_kernel_record {
	const struct lm_event_class *class;
	struct lm_arg_list fields;
	struct lm_buf scratch;
	LM_VEC(struct lm_event_class) classes;
	struct lm_map class_ids; /* by name */

	struct lm_memo *memo; /* from an event's fields to their place in `encodings` */
	struct lm_memo_key key;
	struct lm_buf encodings;
	uint64_t changed_names; /* how many had been counted when the key was made */
};

void lm_kernel_record_deinit(struct lm_kernel_record *record);

/* What a writer made of an event's fields. */
struct lm_encoding {
	struct lm_span bytes;
	bool is_generic;
};

/* Must precede the next function. It fetches what that will need, so other work fits between. */
void lm_kernel_record_expect(struct lm_kernel_record *record, const struct lm_plan *plan,
			     const struct lm_event *event);

/* For a listed kernel event. prev_state is in letters, and a marker is the `buf` of a print.
 *
 * Most events repeat. If one like this was encoded lately, sets the record's class and gives that,
 * until the next call. Otherwise fills the record, and the writer then calls the function below. */
bool lm_kernel_record_recall(struct lm_kernel_record *record, struct lm_plan *plan,
			     const struct lm_event *event, struct lm_encoding *ret);
void lm_kernel_record_remember(struct lm_kernel_record *record, struct lm_plan *plan,
			       struct lm_encoding encoding);

/* The event that read/rules/loss_rules.c turns back into this count. */
void lm_kernel_record_fill_loss(struct lm_kernel_record *record, struct lm_plan *plan,
				const struct lm_stat_count *loss);

/* A task_rename. */
void lm_kernel_record_fill_rename(struct lm_kernel_record *record, struct lm_plan *plan,
				  int32_t tid, lm_str name);

/* A polled CPU frequency is written as the kernel's event, which keeps it on its CPU. */
bool lm_plan_is_frequency(const struct lm_plan *plan, uint32_t track);
void lm_kernel_record_fill_frequency(struct lm_kernel_record *record, struct lm_plan *plan,
				     uint32_t counter_row);

#endif

/* rules.h - what the files of kernel rules share. Each has a table that ends with a zeroed rule;
 * a rule's slots are numbered as its fields stand there. */
#ifndef LM_RULES_H
#define LM_RULES_H

#include "read/kernel_labels.h"

#define RULE(name) \
	static void name(struct lm_kernel_decoder *decoder __attribute__((unused)), \
			 const struct lm_kernel_fields *fields __attribute__((unused)), \
			 struct lm_event *event)

static inline bool has(const struct lm_kernel_fields *fields, unsigned slot)
{
	return fields->present >> slot & 1;
}

static inline int64_t number(const struct lm_kernel_fields *fields, unsigned slot)
{
	return has(fields, slot) ? fields->numbers[slot] : 0;
}

static inline struct lm_span text(const struct lm_kernel_fields *fields, unsigned slot)
{
	return has(fields, slot) ? fields->texts[slot] : (struct lm_span){ 0 };
}

extern const struct lm_kernel_rule lm_task_rules[], lm_marker_rules[], lm_gauge_rules[],
	lm_section_rules[], lm_binder_rules[], lm_loss_rules[];

#endif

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

/* As an lm_gauge has it. */
static inline uint8_t lm_gpu_number(int64_t id)
{
	return (uint8_t)(LM_MIN((uint64_t)id, UINT8_MAX - 1) + 1);
}

/* Emits a counter's value as a further meaning of `event`, which is stale afterwards. */
struct lm_event *lm_kernel_follow_gauge(struct lm_kernel_decoder *decoder,
					const struct lm_event *event, const char *type, lm_str name,
					double value);

extern const struct lm_kernel_rule lm_task_rules[], lm_marker_rules[], lm_gauge_rules[],
	lm_section_rules[], lm_binder_rules[], lm_loss_rules[], lm_device_rules[],
	lm_storage_rules[];

#endif

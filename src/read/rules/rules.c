#include "read/rules/rules.h"

static bool matches(const struct lm_kernel_rule *rule, struct lm_span event)
{
	size_t last = strlen(rule->event) - 1;
	if (rule->event[last] != '*')
		return lm_span_is(event, rule->event);
	return event.size > last && memcmp(event.at, rule->event, last) == 0;
}

const struct lm_kernel_rule *lm_kernel_rule_find(struct lm_span event)
{
	static const struct lm_kernel_rule *const tables[] = { lm_task_rules,	lm_marker_rules,
							       lm_gauge_rules,	lm_section_rules,
							       lm_binder_rules, lm_loss_rules };
	for (size_t i = 0; i < LM_COUNT(tables); i++)
		for (const struct lm_kernel_rule *rule = tables[i]; rule->event; rule++)
			if (matches(rule, event))
				return rule;
	return NULL;
}

int lm_kernel_rule_slot(const struct lm_kernel_rule *rule, struct lm_span field)
{
	for (int slot = 0; slot < LM_KERNEL_SLOTS && rule->fields[slot]; slot++) {
		struct lm_span spellings = lm_span_of(rule->fields[slot]);
		for (lm_span_skip(&spellings, "+"); spellings.at;)
			if (lm_span_equal(lm_span_split(&spellings, '|'), field))
				return slot;
	}
	return -1;
}

uint32_t lm_kernel_rule_required(const struct lm_kernel_rule *rule)
{
	uint32_t slots = 0;
	for (unsigned slot = 0; slot < LM_KERNEL_SLOTS && rule->fields[slot]; slot++)
		slots |= (uint32_t)(rule->fields[slot][0] == '+') << slot;
	return slots;
}

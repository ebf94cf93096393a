#include "read/rules/rules.h"

#include "read/rules/print_fmt.h"

/* Those of events.def copy their fields. */
#define LM_NUMBER(type, name) payload->name = (type)number(fields, slot++);
#define LM_TEXT(name) payload->name = lm_kernel_intern(decoder, text(fields, slot++));
#define LM_KERNEL_EVENT(id, member, tracepoints, print_fmt, copy_fields) \
	RULE(member) \
	{ \
		__typeof__(event->kernel.member) *payload __attribute__((unused)) = \
			&event->kernel.member; \
		unsigned slot __attribute__((unused)) = 0; \
		event->kind = LM_EVENT_##id; \
		copy_fields \
	}
#include "read/rules/events.def"
#undef LM_KERNEL_EVENT
#undef LM_TEXT
#undef LM_NUMBER

#define LM_NUMBER(type, name) #name,
#define LM_TEXT(name) #name,
#define LM_KERNEL_EVENT(id, member, tracepoints, print_fmt, names) \
	{ tracepoints, member, { names NULL }, print_fmt },
static const struct lm_kernel_rule declared_rules[] = {
#include "read/rules/events.def"
	{ 0 },
};

static bool matches(const struct lm_kernel_rule *rule, struct lm_span event)
{
	for (struct lm_span names = lm_span_of(rule->event); names.at;) {
		struct lm_span name = lm_span_split(&names, '|');
		if (lm_span_ends(name, "*")
			    ? event.size >= name.size && !memcmp(event.at, name.at, name.size - 1)
			    : lm_span_equal(event, name))
			return true;
	}
	return false;
}

const struct lm_kernel_rule *lm_kernel_rule_find(struct lm_span event)
{
	static const struct lm_kernel_rule *const tables[] = {
		lm_section_rules, lm_task_rules,   lm_marker_rules,
		lm_gauge_rules,	  lm_binder_rules, lm_loss_rules,
		declared_rules,	  lm_device_rules, lm_storage_rules,
	};
	for (size_t i = 0; i < LM_COUNT(tables); i++)
		for (const struct lm_kernel_rule *rule = tables[i]; rule->event; rule++)
			if (matches(rule, event))
				return rule;
	return NULL;
}

static int slot_of(const struct lm_kernel_rule *rule, struct lm_span field)
{
	for (int slot = 0; slot < LM_KERNEL_SLOTS && rule->fields[slot]; slot++) {
		struct lm_span spellings = lm_span_of(rule->fields[slot]);
		for (lm_span_skip(&spellings, "+"); spellings.at;)
			if (lm_span_equal(lm_span_split(&spellings, '|'), field))
				return slot;
	}
	return -1;
}

int lm_kernel_rule_slot(const struct lm_kernel_rule *rule, struct lm_span field)
{
	int slot = slot_of(rule, field);
	struct lm_span rest = lm_span_of(slot < 0 ? rule->print_fmt : NULL);
	for (struct lm_fmt_word word; lm_print_fmt_next(&rest, &word);)
		if (word.key.size && lm_span_equal(word.key, field))
			return slot_of(rule, word.field);
	return slot;
}

uint32_t lm_kernel_rule_required(const struct lm_kernel_rule *rule)
{
	uint32_t slots = 0;
	for (unsigned slot = 0; slot < LM_KERNEL_SLOTS && rule->fields[slot]; slot++)
		slots |= (uint32_t)(rule->fields[slot][0] == '+') << slot;
	return slots;
}

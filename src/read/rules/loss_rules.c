/* loss_rules.c - how a trace that lagmap wrote says what its original had lost. */
#include "read/rules/rules.h"

RULE(inherited_loss)
{
	for (enum lm_stat stat = 0; stat < LM_STATS; stat++) {
		if (!lm_span_is(text(fields, 0), lm_stat_infos[stat].name) || number(fields, 1) < 0)
			continue;
		struct lm_stat_count count = {
			.stat = stat,
			.index = has(fields, 2) ? (int32_t)number(fields, 2) : LM_NO_INDEX,
			.value = number(fields, 1),
			.from = has(fields, 3) ? number(fields, 3) : LM_UNKNOWN_TIME,
			.to = has(fields, 4) ? number(fields, 4) : LM_UNKNOWN_TIME,
		};
		lm_stats_add_range(&decoder->source->stats, count);
	}
	event->kind = LM_EVENT_OTHER;
}

const struct lm_kernel_rule lm_loss_rules[] = {
	{ LM_LOSS_EVENT, inherited_loss, { "+stat", "+value", "index", "from", "to" } },
	{ 0 },
};

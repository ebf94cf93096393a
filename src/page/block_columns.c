/* block_columns.c - real-time blocks: when each ran, its stages, and why it missed its deadline. */
#include <inttypes.h>
#include <math.h>

#include "page/parts.h"
#include "realtime/placement.h"

int64_t lm_page_first_block(const struct lm_rt_ledger *ledger)
{
	int64_t first = INT64_MAX;
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		struct lm_rt_placement placement = lm_rt_place(ledger->events.trace, generation);
		if (placement.is_on_time)
			first = LM_MIN(first, placement.ts);
	}
	return first;
}

static void put_times(struct lm_pack *pack, const struct lm_rt_generation *generation,
		      const struct lm_rt_placement *placement)
{
	int64_t last = 0;
	lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks) {
		double steps = (double)block->sequence - (double)placement->sequence;
		double even = (double)lm_pack_time(pack, placement->ts) + steps * placement->period;
		bool has_stamp = placement->is_on_time && lm_rt_scheduled_ts(block) != LM_NULL_I64;
		int64_t time = has_stamp ? lm_pack_time(pack, lm_rt_scheduled_ts(block))
					 : (int64_t)fmax(fmin(even, (double)LM_PACK_MOST), 0);
		last = LM_MAX(last, time);
		lm_pack_put(pack, last);
	}
}

static json_t *name_of(const struct lm_rt_generation *generation)
{
	return json_sprintf("engine %" PRId64 ", generation %" PRId64, generation->engine_id,
			    generation->generation);
}

static void list_violations(const struct lm_rt_generation *generation, json_t **list)
{
	for (enum lm_rt_violation_kind kind = 0; kind < LM_RT_VIOLATIONS; kind++) {
		json_int_t count = 0, first = LM_NULL_I64;
		lm_vec_for_each(const struct lm_rt_violation, violation, &generation->violations)
			if (violation->kind == kind && !count++)
				first = violation->sequence;
		if (count && lm_rt_is_confirmed(generation, kind))
			lm_json_push(list,
				     json_pack("{ss ss so sI so}", "name",
					       lm_rt_violations[kind].name, "meaning",
					       lm_rt_violations[kind].meaning, "recorder",
					       name_of(generation), "count", count, "sequence",
					       first == LM_NULL_I64 ? json_null()
								    : json_integer(first)));
	}
}

static json_t *describe(const struct lm_rt_generation *generation,
			const struct lm_rt_placement *placement)
{
	int64_t budget = generation->budget_ns;
	/* clang-format off */
	return json_pack("{sI so ss sI so sf sb}",
		"upid", (json_int_t)lm_pack_id(generation->upid),
		"name", name_of(generation),
		"verdict", lm_rt_verdicts[generation->verdict],
		"count", (json_int_t)generation->blocks.count,
		"budget", budget > 0 ? json_integer(budget) : json_null(),
		"period", placement->period,
		"is_on_time", placement->is_on_time);
	/* clang-format on */
}

enum fact {
	FACT_SEQUENCE,
	FACT_CAUSE,
	FACT_FIRST_STAGE,
	FACT_DEVICE_TIME = FACT_FIRST_STAGE + LM_RT_STAGES,
	FACT_TERMINAL,
	FACT_TERMINAL_REASON,
	FACT_DELIVERY,
	FACT_DELIVERY_REASON,
	FACTS
};

static const char *const fact_columns[FACTS] = {
	"block.sequence", "block.cause",	   "block.stage0",   "block.stage1",
	"block.stage2",	  "block.device_time",	   "block.terminal", "block.terminal_reason",
	"block.delivery", "block.delivery_reason",
};

static int64_t fact_of(struct lm_pack *pack, const struct lm_rt_block *block, enum fact fact)
{
	const struct lm_rt_terminal *terminal = block->terminal;
	const struct lm_rt_delivery *delivery = block->delivery;
	int64_t stages[LM_RT_STAGES];
	switch (fact) {
	case FACT_SEQUENCE:
		return block->sequence;
	case FACT_CAUSE:
		return block->cause;
	case FACT_DEVICE_TIME:
		return terminal ? lm_rt_duration(terminal, LM_AUDIO_GPU_ELAPSED_NS) : LM_PACK_NULL;
	case FACT_TERMINAL:
		return lm_pack_text(pack, terminal ? terminal->gpu_terminal : LM_STR_NULL);
	case FACT_TERMINAL_REASON:
		return lm_pack_text(pack, terminal ? terminal->gpu_reason : LM_STR_NULL);
	case FACT_DELIVERY:
		return lm_pack_text(pack, delivery ? delivery->delivery : LM_STR_NULL);
	case FACT_DELIVERY_REASON:
		return lm_pack_text(pack, delivery ? delivery->delivery_reason : LM_STR_NULL);
	default:
		return terminal && lm_rt_stages(terminal, stages)
			       ? LM_MAX(stages[fact - FACT_FIRST_STAGE], 0)
			       : LM_PACK_NULL;
	}
}

static json_t *list_causes(void)
{
	json_t *causes = json_array();
	for (const struct lm_rt_cause_info *cause = lm_rt_causes;
	     cause < lm_rt_causes + LM_RT_CAUSES; cause++)
		lm_json_push(&causes, json_pack("{ss? ss?}", "name", cause->name, "meaning",
						cause->meaning));
	return causes;
}

json_t *lm_pack_blocks(struct lm_pack *pack, const struct lm_rt_ledger *ledger)
{
	json_t *generations = json_array(), *violations = json_array();
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		list_violations(generation, &violations);
		if (!generation->blocks.count)
			continue;
		struct lm_rt_placement placement = lm_rt_place(ledger->events.trace, generation);
		put_times(pack, generation, &placement);
		lm_json_push(&generations, describe(generation, &placement));
	}
	lm_pack_end(pack, "block.ts", LM_CODING_DELTA);
	for (enum fact fact = 0; fact < FACTS; fact++) {
		lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations)
			lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks)
				lm_pack_put(pack, fact_of(pack, block, fact));
		lm_pack_end(pack, fact_columns[fact],
			    fact == FACT_SEQUENCE ? LM_CODING_DELTA : LM_CODING_PLAIN);
	}
	return json_pack("{so so so si}", "generations", generations, "violations", violations,
			 "causes", list_causes(), "first_stage", LM_RT_CAUSE_CPU_ADMISSION);
}

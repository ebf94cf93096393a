/* statement_json.c - written piece by piece, since a million misses are too many for a tree. */
#include "base/escape.h"
#include "realtime/statement.h"
#include "realtime/timings.h"

/* Each member is given as the text up to its value, punctuation and all. */
static void put_number(struct lm_buf *out, const char *lead, int64_t value)
{
	lm_buf_puts(out, lead);
	if (value == LM_NULL_I64)
		lm_buf_puts(out, "null");
	else
		lm_buf_put_int(out, value);
}

static void put_text(struct lm_buf *out, const char *lead, struct lm_span text)
{
	lm_buf_puts(out, lead);
	if (text.at)
		lm_escape_json(out, text);
	else
		lm_buf_puts(out, "null");
}

static void put_flag(struct lm_buf *out, const char *lead, bool value)
{
	lm_buf_puts(out, lead);
	lm_buf_puts(out, value ? "true" : "false");
}

static void put_reasons(struct lm_buf *out, const char *lead, uint32_t reasons)
{
	lm_buf_printf(out, "%s[", lead);
	for (uint32_t rest = reasons; rest; rest &= rest - 1)
		put_text(out, rest == reasons ? "" : ", ",
			 lm_span_of(lm_rt_issues[__builtin_ctz(rest)].name));
	lm_buf_putc(out, ']');
}

static void put_violations(struct lm_buf *out, const struct lm_rt_generation *generation)
{
	lm_buf_puts(out, ",\n      \"violations\": [");
	lm_vec_for_each(const struct lm_rt_violation, violation, &generation->violations) {
		lm_buf_puts(out, violation == generation->violations.items ? "\n" : ",\n");
		put_text(out,
			 "        {\"kind\": ", lm_span_of(lm_rt_violations[violation->kind].name));
		put_number(out, ", \"sequence\": ", violation->sequence);
		put_flag(out, ", \"confirmed\": ", lm_rt_is_confirmed(generation, violation->kind));
		lm_buf_putc(out, '}');
	}
	lm_buf_puts(out, generation->violations.count ? "\n      ]" : "]");
}

static void put_counts(struct lm_buf *out, const struct lm_rt_generation *generation)
{
	const uint32_t *counts = generation->counts;
	put_number(out, ",\n      \"counts\": {\"blocks\": ", (int64_t)generation->blocks.count);
	put_number(out, ", \"admissions\": ", counts[LM_AUDIO_EVENT_ADMISSION]);
	put_number(out, ", \"terminals\": ", counts[LM_AUDIO_EVENT_TERMINAL]);
	put_number(out, ", \"eligible\": ", counts[LM_AUDIO_EVENT_ELIGIBLE]);
	put_number(out, ", \"deliveries\": ", counts[LM_AUDIO_EVENT_DELIVERY]);
	put_number(out, ", \"recoveries\": ", counts[LM_AUDIO_EVENT_RECOVERY]);
	put_number(out, ", \"misses\": ", generation->misses);
	lm_buf_putc(out, '}');
}

static void put_misses(struct lm_buf *out, const struct lm_strings *strings,
		       const struct lm_rt_generation *generation)
{
	lm_buf_puts(out, ",\n      \"miss_rate\": ");
	if (generation->verdict == LM_RT_PROVED)
		lm_buf_put_double(out, (double)generation->misses / generation->outputs);
	else
		lm_buf_puts(out, "null");
	lm_buf_puts(out, ",\n      \"misses\": [");
	size_t written = 0;
	lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks) {
		if (block->cause == LM_RT_NO_MISS)
			continue;
		lm_buf_puts(out, written++ ? ",\n" : "\n");
		put_number(out, "        {\"sequence\": ", block->sequence);
		put_text(out, ", \"cause\": ", lm_span_of(lm_rt_causes[block->cause].name));
		put_text(out, ", \"gpu_reason\": ",
			 lm_str_span(strings,
				     block->terminal ? block->terminal->gpu_reason : LM_STR_NULL));
		put_text(out, ", \"delivery_reason\": ",
			 lm_str_span(strings, block->delivery->delivery_reason));
		lm_buf_putc(out, '}');
	}
	lm_buf_puts(out, written ? "\n      ]" : "]");
}

static void put_timings(struct lm_buf *out, const struct lm_rt_generation *generation)
{
	struct lm_rt_timing timings[LM_RT_DURATIONS];
	if (!lm_rt_timings(generation, timings)) {
		out->failed = true;
		return;
	}
	put_flag(out, ",\n      \"biased\": ", generation->is_biased);
	lm_buf_puts(out, ",\n      \"timings\": {");
	for (size_t i = 0; i < LM_RT_DURATIONS; i++) {
		put_text(out, i ? ",\n        " : "\n        ",
			 lm_span_of(lm_audio_fields[LM_AUDIO_ADMISSION_NS + i]));
		put_number(out, ": {\"n\": ", (int64_t)timings[i].observed);
		put_number(out, ", \"missing\": ", (int64_t)timings[i].missing);
		for (size_t rank = 0; rank < LM_RT_RANKS; rank++) {
			put_text(out, ", ", lm_span_of(lm_rt_ranks[rank].key));
			put_number(out, ": ", timings[i].at_rank[rank]);
		}
		put_number(out, ", \"worst_sequence\": ", timings[i].worst_sequence);
		lm_buf_putc(out, '}');
	}
	lm_buf_puts(out, "\n      }");
}

static void put_generation(struct lm_buf *out, const struct lm_strings *strings,
			   const struct lm_rt_generation *generation)
{
	static const char *const releases[] = {
		[LM_RT_RELEASE_UNATTESTED] = "unattested",
		[LM_RT_RELEASE_ATTESTED] = "attested",
		[LM_RT_RELEASE_PENDING] = "not_released",
	};
	put_number(out, "    {\n      \"upid\": ",
		   generation->upid == LM_NONE ? LM_NULL_I64 : generation->upid);
	put_number(out, ",\n      \"engine_id\": ", generation->engine_id);
	put_number(out, ",\n      \"generation\": ", generation->generation);
	put_text(out, ",\n      \"verdict\": ", lm_span_of(lm_rt_verdicts[generation->verdict]));
	put_reasons(out, ",\n      \"reasons\": ", generation->reasons);
	put_text(out, ",\n      \"release\": ", lm_span_of(releases[generation->release]));
	put_violations(out, generation);
	put_counts(out, generation);
	put_number(out, ",\n      \"budget_ns\": ", generation->budget_ns);
	put_misses(out, strings, generation);
	put_timings(out, generation);
	lm_buf_puts(out, "\n    }");
}

void lm_rt_write_json(const struct lm_rt_ledger *ledger, struct lm_buf *out)
{
	put_text(out, "{\n  \"verdict\": ", lm_span_of(lm_rt_verdicts[ledger->verdict]));
	put_reasons(out, ",\n  \"reasons\": ", ledger->reasons);
	lm_buf_puts(out, ",\n  \"generations\": [");
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		lm_buf_puts(out, generation == ledger->generations.items ? "\n" : ",\n");
		put_generation(out, ledger->events.trace->strings, generation);
	}
	lm_buf_puts(out, ledger->generations.count ? "\n  ]\n}\n" : "]\n}\n");
}

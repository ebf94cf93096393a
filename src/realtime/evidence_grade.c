/* evidence_grade.c - how good the evidence is, and what follows from it. */
#include "realtime/ledger.h"

#define NS_PER_SECOND 1000000000

static int64_t budget_of(const struct lm_picker *session)
{
	int64_t lead = lm_picked_number(session, LM_AUDIO_LEAD_BLOCKS, 0);
	int64_t frames = lm_picked_number(session, LM_AUDIO_BLOCK_SIZE, 0);
	int64_t rate = lm_picked_number(session, LM_AUDIO_SAMPLE_RATE, 0), product;
	if (lead <= 0 || frames <= 0 || rate <= 0 ||
	    __builtin_mul_overflow(lead, frames, &product) ||
	    __builtin_mul_overflow(product, NS_PER_SECOND, &product))
		return LM_NULL_I64;
	return product / rate;
}

static uint32_t check_equal(int64_t a, int64_t b, enum lm_rt_issue issue)
{
	return a != b ? LM_RT_BIT(issue) : 0;
}

/* The issues that show as a record goes from the attempt to the queue, the drain and the trace. */
struct route {
	enum lm_audio_field attempted, enqueued, drained;
	enum lm_rt_issue not_enqueued, not_drained, not_traced;
};

static uint32_t check_route(const struct lm_picker *counters, const struct route *route,
			    int64_t traced)
{
	int64_t attempted = lm_picked_number(counters, route->attempted, LM_NULL_I64);
	int64_t enqueued = lm_picked_number(counters, route->enqueued, LM_NULL_I64);
	int64_t drained = lm_picked_number(counters, route->drained, LM_NULL_I64);
	return check_equal(attempted, enqueued, route->not_enqueued) |
	       check_equal(enqueued, drained, route->not_drained) |
	       check_equal(drained, traced, route->not_traced);
}

static void check_latest_counters(struct lm_rt_generation *generation,
				  const struct lm_picker *counters)
{
	static const struct route of_admissions = {
		LM_AUDIO_ADMISSIONS_ATTEMPTED,	   LM_AUDIO_ADMISSIONS_ENQUEUED,
		LM_AUDIO_ADMISSIONS_DRAINED,	   LM_RT_ADMISSION_ATTEMPT_MISMATCH,
		LM_RT_ADMISSION_QUEUE_NOT_DRAINED, LM_RT_ADMISSION_ROW_COUNT_MISMATCH,
	};
	static const struct route of_records = {
		LM_AUDIO_ATTEMPTED,	 LM_AUDIO_ENQUEUED,
		LM_AUDIO_DRAINED,	 LM_RT_RECORD_ATTEMPT_MISMATCH,
		LM_RT_QUEUE_NOT_DRAINED, LM_RT_RECORD_ROW_COUNT_MISMATCH,
	};
	const uint32_t *counts = generation->counts;
	int64_t records = 0;
	for (size_t kind = LM_AUDIO_EVENT_TERMINAL; kind <= LM_AUDIO_EVENT_RECOVERY; kind++)
		records += counts[kind];
	generation->issues |=
		check_route(counters, &of_admissions, counts[LM_AUDIO_EVENT_ADMISSION]) |
		check_route(counters, &of_records, records);

	int64_t is_final = lm_picked_number(counters, LM_AUDIO_LAGMAP_FINAL, LM_NULL_I64);
	if (is_final != LM_NULL_I64)
		generation->release = is_final ? LM_RT_RELEASE_ATTESTED : LM_RT_RELEASE_PENDING;
	if (!is_final)
		generation->issues |= LM_RT_BIT(LM_RT_NOT_RELEASED);
}

static int find_issues(struct lm_rt_events *events, struct lm_rt_generation *generation,
		       struct lm_error *err)
{
	if (!generation->session)
		generation->issues |= LM_RT_BIT(LM_RT_MISSING_SESSION_FOR_EVENT);
	if (generation->session && !generation->latest_counters)
		generation->issues |= LM_RT_BIT(LM_RT_MISSING_COUNTERS_FOR_SESSION);
	if (generation->session && !generation->counts[LM_AUDIO_EVENT_ADMISSION])
		generation->issues |= LM_RT_BIT(LM_RT_MISSING_ADMISSIONS);

	const struct lm_picker *fields;
	int rc = 0;
	generation->budget_ns = LM_NULL_I64;
	if (generation->session &&
	    !(rc = lm_rt_event_fields(events, generation->session, err, &fields)))
		generation->budget_ns = budget_of(fields);
	if (!rc && generation->latest_counters &&
	    !(rc = lm_rt_event_fields(events, generation->latest_counters, err, &fields)))
		check_latest_counters(generation, fields);
	return rc;
}

/* Perfetto counts a buffer that wrapped as mere information, but it may have held our events.
 * Lost stacks were none of them. */
static bool has_lost_data(const struct lm_source *source)
{
	lm_vec_for_each(const struct lm_stat_count, count, &source->stats.counts) {
		bool is_wrap = count->stat == LM_STAT_BUFFER_WRAPS ||
			       count->stat == LM_STAT_BUFFER_OVERWRITTEN;
		if ((lm_stat_is_loss(count) && count->stat != LM_STAT_PERF_LOST_RECORDS) ||
		    (is_wrap && count->value > 0))
			return true;
	}
	return false;
}

static uint32_t issues_of_trace(const struct lm_rt_ledger *ledger)
{
	uint32_t issues = LM_RT_BIT(LM_RT_MISSING_SESSION) | LM_RT_BIT(LM_RT_MISSING_BLOCKS) |
			  LM_RT_BIT(LM_RT_MISSING_COUNTERS);
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		if (generation->session)
			issues &= ~LM_RT_BIT(LM_RT_MISSING_SESSION);
		if (generation->blocks.count)
			issues &= ~LM_RT_BIT(LM_RT_MISSING_BLOCKS);
		if (generation->latest_counters)
			issues &= ~LM_RT_BIT(LM_RT_MISSING_COUNTERS);
	}
	if (has_lost_data(ledger->events.trace->source))
		issues |= LM_RT_BIT(LM_RT_PROCESSOR_DATA_LOSS);
	return issues;
}

bool lm_rt_stages(const struct lm_rt_terminal *terminal, int64_t ret[LM_RT_STAGES])
{
	int64_t encode = lm_rt_duration(terminal, LM_AUDIO_ENCODE_NS);
	int64_t pre_submit = lm_rt_duration(terminal, LM_AUDIO_PRE_SUBMIT_NS);
	int64_t submit_call = lm_rt_duration(terminal, LM_AUDIO_SUBMIT_CALL_NS);
	int64_t to_observed = lm_rt_duration(terminal, LM_AUDIO_SUBMIT_TO_OBSERVED_NS);
	if (encode < 0 || pre_submit < 0 || submit_call < 0 || to_observed < 0)
		return false;
	ret[0] = pre_submit - encode;
	if (__builtin_add_overflow(encode, submit_call, &ret[1]))
		ret[1] = INT64_MAX;
	ret[2] = to_observed - submit_call;
	return true;
}

static enum lm_rt_cause cause_in_timings(const struct lm_rt_terminal *terminal, int64_t budget_ns)
{
	int64_t whole = lm_rt_duration(terminal, LM_AUDIO_SCHEDULED_TO_OBSERVED_NS);
	int64_t stages[LM_RT_STAGES];
	if (whole == LM_NULL_I64 || budget_ns == LM_NULL_I64 || !lm_rt_stages(terminal, stages))
		return LM_RT_CAUSE_UNKNOWN;
	if (whole <= budget_ns)
		return LM_RT_CAUSE_DELIVERY_FALLBACK;
	unsigned longest = 0;
	for (unsigned i = 1; i < LM_RT_STAGES; i++)
		if (stages[i] > stages[longest])
			longest = i;
	return LM_RT_CAUSE_CPU_ADMISSION + longest;
}

static enum lm_rt_cause cause_of(const struct lm_rt_generation *generation,
				 const struct lm_rt_block *block)
{
	if (block->delivery->output == LAGMAP_RT_GPU_DELIVERED)
		return LM_RT_NO_MISS;
	if (block->delivery->output == LAGMAP_RT_INVALID_REJECTED)
		return LM_RT_CAUSE_INVALID_OUTPUT;
	if (!block->terminal)
		return !block->is_admitted && generation->is_complete ? LM_RT_CAUSE_NOT_ADMITTED
								      : LM_RT_CAUSE_UNKNOWN;
	switch (block->terminal->disposition) {
	case LAGMAP_RT_DEVICE_LOST:
		return LM_RT_CAUSE_DEVICE_LOSS;
	case LAGMAP_RT_PROVIDER_FAILED:
		return LM_RT_CAUSE_PROVIDER_FAILURE;
	case LAGMAP_RT_STALE_REJECTED:
		return LM_RT_CAUSE_STALE;
	case LAGMAP_RT_CANCELLED_TEARDOWN:
		return LM_RT_CAUSE_TEARDOWN;
	default:
		return cause_in_timings(block->terminal, generation->budget_ns);
	}
}

static void find_causes(struct lm_rt_generation *generation)
{
	lm_vec_for_each(struct lm_rt_block, block, &generation->blocks) {
		if (!block->delivery || block->delivery->output == LAGMAP_RT_PRIMING)
			continue;
		block->cause = cause_of(generation, block);
		generation->outputs++;
		generation->misses += block->cause != LM_RT_NO_MISS;
	}
}

static void judge(const struct lm_rt_ledger *ledger, uint32_t capture_issues,
		  struct lm_rt_generation *generation)
{
	generation->reasons = generation->issues | capture_issues;
	generation->is_complete = !generation->reasons;
	for (unsigned issue = 0; issue < LM_RT_ISSUES; issue++)
		if ((generation->issues | ledger->issues) & LM_RT_BIT(issue))
			generation->is_biased |= lm_rt_issues[issue].biases;
	find_causes(generation);
	if (!generation->outputs)
		generation->reasons |= LM_RT_BIT(LM_RT_PRIMING_ONLY);
	generation->verdict = generation->reasons ? LM_RT_UNAVAILABLE : LM_RT_PROVED;
	lm_vec_for_each(const struct lm_rt_violation, violation, &generation->violations)
		if (lm_rt_is_confirmed(generation, violation->kind))
			generation->verdict = LM_RT_VIOLATED;
}

int lm_rt_judge(struct lm_rt_ledger *ledger, struct lm_error *err)
{
	ledger->issues = issues_of_trace(ledger);
	uint32_t capture_issues = ledger->issues;
	lm_vec_for_each(struct lm_rt_generation, generation, &ledger->generations) {
		int rc = find_issues(&ledger->events, generation, err);
		if (rc)
			return rc;
		capture_issues |= generation->issues;
	}
	capture_issues &= lm_rt_issues_of(LM_RT_OF_CAPTURE);

	if (!ledger->generations.count) {
		/* With no events at all, the missing blocks and counters say nothing more. */
		ledger->reasons = capture_issues & ~(LM_RT_BIT(LM_RT_MISSING_BLOCKS) |
						     LM_RT_BIT(LM_RT_MISSING_COUNTERS));
		ledger->verdict = LM_RT_UNAVAILABLE;
	}
	lm_vec_for_each(struct lm_rt_generation, generation, &ledger->generations) {
		judge(ledger, capture_issues, generation);
		ledger->reasons |= generation->reasons;
		ledger->verdict = LM_MAX(ledger->verdict, generation->verdict);
	}
	return 0;
}

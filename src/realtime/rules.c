#include "realtime/rules.h"

const struct lm_rt_issue_info lm_rt_issues[] = {
#define LM_RT_ISSUE(id, name, kind, biases, meaning, remedy) \
	{ name, LM_RT_OF_##kind, biases, meaning, remedy },
#include "realtime/issues.def"
#undef LM_RT_ISSUE
};

uint32_t lm_rt_issues_of(enum lm_rt_issue_kind kind)
{
	uint32_t issues = 0;
	for (unsigned issue = 0; issue < LM_RT_ISSUES; issue++)
		if (lm_rt_issues[issue].kind == kind)
			issues |= LM_RT_BIT(issue);
	return issues;
}

const struct lm_rt_violation_info lm_rt_violations[] = {
#define LM_RT_VIOLATION(id, name, evidence, meaning) { name, LM_RT_BY_##evidence, meaning },
#include "realtime/violations.def"
#undef LM_RT_VIOLATION
};

_Static_assert(LM_RT_ISSUES <= 32 && LM_RT_VIOLATIONS <= 16, "each set must fit its mask");

const struct lm_rt_cause_info lm_rt_causes[] = {
	[LM_RT_CAUSE_INVALID_OUTPUT] = { "invalid_output", "the output had the wrong shape" },
	[LM_RT_CAUSE_NOT_ADMITTED] = { "not_admitted", "the worker never took the block" },
	[LM_RT_CAUSE_DEVICE_LOSS] = { "device_loss", "the device was lost" },
	[LM_RT_CAUSE_PROVIDER_FAILURE] = { "provider_failure", "the provider refused or failed" },
	[LM_RT_CAUSE_STALE] = { "stale", "the result was an old one" },
	[LM_RT_CAUSE_TEARDOWN] = { "teardown", "the work was cancelled" },
	[LM_RT_CAUSE_DELIVERY_FALLBACK] = { "delivery_fallback",
					    "in budget, but begun late or not played" },
	[LM_RT_CAUSE_CPU_ADMISSION] = { "cpu_admission", "waiting to be packed or submitted" },
	[LM_RT_CAUSE_ENCODE_SUBMIT] = { "encode_submit", "packing and submitting" },
	[LM_RT_CAUSE_COMPLETION_OBSERVATION] = { "completion_observation",
						 "waiting for the result" },
	[LM_RT_CAUSE_UNKNOWN] = { "unknown", "a terminal or a timing is missing" },
};

const char *const lm_rt_verdicts[] = {
	[LM_RT_PROVED] = "proved",
	[LM_RT_UNAVAILABLE] = "unavailable",
	[LM_RT_VIOLATED] = "violated",
};

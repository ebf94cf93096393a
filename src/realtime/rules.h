/* rules.h - the names of what can be wrong with a capture of real-time blocks. */
#ifndef LM_REALTIME_RULES_H
#define LM_REALTIME_RULES_H

#include <stdbool.h>
#include <stdint.h>

/* Sets of issues and of violations are masks. */
#define LM_RT_BIT(position) ((uint32_t)1 << (position))

enum lm_rt_issue {
#define LM_RT_ISSUE(id, name, kind, biases, meaning, remedy) LM_RT_##id,
#include "realtime/issues.def"
#undef LM_RT_ISSUE
	LM_RT_ISSUES
};

enum lm_rt_issue_kind {
	LM_RT_OF_CAPTURE,   /* spoils the whole trace */
	LM_RT_OF_LIFECYCLE, /* spoils one generation */
	LM_RT_OF_VERDICT,   /* likewise, but is lagmap's own rule, and not in the views */
};

struct lm_rt_issue_info {
	const char *name;
	enum lm_rt_issue_kind kind;
	bool biases;
	const char *meaning, *remedy;
};

extern const struct lm_rt_issue_info lm_rt_issues[LM_RT_ISSUES];

/* The set of all issues of a kind. */
uint32_t lm_rt_issues_of(enum lm_rt_issue_kind kind);

enum lm_rt_violation_kind {
#define LM_RT_VIOLATION(id, name, evidence, meaning) LM_RT_##id,
#include "realtime/violations.def"
#undef LM_RT_VIOLATION
	LM_RT_VIOLATIONS
};

enum lm_rt_evidence {
	LM_RT_BY_REPEAT,
	LM_RT_BY_ABSENCE, /* which loss and sampling cause too */
	LM_RT_BY_PRESENCE,
};

struct lm_rt_violation_info {
	const char *name;
	enum lm_rt_evidence evidence;
	const char *meaning;
};

extern const struct lm_rt_violation_info lm_rt_violations[LM_RT_VIOLATIONS];

/* Where a deadline was lost. */
enum lm_rt_cause {
	LM_RT_NO_MISS,
	LM_RT_CAUSE_INVALID_OUTPUT,
	LM_RT_CAUSE_NOT_ADMITTED,
	LM_RT_CAUSE_DEVICE_LOSS,
	LM_RT_CAUSE_PROVIDER_FAILURE,
	LM_RT_CAUSE_STALE,
	LM_RT_CAUSE_TEARDOWN,
	LM_RT_CAUSE_DELIVERY_FALLBACK,
	LM_RT_CAUSE_CPU_ADMISSION,
	LM_RT_CAUSE_ENCODE_SUBMIT,
	LM_RT_CAUSE_COMPLETION_OBSERVATION,
	LM_RT_CAUSE_UNKNOWN,
	LM_RT_CAUSES
};

struct lm_rt_cause_info {
	const char *name, *meaning; /* NULL for LM_RT_NO_MISS */
};

extern const struct lm_rt_cause_info lm_rt_causes[LM_RT_CAUSES];

/* Each outranks those before it. */
enum lm_rt_verdict {
	LM_RT_PROVED,
	LM_RT_UNAVAILABLE,
	LM_RT_VIOLATED,
	LM_RT_VERDICTS
};

extern const char *const lm_rt_verdicts[LM_RT_VERDICTS];

#endif

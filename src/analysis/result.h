/* result.h - all that the analysis of one trace found, ready to be merged with other repeats.
 *
 * It is a function of the trace and the catalog alone, and holds no reference to the trace.
 */
#ifndef LM_RESULT_H
#define LM_RESULT_H

#include "analysis/device.h"
#include "analysis/measures.h"
#include "analysis/why/explanation.h"

#define LM_WORST_EPISODES 3
#include "analysis/slice_origin.h"

enum lm_answer {
	LM_NO,
	LM_YES,
	LM_NOT_KNOWN
};

struct lm_loss {
	struct lm_stat_count count;
	enum lm_answer in_window;
};

struct lm_reason {
	const char *name;
	int64_t dur;
	const char *occurrences; /* as a detector's column _occurrences has them */
};

struct lm_startup {
	bool exists;
	const char *type, *package; /* may be NULL */
	int64_t ts, dur;
	LM_VEC(struct lm_reason) reasons;
};

static inline bool lm_startups_are_alike(const struct lm_startup *a, const struct lm_startup *b)
{
	return a->exists && b->exists && lm_span_equal(lm_span_of(a->type), lm_span_of(b->type));
}

struct lm_result {
	const char *trace;
	bool has_process;
	const char *process_name; /* may be NULL */
	int32_t pid;
	uint32_t upid, main_utid; /* either may be LM_NONE */
	enum lm_chosen_by chosen_by;
	struct lm_runners_up runners_up;
	const char *choice; /* the subject's; may be empty */

	LM_VEC(struct lm_loss) losses;
	LM_VEC(struct lm_warning) warnings;
	struct lm_window window;
	bool has_budget;
	int64_t budget[LM_PARTS]; /* of the main thread; the parts sum to the window */
	struct lm_startup startup;
	struct lm_device device;
	bool has_composables;
	bool has_method_names; /* from a method map */

	struct lm_explanation explanation; /* with no episode, its one answer stands in */
	int64_t episodes_dur;		   /* the time that some episode covers */
	struct lm_findings markers;
	struct lm_findings measures[LM_MEASURED_SOURCES];
	bool *domain_was_seen;		     /* by the settings' domains */
	LM_VEC(struct lm_findings) findings; /* by the catalog's detectors */
	LM_VEC(struct lm_origin) origins;    /* by location */
	struct lm_arena arena;
};

int lm_result_create(const struct lm_subject *subject, const struct lm_catalog *catalog,
		     struct lm_error *err, struct lm_result **ret);

/* Accepts NULL. */
void lm_result_destroy(struct lm_result *result);

#endif

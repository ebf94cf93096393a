/* causes.h - the pieces of a critical path, summed for each kind and culprit.
 *
 * Causes hold no reference to the trace: all that they point to is in the caller's lm_kept.
 */
#ifndef LM_WHY_CAUSES_H
#define LM_WHY_CAUSES_H

#include "analysis/cores.h"
#include "analysis/names.h"
#include "analysis/slice_origin.h"
#include "analysis/subject.h"
#include "analysis/why/hot_functions.h"
#include "analysis/why/stack.h"
#include "analysis/why/walk.h"

struct lm_who {
	const char *thread;  /* NULL, with all else zero, where the trace does not tell which */
	const char *process; /* may be NULL */
	int32_t tid, pid;
};

/* A name of lm_site_name. Both may be NULL. */
struct lm_function_name {
	const char *shown, *symbol;
};

enum lm_function_role {
	LM_FUNCTION_ITSELF,
	LM_FUNCTION_CALLER,
	LM_FUNCTION_CALLEE,
	LM_FUNCTION_ROLES,
};

/* An lm_function_time that outlives its trace. */
struct lm_hot_function {
	struct lm_function_name names[LM_FUNCTION_ROLES];
	const char *library, *file; /* may be NULL */
	int32_t line;
	bool is_own, is_java; /* the first as far as the trace can tell */
	double share;	      /* of its cause's time */
};

struct lm_hop {
	struct lm_who who;
	enum lm_link link;
	int16_t priority; /* or LM_NULL_I16 */
	/* Each of these may be NULL. */
	const char *section;	 /* the innermost of the program's own in which it waited */
	const char *interface;	 /* of a binder call */
	const char *lock;	 /* the runtime's name for the wait, with both call sites */
	struct lm_origin origin; /* of the section; without a path if it has none */
	/* Where it waited, and where the next thread woke it. Each is NULL without a stack. */
	const struct lm_hot_function *function, *woken_in;
};

struct lm_names_list {
	const char **items;
	size_t count;
};

struct lm_self_time {
	struct lm_names_list stack;
	int64_t dur;
};

struct lm_cause {
	enum lm_cause_kind kind;
	struct lm_who who;
	int64_t dur;
	int64_t longest_ts, longest_dur; /* of its pieces */

	/* Each of these is the one that held for most of the time. */
	enum lm_cause_reason reason;
	const char *detail; /* may be NULL */
	int16_t cpu;	    /* or LM_NULL_I16 */
	int16_t priority;   /* the culprit's, where it held a CPU; else LM_NULL_I16 */
	const char *core;   /* that CPU's class; may be NULL */
	double mhz;	    /* its mean clock while running; else NaN */

	struct lm_names_list stack; /* the sections that cover over half of it, outermost first */
	struct lm_origin origin; /* of the innermost of those that has one; else without a path */
	struct lm_self_time
		*sections; /* the largest, for a cause of a tenth of the whole or more */
	size_t section_count;
	const struct lm_sampled *sampled;  /* NULL without stack samples */
	struct lm_hot_function *functions; /* the largest of those samples' sites */
	size_t function_count;

	struct lm_hop *via;
	size_t hop_count, hops_left_out;
};

struct lm_causes {
	struct lm_cause *items; /* the largest first */
	size_t count;
};

/* Memory that outlives a trace, with each of its strings copied once. A zeroed struct is empty. */
struct lm_kept {
	struct lm_arena arena;
	struct lm_map places;
	LM_VEC(const char *) texts;
	bool failed;
};

void lm_kept_deinit(struct lm_kept *kept);

/* The work on one trace, by one thread at a time. Must not move. */
struct lm_why {
	const struct lm_subject *subject;
	struct lm_names names;
	bool has_origins;
	struct lm_timelines timelines;
	struct lm_cores cores;
	struct lm_walk walk;
	struct lm_section_stack stack;
	struct lm_tally tally;
	struct lm_frame_site *sites; /* NULL without samples */
	struct lm_functions functions;
	LM_VEC(struct lm_keyed) order;
	struct lm_arg_list args;
};

/* The subject and the settings must outlive it. Call deinit whatever the result; it accepts a
 * zeroed struct. */
int lm_why_init(struct lm_why *why, const struct lm_subject *subject,
		const struct lm_settings *settings, struct lm_error *err);
void lm_why_deinit(struct lm_why *why);

/* NULL for LM_STR_NULL. Running out of memory sets kept->failed. */
const char *lm_why_keep(const struct lm_why *why, struct lm_kept *kept, lm_str text);
struct lm_who lm_why_who(const struct lm_why *why, struct lm_kept *kept, uint32_t utid);

/* Gives a cause of `dur` the functions of `why->functions.stacks`. */
void lm_cause_set_functions(struct lm_why *why, struct lm_kept *kept, int64_t dur,
			    struct lm_cause *cause);

/* The causes add up to the legs, which follow each other in time. */
int lm_causes_find(struct lm_why *why, const struct lm_leg *legs, size_t count,
		   struct lm_kept *kept, struct lm_error *err, struct lm_causes *ret);

#endif

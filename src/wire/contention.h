/* contention.h - the names that Android's runtime gives a wait for a lock:
 *
 *	monitor contention with owner THREAD (TID) at SITE waiters=N blocking from SITE
 *	Lock contention on LOCK (owner tid: TID)
 *
 * For a Java monitor it writes either, or the second inside the first. A long name may be cut.
 */
#ifndef LM_CONTENTION_H
#define LM_CONTENTION_H

#include "wire/span.h"

/* "void com.ex.Repo.update(int)(Repo.kt:30)". What the name lacks is absent. */
struct lm_call_site {
	struct lm_span method;	 /* "void com.ex.Repo.update(int)" */
	struct lm_span symbol;	 /* "com.ex.Repo.update" */
	struct lm_span position; /* "Repo.kt:30" */
};

struct lm_contention {
	bool is_wait;	     /* false, with all else zero, for any other name */
	struct lm_span lock; /* "a monitor lock", or one of the runtime's own */
	struct lm_span owner_name;
	int32_t owner_tid; /* 0 if unknown */
	int32_t waiters;   /* -1 if unknown */
	struct lm_call_site owner, blocked;
};

/* The spans point into `name`, or at constants. */
struct lm_contention lm_contention_parse(struct lm_span name);

#endif

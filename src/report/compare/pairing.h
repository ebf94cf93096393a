/* pairing.h - what two reports both measured, side by side.
 *
 * Tests pair by name, and within them the rows of each source: the startup, the window, the
 * markers, each detector, each measure, and Macrobenchmark's own results. analysis/matching.h pairs
 * the rows. Pairs borrow from the reports, which must be checked ones (report_load.h) and outlive
 * them.
 */
#ifndef LM_PAIRING_H
#define LM_PAIRING_H

#include "base/arena.h"
#include "base/vec.h"
#include "report/compare/comparison.h"
#include "report/compare/significance.h"

/* Arrays of two are indexed by these. */
enum lm_side {
	LM_BEFORE,
	LM_AFTER,
	LM_SIDES,
};

struct lm_measure {
	const json_t *row; /* NULL if the report does not have it; the values are then zeros */
	struct lm_sample sample;
	double median, mean, least, most;
	/* Without a row: how large it may have been and yet be left off the list. */
	double unlisted_ms;
};

enum lm_pair_kind {
	LM_PAIR_DURATION, /* of the startup, the window or the wait for full display */
	LM_PAIR_SUM,	  /* of the main thread or of all threads */
	LM_PAIR_THREAD,
	LM_PAIR_MARKER,
	LM_PAIR_FINDING,
	LM_PAIR_BENCHMARK,
};

/* A test that both sides have: two reports, or two entries of `benchmarks`. */
struct lm_test_pair {
	const char *name; /* NULL if the traces are not Macrobenchmark's */
	const json_t *of[LM_SIDES];
	bool is_benchmark;
};

struct lm_row_pair {
	enum lm_pair_kind kind;
	const struct lm_test_pair *test;
	const char *detector, *location, *metric;
	const char *detail;	/* the rest of the identity, or NULL */
	const char *matched_by; /* "identity", "family", "below", or NULL with one side only */
	struct lm_measure sides[LM_SIDES];
	double relief_ms; /* for a thread: what the main thread and those that vanished do less */
};

/* A test, a measure or a metric that only one side has. */
struct lm_blind_spot {
	const char *test; /* may be NULL */
	const char *name;
	const char *states[LM_SIDES]; /* "present", "absent" or "not stored" */
};

struct lm_pairing {
	LM_VEC(const struct lm_test_pair *) tests;
	LM_VEC(struct lm_row_pair) pairs;
	LM_VEC(struct lm_row_pair) causes; /* for growth.c */
	LM_VEC(struct lm_blind_spot) gaps;
	struct lm_arena arena;
};

/* Fails with LM_EINPUT on too many repeats. Call deinit whatever the result. */
int lm_pairing_init(struct lm_pairing *pairing, const struct lm_comparison_input *input,
		    struct lm_error *err);
void lm_pairing_deinit(struct lm_pairing *pairing);

/* A wait for a lock is named after two methods, which each minified build calls something else. */
static inline bool lm_names_lock_wait(const char *location)
{
	return strstr(location, " blocking from ");
}

/* Whether a report's window is the launch or lies between two anchors. Any other lasts as long as
 * the recording happened to. */
bool lm_window_is_bounded(const json_t *report);

#endif

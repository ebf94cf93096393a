/* pairing.h - what two reports both measured, side by side.
 *
 * Rows pair by their identity, then by the family of it where exactly one is left on each side.
 * Pairs borrow from the reports, which must be checked ones (report_load.h) and outlive them.
 */
#ifndef LM_PAIRING_H
#define LM_PAIRING_H

#include <jansson.h>

#include "base/arena.h"
#include "base/vec.h"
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
	double median, least, most;
	/* Without a row: how large it may have been and yet be left off a full `below` list. */
	double unlisted_ms;
};

enum lm_pair_kind {
	LM_PAIR_DURATION, /* of the startup or the window */
	LM_PAIR_MARKER,
	LM_PAIR_FINDING,
};

struct lm_row_pair {
	enum lm_pair_kind kind;
	const char *detector, *location, *metric;
	const char *detail;	/* the rest of the identity, or NULL */
	const char *matched_by; /* "identity", "family", "below", or NULL with one side only */
	struct lm_measure sides[LM_SIDES];
};

struct lm_pairing {
	LM_VEC(struct lm_row_pair) pairs;
	struct lm_arena arena;
};

/* Fails with LM_EINPUT on too many repeats. Call deinit whatever the result. */
int lm_pairing_init(struct lm_pairing *pairing, const json_t *const reports[LM_SIDES],
		    const char *temp_prefix, struct lm_error *err);
void lm_pairing_deinit(struct lm_pairing *pairing);

/* Whether a report's window is the launch or lies between two anchors. Any other lasts as long as
 * the recording happened to. */
bool lm_window_is_bounded(const json_t *report);

#endif

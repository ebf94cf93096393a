/* sweep.h - the interval work of span joins, within one partition, in one pass.
 *
 * Spans come in the order of their starts. Each function appends pieces in that order too, and
 * returns false when out of memory or stopped.
 */
#ifndef LM_SQL_SWEEP_H
#define LM_SQL_SWEEP_H

#include "base/map.h"
#include "base/vec.h"
#include "sql/stop.h"

struct lm_timed_row {
	int64_t ts, dur;
	uint32_t row;
};

struct lm_sweep_input {
	const struct lm_timed_row *spans;
	size_t count;
	bool fills_gaps; /* what the other side has between these spans is kept */
};

/* A stretch of time and the row of each side that covers it, or LM_NONE. */
struct lm_piece {
	int64_t ts, dur;
	uint32_t rows[2];
};

typedef LM_VEC(struct lm_piece) lm_piece_vec;

/* A piece for each pair that overlaps. Spans are half-open, but two that start together always
 * overlap, and a dur of -1 counts as 0. A gap is time that no span of a side covers. */
bool lm_sweep_join(struct lm_sweep_input a, struct lm_sweep_input b, struct lm_stop *stop,
		   lm_piece_vec *out);

/* Gives each moment to the span that began last of those that cover it. */
bool lm_sweep_flatten(struct lm_sweep_input nested, lm_piece_vec *out);

#endif

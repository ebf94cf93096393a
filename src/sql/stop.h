/* stop.h - whether the work of a connection must end, asked from inside its long loops.
 *
 * A function that is stopped fails as it would for lack of memory. Whoever turns that into an
 * error asks lm_stop_explain() first.
 */
#ifndef LM_SQL_STOP_H
#define LM_SQL_STOP_H

#include <stdbool.h>
#include <stddef.h>

#include "model/trace.h"

#define LM_ROWS_BETWEEN_LOOKS 65536

struct lm_sql_limits {
	double seconds; /* by the wall clock; 0 for no limit */
	/* May be NULL. It is asked many times a second during work, by one thread at a time. */
	bool (*should_stop)(void *context);
	void *context;
};

/* Zeroed, it stops only when the thread's host is cancelled. */
struct lm_stop {
	bool is_interrupted, is_late;
	struct lm_sql_limits limits;
	double deadline;
	size_t rows; /* worked on since the last look */
};

void lm_stop_reset(struct lm_stop *stop, struct lm_sql_limits limits);

/* Once true, it stays so until the next reset. */
bool lm_stop_is_due(struct lm_stop *stop);

/* The same at almost no cost, for a loop that has just worked on so many rows. Accepts NULL. */
static inline bool lm_stop_after(struct lm_stop *stop, size_t rows)
{
	return stop && (stop->rows += rows) >= LM_ROWS_BETWEEN_LOOKS && lm_stop_is_due(stop);
}

/* Fails with the reason if the work must end, and otherwise leaves *err alone. */
int lm_stop_explain(struct lm_stop *stop, struct lm_error *err);

/* The same for the model to ask. */
struct lm_trace_check lm_stop_check(struct lm_stop *stop);

#endif

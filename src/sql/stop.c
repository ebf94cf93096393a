#include "sql/stop.h"

#include "base/clock.h"
#include "base/host.h"

void lm_stop_reset(struct lm_stop *stop, struct lm_sql_limits limits)
{
	stop->is_interrupted = stop->is_late = false;
	stop->limits = limits;
	stop->deadline = lm_seconds(CLOCK_MONOTONIC) + limits.seconds;
}

bool lm_stop_is_due(struct lm_stop *stop)
{
	if (stop->limits.should_stop && stop->limits.should_stop(stop->limits.context))
		stop->is_interrupted = true;
	stop->is_late |= stop->limits.seconds > 0 && lm_seconds(CLOCK_MONOTONIC) > stop->deadline;
	const struct lm_host *host = lm_host_current();
	bool is_due = stop->is_interrupted || stop->is_late || (host && host->is_cancelled);
	stop->rows = is_due ? LM_ROWS_BETWEEN_LOOKS : 0;
	return is_due;
}

int lm_stop_explain(struct lm_stop *stop, struct lm_error *err)
{
	if (!lm_stop_is_due(stop))
		return 0;
	if (stop->is_interrupted)
		return lm_fail(err, LM_EUSAGE, "interrupted");
	if (!stop->is_late)
		return lm_fail(err, LM_ECANCELLED, "cancelled");
	return lm_fail(err, LM_EUSAGE, "the query was stopped at its time limit of %g s",
		       stop->limits.seconds);
}

static int ask(void *stop, struct lm_error *err)
{
	return lm_stop_explain(stop, err);
}

struct lm_trace_check lm_stop_check(struct lm_stop *stop)
{
	return (struct lm_trace_check){ ask, stop };
}

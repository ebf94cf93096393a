#include "sql/stop.h"

#include <time.h>

#include "base/host.h"

static double now(void)
{
	struct timespec time = { 0 };
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void lm_stop_reset(struct lm_stop *stop, struct lm_sql_limits limits)
{
	stop->is_cancelled = stop->is_late = false;
	stop->limits = limits;
	stop->deadline = now() + limits.seconds;
}

bool lm_stop_is_due(struct lm_stop *stop)
{
	const struct lm_host *host = lm_host_current();
	if ((host && host->is_cancelled) ||
	    (stop->limits.should_stop && stop->limits.should_stop(stop->limits.context)))
		stop->is_cancelled = true;
	stop->is_late |= stop->limits.seconds > 0 && now() > stop->deadline;
	bool is_due = stop->is_cancelled || stop->is_late;
	stop->rows = is_due ? LM_ROWS_BETWEEN_LOOKS : 0;
	return is_due;
}

int lm_stop_explain(struct lm_stop *stop, struct lm_error *err)
{
	if (!lm_stop_is_due(stop))
		return 0;
	if (stop->is_cancelled)
		return lm_fail(err, LM_EUSAGE, "interrupted");
	return lm_fail(err, LM_EUSAGE, "the query was stopped at its time limit of %g s",
		       stop->limits.seconds);
}

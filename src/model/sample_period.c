/* sample_period.c - how much CPU time a sample stands for. */
#include <stdlib.h>

#include "base/sort.h"
#include "model/trace.h"

#define USUAL_PERIOD 1000000

/* A clock's samples say so. Of others, it is the usual time between two of one thread. */
bool lm_trace_find_sample_period(struct lm_trace *trace)
{
	const struct lm_samples *samples = &trace->samples;
	if (!samples->table.count || trace->thread_states.table.count)
		return true;
	int64_t *periods = malloc(samples->table.count * sizeof(*periods));
	uint32_t *latest = calloc(trace->threads.table.count + 1, sizeof(*latest)); /* plus one */
	bool has_memory = periods && latest, has_any = false, is_clock = false;
	lm_str event = LM_STR_NULL;
	size_t count = 0;
	for (uint32_t row = 0; has_memory && row < samples->table.count; row++) {
		if (!samples->on_cpu[row])
			continue;
		uint32_t *before = &latest[samples->utid[row]];
		if (samples->event[row] != event)
			is_clock = lm_span_find(
				lm_str_span(trace->strings, event = samples->event[row]), "-clock");
		if (samples->weight[row] > 1 && is_clock)
			periods[count++] = samples->weight[row];
		else if (*before && samples->ts[row] > samples->ts[*before - 1])
			periods[count++] = samples->ts[row] - samples->ts[*before - 1];
		*before = row + 1;
		has_any = true;
	}
	if (has_any)
		trace->sample_period =
			count ? LM_MIN(lm_select(periods, count, count / 2), INT32_MAX)
			      : USUAL_PERIOD;
	free(periods);
	free(latest);
	return has_memory;
}

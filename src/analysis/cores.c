#include "analysis/cores.h"

#include <stdlib.h>

#include "base/duration.h"

#define MOST_CLUSTERS 4

/* The CPU whose clock a track holds, or LM_NONE. */
static uint32_t clocked_cpu(const struct lm_trace *trace, uint32_t track)
{
	const struct lm_tracks *tracks = &trace->tracks;
	bool is_clock = tracks->is_counter[track] == 1 && tracks->cpu[track] >= 0 &&
			lm_span_is(lm_str_span(trace->strings, tracks->name[track]), "cpufreq");
	return is_clock ? (uint32_t)tracks->cpu[track] : LM_NONE;
}

static double top_khz(const struct lm_cores *cores, uint32_t cpu)
{
	struct lm_row_cursor all = lm_row_index_seek(&cores->clocks, cpu, INT64_MIN);
	double top = 0;
	for (; all.next < all.end; all.next++)
		top = fmax(top, cores->trace->counters.value[*all.next]);
	return top;
}

/* Phones number their CPUs from the slowest cluster up, and a cluster shares its clock. A cluster
 * that never reached its top here may break that order, and then no class is given. */
static void find_classes(struct lm_cores *cores)
{
	uint32_t starts[MOST_CLUSTERS + 1], clusters = 0, cpu = 0;
	double last = 0;
	for (double top; (top = top_khz(cores, cpu)) > 0; cpu++, last = top) {
		if (top < last || (top > last && clusters == MOST_CLUSTERS))
			return;
		if (top > last)
			starts[clusters++] = cpu;
	}
	if (clusters < 2 || starts[1] < 2)
		return;
	starts[clusters] = cpu;
	for (uint32_t cluster = 0; cluster < clusters; cluster++)
		for (cpu = starts[cluster]; cpu < starts[cluster + 1]; cpu++)
			cores->classes[cpu] = !cluster		       ? "little"
					      : cluster + 1 < clusters ? "medium"
								       : "big";
}

bool lm_cores_init(struct lm_cores *cores, const struct lm_trace *trace)
{
	*cores = (struct lm_cores){ trace, .classes = calloc(LM_MOST_CPUS, sizeof(const char *)) };
	uint32_t *cpus = malloc(((size_t)trace->tracks.table.count + 1) * sizeof(*cpus));
	bool has_clocks = false;
	for (uint32_t track = 0; cpus && track < trace->tracks.table.count; track++)
		has_clocks |= (cpus[track] = clocked_cpu(trace, track)) != LM_NONE;
	bool has_room = cpus && cores->classes &&
			lm_row_index_init(&cores->clocks, trace->counters.ts,
					  has_clocks ? trace->counters.table.count : 0,
					  (struct lm_row_keys){ trace->counters.track_id, NULL,
								cpus, LM_MOST_CPUS });
	free(cpus);
	if (has_room)
		find_classes(cores);
	return has_room;
}

void lm_cores_deinit(struct lm_cores *cores)
{
	lm_row_index_deinit(&cores->clocks);
	free(cores->classes);
	*cores = (struct lm_cores){ 0 };
}

void lm_cores_weigh(const struct lm_cores *cores, int16_t cpu, int64_t ts, int64_t end,
		    struct lm_mean_clock *mean)
{
	const struct lm_counters *counters = &cores->trace->counters;
	struct lm_row_cursor at = lm_row_index_seek(&cores->clocks, (uint32_t)cpu, ts);
	for (at.next -= at.next > at.first; at.next < at.end && counters->ts[*at.next] < end;
	     at.next++) {
		int64_t until = at.next + 1 < at.end ? counters->ts[at.next[1]] : end;
		double dur = (double)lm_overlap(counters->ts[*at.next], until, ts, end);
		mean->sum += counters->value[*at.next] * dur;
		mean->weight += dur;
	}
}

double lm_mean_mhz(struct lm_mean_clock mean)
{
	/* An emulator makes up a clock of a few kHz. */
	return mean.weight > 0 && mean.sum >= 1000 * mean.weight ? mean.sum / mean.weight / 1000
								 : NAN;
}

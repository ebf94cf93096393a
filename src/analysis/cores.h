/* cores.h - the clock of each CPU over time, and the classes of core that the clocks show. */
#ifndef LM_CORES_H
#define LM_CORES_H

#include "model/row_index.h"
#include "model/trace.h"

struct lm_cores {
	const struct lm_trace *trace;
	struct lm_row_index clocks; /* of `counter`, by CPU */
	/* "little", "medium" or "big"; NULL where the cores are alike or the trace does not show.
	 */
	const char **classes;
};

/* False when out of memory; deinit is safe either way. */
bool lm_cores_init(struct lm_cores *cores, const struct lm_trace *trace);
void lm_cores_deinit(struct lm_cores *cores);

struct lm_mean_clock {
	double sum, weight;
};

/* Adds some time on a CPU. What precedes its first reading has no clock, and no weight. */
void lm_cores_weigh(const struct lm_cores *cores, int16_t cpu, int64_t ts, int64_t end,
		    struct lm_mean_clock *mean);

/* NaN if nothing had weight. */
double lm_mean_mhz(struct lm_mean_clock mean);

#endif

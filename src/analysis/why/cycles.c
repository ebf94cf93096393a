#include "analysis/why/cycles.h"

/* In a steady beat, this share of the intervals is within a quarter of the median. */
#define STEADY_PERCENT 70

/* A loop on an absolute timer may start each cycle far off its beat, but it does not drift: as
 * often, this many cycles take as many periods, give or take one. */
#define DRIFT_CYCLES 8
#define FEWEST_TO_TELL_DRIFT 40

/* With more late cycles than this, one that drifts works in bursts. */
#define MOST_LATE_PERCENT 10

/* A loop that sleeps between cycles for this long, and this many periods, was paused. The
 * system's own, for vsync, input and sensors, stop whenever nobody listens, however briefly. */
#define SHORTEST_PAUSE_NS 1000000000
#define SHORTEST_PAUSE_PERIODS 20

/* Sections that follow each other faster than this are a loop's body, not its beat. */
#define SHORTEST_PERIOD_NS 100000

void lm_cycles_deinit(struct lm_cycles *cycles)
{
	lm_vec_deinit(&cycles->list);
	lm_vec_deinit(&cycles->scratch);
}

bool lm_cycles_usual(struct lm_cycles *cycles, const struct lm_cycle **ret)
{
	size_t count = cycles->list.count;
	if (!lm_vec_reserve(&cycles->scratch, count))
		return false;
	const struct lm_cycle *cycle = cycles->list.items;
	for (size_t i = 0; i < count; i++)
		cycles->scratch.items[i] = cycle[i].end - cycle[i].ts;
	int64_t median = lm_select(cycles->scratch.items, count, (count - 1) / 2);
	while (cycle->end - cycle->ts != median)
		cycle++;
	*ret = cycle;
	return true;
}

static bool was_paused(const struct lm_why *why, uint32_t utid, const struct lm_cycle *cycle,
		       int64_t period)
{
	int64_t gap = cycle->ts - cycle[-1].end, middle = cycle->ts - gap / 2;
	if (lm_process_of(why->subject, utid)->is_system
		    ? gap - period < period / 2
		    : gap < SHORTEST_PAUSE_NS || gap / SHORTEST_PAUSE_PERIODS < period)
		return false;
	const struct lm_trace *trace = why->subject->trace;
	uint32_t state = lm_row_at(lm_row_index_seek(&why->timelines.states, utid, middle), 0);
	return state == LM_NONE ||
	       lm_span_is(lm_str_span(trace->strings, trace->thread_states.state[state]), "S");
}

/* Whether most runs of some cycles last as many periods, within a tolerance. */
static bool is_steady(const struct lm_cycles *cycles, size_t run, int64_t period, int64_t tolerance)
{
	const struct lm_cycle *list = cycles->list.items;
	size_t count = cycles->list.count - run, steady = 0;
	for (size_t i = 0; i < count; i++) {
		int64_t mean = (list[i + run].ts - list[i].ts) / (int64_t)run;
		steady += LM_MAX(mean, period) - LM_MIN(mean, period) <= tolerance / (int64_t)run;
	}
	return steady * 100 >= count * STEADY_PERCENT;
}

static bool never_drifts(const struct lm_cycles *cycles, int64_t period)
{
	return cycles->list.count >= FEWEST_TO_TELL_DRIFT &&
	       is_steady(cycles, DRIFT_CYCLES, period, period);
}

/* Leaves *beat zero unless the starts are steady. */
static void find_beat(const struct lm_why *why, struct lm_cycles *cycles, uint32_t utid,
		      struct lm_beat *beat)
{
	const struct lm_cycle *list = cycles->list.items;
	int64_t *intervals = cycles->scratch.items;
	size_t count = cycles->list.count - 1, kept = 0;
	for (size_t i = 0; i < count; i++)
		intervals[i] = list[i + 1].ts - list[i].ts;
	int64_t period = lm_select(intervals, count, count / 2);
	if (period < SHORTEST_PERIOD_NS ||
	    !(is_steady(cycles, 1, period, period / 4) || never_drifts(cycles, period)))
		return;
	for (size_t i = 0; i < count; i++)
		if (!was_paused(why, utid, &list[i + 1], period))
			intervals[kept++] = list[i + 1].ts - list[i].ts;
	*beat = (struct lm_beat){ period, lm_select(intervals, kept, kept * 9 / 10),
				  lm_select(intervals, kept, kept * 99 / 100),
				  lm_select(intervals, kept, kept - 1), (uint32_t)count + 1 };
}

bool lm_cycles_judge(const struct lm_why *why, struct lm_cycles *cycles, uint32_t utid, lm_str name,
		     struct lm_episodes *episodes, struct lm_beat *ret)
{
	struct lm_beat beat = { 0 };
	*ret = beat;
	const struct lm_cycle *usual, *list = cycles->list.items;
	if (cycles->list.count < LM_FEWEST_CYCLES)
		return true;
	if (!lm_cycles_usual(cycles, &usual))
		return false;
	find_beat(why, cycles, utid, &beat);
	size_t first = episodes->list.count;
	for (const struct lm_cycle *cycle = list + 1; beat.period && cycle < list + beat.cycles;
	     cycle++) {
		/* What the cycle before overran is that one's lateness, and so is the wait for the
		 * next beat. */
		int64_t due = cycle[-1].ts + beat.period;
		due = LM_MIN(cycle[-1].end > due ? cycle[-1].end + beat.period : due, cycle->ts);
		if (was_paused(why, utid, cycle, beat.period))
			due = cycle->ts;
		int64_t lateness = cycle->end - due - (usual->end - usual->ts);
		/* One that skips a beat is a period late, less the jitter. */
		if (lateness < beat.period - beat.period / 10)
			continue;
		struct lm_episode episode = { LM_EPISODE_LATE_CYCLE,
					      name,
					      cycle->slice,
					      LM_NULL_I64,
					      lateness,
					      lm_occurrence_on(utid, due, cycle->end),
					      lm_occurrence_on(utid, usual->ts, usual->end) };
		episode.slow.legs[0].awaits_work = true;
		if (cycle->slice != LM_NONE)
			episode.name = why->subject->trace->slices.name[cycle->slice];
		if (!lm_vec_append(&episodes->list, episode))
			return false;
		beat.late++;
	}
	if ((uint64_t)beat.late * 100 > (uint64_t)beat.cycles * MOST_LATE_PERCENT &&
	    !never_drifts(cycles, beat.period)) {
		episodes->list.count = first;
		return true;
	}
	for (size_t i = first; i < episodes->list.count; i++)
		episodes->list.items[i].beat = beat;
	*ret = beat;
	return true;
}

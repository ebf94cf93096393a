#include "analysis/device.h"

#include <stdlib.h>

#include "analysis/cores.h"

enum gauge {
	NO_GAUGE,
	TEMPERATURE,
	COOLING,
	AVAILABLE_MEMORY,
	FREE_MEMORY,
	GAUGES
};

struct gauge_range {
	double least, most;
};

struct track {
	enum gauge gauge;
	double at_start; /* its value as the window opens, or NaN */
};

struct device_reading {
	struct track *tracks;
	struct gauge_range ranges[GAUGES];
};

static enum gauge gauge_of(const struct lm_trace *trace, uint32_t track)
{
	const struct lm_tracks *tracks = &trace->tracks;
	if (tracks->is_counter[track] != 1 || tracks->utid[track] != LM_NONE ||
	    tracks->upid[track] != LM_NONE)
		return NO_GAUGE;
	struct lm_span name = lm_str_span(trace->strings, tracks->name[track]);
	return lm_span_ends(name, " Temperature")      ? TEMPERATURE
	       : lm_span_ends(name, " Cooling Device") ? COOLING
	       : lm_span_is(name, "MemAvailable")      ? AVAILABLE_MEMORY
	       : lm_span_is(name, "MemFree")	       ? FREE_MEMORY
						       : NO_GAUGE;
}

/* fmin and fmax pass over NaN. */
static void widen(struct gauge_range *range, double value)
{
	range->least = fmin(range->least, value);
	range->most = fmax(range->most, value);
}

static void read_counters(const struct lm_focus *focus, struct device_reading *reading)
{
	const struct lm_trace *trace = focus->trace;
	const struct lm_counters *counters = &trace->counters;
	for (uint32_t track = 0; track < trace->tracks.table.count; track++)
		reading->tracks[track] = (struct track){ gauge_of(trace, track), NAN };
	for (uint32_t row = 0; row < counters->table.count; row++) {
		struct track *track = &reading->tracks[counters->track_id[row]];
		if (!track->gauge || counters->ts[row] > focus->window.to)
			continue;
		if (counters->ts[row] <= focus->window.from)
			track->at_start = counters->value[row];
		else
			widen(&reading->ranges[track->gauge], counters->value[row]);
	}
	for (uint32_t track = 0; track < trace->tracks.table.count; track++)
		widen(&reading->ranges[reading->tracks[track].gauge],
		      reading->tracks[track].at_start);
}

static double mean_mhz(const struct lm_focus *focus, const struct lm_cores *cores)
{
	struct lm_mean_clock mean = { 0 };
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads)
		lm_vec_for_each(const struct lm_state, state, &thread->states)
			if (state->part == LM_PART_RUNNING)
				lm_cores_weigh(cores, focus->trace->thread_states.cpu[state->row],
					       state->ts, state->end, &mean);
	return lm_mean_mhz(mean);
}

static void count_samples(const struct lm_focus *focus, struct lm_device *device)
{
	const struct lm_samples *samples = &focus->trace->samples;
	bool was_sampled =
		samples->table.count || focus->catalog->settings->runner.sampling_hz ||
		lm_source_requested(focus->trace->source, LM_REQUEST_DATA_SOURCE, "linux.perf");
	device->samples = device->samples_with_stack = was_sampled ? 0 : NAN;
	for (uint32_t row = 0; row < samples->table.count; row++) {
		if (!lm_focus_thread(focus, samples->utid[row]) ||
		    !lm_window_holds(&focus->window, samples->ts[row], samples->ts[row]))
			continue;
		device->samples++;
		device->samples_with_stack += samples->callsite_id[row] != LM_NONE;
	}
}

bool lm_device_find(const struct lm_focus *focus, struct lm_device *ret)
{
	struct device_reading reading = {
		.tracks = calloc(focus->trace->tracks.table.count + 1, sizeof(struct track)),
	};
	for (size_t gauge = 0; gauge < GAUGES; gauge++)
		reading.ranges[gauge] = (struct gauge_range){ NAN, NAN };
	struct lm_cores cores;
	bool has_room = lm_cores_init(&cores, focus->trace) && reading.tracks;
	if (has_room) {
		read_counters(focus, &reading);
		/* A kernel keeps little memory strictly free; what it can hand out says more. */
		double available = reading.ranges[AVAILABLE_MEMORY].least;
		double free_bytes =
			isnan(available) ? reading.ranges[FREE_MEMORY].least : available;
		*ret = (struct lm_device){ .cpu_mhz = mean_mhz(focus, &cores),
					   .max_temp_c = reading.ranges[TEMPERATURE].most / 1000,
					   .max_cooling = reading.ranges[COOLING].most,
					   .min_free_mb = free_bytes / (1 << 20) };
		count_samples(focus, ret);
	}
	lm_cores_deinit(&cores);
	free(reading.tracks);
	return has_room;
}

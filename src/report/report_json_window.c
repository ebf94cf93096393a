/* report_json_window.c - the window and the environment: medians over the repeats. */
#include "analysis/numbers.h"
#include "base/sort.h"
#include "report/report_json_parts.h"

static const char *const part_names[LM_PARTS] = {
	"running", "runnable", "io", "kernel", "sleeping", "other", "unknown",
};

/* One number of a repeat, NaN if it has none. `which` is the caller's. */
typedef double measure_fn(const struct lm_result *result, const void *which);

struct repeat_series {
	const struct lm_repeats *repeats;
	double *numbers;
};

static size_t take(const struct repeat_series *series, measure_fn *measure, const void *which)
{
	for (size_t i = 0; i < series->repeats->results.count; i++)
		series->numbers[i] = measure(series->repeats->results.items[i], which);
	return series->repeats->results.count;
}

static double median(const struct repeat_series *series, measure_fn *measure, const void *which)
{
	return lm_median(series->numbers, take(series, measure, which));
}

static json_t *make_spread(const struct repeat_series *series, measure_fn *measure)
{
	return lm_report_spread(series->numbers, take(series, measure, NULL));
}

static double window_ms(const struct lm_result *result, const void *unused)
{
	(void)unused;
	return lm_ms((double)(result->window.to - result->window.from));
}

static double part_ms(const struct lm_result *result, const void *part)
{
	return result->has_budget ? lm_ms((double)result->budget[*(const int *)part]) : NAN;
}

static double startup_ms(const struct lm_result *result, const void *unused)
{
	(void)unused;
	return result->startup.exists ? lm_ms((double)result->startup.dur) : NAN;
}

static double offset_ms(const struct lm_result *result, const void *at_end)
{
	const struct lm_startup *startup = &result->startup;
	if (!startup->exists)
		return NAN;
	return lm_ms((double)(*(const bool *)at_end ? startup->ts + startup->dur - result->window.to
						    : startup->ts - result->window.from));
}

static double reason_ms(const struct lm_result *result, const void *name)
{
	lm_vec_for_each(const struct lm_reason, reason, &result->startup.reasons)
		if (strcmp(reason->name, name) == 0)
			return lm_ms((double)reason->dur);
	return result->startup.exists ? 0 : NAN;
}

/* `offset` is that of a member of struct lm_device. */
static double device_value(const struct lm_result *result, const void *offset)
{
	double value;
	memcpy(&value, (const char *)&result->device + *(const size_t *)offset, sizeof(value));
	return value;
}

#define DEVICE(member) \
	device_value, &(size_t) \
	{ \
		offsetof(struct lm_device, member) \
	}

static double largest(const struct repeat_series *series, measure_fn *measure, const void *which)
{
	double most = NAN;
	for (size_t i = take(series, measure, which); i--;)
		most = fmax(most, series->numbers[i]);
	return most;
}

static double smallest(const struct repeat_series *series, measure_fn *measure, const void *which)
{
	double least = NAN;
	for (size_t i = take(series, measure, which); i--;)
		least = fmin(least, series->numbers[i]);
	return least;
}

static json_t *make_budget(const struct repeat_series *series)
{
	if (isnan(median(series, part_ms, &(int){ LM_PART_RUNNING })))
		return json_null();
	json_t *budget = json_object();
	for (int part = 0; part < LM_PARTS; part++)
		lm_json_set(&budget, part_names[part],
			    lm_json_number(median(series, part_ms, &part)));
	return budget;
}

/* Largest first; equal ones by name. */
static json_t *make_reasons(const struct repeat_series *series)
{
	LM_VEC(const char *) names = { 0 };
	LM_VEC(struct lm_keyed) order = { 0 };
	bool has_room = true;
	lm_vec_for_each(struct lm_result *const, result, &series->repeats->results)
		lm_vec_for_each(const struct lm_reason, reason, &(*result)->startup.reasons)
			has_room = has_room && lm_vec_append(&names, reason->name);
	lm_sort_texts(names.items, names.count);
	for (size_t i = 0; i < names.count && has_room; i++) {
		if (i && strcmp(names.items[i - 1], names.items[i]) == 0)
			continue;
		int64_t us = llround(median(series, reason_ms, names.items[i]) * 1000);
		has_room = lm_vec_append(&order, (struct lm_keyed){ -us, i });
	}

	json_t *reasons =
		has_room && lm_sort_keyed(order.items, order.count) ? json_object() : NULL;
	lm_vec_for_each(const struct lm_keyed, item, &order) {
		const char *name = names.items[item->value];
		lm_json_set(&reasons, name, lm_json_number(median(series, reason_ms, name)));
	}
	lm_vec_deinit(&names);
	lm_vec_deinit(&order);
	return reasons;
}

/* The first launch of the commonest type, or NULL. */
static const struct lm_startup *typical_startup(const struct lm_repeats *repeats)
{
	const struct lm_startup *typical = NULL;
	size_t most = 0;
	lm_vec_for_each(struct lm_result *const, result, &repeats->results) {
		size_t alike = 0;
		lm_vec_for_each(struct lm_result *const, other, &repeats->results)
			alike += lm_startups_are_alike(&(*result)->startup, &(*other)->startup);
		if (alike > most) {
			typical = &(*result)->startup;
			most = alike;
		}
	}
	return typical;
}

static json_t *make_startup(const struct repeat_series *series)
{
	const struct lm_startup *typical = typical_startup(series->repeats);
	if (!typical)
		return json_null();
	json_t *startup = json_pack("{so so}", "type", lm_json_text(typical->type), "package",
				    lm_json_text(typical->package));
	lm_json_set(&startup, "dur_ms", lm_json_number(median(series, startup_ms, NULL)));
	lm_json_set(&startup, "reasons", make_reasons(series));
	lm_json_set(&startup, "spread", make_spread(series, startup_ms));
	lm_json_set(&startup, "start_offset_ms",
		    lm_json_number(median(series, offset_ms, &(bool){ false })));
	lm_json_set(&startup, "end_offset_ms",
		    lm_json_number(median(series, offset_ms, &(bool){ true })));
	return startup;
}

static json_t *make_anchor(const char *glob, bool matched)
{
	return json_pack("{so so}", "glob", lm_json_text(glob), "matched",
			 glob ? json_boolean(matched) : json_null());
}

json_t *lm_report_window(const struct lm_repeats *repeats, double *numbers)
{
	const struct repeat_series series = { repeats, numbers };
	struct lm_window all = { .start_matched = true, .end_matched = true, .is_launch = true };
	lm_vec_for_each(struct lm_result *const, result, &repeats->results) {
		all.start_matched &= (*result)->window.start_matched;
		all.end_matched &= (*result)->window.end_matched;
		all.is_launch &= (*result)->window.is_launch;
	}
	const struct lm_settings *settings = repeats->catalog->settings;
	json_t *window = json_object();
	lm_json_set(&window, "dur_ms", lm_json_number(median(&series, window_ms, NULL)));
	lm_json_set(&window, "spread", make_spread(&series, window_ms));
	lm_json_set(&window, "launch", json_boolean(all.is_launch));
	lm_json_set(&window, "start", make_anchor(settings->start, all.start_matched));
	lm_json_set(&window, "end", make_anchor(settings->end, all.end_matched));
	lm_json_set(&window, "budget", make_budget(&series));
	lm_json_set(&window, "startup", make_startup(&series));
	return window;
}

static json_t *make_sampling(const struct repeat_series *series)
{
	double samples = median(series, DEVICE(samples));
	if (isnan(samples))
		return json_null();
	double share = samples > 0 ? median(series, DEVICE(samples_with_stack)) / samples : NAN;
	return json_pack("{so so}", "samples", lm_json_count(round(samples)), "with_stack_pct",
			 lm_json_number(100 * share));
}

json_t *lm_report_environment(const struct lm_repeats *repeats, double *numbers)
{
	const struct repeat_series series = { repeats, numbers };
	bool has_composables = false;
	lm_vec_for_each(struct lm_result *const, result, &repeats->results)
		has_composables |= (*result)->has_composables;
	double cooling = largest(&series, DEVICE(max_cooling));
	json_t *device = json_object();
	lm_json_set(&device, "cpu_mhz", lm_json_number(median(&series, DEVICE(cpu_mhz))));
	lm_json_set(&device, "max_temp_c", lm_json_number(largest(&series, DEVICE(max_temp_c))));
	lm_json_set(&device, "throttled", isnan(cooling) ? json_null() : json_boolean(cooling > 0));
	lm_json_set(&device, "min_free_mb", lm_json_number(smallest(&series, DEVICE(min_free_mb))));
	lm_json_set(&device, "sampling", make_sampling(&series));
	lm_json_set(&device, "compose_names", json_boolean(has_composables));
	return device;
}

/* report_json_window.c - the window and the environment: medians over the repeats. */
#include "analysis/numbers.h"
#include "base/sort.h"
#include "report/report_json_parts.h"

static const char *const part_names[LM_PARTS] = {
	"running", "runnable", "io", "kernel", "sleeping", "other", "unknown",
};

struct repeat_series {
	const struct lm_repeats *repeats;
	double *numbers;
	size_t count;
};

/* Fills the series with an expression of each repeat's `result`, which is NaN where it has none. */
#define MEASURE(series, expression) \
	for (size_t at = 0; at < (series)->count; at++) { \
		const struct lm_result *result = (series)->repeats->results.items[at]; \
		(series)->numbers[at] = (expression); \
	}

static double median(const struct repeat_series *series)
{
	return lm_median(series->numbers, series->count);
}

/* With fmax or fmin. */
static double extreme(const struct repeat_series *series, double (*pick)(double, double))
{
	double picked = NAN;
	for (size_t i = 0; i < series->count; i++)
		picked = pick(picked, series->numbers[i]);
	return picked;
}

static double ms_if(bool is_known, int64_t ns)
{
	return is_known ? lm_ms((double)ns) : NAN;
}

static double reason_ms(const struct repeat_series *series, const char *name)
{
	MEASURE(series, ms_if(result->startup.exists, 0));
	for (size_t i = 0; i < series->count; i++)
		lm_vec_for_each(const struct lm_reason, reason,
				&series->repeats->results.items[i]->startup.reasons)
			if (strcmp(reason->name, name) == 0)
				series->numbers[i] = lm_ms((double)reason->dur);
	return median(series);
}

static json_t *make_budget(const struct repeat_series *series)
{
	json_t *budget = json_object();
	for (int part = 0; part < LM_PARTS; part++) {
		MEASURE(series, ms_if(result->has_budget, result->budget[part]));
		lm_json_set(&budget, part_names[part], lm_json_number(median(series)));
	}
	if (!json_is_null(json_object_get(budget, part_names[0])))
		return budget;
	json_decref(budget);
	return json_null();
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
	lm_vec_sort(&names, lm_order_texts);
	for (size_t i = 0; i < names.count && has_room; i++) {
		if (i && strcmp(names.items[i - 1], names.items[i]) == 0)
			continue;
		int64_t us = llround(reason_ms(series, names.items[i]) * 1000);
		has_room = lm_vec_append(&order, (struct lm_keyed){ -us, i });
	}

	json_t *reasons =
		has_room && lm_sort_keyed(order.items, order.count) ? json_object() : NULL;
	lm_vec_for_each(const struct lm_keyed, item, &order) {
		const char *name = names.items[item->value];
		lm_json_set(&reasons, name, lm_json_number(reason_ms(series, name)));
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
	MEASURE(series, ms_if(result->startup.exists, result->startup.dur));
	json_t *spread = lm_report_spread(series->numbers, series->count);
	lm_json_set(&startup, "dur_ms", lm_json_number(median(series)));
	lm_json_set(&startup, "reasons", make_reasons(series));
	lm_json_set(&startup, "spread", spread);
	MEASURE(series, ms_if(result->startup.exists, result->startup.ts - result->window.from));
	lm_json_set(&startup, "start_offset_ms", lm_json_number(median(series)));
	MEASURE(series, ms_if(result->startup.exists,
			      result->startup.ts + result->startup.dur - result->window.to));
	lm_json_set(&startup, "end_offset_ms", lm_json_number(median(series)));
	return startup;
}

static json_t *make_anchor(const char *glob, bool matched)
{
	return json_pack("{so so}", "glob", lm_json_text(glob), "matched",
			 glob ? json_boolean(matched) : json_null());
}

json_t *lm_report_window(const struct lm_repeats *repeats, double *numbers)
{
	const struct repeat_series series = { repeats, numbers, repeats->results.count };
	struct lm_window all = { .start_matched = true, .end_matched = true, .is_launch = true };
	lm_vec_for_each(struct lm_result *const, result, &repeats->results) {
		all.start_matched &= (*result)->window.start_matched;
		all.end_matched &= (*result)->window.end_matched;
		all.is_launch &= (*result)->window.is_launch;
	}
	const struct lm_settings *settings = repeats->catalog->settings;
	MEASURE(&series, ms_if(true, result->window.to - result->window.from));
	json_t *window = json_object(), *spread = lm_report_spread(numbers, series.count);
	lm_json_set(&window, "dur_ms", lm_json_number(median(&series)));
	lm_json_set(&window, "spread", spread);
	lm_json_set(&window, "launch", json_boolean(all.is_launch));
	lm_json_set(&window, "start", make_anchor(settings->start, all.start_matched));
	lm_json_set(&window, "end", make_anchor(settings->end, all.end_matched));
	lm_json_set(&window, "budget", make_budget(&series));
	lm_json_set(&window, "startup", make_startup(&series));
	return window;
}

static json_t *make_sampling(const struct repeat_series *series)
{
	MEASURE(series, result->device.samples);
	double samples = median(series);
	if (isnan(samples))
		return json_null();
	MEASURE(series, result->device.samples_with_stack);
	double share = samples > 0 ? median(series) / samples : NAN;
	return json_pack("{so so}", "samples", lm_json_count(round(samples)), "with_stack_pct",
			 lm_json_number(100 * share));
}

json_t *lm_report_environment(const struct lm_repeats *repeats, double *numbers)
{
	const struct repeat_series series = { repeats, numbers, repeats->results.count };
	json_t *device = json_object();
	MEASURE(&series, result->device.cpu_mhz);
	lm_json_set(&device, "cpu_mhz", lm_json_number(median(&series)));
	MEASURE(&series, result->device.max_temp_c);
	lm_json_set(&device, "max_temp_c", lm_json_number(extreme(&series, fmax)));
	MEASURE(&series, result->device.max_cooling);
	double cooling = extreme(&series, fmax);
	lm_json_set(&device, "throttled", isnan(cooling) ? json_null() : json_boolean(cooling > 0));
	MEASURE(&series, result->device.min_free_mb);
	lm_json_set(&device, "min_free_mb", lm_json_number(extreme(&series, fmin)));
	lm_json_set(&device, "sampling", make_sampling(&series));
	MEASURE(&series, result->has_composables);
	lm_json_set(&device, "compose_names", json_boolean(extreme(&series, fmax) > 0));
	return device;
}

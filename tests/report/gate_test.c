/* How often the gate of `lagmap compare` is wrong, on seeded simulations of whole reports.
 *
 * With no argument this is a quick test of the rates over all the worlds together. With a number
 * of trials (make simulate) it prints each world's rates and holds each to the promise.
 */
#include "support/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "report/compare/comparison.h"
#include "wire/span.h"

#define ROWS 200
#define MOST_REPEATS 10
#define LISTED_BELOW 100
#define QUICK_TRIALS 8

/* A random factor with a mean near 1 and this standard deviation. */
typedef double noise_fn(uint64_t *seed, double deviation);

static double uniform(uint64_t *seed)
{
	return ((double)(test_random(seed) >> 11) + 0.5) / 0x1p53;
}

static double log_normal(uint64_t *seed, double deviation)
{
	double radius = sqrt(-2 * log(uniform(seed)));
	return exp(deviation * radius * cos(2 * M_PI * uniform(seed)));
}

static double exponential(uint64_t *seed, double deviation)
{
	return 1 + deviation * (-log(uniform(seed)) - 1);
}

/* Of shape 4, the sum of as many exponentials. */
static double shifted_gamma(uint64_t *seed, double deviation)
{
	double sum = 0;
	for (int i = 0; i < 4; i++)
		sum += exponential(seed, deviation) - 1;
	return 1 + sum / 2;
}

struct world {
	const char *name;
	noise_fn *noise;
	double own, shared;	  /* noise of each row, and of all rows of a repeat together */
	double least_ms, most_ms; /* of the rows' sizes */
	double threshold_ms;
	double unevenness;	/* of the rows' noise, on a log scale */
	double flickering;	/* the share of rows that are absent from half of the repeats */
	bool is_beyond_promise; /* noisier than 10%, so that only the false alarms are promised */
};

static const struct world worlds[] = {
	{ "log-normal, rows near 100 ms", log_normal, 0.1, 0, 90, 110, 16 },
	{ "log-normal, rows of 2 to 2000 ms", log_normal, 0.1, 0, 2, 2000, 16 },
	{ "gamma, rows near 100 ms", shifted_gamma, 0.1, 0, 90, 110, 16 },
	{ "gamma, rows of 2 to 2000 ms", shifted_gamma, 0.1, 0, 2, 2000, 16 },
	{ "exponential, rows near 100 ms", exponential, 0.1, 0, 90, 110, 16 },
	{ "exponential, rows of 2 to 2000 ms", exponential, 0.1, 0, 2, 2000, 16 },
	{ "rows that hover round the threshold", log_normal, 0.1, 0, 65, 115, 110 },
	{ "7% noise of its own and 7% shared", log_normal, 0.07, 0.07, 90, 110, 16 },
	{ "10% noise of its own and 5% shared", log_normal, 0.1, 0.05, 90, 110, 16 },
	{ "exponential, 2% own and 10% shared", exponential, 0.02, 0.1, 2, 2000, 16 },
	{ "10% noise of its own and 10% shared", log_normal, 0.1, 0.1, 90, 110, 16, 0, 0, true },
	{ "noise from 4% to 27%, by row", log_normal, 0.1, 0, 2, 2000, 16, 0.5, 0, true },
	{ "a tenth of the rows come and go", log_normal, 0.1, 0, 2, 2000, 16, 0, 0.1, true },
};

struct experiment {
	const char *name;
	size_t repeats;
	double growth;	    /* of the first row, which is always 100 ms */
	double improved;    /* the share of the other rows that shrink by 30% */
	double least, most; /* the promised share of comparisons that fail the gate */
};

static const struct experiment experiments[] = {
	{ "equal/10", 10, 1, 0, 0, 0.05 },    { "equal/5", 5, 1, 0, 0, 0.05 },
	{ "+30%/10", 10, 1.3, 0, 0.9, 1 },    { "x2/5", 5, 2, 0, 0.99, 1 },
	{ "faster/10", 10, 1, 0.25, 0, 0.1 },
};

struct row {
	size_t number;
	double ms, noise;
	bool flickers;
	double values[MOST_REPEATS], sum;
};

static json_t *make_spread(const double *values, size_t repeats)
{
	json_t *list = json_array();
	for (size_t i = 0; i < repeats; i++)
		json_array_append_new(list, json_real(round(values[i] * 100) / 100));
	return json_pack("{so}", "values", list);
}

static int largest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	return (a->sum < b->sum) - (a->sum > b->sum);
}

static json_t *make_detector(const struct world *world, struct row *rows, size_t repeats)
{
	json_t *fired = json_array(), *below = json_array();
	qsort(rows, ROWS, sizeof(*rows), largest_first);
	for (const struct row *row = rows; row < rows + ROWS; row++) {
		bool fires = false;
		for (size_t i = 0; i < repeats; i++)
			fires |= row->values[i] >= world->threshold_ms;
		if (!fires && json_array_size(below) == LISTED_BELOW)
			continue;
		/* Letters, so that the rows are not all of one family. */
		char name[] = { 'a' + row->number / 26, 'a' + row->number % 26, 0 };
		json_array_append_new(fires ? fired : below,
				      json_pack("{ss so}", "location", name, "spread",
						make_spread(row->values, repeats)));
	}
	return json_pack("{ss ss so so}", "name", "simulated", "status", "fired", "rows", fired,
			 "below", below);
}

/* The startup and the window get noise of their own, which is the worst case for false alarms. */
static json_t *record(const struct world *world, const struct row *build, size_t repeats,
		      uint64_t *seed)
{
	struct row rows[ROWS];
	double startup[MOST_REPEATS], window[MOST_REPEATS];
	memcpy(rows, build, sizeof(rows));
	for (size_t i = 0; i < repeats; i++) {
		double shared = world->noise(seed, world->shared);
		startup[i] = 800 * shared * world->noise(seed, world->own);
		window[i] = 900 * shared * world->noise(seed, world->own);
		for (struct row *row = rows; row < rows + ROWS; row++) {
			bool is_absent = row->flickers && uniform(seed) < 0.5;
			row->values[i] =
				is_absent ? 0 : row->ms * shared * world->noise(seed, row->noise);
			row->sum += row->values[i];
		}
	}
	return json_pack("{si s{sb so s{so}} s[o]}", "runs", (int)repeats, "window", "launch", true,
			 "spread", make_spread(window, repeats), "startup", "spread",
			 make_spread(startup, repeats), "detectors",
			 make_detector(world, rows, repeats));
}

static bool first_row_gates(const json_t *comparison)
{
	const json_t *rows = json_object_get(comparison, "rows"), *row;
	size_t i;
	json_array_foreach(rows, i, row)
		if (strcmp(json_string_value(json_object_get(row, "location")), "aa") == 0)
			return json_is_true(json_object_get(row, "gates"));
	return false;
}

/* A growth only counts as caught if it is the grown row that fails the gate. */
static bool gate_fails(const struct world *world, const struct experiment *experiment,
		       uint64_t *seed)
{
	struct row build[ROWS] = { { .ms = 100, .noise = world->own } };
	for (size_t i = 1; i < ROWS; i++) {
		build[i].number = i;
		build[i].ms =
			world->least_ms * pow(world->most_ms / world->least_ms, uniform(seed));
		build[i].noise = world->own * log_normal(seed, world->unevenness);
		build[i].flickers = uniform(seed) < world->flickering;
	}
	json_t *before = record(world, build, experiment->repeats, seed);
	build[0].ms *= experiment->growth;
	for (size_t i = 1; i <= (size_t)(experiment->improved * ROWS); i++)
		build[i].ms *= 0.7;
	json_t *after = record(world, build, experiment->repeats, seed);

	const struct lm_comparison_input input = {
		{ before, after }, { "a", "b" }, LM_DEFAULT_FLOOR_MS, LM_DEFAULT_FLOOR_PCT, "TMP_"
	};
	struct lm_error err;
	json_t *comparison;
	if (lm_comparison_create(&input, &err, &comparison))
		abort();
	bool fails = experiment->growth > 1 ? first_row_gates(comparison)
					    : lm_comparison_gating_rows(comparison) > 0;
	json_decref(comparison);
	json_decref(before);
	json_decref(after);
	return fails;
}

struct simulation {
	size_t trials;
	double rates[LM_COUNT(worlds)][LM_COUNT(experiments)];
};

static void run_cell(void *context, size_t job, unsigned worker)
{
	(void)worker;
	struct simulation *simulation = context;
	size_t world = job / LM_COUNT(experiments), experiment = job % LM_COUNT(experiments);
	uint64_t seed = job + 1;
	size_t failures = 0;
	for (size_t i = 0; i < simulation->trials; i++)
		failures += gate_fails(&worlds[world], &experiments[experiment], &seed);
	simulation->rates[world][experiment] = (double)failures / simulation->trials;
}

static void simulate(struct simulation *simulation)
{
	lm_parallel_for(LM_COUNT(worlds) * LM_COUNT(experiments), lm_worker_count(0), run_cell,
			simulation);
}

static bool is_promised(const struct world *world, const struct experiment *experiment)
{
	return !world->is_beyond_promise || (experiment->growth == 1 && !experiment->improved);
}

static void rates_over_all_worlds_are_as_promised(void **state)
{
	(void)state;
	struct simulation simulation = { QUICK_TRIALS };
	simulate(&simulation);
	for (size_t e = 0; e < LM_COUNT(experiments); e++) {
		double sum = 0, count = 0;
		for (size_t w = 0; w < LM_COUNT(worlds); w++) {
			if (is_promised(&worlds[w], &experiments[e])) {
				sum += simulation.rates[w][e];
				count++;
			}
		}
		if (sum / count < experiments[e].least || sum / count > experiments[e].most)
			fail_msg("%s: the gate failed in %.1f%%", experiments[e].name,
				 100 * sum / count);
	}
}

static int print_rates(size_t trials)
{
	struct simulation simulation = { trials };
	simulate(&simulation);
	printf("%% of %zu comparisons that fail the gate, by change/repeats\n%36s", trials, "");
	for (size_t e = 0; e < LM_COUNT(experiments); e++)
		printf("%10s ", experiments[e].name);
	int broken = 0;
	for (size_t w = 0; w < LM_COUNT(worlds); w++) {
		printf("\n%-36s", worlds[w].name);
		for (size_t e = 0; e < LM_COUNT(experiments); e++) {
			double rate = simulation.rates[w][e];
			bool is_broken =
				is_promised(&worlds[w], &experiments[e]) &&
				(rate < experiments[e].least || rate > experiments[e].most);
			printf("%10.1f%c", 100 * rate, is_broken ? '!' : ' ');
			broken += is_broken;
		}
	}
	printf("\n%d rates break the promise\n", broken);
	return broken > 0;
}

int main(int argc, char **argv)
{
	int64_t trials;
	if (argc == 2 && lm_span_to_int(lm_span_of(argv[1]), &trials) && trials > 0)
		return print_rates((size_t)trials);
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rates_over_all_worlds_are_as_promised),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

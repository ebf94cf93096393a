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

#define ROWS 200       /* of a detector, on the main thread */
#define SMALL_ROWS 150 /* there too, of 3 ms each and in no list */
#define WORKERS 10
#define WORKER_ROWS 50
#define ALL_ROWS (ROWS + WORKER_ROWS)
#define MOST_REPEATS 20
#define LISTED_BELOW 100
#define QUICK_TRIALS 3
#define QUICK_MARGIN 0.03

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
	double stalling; /* the share of rows that take five times as long in a fifth of repeats */
	size_t other_tests; /* of Macrobenchmark, each with a report and results of its own */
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
	{ "a tenth of the rows stall at times", log_normal, 0.1, 0, 2, 2000, 16, 0, 0, true, 0.1 },
	{ "four Macrobenchmark tests", log_normal, 0.1, 0, 2, 2000, 16, 0, 0, true, 0, 3 },
};

enum change {
	NONE,
	ROW,	    /* the first, which is always 100 ms */
	WORKER_ROW, /* the same on a worker */
	SMALL,	    /* the small rows, which then are all that the main thread does */
	STALL,	    /* a worker's row takes ten times as long in half of the repeats */
	FULL_DISPLAY,
	FASTER, /* a quarter of the rows shrink by 30% */
};

struct experiment {
	const char *name;
	size_t repeats;
	enum change change;
	double growth;
	const char *culprit; /* the row that must fail the gate; NULL for any */
	double least, most;  /* the promised share of comparisons that fail the gate */
	size_t more_trials;  /* times the usual number, for a rate that is near its limit */
};

static const struct experiment experiments[] = {
	{ "equal/10", 10, NONE, 1, NULL, 0, 0.02, 3 },
	{ "equal/5", 5, NONE, 1, NULL, 0, 0.02, 3 },
	{ "+30%/10", 10, ROW, 1.3, "aa", 0.9, 1, 1 },
	{ "x2/5", 5, ROW, 2, "aa", 0.99, 1 },
	{ "worker/5", 5, WORKER_ROW, 2, "hs", 0.99, 1 },
	{ "small/5", 5, SMALL, 2, "main thread", 0.99, 1 },
	{ "stall/20", 20, STALL, 10, "hs", 0.9, 1 },
	{ "display/10", 10, FULL_DISPLAY, 1.3, "time to full display", 0.9, 1 },
	{ "faster/10", 10, FASTER, 0.7, NULL, 0, 0.1 },
};

struct row {
	size_t number;
	double ms, noise;
	bool flickers, stalls;
	double planted; /* a factor for every second repeat, or 0 */
	double values[MOST_REPEATS], sum;
};

struct build {
	struct row rows[ALL_ROWS];
	double small_ms, full_display_ms;
	bool has_only_small_rows;
};

static json_t *make_values(const double *values, size_t repeats)
{
	json_t *list = json_array();
	for (size_t i = 0; i < repeats; i++)
		json_array_append_new(list, json_real(round(values[i] * 100) / 100));
	return list;
}

static json_t *make_spread(const double *values, size_t repeats)
{
	return json_pack("{so}", "values", make_values(values, repeats));
}

/* Letters, so that the rows are not all of one family. */
static json_t *make_name(size_t number)
{
	return json_sprintf("%c%c", (int)('a' + number / 26), (int)('a' + number % 26));
}

static void add_measured(json_t *rows, json_t *name, const double *values, size_t repeats)
{
	json_array_append_new(rows, json_pack("{so so}", "location", name, "values",
					      make_values(values, repeats)));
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
		json_array_append_new(fires ? fired : below,
				      json_pack("{so so}", "location", make_name(row->number),
						"spread", make_spread(row->values, repeats)));
	}
	return json_pack("{ss ss so so}", "name", "simulated", "status", "fired", "rows", fired,
			 "below", below);
}

/* Sums of the rows, by thread. With `noise`, each has some of its own on top, as CPU time does. */
static json_t *make_threads(const char *source, const struct world *world,
			    double sums[][MOST_REPEATS], double noise, size_t repeats,
			    uint64_t *seed)
{
	json_t *rows = json_array();
	double all[MOST_REPEATS] = { 0 }, values[MOST_REPEATS] = { 0 };
	for (size_t thread = 0; thread <= WORKERS; thread++) {
		for (size_t i = 0; i < repeats; i++)
			all[i] += values[i] = sums[thread][i] * world->noise(seed, noise);
		add_measured(rows,
			     thread ? make_name(ALL_ROWS + thread) : json_string("main thread"),
			     values, repeats);
	}
	add_measured(rows, json_string("all threads"), all, repeats);
	return json_pack("{ss so}", "name", source, "rows", rows);
}

/* Each duration and metric gets noise of its own, which is the worst case for false alarms. */
static json_t *draw(const struct world *world, double ms, const double *shared, size_t repeats,
		    uint64_t *seed)
{
	double values[MOST_REPEATS] = { 0 };
	for (size_t i = 0; i < repeats; i++)
		values[i] = ms * shared[i] * world->noise(seed, world->own);
	return make_values(values, repeats);
}

static json_t *record_test(const struct world *world, struct build build, size_t repeats,
			   json_t *benchmarks, uint64_t *seed)
{
	double shared[MOST_REPEATS], sums[WORKERS + 1][MOST_REPEATS] = { 0 };
	for (size_t i = 0; i < repeats; i++) {
		shared[i] = world->noise(seed, world->shared);
		sums[0][i] =
			SMALL_ROWS * build.small_ms * shared[i] * world->noise(seed, world->own);
		for (struct row *row = build.rows; row < build.rows + ALL_ROWS; row++) {
			double factor = row->flickers && uniform(seed) < 0.5 ? 0
					: row->stalls && uniform(seed) < 0.2 ? 5
					: row->planted && i % 2		     ? row->planted
									     : 1;
			row->values[i] =
				row->ms * factor * shared[i] * world->noise(seed, row->noise);
			row->sum += row->values[i];
			if (row->number >= ROWS || !build.has_only_small_rows)
				sums[row->number < ROWS ? 0 : 1 + row->number % WORKERS][i] +=
					row->values[i];
		}
	}
	json_t *sections = json_array();
	for (const struct row *row = build.rows + ROWS; row < build.rows + ALL_ROWS; row++)
		add_measured(sections, make_name(row->number), row->values, repeats);
	json_t *display = draw(world, build.full_display_ms, shared, repeats, seed);
	json_t *measures = json_pack("[{ss so} {ss s[{ss so}]}]", "name", "sections", "rows",
				     sections, "name", "full_display", "rows", "location",
				     "time to full display", "values", display);
	json_array_append_new(measures,
			      make_threads("thread_sections", world, sums, 0, repeats, seed));
	json_array_append_new(measures,
			      make_threads("thread_cpu", world, sums, world->own, repeats, seed));

	json_t *name = make_name(json_array_size(benchmarks)), *metrics = json_array();
	for (size_t i = 0; benchmarks && i < 10; i++)
		json_array_append_new(metrics,
				      json_pack("{so so}", "location",
						json_sprintf("%cMs", (int)('a' + i)), "values",
						draw(world, 50, shared, repeats, seed)));
	json_array_append_new(benchmarks, json_pack("{sO so}", "name", name, "rows", metrics));
	json_t *window = draw(world, 900, shared, repeats, seed);
	json_t *startup = draw(world, 800, shared, repeats, seed);
	return json_pack("{so si s{sb s{so} s{s{so}}} s[o] so}", "test", name, "runs", (int)repeats,
			 "window", "launch", true, "spread", "values", window, "startup", "spread",
			 "values", startup, "detectors", make_detector(world, build.rows, repeats),
			 "measures", measures);
}

/* Only the first test runs the code that changed. */
static json_t *record(const struct world *world, const struct build *first,
		      const struct build *others, size_t repeats, uint64_t *seed)
{
	json_t *benchmarks = world->other_tests ? json_array() : NULL, *tests = json_array();
	json_t *report = record_test(world, *first, repeats, benchmarks, seed);
	for (size_t i = 0; i < world->other_tests; i++)
		json_array_append_new(tests,
				      record_test(world, *others, repeats, benchmarks, seed));
	json_object_set_new(report, "other_tests", tests);
	json_object_set_new(report, "benchmarks", benchmarks);
	return report;
}

static void make_build(const struct world *world, const struct experiment *experiment,
		       uint64_t *seed, struct build *build)
{
	*build = (struct build){ .small_ms = 3,
				 .full_display_ms = 1500,
				 .has_only_small_rows = experiment->change == SMALL };
	for (size_t i = 0; i < ALL_ROWS; i++) {
		struct row *row = &build->rows[i];
		*row = (struct row){ i, 100, world->own };
		if (i == 0 || i == ROWS)
			continue;
		row->ms = world->least_ms * pow(world->most_ms / world->least_ms, uniform(seed));
		row->noise *= log_normal(seed, world->unevenness);
		row->flickers = uniform(seed) < world->flickering;
		row->stalls = uniform(seed) < world->stalling;
	}
}

static void apply(const struct experiment *experiment, struct build *build)
{
	enum change change = experiment->change;
	if (change == ROW || change == WORKER_ROW)
		build->rows[change == ROW ? 0 : ROWS].ms *= experiment->growth;
	if (change == SMALL)
		build->small_ms *= experiment->growth;
	if (change == STALL)
		build->rows[ROWS].planted = experiment->growth;
	if (change == FULL_DISPLAY)
		build->full_display_ms *= experiment->growth;
	for (size_t i = 1; change == FASTER && i <= ROWS / 4; i++)
		build->rows[i].ms *= experiment->growth;
}

/* A growth only counts as caught if it is the grown row that fails the gate. */
static bool gate_fails(const struct world *world, const struct experiment *experiment,
		       uint64_t *seed)
{
	struct build old, new;
	make_build(world, experiment, seed, &old);
	new = old;
	apply(experiment, &new);
	json_t *before = record(world, &old, &old, experiment->repeats, seed);
	json_t *after = record(world, &new, &old, experiment->repeats, seed);

	const struct lm_comparison_input input = {
		{ before, after }, { "a", "b" }, LM_DEFAULT_FLOOR_MS, LM_DEFAULT_FLOOR_PCT, "TMP_"
	};
	struct lm_error err;
	json_t *comparison;
	if (lm_comparison_create(&input, &err, &comparison))
		abort();
	const json_t *rows = json_object_get(comparison, "rows"), *row;
	bool fails = false;
	size_t i;
	json_array_foreach(rows, i, row)
		fails |= json_is_true(json_object_get(row, "gates")) &&
			 (!experiment->culprit ||
			  strcmp(lm_json_text_at(row, "location"), experiment->culprit) == 0);
	json_decref(comparison);
	json_decref(before);
	json_decref(after);
	return fails;
}

struct simulation {
	size_t trials;
	double rates[LM_COUNT(worlds)][LM_COUNT(experiments)];
};

static size_t count_trials(size_t usual, const struct experiment *experiment)
{
	return usual * (1 + experiment->more_trials);
}

static void run_cell(void *context, size_t job, unsigned worker)
{
	(void)worker;
	struct simulation *simulation = context;
	size_t world = job / LM_COUNT(experiments), experiment = job % LM_COUNT(experiments);
	uint64_t seed = job + 1;
	size_t failures = 0, trials = count_trials(simulation->trials, &experiments[experiment]);
	for (size_t i = 0; i < trials; i++)
		failures += gate_fails(&worlds[world], &experiments[experiment], &seed);
	simulation->rates[world][experiment] = (double)failures / trials;
}

static void simulate(struct simulation *simulation)
{
	lm_parallel_for(LM_COUNT(worlds) * LM_COUNT(experiments), lm_worker_count(0), run_cell,
			simulation);
}

static bool is_promised(const struct world *world, const struct experiment *experiment)
{
	return !world->is_beyond_promise || experiment->change == NONE;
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
		/* So few trials are a few points off by chance. */
		if (sum / count < experiments[e].least - QUICK_MARGIN ||
		    sum / count > experiments[e].most + QUICK_MARGIN)
			fail_msg("%s: the gate failed in %.1f%%", experiments[e].name,
				 100 * sum / count);
	}
}

static int print_rates(size_t trials)
{
	struct simulation simulation = { trials };
	simulate(&simulation);
	printf("%% of comparisons that fail the gate, by change/repeats\n%-36s", "comparisons");
	for (size_t e = 0; e < LM_COUNT(experiments); e++)
		printf("%10zu ", count_trials(trials, &experiments[e]));
	printf("\n%36s", "");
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

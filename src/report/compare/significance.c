#include "report/compare/significance.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/numbers.h"
#include "base/arena.h"

#define MOST_LABELLINGS 1000
#define FEWEST_ROWS_FOR_SHARED_NOISE 10
/* Variances are of logarithms, so this one is noise of 1%. */
#define LEAST_VARIANCE 1e-4
#define MOST_VARIANCE_GAIN 4
/* Equal scores may differ in their last bits, having been summed in another order. */
#define TIE_MARGIN 1e-9

/* The rows that have the same numbers of repeats, as logarithms that sum to 0 in each row. */
struct matrix {
	double *values;	 /* row after row, each with the repeats before and then those after */
	double *squares; /* each row's sum of them */
	double typical_variance;
};

struct group {
	struct lm_tested_row *const *rows;
	size_t count, after, repeats;
	double between_sides; /* times a squared sum: the squares that the labels account for */
	double per_freedom;   /* one over the degrees of freedom */
	struct matrix plain;
	struct matrix levelled; /* less what each repeat adds to all rows alike */
	double *scratch;
	size_t *labelling; /* the repeats, of which the first `after` count as after */
};

static void centre(double *values, size_t count)
{
	double mean = 0;
	for (size_t i = 0; i < count; i++)
		mean += values[i] / count;
	for (size_t i = 0; i < count; i++)
		values[i] -= mean;
}

/* asinh is the logarithm but for a constant, except that it also takes the zeros of absent rows. */
static void take_logarithms(const struct group *group)
{
	for (size_t i = 0; i < group->count; i++) {
		const struct lm_tested_row *row = group->rows[i];
		double *values = group->plain.values + i * group->repeats;
		for (size_t j = 0; j < row->before.count; j++)
			values[j] = asinh(row->before.values[j]);
		for (size_t j = 0; j < row->after.count; j++)
			values[row->before.count + j] = asinh(row->after.values[j]);
		centre(values, group->repeats);
	}
}

static void level_repeats(const struct group *group)
{
	for (size_t j = 0; j < group->repeats; j++) {
		for (size_t i = 0; i < group->count; i++)
			group->scratch[i] = group->plain.values[i * group->repeats + j];
		double shared = group->count >= FEWEST_ROWS_FOR_SHARED_NOISE
					? lm_median(group->scratch, group->count)
					: 0;
		for (size_t at = j; at < group->count * group->repeats; at += group->repeats)
			group->levelled.values[at] = group->plain.values[at] - shared;
	}
}

/* Pulls the highest and the lowest value in to the next, so that one stray repeat hides nothing. */
static void clip_extremes(double *values, size_t count, double *scratch)
{
	memcpy(scratch, values, count * sizeof(*values));
	lm_sort_numbers(scratch, count);
	for (size_t i = 0; i < count; i++)
		values[i] = fmin(fmax(values[i], scratch[1]), scratch[count - 2]);
}

/* Nothing here may depend on the labels, or the test would no longer be exact. */
static void prepare(const struct group *group, struct matrix *matrix)
{
	for (size_t i = 0; i < group->count; i++) {
		double *values = matrix->values + i * group->repeats;
		clip_extremes(values, group->repeats, group->scratch);
		centre(values, group->repeats);
		for (size_t j = 0; j < group->repeats; j++)
			matrix->squares[i] += values[j] * values[j];
	}
	memcpy(group->scratch, matrix->squares, group->count * sizeof(double));
	matrix->typical_variance = lm_median(group->scratch, group->count) / (group->repeats - 1);
}

struct move {
	double sum; /* of the values after, which is in proportion to the difference of the means */
	double variance;
};

static struct move measure(const struct group *group, const struct matrix *matrix, size_t row)
{
	const double *values = matrix->values + row * group->repeats;
	double sum = 0;
	for (size_t j = 0; j < group->after; j++)
		sum += values[group->labelling[j]];
	double own = (matrix->squares[row] - sum * sum * group->between_sides) * group->per_freedom;
	/* Among many rows, some look quiet by luck alone and would outscore a real change. */
	double raised = LM_MIN(matrix->typical_variance, MOST_VARIANCE_GAIN * own);
	return (struct move){ sum, LM_MAX(LM_MAX(own, raised), LEAST_VARIANCE) };
}

/* A squared t statistic, but for a constant. Noise that all rows share is left out only for that
 * part of a move which shows both by itself and against the other rows. */
static double score(const struct group *group, size_t row)
{
	struct move plain = measure(group, &group->plain, row);
	struct move levelled = measure(group, &group->levelled, row);
	double alone = plain.sum * plain.sum;
	double agreed =
		plain.sum * levelled.sum > 0 ? LM_MIN(alone, levelled.sum * levelled.sum) : 0;
	return LM_MAX(alone / plain.variance, agreed / levelled.variance);
}

static double highest_score(const struct group *group)
{
	double highest = 0;
	for (size_t row = 0; row < group->count; row++) {
		double value = score(group, row);
		highest = LM_MAX(highest, value);
	}
	return highest;
}

/* The real labelling: the last repeats, from the very last down. */
static void reset_labelling(const struct group *group)
{
	for (size_t j = 0; j < group->repeats; j++)
		group->labelling[j] = group->repeats - 1 - j;
}

/* Steps down through all choices of the repeats after. False past the last. */
static bool next_labelling(const struct group *group)
{
	size_t *chosen = group->labelling;
	size_t at = group->after;
	while (at && chosen[at - 1] == group->after - at)
		at--;
	if (!at)
		return false;
	for (chosen[at - 1]--; at < group->after; at++)
		chosen[at] = chosen[at - 1] - 1;
	return true;
}

static void shuffle_labelling(const struct group *group, unsigned short seed[3])
{
	for (size_t j = 0; j < group->after; j++) {
		size_t other = j + (size_t)(erand48(seed) * (group->repeats - j));
		size_t taken = group->labelling[other];
		group->labelling[other] = group->labelling[j];
		group->labelling[j] = taken;
	}
}

/* Fills `highest`, the real labelling's first, and returns how many there are. */
static size_t try_labellings(const struct group *group, double highest[MOST_LABELLINGS])
{
	double ways = 1;
	for (size_t j = 1; j <= group->after; j++)
		ways = ways * (group->repeats + 1 - j) / j;

	unsigned short seed[3] = { 1, 2, 3 };
	size_t count = 0;
	reset_labelling(group);
	while (count < MOST_LABELLINGS) {
		highest[count++] = highest_score(group);
		if (ways > MOST_LABELLINGS)
			shuffle_labelling(group, seed);
		else if (!next_labelling(group))
			break;
	}
	return count;
}

static bool allocate_matrix(const struct group *group, struct lm_arena *arena,
			    struct matrix *matrix)
{
	matrix->values = lm_arena_alloc(arena, group->count * group->repeats * sizeof(double));
	matrix->squares = lm_arena_alloc(arena, group->count * sizeof(double));
	return matrix->values && matrix->squares;
}

static bool test_group(struct lm_tested_row *const *rows, size_t count, struct lm_arena *arena)
{
	struct group group = { .rows = rows, .count = count, .after = rows[0]->after.count };
	group.repeats = rows[0]->before.count + group.after;
	group.between_sides = 1.0 / rows[0]->before.count + 1.0 / group.after;
	group.per_freedom = 1.0 / (group.repeats - 2);
	group.scratch = lm_arena_alloc(arena, LM_MAX(count, group.repeats) * sizeof(double));
	group.labelling = lm_arena_alloc(arena, group.repeats * sizeof(size_t));
	if (!group.scratch || !group.labelling || !allocate_matrix(&group, arena, &group.plain) ||
	    !allocate_matrix(&group, arena, &group.levelled))
		return false;
	take_logarithms(&group);
	level_repeats(&group);
	prepare(&group, &group.plain);
	prepare(&group, &group.levelled);

	double highest[MOST_LABELLINGS];
	size_t labellings = try_labellings(&group, highest);
	reset_labelling(&group);
	for (size_t row = 0; row < count; row++) {
		double real = score(&group, row) * (1 - TIE_MARGIN) - TIE_MARGIN;
		size_t reached = 0;
		for (size_t i = 0; i < labellings; i++)
			reached += highest[i] >= real;
		rows[row]->p = (double)reached / labellings;
		rows[row]->grew = measure(&group, &group.plain, row).sum > 0;
	}
	return true;
}

/* Moves the rows that have as many repeats as the first to the front, and counts them. */
static size_t gather_group(struct lm_tested_row **rows, size_t count)
{
	size_t size = 1;
	for (size_t i = 1; i < count; i++) {
		struct lm_tested_row *row = rows[i];
		if (row->before.count == rows[0]->before.count &&
		    row->after.count == rows[0]->after.count) {
			rows[i] = rows[size];
			rows[size++] = row;
		}
	}
	return size;
}

/* A detector that could not look in some repeat has fewer values than the others, and no
 * labelling fits both. Such groups are tested apart, with Bonferroni's correction between them. */
bool lm_test_rows(struct lm_tested_row **rows, size_t count)
{
	struct lm_arena arena = { 0 };
	size_t groups = 0;
	bool ok = true;
	for (size_t done = 0; done < count && ok; groups++) {
		size_t size = gather_group(rows + done, count - done);
		ok = test_group(rows + done, size, &arena);
		done += size;
	}
	for (size_t i = 0; i < count; i++)
		rows[i]->p = fmin(rows[i]->p * groups, 1);
	lm_arena_deinit(&arena);
	return ok;
}

bool lm_estimate_shift(struct lm_sample before, struct lm_sample after, struct lm_shift *ret)
{
	size_t pairs = before.count * after.count;
	double *differences = malloc(pairs * sizeof(*differences));
	if (!differences)
		return false;
	for (size_t i = 0; i < pairs; i++)
		differences[i] = after.values[i % after.count] - before.values[i / after.count];
	ret->estimate = lm_median(differences, pairs);

	/* The critical value of Mann and Whitney's U, by its normal approximation. */
	double deviation = sqrt(pairs * (before.count + after.count + 1) / 12.0);
	size_t outside = (size_t)(pairs / 2.0 - 1.96 * deviation - 0.5);
	ret->low = differences[outside];
	ret->high = differences[pairs - 1 - outside];
	free(differences);
	return true;
}

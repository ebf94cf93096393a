#include "report/compare/significance.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/numbers.h"
#include "base/arena.h"
#include "base/sort.h"
#include "base/vec.h"

#define MOST_LABELLINGS 1000
/* Once so many labellings have reached the real one, more would only show a large p closer. */
#define ENOUGH_REACHED 40
#define FEWEST_ROWS_FOR_SHARED_NOISE 10
/* Variances are of logarithms, so this one is noise of 1%. */
#define LEAST_VARIANCE 1e-4
#define MOST_VARIANCE_GAIN 4
/* Equal scores may differ in their last bits, having been summed in another order. */
#define TIE_MARGIN 1e-9

/* The rows of a group, as logarithms that sum to 0 in each row. */
struct matrix {
	double *values;	 /* row after row, each with the repeats before and then those after */
	double *squares; /* each row's sum of them */
	double typical_variance;
};

/* Rows that are of the same repeats. */
struct group {
	struct lm_tested_row *const *rows;
	size_t count, after, repeats;
	double between_sides; /* times a squared sum: the squares that the labels account for */
	double per_freedom;   /* one over the degrees of freedom */
	struct matrix plain;
	struct matrix levelled; /* less what each repeat adds to all rows alike */
	double *scratch;
	size_t *labelling; /* the repeats, of which the first `after` count as after */
	double *highest;   /* score of each labelling, ascending */
	size_t labellings;
	double real_highest;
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

static inline struct move measure(const struct group *group, const struct matrix *matrix,
				  size_t row)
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

/* A squared t statistic. Noise that all rows share is left out only for that
 * part of a move which shows both by itself and against the other rows. */
static double score(const struct group *group, size_t row)
{
	struct move plain = measure(group, &group->plain, row);
	struct move levelled = measure(group, &group->levelled, row);
	double alone = plain.sum * plain.sum;
	double agreed =
		plain.sum * levelled.sum > 0 ? LM_MIN(alone, levelled.sum * levelled.sum) : 0;
	return group->between_sides * LM_MAX(alone / plain.variance, agreed / levelled.variance);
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

static double less_margin(double score)
{
	return score * (1 - TIE_MARGIN) - TIE_MARGIN;
}

static void try_labellings(struct group *group, bool is_alone)
{
	double ways = lm_count_splits(group->repeats - group->after, group->after);
	unsigned short seed[3] = { 1, 2, 3 };
	size_t reached = 0;
	reset_labelling(group);
	group->real_highest = highest_score(group);
	while (group->labellings < MOST_LABELLINGS && reached < ENOUGH_REACHED) {
		double highest = group->highest[group->labellings++] = highest_score(group);
		if (ways > MOST_LABELLINGS) {
			reached += is_alone && highest >= less_margin(group->real_highest);
			shuffle_labelling(group, seed);
		} else if (!next_labelling(group)) {
			break;
		}
	}
	lm_sort_numbers(group->highest, group->labellings);
	reset_labelling(group);
}

static double share_reaching(const struct group *group, double score)
{
	size_t below = 0;
	lm_bisect(below, group->labellings, group->highest[middle] < less_margin(score));
	return (double)(group->labellings - below) / (double)group->labellings;
}

static bool allocate_matrix(const struct group *group, struct lm_arena *arena,
			    struct matrix *matrix)
{
	matrix->values = lm_arena_alloc(arena, group->count * group->repeats * sizeof(double));
	matrix->squares = lm_arena_alloc(arena, group->count * sizeof(double));
	return matrix->values && matrix->squares;
}

static bool prepare_group(struct group *group, struct lm_arena *arena)
{
	size_t before = group->rows[0]->before.count;
	group->after = group->rows[0]->after.count;
	group->repeats = before + group->after;
	group->between_sides = 1.0 / before + 1.0 / group->after;
	group->per_freedom = 1.0 / (group->repeats - 2);
	group->scratch =
		lm_arena_alloc(arena, LM_MAX(group->count, group->repeats) * sizeof(double));
	group->labelling = lm_arena_alloc(arena, group->repeats * sizeof(size_t));
	group->highest = lm_arena_alloc(arena, MOST_LABELLINGS * sizeof(double));
	if (!group->scratch || !group->labelling || !group->highest ||
	    !allocate_matrix(group, arena, &group->plain) ||
	    !allocate_matrix(group, arena, &group->levelled))
		return false;
	take_logarithms(group);
	level_repeats(group);
	prepare(group, &group->plain);
	prepare(group, &group->levelled);
	return true;
}

/* Moves the rows that are of the same repeats as the first to the front, and counts them. */
static size_t gather_group(struct lm_tested_row **rows, size_t count)
{
	size_t size = 1;
	for (size_t i = 1; i < count; i++) {
		struct lm_tested_row *row = rows[i];
		if (row->recording == rows[0]->recording &&
		    row->before.count == rows[0]->before.count &&
		    row->after.count == rows[0]->after.count) {
			rows[i] = rows[size];
			rows[size++] = row;
		}
	}
	return size;
}

static int highest_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	int order = LM_ORDER(b->real_highest, a->real_highest);
	return order ? order : LM_ORDER(a->rows, b->rows);
}

/* The chance that any group reaches a score is at most the sum of each one's. As in Holm's method,
 * a group need not be held against those that scored higher, if its p is no less than theirs. */
static void find_p(struct group *groups, size_t count)
{
	qsort(groups, count, sizeof(*groups), highest_first);
	double least = 0;
	for (const struct group *group = groups; group < groups + count; group++) {
		double best = 1;
		for (size_t i = 0; i < group->count; i++) {
			double real = score(group, i), p = 0;
			/* A tie goes to the group that was gathered first. */
			double beyond = real + 4 * (real - less_margin(real));
			for (const struct group *other = group; other < groups + count; other++)
				p += share_reaching(other,
						    other->rows > group->rows ? beyond : real);
			group->rows[i]->p = fmin(fmax(p, least), 1);
			group->rows[i]->grew = measure(group, &group->plain, i).sum > 0;
			best = fmin(best, group->rows[i]->p);
		}
		least = best;
	}
}

/* Each test has its own repeats, and a detector that could not look in some repeat has fewer values
 * than the others. No labelling fits two such groups, so each is labelled apart. */
bool lm_test_rows(struct lm_tested_row **rows, size_t count)
{
	struct lm_arena arena = { 0 };
	LM_VEC(struct group) groups = { 0 };
	bool ok = true;
	for (size_t done = 0; done < count && ok;) {
		struct group group = { rows + done, gather_group(rows + done, count - done) };
		done += group.count;
		if ((ok = prepare_group(&group, &arena)))
			try_labellings(&group, group.count == count);
		ok = ok && lm_vec_append(&groups, group);
	}
	if (ok && groups.count)
		find_p(groups.items, groups.count);
	lm_vec_deinit(&groups);
	lm_arena_deinit(&arena);
	return ok;
}

double lm_count_splits(size_t before, size_t after)
{
	double ways = 1;
	for (size_t j = 1; j <= after; j++)
		ways = ways * (double)(before + after + 1 - j) / (double)j;
	return ways;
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

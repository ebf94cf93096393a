/* interval_operators.c - what each operator on intervals makes of one partition. */
#include <stdlib.h>

#include "base/sort.h"
#include "sql/operators.h"
#include "sql/sweep.h"

#define PUT(operation, ...) lm_operation_put(operation, (const int64_t[]){ __VA_ARGS__ })

typedef LM_VEC(struct lm_timed_row) span_vec;

static int64_t end_of(const struct lm_operand_row *row)
{
	return row->ts + row->dur;
}

static int64_t distance(int64_t from, int64_t to)
{
	return (int64_t)((uint64_t)to - (uint64_t)from);
}

static bool list_spans(struct lm_sql_operand operand, span_vec *out)
{
	out->count = 0;
	if (!lm_vec_reserve(out, operand.count))
		return false;
	for (uint32_t i = 0; i < operand.count; i++)
		out->items[out->count++] =
			(struct lm_timed_row){ operand.rows[i].ts, operand.rows[i].dur, i };
	return true;
}

static struct lm_sweep_input timeline_of(const span_vec *spans)
{
	return (struct lm_sweep_input){ spans->items, spans->count };
}

/* ts, dur and an id from each input, wherever all overlap. One input is joined at a time. */
static void intersect(struct lm_operation *operation)
{
	size_t count = operation->operand_count;
	const struct lm_sql_operand *operands = operation->operands;
	span_vec common = { 0 }, next = { 0 };
	lm_piece_vec steps[LM_MOST_OPERANDS] = { 0 }; /* rows[0] of each is in the step before */
	bool ok = list_spans(operands[0], &common);
	for (size_t i = 1; ok && i < count; i++) {
		ok = list_spans(operands[i], &next) &&
		     lm_sweep_join(timeline_of(&common), timeline_of(&next), operation->stop,
				   &steps[i]) &&
		     steps[i].count < LM_NONE && lm_vec_reserve(&common, steps[i].count);
		for (common.count = 0; ok && common.count < steps[i].count; common.count++) {
			const struct lm_piece *piece = &steps[i].items[common.count];
			common.items[common.count] =
				(struct lm_timed_row){ piece->ts, piece->dur,
						       (uint32_t)common.count };
		}
	}
	operation->failed |= !ok;
	for (size_t at = 0; !operation->failed && at < common.count; at++) {
		int64_t values[2 + LM_MOST_OPERANDS] = { common.items[at].ts,
							 common.items[at].dur };
		size_t row = at;
		for (size_t i = count - 1; i && row < steps[i].count; i--) {
			values[2 + i] = operands[i].rows[steps[i].items[row].rows[1]].id;
			row = steps[i].items[row].rows[0];
		}
		values[2] = operands[0].rows[row].id;
		lm_operation_put(operation, values);
	}
	for (size_t i = 1; i < count; i++)
		lm_vec_deinit(&steps[i]);
	lm_vec_deinit(&common);
	lm_vec_deinit(&next);
}

struct total {
	uint32_t keys;
	int64_t dur, amount;
};

/* sum + dur * value / divisor, or LM_NULL_I64 if one is NULL or the result does not fit. */
static int64_t add_product(int64_t sum, int64_t dur, double value, int64_t divisor)
{
	/* In two parts, since the product of an hour and a frequency would overflow. */
	int64_t whole, rest;
	if (sum == LM_NULL_I64 || divisor <= 0 || !(fabs(value) < 0x1p62) ||
	    __builtin_mul_overflow(dur / divisor, (int64_t)value, &whole) ||
	    __builtin_mul_overflow(dur % divisor, (int64_t)value, &rest) ||
	    __builtin_add_overflow(sum, whole, &sum) ||
	    __builtin_add_overflow(sum, rest / divisor, &sum))
		return LM_NULL_I64;
	return sum;
}

/* The first row that ends after `ts` or begins at it, of rows that do not overlap. */
static size_t first_reaching(struct lm_sql_operand operand, int64_t ts)
{
	size_t low = 0, high = operand.count;
	lm_bisect(low, high, operand.rows[middle].ts < ts);
	return low - (low && end_of(&operand.rows[low - 1]) > ts);
}

/* For each row of the first input, and each list of keys among the rows of the second that it
 * meets, which must not overlap each other: its id, the time in common, and the sum of that time
 * by the second's value, divided by the number. That is NULL unless they cover the row and all
 * have values. A row that meets none or is unfinished has a time of 0. */
static void sum_overlaps(struct lm_operation *operation)
{
	struct lm_sql_operand spans = operation->operands[0], parts = operation->operands[1];
	LM_VEC(struct total) totals = { 0 };
	parts.count = 0;
	for (size_t i = 0; i < operation->operands[1].count; i++)
		if (parts.rows[i].dur > 0)
			parts.rows[parts.count++] = parts.rows[i];
	for (size_t i = 0; !operation->failed && i < spans.count; i++) {
		const struct lm_operand_row *span = &spans.rows[i];
		size_t first = first_reaching(parts, span->ts), at = first;
		for (totals.count = 0; at < parts.count; at++) {
			const struct lm_operand_row *part = &parts.rows[at];
			if (part->ts >= end_of(span) || span->dur <= 0)
				break;
			size_t place = 0;
			while (place < totals.count && totals.items[place].keys != part->keys)
				place++;
			if (place == totals.count &&
			    !lm_vec_append(&totals, (struct total){ part->keys })) {
				operation->failed = true;
				break;
			}
			struct total *total = &totals.items[place];
			int64_t dur = distance(LM_MAX(span->ts, part->ts),
					       LM_MIN(end_of(span), end_of(part)));
			total->dur = distance(-dur, total->dur);
			total->amount =
				add_product(total->amount, dur, part->value, operation->number);
		}
		operation->failed |= lm_stop_after(operation->stop, at - first + 1);
		operation->keys = span->keys;
		if (!totals.count)
			PUT(operation, span->id, 0, LM_NULL_I64);
		lm_vec_for_each(const struct total, total, &totals) {
			operation->keys = total->keys;
			PUT(operation, span->id, total->dur,
			    total->dur == span->dur ? total->amount : LM_NULL_I64);
		}
	}
	lm_vec_deinit(&totals);
}

/* Goes over the moments at which an interval begins or ends. One with a negative dur never ends. */
struct edges {
	struct lm_sql_operand starts;
	LM_VEC(struct lm_keyed) ends;
	size_t started, ended; /* up to and at `now` */
	int64_t now;
};

static bool edges_init(struct edges *edges, struct lm_sql_operand operand)
{
	*edges = (struct edges){ operand };
	for (size_t i = 0; i < operand.count; i++)
		if (operand.rows[i].dur >= 0 &&
		    !lm_vec_append(&edges->ends, (struct lm_keyed){ end_of(&operand.rows[i]) }))
			return false;
	return lm_sort_keyed(edges->ends.items, edges->ends.count);
}

/* False, with `now` as it was, when there is no later moment. */
static bool edges_next(struct edges *edges)
{
	struct lm_sql_operand starts = edges->starts;
	bool has_start = edges->started < starts.count, has_end = edges->ended < edges->ends.count;
	if (!has_start && !has_end)
		return false;
	edges->now = LM_MIN(has_start ? starts.rows[edges->started].ts : INT64_MAX,
			    has_end ? edges->ends.items[edges->ended].key : INT64_MAX);
	while (edges->started < starts.count && starts.rows[edges->started].ts == edges->now)
		edges->started++;
	while (edges->ended < edges->ends.count &&
	       edges->ends.items[edges->ended].key == edges->now)
		edges->ended++;
	return true;
}

/* Each such moment, and how many intervals are open from then on. */
static void count_overlaps(struct lm_operation *operation)
{
	struct edges edges;
	operation->failed |= !edges_init(&edges, operation->operands[0]);
	while (!operation->failed && edges_next(&edges))
		PUT(operation, edges.now, (int64_t)(edges.started - edges.ended));
	lm_vec_deinit(&edges.ends);
}

/* Cuts time at multiples of the number. For each period that an interval meets: its start, and the
 * sum of the intervals' time in it. */
static void sum_periods(struct lm_operation *operation)
{
	int64_t period = operation->number, start = 0, now = 0;
	uint64_t open = 0, sum = 0;
	struct edges edges;
	operation->failed |= !edges_init(&edges, operation->operands[0]);
	while (period > 0 && !operation->failed && edges_next(&edges)) {
		while (open && now < edges.now && !operation->failed) {
			int64_t into = now % period + (now % period < 0 ? period : 0);
			if (sum && distance(into, now) != start) {
				PUT(operation, start, (int64_t)sum);
				sum = 0;
			}
			start = distance(into, now);
			uint64_t step = LM_MIN((uint64_t)(period - into),
					       (uint64_t)distance(now, edges.now));
			sum += open * step;
			now += (int64_t)step;
		}
		now = edges.now;
		open = edges.started - edges.ended;
	}
	if (sum)
		PUT(operation, start, (int64_t)sum);
	lm_vec_deinit(&edges.ends);
}

/* For each such moment and each interval that is open or ends then: the moment, the time to the
 * next, its number, the interval's id, and whether it ends. */
static void list_overlaps(struct lm_operation *operation)
{
	struct edges edges;
	lm_row_vec open = { 0 };
	operation->failed |= !edges_init(&edges, operation->operands[0]);
	uint32_t opened = 0;
	bool has_moment = !operation->failed && edges_next(&edges);
	for (int64_t number = 1; has_moment && !operation->failed; number++) {
		int64_t now = edges.now;
		for (; opened < edges.started; opened++)
			operation->failed |= !lm_vec_append(&open, opened);
		has_moment = edges_next(&edges);
		size_t kept = 0;
		lm_vec_for_each(const uint32_t, position, &open) {
			const struct lm_operand_row *row = &edges.starts.rows[*position];
			bool ends = end_of(row) == now;
			PUT(operation, now, distance(now, edges.now), number, row->id, ends);
			if (!ends)
				open.items[kept++] = *position;
		}
		open.count = kept;
	}
	lm_vec_deinit(&open);
	lm_vec_deinit(&edges.ends);
}

/* ts and dur of each run of intervals that are at most the number apart. */
static void merge(struct lm_operation *operation)
{
	struct lm_sql_operand operand = operation->operands[0];
	for (size_t i = 0; i < operand.count;) {
		int64_t ts = operand.rows[i].ts, end = end_of(&operand.rows[i]);
		while (++i < operand.count &&
		       distance(end, operand.rows[i].ts) <= operation->number)
			end = LM_MAX(end, end_of(&operand.rows[i]));
		PUT(operation, ts, distance(ts, end));
	}
}

/* ts and dur of each stretch of the trace that no interval covers. */
static void find_gaps(struct lm_operation *operation)
{
	struct lm_sql_operand operand = operation->operands[0];
	int64_t covered = operation->trace_start;
	for (size_t i = 0; i <= operand.count; i++) {
		int64_t next = LM_MIN(i < operand.count ? operand.rows[i].ts : INT64_MAX,
				      operation->trace_end);
		if (covered < next)
			PUT(operation, covered, next - covered);
		if (i < operand.count)
			covered = LM_MAX(covered, end_of(&operand.rows[i]));
	}
}

/* ts and dur from each row of the first input to the next later one of the second. */
static void pair_with_next(struct lm_operation *operation)
{
	struct lm_sql_operand starts = operation->operands[0], ends = operation->operands[1];
	for (size_t i = 0, next = 0; i < starts.count; i++) {
		int64_t ts = starts.rows[i].ts;
		while (next < ends.count && ends.rows[next].ts <= ts)
			next++;
		if (next < ends.count)
			PUT(operation, ts, distance(ts, ends.rows[next].ts));
	}
}

/* The id of each row of the first input, and that of the last earlier row of each other. */
static void find_previous(struct lm_operation *operation)
{
	const struct lm_sql_operand *operands = operation->operands;
	size_t passed[LM_MOST_OPERANDS] = { 0 };
	for (size_t at = 0; at < operands[0].count; at++) {
		const struct lm_operand_row *row = &operands[0].rows[at];
		int64_t ids[LM_MOST_OPERANDS] = { row->id };
		for (size_t i = 1; i < operation->operand_count; i++) {
			while (passed[i] < operands[i].count &&
			       operands[i].rows[passed[i]].ts < row->ts)
				passed[i]++;
			ids[i] = passed[i] ? operands[i].rows[passed[i] - 1].id : LM_NULL_I64;
		}
		lm_operation_put(operation, ids);
	}
}

static int compare_nesting(const void *left, const void *right)
{
	const struct lm_operand_row *a = left, *b = right;
	if (a->ts != b->ts)
		return a->ts < b->ts ? -1 : 1;
	if (a->dur != b->dur)
		return a->dur > b->dur ? -1 : 1;
	return LM_ORDER(a->value, b->value);
}

/* ts, dur and id of the innermost interval at each moment. Of two that are alike, that is the one
 * with the greater value. */
static void flatten(struct lm_operation *operation)
{
	struct lm_sql_operand operand = operation->operands[0];
	size_t sorted = 1;
	while (sorted < operand.count &&
	       compare_nesting(&operand.rows[sorted - 1], &operand.rows[sorted]) <= 0)
		sorted++;
	if (sorted < operand.count)
		qsort(operand.rows, operand.count, sizeof(*operand.rows), compare_nesting);
	span_vec spans = { 0 };
	lm_piece_vec pieces = { 0 };
	operation->failed |=
		!list_spans(operand, &spans) || !lm_sweep_flatten(timeline_of(&spans), &pieces);
	lm_vec_for_each(const struct lm_piece, piece, &pieces)
		PUT(operation, piece->ts, piece->dur, operand.rows[piece->rows[0]].id);
	lm_vec_deinit(&spans);
	lm_vec_deinit(&pieces);
}

/* A counter's values as intervals, the last up to the trace's end: id, ts, dur, the value, the
 * next, and the change from the one before. If the number is 1, a run of equal values keeps only
 * its first two and, where another value follows, its last. */
static void hold_values(struct lm_operation *operation)
{
	struct lm_operand_row *rows = operation->operands[0].rows;
	size_t all = operation->operands[0].count, count = 0;
	for (size_t i = 0; i < all; i++) {
		double value = rows[i].value;
		if (!operation->number || count < 2 || rows[count - 1].value != value ||
		    rows[count - 2].value != value || (i + 1 < all && rows[i + 1].value != value))
			rows[count++] = rows[i];
	}
	for (size_t i = 0; i < count; i++) {
		bool is_last = i + 1 == count;
		PUT(operation, rows[i].id, rows[i].ts,
		    distance(rows[i].ts, is_last ? operation->trace_end : rows[i + 1].ts),
		    lm_cell_of_real(rows[i].value).bits,
		    lm_cell_of_real(is_last ? NAN : rows[i + 1].value).bits,
		    lm_cell_of_real(i ? rows[i].value - rows[i - 1].value : NAN).bits);
	}
}

/* Each row's id and ts, and the greatest value so far. */
static void raise_to_peak(struct lm_operation *operation)
{
	struct lm_sql_operand operand = operation->operands[0];
	double peak = NAN;
	for (size_t i = 0; i < operand.count; i++) {
		peak = fmax(peak, operand.rows[i].value);
		PUT(operation, operand.rows[i].id, operand.rows[i].ts, lm_cell_of_real(peak).bits);
	}
}

const struct lm_operator lm_interval_operators[] = {
	{ "intersect", intersect, "ii*", 0 },
	{ "sum_overlaps", sum_overlaps, "iii", 2, .keeps_dur = true, .is_by_id = true },
	{ "count_overlaps", count_overlaps, "ii", 1, .keeps_dur = true },
	{ "list_overlaps", list_overlaps, "iiiii", 1 },
	{ "merge", merge, "ii", 1 },
	{ "find_gaps", find_gaps, "ii", 1 },
	{ "pair_with_next", pair_with_next, "ii", 2 },
	{ "flatten", flatten, "iii", 1 },
	{ "hold_values", hold_values, "iiirrr", 1 },
	{ "raise_to_peak", raise_to_peak, "iir", 1 },
	{ "sum_periods", sum_periods, "ii", 1 },
	{ "find_previous", find_previous, "*", 0, .is_by_id = true },
	{ 0 },
};

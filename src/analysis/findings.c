#include "analysis/findings.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/numbers.h"

void lm_findings_deinit(struct lm_findings *findings)
{
	lm_vec_deinit(&findings->columns);
	lm_vec_deinit(&findings->rows);
	lm_arena_deinit(&findings->arena);
}

int lm_findings_column(const struct lm_findings *findings, const char *name)
{
	for (size_t i = 0; i < findings->columns.count; i++)
		if (strcmp(findings->columns.items[i], name) == 0)
			return (int)i;
	return -1;
}

struct lm_finding *lm_findings_add(struct lm_findings *findings)
{
	struct lm_value *cells =
		lm_arena_alloc(&findings->arena, findings->columns.count * sizeof(*cells));
	struct lm_finding *row = cells ? lm_vec_push(&findings->rows) : NULL;
	if (row)
		row->cells = cells;
	return row;
}

bool lm_findings_set_text(struct lm_findings *findings, struct lm_value *cell, struct lm_span text)
{
	const char *copy = lm_arena_copy(&findings->arena, text);
	if (copy)
		*cell = (struct lm_value){ .type = LM_VALUE_TEXT, .text = copy };
	return copy;
}

double lm_value_number(const struct lm_value *cell)
{
	return cell->type == LM_VALUE_INTEGER ? (double)cell->integer
	       : cell->type == LM_VALUE_REAL  ? cell->real
					      : NAN;
}

static bool copy_row(struct lm_findings *kept, const struct lm_finding *row)
{
	struct lm_finding *copy = lm_findings_add(kept);
	if (!copy)
		return false;
	copy->metric = row->metric;
	copy->fired = row->fired;
	for (size_t i = 0; i < kept->columns.count; i++) {
		copy->cells[i] = row->cells[i];
		if (row->cells[i].type == LM_VALUE_TEXT &&
		    !lm_findings_set_text(kept, &copy->cells[i], lm_span_of(row->cells[i].text)))
			return false;
	}
	return true;
}

/* Copies the fired rows, the others above `least`, and the first `ties` of those equal to it. */
static bool copy_largest(struct lm_findings *kept, const struct lm_findings *findings, double least,
			 size_t ties)
{
	lm_vec_for_each(const char *const, column, &findings->columns) {
		const char *copy = lm_arena_copy(&kept->arena, lm_span_of(*column));
		if (!copy || !lm_vec_append(&kept->columns, copy))
			return false;
	}
	lm_vec_for_each(const struct lm_finding, row, &findings->rows) {
		bool is_tie = !row->fired && row->metric == least && ties;
		ties -= is_tie;
		if ((row->fired || row->metric > least || is_tie) && !copy_row(kept, row))
			return false;
	}
	return true;
}

bool lm_findings_trim(struct lm_findings *findings, size_t most)
{
	if (findings->rows.count <= most)
		return true;
	double *metrics = malloc(findings->rows.count * sizeof(*metrics));
	if (!metrics)
		return false;
	size_t count = 0;
	lm_vec_for_each(const struct lm_finding, row, &findings->rows)
		if (!row->fired)
			metrics[count++] = row->metric;
	lm_sort_numbers(metrics, count);
	double least = count > most ? metrics[count - most - 1] : -INFINITY;
	size_t ties = 0;
	while (count > most && ties < most && metrics[count - most + ties] == least)
		ties++;
	free(metrics);

	struct lm_findings kept = { 0 };
	bool has_room = copy_largest(&kept, findings, least, ties);
	lm_findings_deinit(has_room ? findings : &kept);
	if (has_room)
		*findings = kept;
	return has_room;
}

#include "analysis/merge.h"

#include <stdlib.h>

#include "analysis/family.h"
#include "analysis/matching.h"
#include "base/sort.h"

bool lm_merged_is_identity(const struct lm_merged *merged, int column)
{
	const char *name = merged->repeats.items[0]->columns.items[column];
	if (!merged->detector) {
		const char *const *key = lm_measured_identity;
		while (*key && strcmp(*key, name) != 0)
			key++;
		return merged->is_markers ? key == lm_measured_identity : *key != NULL;
	}
	lm_vec_for_each(const struct lm_header_value, value, &merged->detector->identity.values)
		if (strcmp(value->text, name) == 0)
			return true;
	return false;
}

/* The markers never fold. */
static void add_entry(const struct lm_merged *merged, size_t repeat,
		      const struct lm_finding *finding, struct lm_matching *matching)
{
	for (int i = 0; i < (int)merged->repeats.items[0]->columns.count; i++) {
		const struct lm_value *cell = &finding->cells[i];
		if (!lm_merged_is_identity(merged, i))
			continue;
		if (cell->type == LM_VALUE_TEXT)
			lm_matching_text(matching, cell->text,
					 merged->is_markers ? NULL : cell->text);
		else
			lm_matching_number(matching, lm_value_number(cell));
	}
	lm_matching_add(matching, repeat, false);
}

static struct lm_merged_row *add_row(struct lm_merged *merged)
{
	const struct lm_finding **repeats =
		lm_arena_alloc(&merged->arena, merged->repeats.count * sizeof(*repeats));
	struct lm_merged_row *row = repeats ? lm_vec_push(&merged->rows) : NULL;
	if (row)
		*row = (struct lm_merged_row){ .repeats = repeats, .serial = merged->rows.count };
	return row;
}

static bool pair_all(struct lm_merged *merged)
{
	struct lm_matching matching = { .temp_prefix = merged->temp_prefix };
	size_t repeats = merged->repeats.count;
	for (size_t i = 0; i < repeats; i++)
		lm_vec_for_each(const struct lm_finding, finding, &merged->repeats.items[i]->rows)
			add_entry(merged, i, finding, &matching);
	size_t *places = calloc(matching.entries.count + 1, sizeof(*places)); /* by entry */
	bool has_room = places && lm_matching_run(&matching, repeats);
	for (size_t i = 0, entry = 0; i < repeats && has_room; i++) {
		lm_vec_for_each(const struct lm_finding, finding, &merged->repeats.items[i]->rows) {
			size_t match = matching.entries.items[entry].match;
			places[entry] = merged->rows.count;
			if (match == entry++ && !(has_room = add_row(merged)))
				break;
			merged->rows.items[places[match]].repeats[i] = finding;
		}
	}
	free(places);
	lm_matching_deinit(&matching);
	return has_room;
}

/* Fills merged->numbers from a column, or with a negative one from the metric. */
static void take_numbers(const struct lm_merged *merged, const struct lm_merged_row *row,
			 int column, enum lm_over over)
{
	for (size_t i = 0; i < merged->repeats.count; i++) {
		const struct lm_finding *finding = row->repeats[i];
		if (over == LM_OVER_FIRED && row->fired && !(finding && finding->fired))
			merged->numbers[i] = NAN;
		else if (!finding)
			merged->numbers[i] = 0;
		else
			merged->numbers[i] = column < 0 ? finding->metric
							: lm_value_number(&finding->cells[column]);
	}
}

double lm_merged_median(const struct lm_merged *merged, const struct lm_merged_row *row, int column,
			enum lm_over over)
{
	take_numbers(merged, row, column, over);
	return lm_median(merged->numbers, merged->repeats.count);
}

double lm_merged_max(const struct lm_merged *merged, const struct lm_merged_row *row, int column)
{
	take_numbers(merged, row, column, LM_OVER_FIRED);
	double most = NAN;
	for (size_t i = 0; i < merged->repeats.count; i++)
		most = fmax(most, merged->numbers[i]);
	return most;
}

const char *lm_merged_text(struct lm_merged *merged, const struct lm_merged_row *row, int column)
{
	const struct lm_value *worst = &row->worst->cells[column];
	if (worst->type != LM_VALUE_TEXT)
		return NULL;
	bool varies = false;
	for (size_t i = 0; i < merged->repeats.count; i++) {
		const struct lm_value *cell =
			row->repeats[i] ? &row->repeats[i]->cells[column] : worst;
		varies |= cell->type == LM_VALUE_TEXT && strcmp(cell->text, worst->text) != 0;
	}
	if (!varies || !lm_merged_is_identity(merged, column))
		return worst->text;
	struct lm_buf family = { 0 };
	lm_family(&family, lm_span_of(worst->text), merged->temp_prefix);
	const char *text =
		family.failed ? NULL : lm_arena_copy(&merged->arena, lm_buf_span(&family));
	lm_buf_deinit(&family);
	return text;
}

static bool summarize(struct lm_merged *merged, struct lm_merged_row *row, int location)
{
	double sum = 0;
	for (size_t i = 0; i < merged->repeats.count; i++) {
		const struct lm_finding *finding = row->repeats[i], *worst = row->worst;
		row->fired += finding && finding->fired;
		sum += finding ? finding->metric : 0;
		if (finding &&
		    (!worst || finding->fired > worst->fired ||
		     (finding->fired == worst->fired && finding->metric > worst->metric)))
			row->worst = finding;
	}
	row->metric = merged->detector || merged->is_markers
			      ? lm_merged_median(merged, row, -1, LM_OVER_FIRED)
			      : sum / (double)merged->repeats.count;
	row->location = row->worst ? lm_merged_text(merged, row, location) : NULL;
	return row->location;
}

static int compare_rows(const void *left, const void *right)
{
	const struct lm_merged_row *a = left, *b = right;
	double shown_a = lm_two_decimals(a->metric), shown_b = lm_two_decimals(b->metric);
	int order = LM_ORDER(shown_b, shown_a);
	order = order ? order : strcmp(a->location, b->location);
	return order ? order : LM_ORDER(a->serial, b->serial);
}

bool lm_merged_init(struct lm_merged *merged, const struct lm_repeats *repeats, size_t detector)
{
	bool is_markers = detector == LM_MERGE_MARKERS;
	*merged = (struct lm_merged){
		.detector = detector < LM_MERGE_MEASURES
				    ? &repeats->catalog->detectors.items[detector]
				    : NULL,
		.is_markers = is_markers,
		.temp_prefix = repeats->catalog->settings->temp_prefix,
	};
	lm_vec_for_each(struct lm_result *const, result, &repeats->results) {
		const struct lm_findings *findings =
			is_markers	   ? &(*result)->markers
			: merged->detector ? &(*result)->findings.items[detector]
					   : &(*result)->measures[detector - LM_MERGE_MEASURES];
		if (findings->status <= LM_STATUS_CLEAN &&
		    !lm_vec_append(&merged->repeats, findings))
			return false;
	}
	if (!merged->repeats.count)
		return true;
	merged->numbers = lm_arena_alloc(&merged->arena, merged->repeats.count * sizeof(double));
	if (!merged->numbers || !pair_all(merged))
		return false;
	int location = lm_findings_column(merged->repeats.items[0], "location");
	lm_vec_for_each(struct lm_merged_row, row, &merged->rows)
		if (!summarize(merged, row, location))
			return false;
	lm_vec_sort(&merged->rows, compare_rows);
	return true;
}

void lm_merged_deinit(struct lm_merged *merged)
{
	lm_vec_deinit(&merged->repeats);
	lm_vec_deinit(&merged->rows);
	lm_arena_deinit(&merged->arena);
}

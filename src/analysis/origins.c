/* origins.c - what a trace itself says about the code behind the rows that fired. */
#include "analysis/result_parts.h"

#include <stdlib.h>

#include "base/sort.h"

/* By the name of a slice, one of these or a row of the focus's slices plus FIRST_SLICE. */
enum {
	UNWANTED,
	WANTED,
	FIRST_SLICE
};

static void want_names(const struct lm_focus *focus, const struct lm_findings *findings,
		       uint32_t *longest)
{
	int column = lm_findings_column(findings, "location");
	lm_vec_for_each(const struct lm_finding, row, &findings->rows) {
		if (!row->fired || column < 0 || row->cells[column].type != LM_VALUE_TEXT)
			continue;
		lm_str name =
			lm_strings_find(focus->trace->strings, lm_span_of(row->cells[column].text));
		if (name && name < focus->names.count)
			longest[name] = WANTED;
	}
}

static void pick_longest(const struct lm_focus *focus, uint32_t *longest)
{
	const struct lm_focus_slices *slices = &focus->slices;
	for (uint32_t row = 0; row < slices->table.count; row++) {
		uint32_t *pick = &longest[slices->name[row]];
		if (*pick == WANTED ||
		    (*pick && slices->dur[row] > slices->dur[*pick - FIRST_SLICE]))
			*pick = row + FIRST_SLICE;
	}
}

static int add_origin(const struct lm_focus *focus, uint32_t row, struct lm_arg_list *args,
		      struct lm_error *err, struct lm_result *result)
{
	struct lm_origin origin = { 0 };
	int rc = lm_origin_read(focus->subject->trace, focus->slices.slice_id[row], args,
				&result->arena, err, &origin);
	return rc || !origin.path || lm_vec_append(&result->origins, origin) ? rc
									     : lm_fail_memory(err);
}

static int compare_locations(const void *a, const void *b)
{
	return strcmp(((const struct lm_origin *)a)->location,
		      ((const struct lm_origin *)b)->location);
}

int lm_origins_find(const struct lm_focus *focus, struct lm_error *err, struct lm_result *result)
{
	uint32_t *longest = calloc((size_t)focus->names.count + 1, sizeof(*longest));
	if (!longest)
		return lm_fail_memory(err);
	want_names(focus, &result->markers, longest);
	lm_vec_for_each(const struct lm_findings, findings, &result->findings)
		want_names(focus, findings, longest);
	pick_longest(focus, longest);

	struct lm_arg_list args = { 0 };
	int rc = 0;
	for (uint32_t name = 0; name < focus->names.count && !rc; name++)
		if (longest[name] >= FIRST_SLICE)
			rc = add_origin(focus, longest[name] - FIRST_SLICE, &args, err, result);
	lm_arg_list_deinit(&args);
	free(longest);
	lm_vec_sort(&result->origins, compare_locations);
	return rc;
}

const struct lm_origin *lm_origins_get(const struct lm_result *result, const char *location)
{
	if (!result->origins.items)
		return NULL;
	return bsearch(&(struct lm_origin){ .location = location }, result->origins.items,
		       result->origins.count, sizeof(struct lm_origin), compare_locations);
}

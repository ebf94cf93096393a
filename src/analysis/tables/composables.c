/* composables.c - main_thread_composable: each call of one of the project's own composables. */
#include <stdlib.h>

#include "analysis/family.h"
#include "analysis/tables/window_tables.h"
#include "source/own_code.h"
#include "source/place.h"

LM_ROWS(composable_rows, (slice_id, ID), (ts, I64), (dur, I64), (self_dur, I64), (name, STR),
	(in_pass, I8), (pass_parent, STR), (is_recursive, I8), (is_unfinished, I8),
	(self_running_dur, I64), (self_waiting_dur, I64));

/* The nearest of each kind that encloses a slice, the slice itself included; or LM_NONE. */
struct enclosing {
	uint32_t call; /* a row of this table */
	uint32_t pass; /* a slice Compose:recompose */
};

static uint32_t add_call(const struct lm_focus *focus, uint32_t slice, struct enclosing around,
			 struct composable_rows *calls)
{
	const struct lm_focus_slices *slices = &focus->slices;
	uint32_t parent = around.pass == LM_NONE ? LM_NONE : slices->parent_id[around.pass];
	uint32_t row = lm_table_add(&calls->table);
	calls->slice_id[row] = slices->slice_id[slice];
	calls->ts[row] = slices->ts[slice];
	calls->dur[row] = calls->self_dur[row] = slices->dur[slice];
	calls->self_running_dur[row] = calls->self_waiting_dur[row] = 0;
	calls->name[row] = slices->name[slice];
	calls->in_pass[row] = around.pass != LM_NONE;
	calls->pass_parent[row] = parent == LM_NONE ? LM_STR_NULL : slices->name[parent];
	calls->is_recursive[row] = slices->is_recursive[slice];
	calls->is_unfinished[row] = slices->is_unfinished[slice];
	if (around.call != LM_NONE)
		calls->self_dur[around.call] =
			LM_MAX(calls->self_dur[around.call] - slices->dur[slice], 0);
	return row;
}

/* A process name may be cut to the kernel's 15 characters; the launch and the config are not. */
static const char *app_of(const struct lm_focus *focus)
{
	const struct lm_launch *launch = lm_subject_launch(focus->subject, INT64_MIN, INT64_MAX);
	const char *wanted = focus->catalog->settings->process;
	const char *name = focus->subject->process ? focus->subject->process->name : NULL;
	if (launch && launch->package)
		return launch->package;
	return wanted && name && lm_span_ends(lm_span_of(wanted), name) ? wanted : name;
}

/* Sets a flag for each group; the names of composables do not fold, so a group has one name. A
 * checkout that has none of them is another project's, and gets no say. */
static bool find_ours(const struct lm_focus *focus, bool *is_ours)
{
	const struct lm_checkout *checkout = NULL;
	const char *app = app_of(focus);
	bool has_any = false;
	for (uint32_t group = 0; group < focus->groups.table.count; group++) {
		struct lm_span name = lm_str_span(focus->trace->strings, focus->groups.name[group]);
		struct lm_error err;
		if (!lm_is_composable(name))
			continue;
		if (!checkout && lm_lazy_checkout_get(focus->catalog->checkout, &err, &checkout))
			return false;
		has_any |= is_ours[group] = lm_checkout_owns_composable(checkout, name);
	}
	for (uint32_t group = 0; checkout && !has_any && group < focus->groups.table.count;
	     group++) {
		struct lm_span name = lm_str_span(focus->trace->strings, focus->groups.name[group]);
		is_ours[group] = lm_is_composable(name) && lm_symbol_is_ours(name, app);
	}
	return true;
}

static int fill(const struct lm_table_job *job)
{
	struct lm_focus *focus = job->context;
	const struct lm_focus_slices *slices = &focus->slices;
	struct composable_rows *calls = job->rows;
	struct enclosing *enclosings = calloc(slices->table.count + 1, sizeof(*enclosings));
	bool *is_ours = calloc(focus->groups.table.count + 1, sizeof(*is_ours));
	bool has_room = enclosings && is_ours && find_ours(focus, is_ours);

	lm_str pass = lm_strings_find(focus->trace->strings, lm_span_of("Compose:recompose"));
	for (size_t i = 0; has_room && i < focus->main->slices.count; i++) {
		uint32_t slice = focus->main->slices.items[i], parent = slices->parent_id[slice];
		struct enclosing around = parent == LM_NONE ? (struct enclosing){ LM_NONE, LM_NONE }
							    : enclosings[parent];
		if (slices->name[slice] == pass)
			around.pass = slice;
		else if (is_ours[slices->group_id[slice]])
			around.call = add_call(focus, slice, around, calls);
		enclosings[slice] = around;
		if (around.call != LM_NONE) {
			calls->self_running_dur[around.call] += slices->self_running_dur[slice];
			calls->self_waiting_dur[around.call] += slices->self_waiting_dur[slice];
		}
	}
	free(enclosings);
	free(is_ours);
	return has_room ? 0 : lm_fail_memory(job->err);
}

const struct lm_computed_table lm_composables_table =
	LM_COMPUTED("main_thread_composable", composable_rows, fill);

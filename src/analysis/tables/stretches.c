/* stretches.c - main_thread_stretch: the times in which the main thread was not idle.
 *
 * How long a pause may be without ending a stretch is the query's choice, so the table holds the
 * stretches for every choice. They nest: joining neighbours across ever longer gaps makes a binary
 * tree, with fewer than two rows for each unbroken interval. For a limit g, the stretches are the
 * rows with inner_gap <= g < outer_gap.
 */
#include <stdlib.h>

#include "analysis/idle.h"
#include "analysis/tables/window_tables.h"

LM_ROWS(stretch_rows, (ts, I64), (dur, I64), (inner_gap, I64), (outer_gap, I64), (running_dur, I64),
	(runnable_dur, I64), (slice_count, I64), (longest_slice, STR), (is_unfinished, I8));

#define FEWEST_TURNS 3

struct stretch {
	int64_t ts, end;
	int64_t gap_before, inner_gap;
	int64_t running, runnable, slice_count, longest_dur;
	lm_str longest;
	bool is_unfinished;
};

struct stretch_builder {
	const struct lm_focus *focus;
	struct stretch_rows *table;
	bool *is_loop; /* by row of the focus's slices: the thread idles inside it */
	size_t next_state, next_slice;
	LM_VEC(struct stretch) open; /* gap_before falls from the first to the last */
};

/* A slice is a loop or a marker, and no piece of work, if the thread idles inside it. So is one at
 * the top level that holds a looper's message, calls one thing again and again, or encloses the
 * whole trace. A message is work, unless it never ended and holds another: then its end was lost.
 */
static bool find_loops(struct stretch_builder *builder)
{
	const struct lm_focus *focus = builder->focus;
	const struct lm_focus_slices *slices = &focus->slices;
	struct lm_map turns = { 0 }; /* (parent, group) to a count */
	builder->is_loop = calloc(slices->table.count + 1, sizeof(bool));
	bool has_room = builder->is_loop;
	for (size_t i = focus->main->slices.count; has_room && i--;) {
		uint32_t row = focus->main->slices.items[i], parent = slices->parent_id[row];
		builder->is_loop[row] |= slices->is_idle[row];
		if (parent == LM_NONE || builder->is_loop[parent])
			continue;
		builder->is_loop[parent] = builder->is_loop[row];
		if (slices->depth[parent] || builder->is_loop[parent])
			continue;
		uint32_t count = lm_map_get(&turns, parent, slices->group_id[row]);
		count = count == LM_NONE ? 1 : count + 1;
		has_room = lm_map_put(&turns, parent, slices->group_id[row], count);
		bool is_message = lm_is_looper_message(lm_focus_slice_name(focus, row));
		builder->is_loop[parent] =
			lm_is_looper_message(lm_focus_slice_name(focus, parent))
				? is_message && slices->is_unfinished[parent]
				: is_message || count >= FEWEST_TURNS ||
					  lm_focus_slice_spans_trace(focus, parent);
	}
	lm_map_deinit(&turns);
	return has_room;
}

/* The next busy state or slice, in order of time. False after the last. */
static bool next_piece(struct stretch_builder *builder, struct stretch *ret)
{
	const struct lm_focus *focus = builder->focus;
	const struct lm_focus_thread *main = focus->main;
	while (builder->next_state < main->states.count &&
	       main->states.items[builder->next_state].part > LM_PART_KERNEL)
		builder->next_state++;
	const struct lm_state *state = builder->next_state < main->states.count
					       ? &main->states.items[builder->next_state]
					       : NULL;
	while (builder->next_slice < main->slices.count) {
		uint32_t slice = main->slices.items[builder->next_slice];
		if (state && state->ts < focus->slices.ts[slice])
			break;
		builder->next_slice++;
		if (!focus->slices.dur[slice] || builder->is_loop[slice])
			continue;
		*ret = (struct stretch){ .ts = focus->slices.ts[slice],
					 .end = lm_focus_slice_end(focus, slice),
					 .slice_count = 1,
					 .longest_dur = focus->slices.dur[slice],
					 .longest = focus->slices.name[slice],
					 .is_unfinished = focus->slices.is_unfinished[slice] };
		return true;
	}
	if (!state)
		return false;
	builder->next_state++;
	int64_t dur = state->end - state->ts;
	*ret = (struct stretch){ .ts = state->ts,
				 .end = state->end,
				 .running = state->part == LM_PART_RUNNING ? dur : 0,
				 .runnable = state->part == LM_PART_RUNNABLE ? dur : 0 };
	return true;
}

static void absorb(struct stretch *stretch, const struct stretch *later)
{
	stretch->end = LM_MAX(stretch->end, later->end);
	stretch->running = lm_add_time(stretch->running, later->running);
	stretch->runnable = lm_add_time(stretch->runnable, later->runnable);
	stretch->slice_count += later->slice_count;
	stretch->is_unfinished |= later->is_unfinished;
	if (later->longest_dur > stretch->longest_dur) {
		stretch->longest_dur = later->longest_dur;
		stretch->longest = later->longest;
	}
}

static void add_row(struct stretch_builder *builder, const struct stretch *stretch,
		    int64_t outer_gap)
{
	if (stretch->inner_gap == outer_gap)
		return;
	struct stretch_rows *table = builder->table;
	bool has_states = builder->focus->recorded.has[LM_DATA_SCHED];
	uint32_t row = lm_table_add(&table->table);
	table->ts[row] = stretch->ts;
	table->dur[row] = stretch->end - stretch->ts;
	table->inner_gap[row] = stretch->inner_gap;
	table->outer_gap[row] = outer_gap;
	table->running_dur[row] = has_states ? stretch->running : LM_NULL_I64;
	table->runnable_dur[row] = has_states ? stretch->runnable : LM_NULL_I64;
	table->slice_count[row] = stretch->slice_count;
	table->longest_slice[row] = stretch->longest;
	table->is_unfinished[row] = stretch->is_unfinished;
}

/* Joins the open stretches that lie no further apart than `gap`, the one that follows them. */
static void join_within(struct stretch_builder *builder, int64_t gap)
{
	for (; builder->open.items && builder->open.count > 1; builder->open.count--) {
		struct stretch *right = lm_vec_last(&builder->open), *left = right - 1;
		if (right->gap_before > gap)
			break;
		add_row(builder, left, right->gap_before);
		add_row(builder, right, right->gap_before);
		absorb(left, right);
		left->inner_gap = right->gap_before;
	}
}

static int fill(const struct lm_table_job *job)
{
	struct lm_focus *focus = job->context;
	struct stretch_builder builder = { .focus = focus, .table = job->rows };
	bool has_room = find_loops(&builder);
	for (struct stretch piece; has_room && next_piece(&builder, &piece);) {
		struct stretch *last = builder.open.count ? lm_vec_last(&builder.open) : NULL;
		/* In whole microseconds, for the reason that lm_ms() gives. */
		int64_t gap = last ? piece.ts - last->end + LM_NS_PER_US / 2 : INT64_MAX;
		piece.gap_before = gap - gap % LM_NS_PER_US;
		if (last && piece.gap_before <= 0) {
			absorb(last, &piece);
			continue;
		}
		join_within(&builder, piece.gap_before);
		has_room = lm_vec_append(&builder.open, piece);
	}
	join_within(&builder, INT64_MAX);
	if (builder.open.count)
		add_row(&builder, &builder.open.items[0], INT64_MAX);
	lm_vec_deinit(&builder.open);
	free(builder.is_loop);
	return has_room ? 0 : lm_fail_memory(job->err);
}

const struct lm_computed_table lm_stretches_table =
	LM_COMPUTED("main_thread_stretch", stretch_rows, fill);

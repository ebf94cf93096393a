/* culprits.c - what a detector's rows waited for, so that no victim reads as a culprit. */
#include "analysis/result_parts.h"

#include <math.h>

#include "analysis/why/episodes.h"
#include "base/sort.h"

#define MOST_ROWS 20
#define MOST_LEGS 128
#define LEAST_WAITING_SHARE 0.25

struct inquiry {
	const struct lm_focus *focus;
	const struct lm_findings *findings;
	const struct lm_finding *row;
	LM_VEC(struct lm_leg) legs;
	LM_VEC(struct lm_keyed) order;
	bool failed;
};

/* Of the type LM_VALUE_NULL if the detector has no such column. */
static struct lm_value cell(const struct inquiry *inquiry, const char *name)
{
	int column = lm_findings_column(inquiry->findings, name);
	return column < 0 ? (struct lm_value){ 0 } : inquiry->row->cells[column];
}

/* A user's detector may give any number. */
static uint32_t id_at(const struct inquiry *inquiry, const char *name, size_t count)
{
	struct lm_value id = cell(inquiry, name);
	return id.type == LM_VALUE_INTEGER && (uint64_t)id.integer < count ? (uint32_t)id.integer
									   : LM_NONE;
}

static void add_leg(struct inquiry *inquiry, struct lm_leg leg)
{
	inquiry->failed |=
		!lm_vec_append(&inquiry->order,
			       (struct lm_keyed){ leg.ts - leg.end, inquiry->legs.count }) ||
		!lm_vec_append(&inquiry->legs, leg);
}

static struct lm_leg leg_on(uint32_t utid, int64_t ts, int64_t end)
{
	return (struct lm_leg){ utid, ts, end, .awaits_work = true };
}

/* The waits within a leg: in one state, or with LM_STR_NULL in any. */
static void add_waits(struct inquiry *inquiry, struct lm_leg whole, lm_str name)
{
	const struct lm_focus_thread *thread = lm_focus_thread(inquiry->focus, whole.utid);
	for (size_t i = thread ? lm_focus_state_at(thread, whole.ts) : 0;
	     thread && i < thread->states.count && thread->states.items[i].ts < whole.end; i++) {
		const struct lm_state *state = &thread->states.items[i];
		struct lm_leg wait = whole;
		wait.ts = LM_MAX(state->ts, whole.ts);
		wait.end = LM_MIN(state->end, whole.end);
		wait.is_handed_over = false;
		if ((state->part != LM_PART_RUNNING || whole.is_settled) &&
		    (!name || inquiry->focus->trace->thread_states.state[state->row] == name))
			add_leg(inquiry, wait);
	}
}

static void add_frame(struct inquiry *inquiry, uint32_t slice)
{
	const struct lm_focus *focus = inquiry->focus;
	lm_vec_for_each(const struct lm_drawn_frame, frame, &focus->subject->frames.list) {
		if (frame->slice != slice)
			continue;
		struct lm_occurrence made =
			lm_frame_occurrence(focus->why, frame, focus->main->utid);
		for (size_t i = 0; i < made.count; i++)
			add_waits(inquiry, made.legs[i], LM_STR_NULL);
		return;
	}
}

static void find_legs(struct inquiry *inquiry)
{
	const struct lm_focus *focus = inquiry->focus;
	const struct lm_focus_slices *slices = &focus->slices;
	uint32_t slice = id_at(inquiry, "_slice_id", focus->trace->slices.table.count);
	uint32_t row = lm_focus_row(focus, slice);
	uint32_t group = id_at(inquiry, "_group_id", focus->groups.table.count);
	const struct lm_focus_thread *thread =
		lm_focus_thread(focus, id_at(inquiry, "_utid", focus->subject->threads.count));
	struct lm_value ts = cell(inquiry, "_ts"), dur = cell(inquiry, "_dur");
	int64_t end;
	struct lm_value state = cell(inquiry, "_state");
	if (group != LM_NONE) {
		for (size_t i = focus->first_spells[group]; i < focus->first_spells[group + 1];
		     i++) {
			const struct lm_spell *spell = &focus->spells.items[i];
			if (!spell->is_running)
				add_leg(inquiry,
					leg_on(slices->utid[spell->row], spell->ts, spell->end));
		}
	} else if (slice != LM_NONE && cell(inquiry, "_is_frame").type != LM_VALUE_NULL) {
		add_frame(inquiry, slice);
	} else if (row != LM_NONE) {
		add_waits(
			inquiry,
			leg_on(slices->utid[row], slices->ts[row], lm_focus_slice_end(focus, row)),
			LM_STR_NULL);
	} else if (thread && state.type == LM_VALUE_TEXT) {
		lm_str name = lm_strings_find(focus->trace->strings, lm_span_of(state.text));
		lm_vec_for_each(const struct lm_focus_thread, each, &focus->threads)
			if (name && each->family == thread->family)
				add_waits(inquiry, leg_on(each->utid, INT64_MIN, INT64_MAX), name);
	} else if (thread && ts.type == LM_VALUE_INTEGER && dur.type == LM_VALUE_INTEGER &&
		   !__builtin_add_overflow(ts.integer, dur.integer, &end) && ts.integer < end) {
		add_waits(inquiry, leg_on(thread->utid, ts.integer, end), LM_STR_NULL);
	}
}

/* The longest legs, in order of time. Returns how many. */
static size_t pick_legs(struct inquiry *inquiry, struct lm_leg picked[MOST_LEGS])
{
	struct lm_keyed *order = inquiry->order.items;
	size_t count = LM_MIN(inquiry->order.count, MOST_LEGS);
	inquiry->failed = inquiry->failed || !lm_sort_keyed(order, inquiry->order.count);
	for (size_t i = 0; i < count && !inquiry->failed; i++)
		order[i].key = inquiry->legs.items[order[i].value].ts;
	inquiry->failed = inquiry->failed || !lm_sort_keyed(order, count);
	for (size_t i = 0; i < count && !inquiry->failed; i++)
		picked[i] = inquiry->legs.items[order[i].value];
	inquiry->order.count = inquiry->legs.count = 0;
	return inquiry->failed ? 0 : count;
}

/* The largest, unless the trace cannot tell what that is. */
static void set_cause(struct lm_finding *row, struct lm_causes causes)
{
	const struct lm_cause *largest = causes.items;
	if (!causes.count || (largest->kind == LM_CAUSE_UNKNOWN && !largest->hop_count))
		return;
	double waited = 0;
	for (size_t i = 0; i < causes.count; i++)
		waited += (double)causes.items[i].dur;
	row->cause = largest;
	row->cause_pct = (uint8_t)lround(100 * (double)largest->dur / waited);
}

int lm_culprits_attach(const struct lm_focus *focus, struct lm_kept *kept, struct lm_error *err,
		       struct lm_findings *findings)
{
	int running = lm_findings_column(findings, "running_ms");
	int waiting = lm_findings_column(findings, "waiting_ms");
	LM_VEC(struct lm_keyed) victims = { 0 };
	struct inquiry inquiry = { focus, findings };
	for (size_t i = 0; running >= 0 && waiting >= 0 && i < findings->rows.count; i++) {
		struct lm_finding *row = &findings->rows.items[i];
		double waited = lm_value_number(&row->cells[waiting]);
		if (!(lm_value_number(&row->cells[running]) + waited >= row->metric / 2))
			row->cells[running].type = row->cells[waiting].type = LM_VALUE_NULL;
		else if (row->fired && waited >= LEAST_WAITING_SHARE * row->metric)
			inquiry.failed |= !lm_vec_append(
				&victims,
				(struct lm_keyed){ -(int64_t)fmin(fabs(row->metric), 1e15), i });
	}
	inquiry.failed = inquiry.failed || !lm_sort_keyed(victims.items, victims.count);
	int rc = 0;
	for (size_t i = 0; i < LM_MIN(victims.count, MOST_ROWS) && !rc && !inquiry.failed; i++) {
		struct lm_finding *row = &findings->rows.items[victims.items[i].value];
		struct lm_leg legs[MOST_LEGS];
		struct lm_causes causes = { 0 };
		inquiry.row = row;
		find_legs(&inquiry);
		size_t count = pick_legs(&inquiry, legs);
		rc = count ? lm_causes_find(focus->why, legs, count, kept, err, &causes) : 0;
		set_cause(row, causes);
	}
	lm_vec_deinit(&victims);
	lm_vec_deinit(&inquiry.legs);
	lm_vec_deinit(&inquiry.order);
	return rc || !inquiry.failed ? rc : lm_fail_memory(err);
}

/* flows.c - arrows from one slice to another.
 *
 * A flow under way has a head: the slice it last touched. Its id counts within a scope, which is
 * 0 for track events and otherwise stands for a category and a name. Events of one time come
 * in any order, so a step or an end without a start waits for one of its own time.
 */
#include "model/trackers.h"

/* Added to a scope in `flow_heads`, for the row of the arrow that finished the flow. */
#define FINISH_ROW ((uint64_t)1 << 32)

void lm_flow_add(struct lm_model *model, uint32_t slice_out, uint32_t slice_in)
{
	struct lm_flows *flows = &model->trace->flows;
	uint32_t row = lm_model_row(model, &flows->table);
	flows->slice_out[row] = slice_out;
	flows->slice_in[row] = slice_in;
}

/* The arrow points forward in time, whichever end came first in the trace. */
static void point(struct lm_trace *trace, uint32_t row, uint32_t head, uint32_t slice)
{
	bool is_reversed = trace->slices.ts[head] > trace->slices.ts[slice];
	trace->flows.slice_out[row] = is_reversed ? slice : head;
	trace->flows.slice_in[row] = is_reversed ? head : slice;
}

static uint32_t link_slices(struct lm_model *model, uint32_t head, uint32_t slice, uint64_t id)
{
	struct lm_flows *flows = &model->trace->flows;
	uint32_t row = lm_model_row(model, &flows->table);
	point(model->trace, row, head, slice);
	if (flows->trace_id ||
	    lm_model_kept(model, lm_table_enable(&flows->table, &flows->trace_id)))
		flows->trace_id[row] = (int64_t)id;
	return row;
}

/* A step goes before a finish of its own time. `row` is the arrow that `end` has just made. */
static void keep_finish_last(struct lm_model *model, uint32_t scope, uint64_t id, uint32_t head,
			     struct lm_early_flow end, uint32_t row)
{
	if (end.ts != model->flow_ts) {
		model->flow_ts = end.ts;
		model->first_flow_row = row;
	}
	if (end.step != LM_FLOW_STEP) {
		lm_model_put(model, &model->flow_heads, scope | FINISH_ROW, id, row);
		return;
	}
	const struct lm_flows *flows = &model->trace->flows;
	uint32_t finish = lm_map_get(&model->flow_heads, scope | FINISH_ROW, id);
	if (finish != LM_NONE && finish >= model->first_flow_row)
		point(model->trace, finish, end.slice,
		      flows->slice_out[finish] == head ? flows->slice_in[finish]
						       : flows->slice_out[finish]);
}

static uint32_t scope_of(struct lm_model *model, const struct lm_event *event)
{
	if (event->flow.step < LM_FLOW_START)
		return 0;
	uint32_t scope = lm_map_get(&model->flow_scopes, event->flow.category, event->name);
	if (scope == LM_NONE) {
		scope = (uint32_t)model->flow_scopes.count + 1;
		lm_model_put(model, &model->flow_scopes, event->flow.category, event->name, scope);
	}
	return scope;
}

static void wait_for_slice(struct lm_model *model, uint32_t track, uint32_t scope, uint64_t id)
{
	uint32_t *first = &model->tracks.items[track].waiting_flow;
	struct lm_waiting_flow waiting = { *first, scope, id };
	if (lm_model_kept(model, lm_vec_append(&model->waiting_flows, waiting)))
		*first = (uint32_t)model->waiting_flows.count - 1;
}

static bool continues(enum lm_flow_step step)
{
	return step == LM_FLOW_TOUCH || step == LM_FLOW_THROUGH || step == LM_FLOW_STEP;
}

static void count_early(struct lm_model *model, enum lm_flow_step step, int change)
{
	lm_stats_add(&model->trace->source->stats,
		     continues(step) ? LM_STAT_FLOW_STEP_NO_START : LM_STAT_FLOW_END_NO_START,
		     LM_NO_INDEX, change);
}

/* A finished flow keeps its head, since it may end in several slices. */
static void arrive(struct lm_model *model, uint32_t scope, uint64_t id, struct lm_early_flow end)
{
	uint32_t head = lm_map_get(&model->flow_heads, scope, id);
	if (head == LM_NONE) {
		end.next = lm_map_get(&model->early_flow_ids, scope, id);
		if (lm_model_kept(model, lm_vec_append(&model->early_flows, end)))
			lm_model_put(model, &model->early_flow_ids, scope, id,
				     (uint32_t)model->early_flows.count - 1);
		count_early(model, end.step, 1);
		return;
	}
	uint32_t row = link_slices(model, head, end.slice, id);
	if (scope)
		keep_finish_last(model, scope, id, head, end, row);
	if (continues(end.step))
		lm_model_put(model, &model->flow_heads, scope, id, end.slice);
	else if (end.step == LM_FLOW_CLOSE)
		lm_map_take(&model->flow_heads, scope, id);
}

/* A start takes over an id that is in use. What waited for it follows, steps before ends. */
static void start(struct lm_model *model, uint32_t scope, uint64_t id, int64_t ts, uint32_t slice)
{
	if (lm_map_get(&model->flow_heads, scope, id) != LM_NONE) {
		lm_model_count(model, LM_STAT_FLOW_DUPLICATE);
		lm_map_take(&model->flow_heads, scope | FINISH_ROW, id);
	}
	lm_model_put(model, &model->flow_heads, scope, id, slice);
	uint32_t latest = lm_map_take(&model->early_flow_ids, scope, id);
	for (int takes_steps = 1; takes_steps >= 0; takes_steps--) {
		for (uint32_t at = latest; at != LM_NONE && model->early_flows.items[at].ts == ts;
		     at = model->early_flows.items[at].next) {
			struct lm_early_flow end = model->early_flows.items[at];
			if (continues(end.step) != takes_steps)
				continue;
			count_early(model, end.step, -1);
			arrive(model, scope, id, end);
		}
	}
}

void lm_flows_on_slice(struct lm_model *model, uint32_t track, uint32_t slice)
{
	struct lm_early_flow end = { model->trace->slices.ts[slice], .slice = slice,
				     .step = LM_FLOW_FINISH };
	for (uint32_t *at = &model->tracks.items[track].waiting_flow; *at != LM_NONE;) {
		const struct lm_waiting_flow *waiting = &model->waiting_flows.items[*at];
		arrive(model, waiting->scope, waiting->id, end);
		*at = waiting->next;
	}
}

void lm_flows_on_event(struct lm_model *model, const struct lm_event *event, uint32_t track)
{
	enum lm_flow_step step = event->flow.step;
	uint64_t id = event->flow.id;
	uint32_t scope = scope_of(model, event);
	uint32_t slice = scope ? lm_overlaps_around(model, track, event->ts) : model->last_slice;
	/* The next slice may be one that begins at this very time. */
	if (step == LM_FLOW_FINISH_AT_NEXT &&
	    (slice == LM_NONE || model->trace->slices.ts[slice] != event->ts))
		wait_for_slice(model, track, scope, id);
	else if (slice == LM_NONE)
		lm_model_count(model, LM_STAT_FLOW_NO_SLICE);
	else if (step == LM_FLOW_OUT || step == LM_FLOW_START ||
		 (step == LM_FLOW_TOUCH && lm_map_get(&model->flow_heads, scope, id) == LM_NONE))
		start(model, scope, id, event->ts, slice);
	else
		arrive(model, scope, id,
		       (struct lm_early_flow){ event->ts, .slice = slice, .step = (uint8_t)step });
}

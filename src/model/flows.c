/* flows.c - arrows from one slice to another.
 *
 * A flow under way has a head: the slice it last touched. Its id counts within a scope, which is
 * 0 for track events and otherwise stands for a category and a name.
 */
#include "model/trackers.h"

void lm_flow_add(struct lm_model *model, uint32_t slice_out, uint32_t slice_in)
{
	struct lm_flows *flows = &model->trace->flows;
	uint32_t row = lm_model_row(model, &flows->table);
	flows->slice_out[row] = slice_out;
	flows->slice_in[row] = slice_in;
}

/* The arrow points forward in time, whichever end came first in the trace. */
static void link_slices(struct lm_model *model, uint32_t head, uint32_t slice, uint64_t id)
{
	struct lm_flows *flows = &model->trace->flows;
	bool is_reversed = model->trace->slices.ts[head] > model->trace->slices.ts[slice];
	lm_flow_add(model, is_reversed ? slice : head, is_reversed ? head : slice);
	if (flows->trace_id ||
	    lm_model_kept(model, lm_table_enable(&flows->table, &flows->trace_id)))
		flows->trace_id[flows->table.count - 1] = (int64_t)id;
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

void lm_flows_on_slice(struct lm_model *model, uint32_t track, uint32_t slice)
{
	for (uint32_t *at = &model->tracks.items[track].waiting_flow; *at != LM_NONE;) {
		const struct lm_waiting_flow *waiting = &model->waiting_flows.items[*at];
		uint32_t head = lm_map_get(&model->flow_heads, waiting->scope, waiting->id);
		if (head != LM_NONE)
			link_slices(model, head, slice, waiting->id);
		else
			lm_model_count(model, LM_STAT_FLOW_END_NO_START);
		*at = waiting->next;
	}
}

void lm_flows_on_event(struct lm_model *model, const struct lm_event *event, uint32_t track)
{
	enum lm_flow_step step = event->flow.step;
	uint64_t id = event->flow.id;
	uint32_t scope = scope_of(model, event);
	if (step == LM_FLOW_FINISH_AT_NEXT) {
		wait_for_slice(model, track, scope, id);
		return;
	}
	uint32_t slice = scope ? model->tracks.items[track].top : model->last_slice;
	if (slice == LM_NONE) {
		lm_model_count(model, LM_STAT_FLOW_NO_SLICE);
		return;
	}

	uint32_t head = lm_map_get(&model->flow_heads, scope, id);
	bool starts = step == LM_FLOW_OUT || step == LM_FLOW_START;
	bool continues = step == LM_FLOW_TOUCH || step == LM_FLOW_THROUGH || step == LM_FLOW_STEP;
	if (head == LM_NONE && (starts || step == LM_FLOW_TOUCH)) {
		lm_model_put(model, &model->flow_heads, scope, id, slice);
	} else if (head == LM_NONE) {
		lm_model_count(model,
			       continues ? LM_STAT_FLOW_STEP_NO_START : LM_STAT_FLOW_END_NO_START);
	} else if (starts) {
		lm_model_count(model, LM_STAT_FLOW_DUPLICATE);
	} else {
		link_slices(model, head, slice, id);
		if (continues)
			lm_model_put(model, &model->flow_heads, scope, id, slice);
		else if (step == LM_FLOW_CLOSE)
			lm_map_take(&model->flow_heads, scope, id);
	}
}

#include "model/kernel_events.h"

#include "model/trackers.h"

void lm_emitter_log_add(struct lm_model *model, uint32_t utid)
{
	struct lm_trace *trace = model->trace;
	uint32_t tid = (uint32_t)trace->threads.tid[utid];
	uint32_t before = lm_map_get(&model->logged_utids, tid, 0);
	if (before != LM_NONE)
		model->threads.items[before].is_logged = false;
	model->threads.items[utid].is_logged = true;
	lm_model_put(model, &model->logged_utids, tid, 0, utid);
	struct lm_emitter_change change = { trace->kernel_event_count, utid };
	lm_model_kept(model, lm_vec_append(&trace->emitters->changes, change));
}

struct lister {
	struct lm_sink sink;
	struct lm_trace *trace;
	struct lm_trace_check check;
	struct lm_map utids;
	size_t next_change;
};

static bool add_args(struct lm_arg_sets *sets, const struct lm_event *event, uint32_t *set)
{
	*set = LM_NONE;
	if (!(event->flags & LM_EVENT_COMPACT))
		return lm_arg_sets_add(sets, set, LM_ARGS_SOURCE, event->args);
	struct lm_compact_event compact = { event->kernel, event->kind == LM_EVENT_SWITCH };
	return lm_vec_append(&sets->compact_events, compact) &&
	       lm_arg_sets_add(sets, set, LM_ARGS_COMPACT, sets->compact_events.count - 1);
}

static bool list_event(struct lister *lister, const struct lm_event *event)
{
	struct lm_trace *trace = lister->trace;
	struct lm_kernel_events *events = &trace->kernel_events;
	uint32_t row = lm_table_add(&events->table);
	const struct lm_emitter_log *log = trace->emitters;
	if (lister->next_change < log->changes.count &&
	    log->changes.items[lister->next_change].event == row) {
		uint32_t utid = log->changes.items[lister->next_change++].utid;
		if (!lm_map_put(&lister->utids, (uint32_t)trace->threads.tid[utid], 0, utid))
			return false;
	}
	events->ts[row] = event->ts;
	events->name[row] = event->name;
	events->cpu[row] = (int16_t)event->cpu;
	events->utid[row] = lm_map_get(&lister->utids, (uint32_t)event->tid, 0);
	events->common_flags[row] = event->kernel.common_flags;
	return !events->table.failed && add_args(trace->arg_sets, event, &events->arg_set_id[row]);
}

static int list_events(struct lm_sink *sink, const struct lm_event *events, size_t count,
		       struct lm_error *err)
{
	for (const struct lm_event *event = events; event < events + count; event++)
		if (lm_event_is_kernel(event) && !(event->flags & LM_EVENT_UNLISTED) &&
		    !list_event((struct lister *)sink, event))
			return lm_fail_memory(err);
	struct lm_trace_check check = ((struct lister *)sink)->check;
	return check.ask ? check.ask(check.context, err) : 0;
}

int lm_trace_list_kernel_events(struct lm_trace *trace, struct lm_trace_check check,
				struct lm_error *err)
{
	if (trace->kernel_events.table.count || !trace->kernel_event_count)
		return 0;
	size_t slice_sets = trace->arg_sets->first_pieces.count;
	size_t compact_events = trace->arg_sets->compact_events.count;
	struct lister lister = { .sink = { list_events }, .trace = trace, .check = check };
	pthread_mutex_lock(&trace->decoding);
	int rc = lm_source_read(trace->source, &lister.sink, err);
	lm_map_deinit(&lister.utids);
	if (rc) {
		trace->kernel_events.table.count = 0;
		trace->arg_sets->first_pieces.count = slice_sets;
		trace->arg_sets->compact_events.count = compact_events;
	}
	pthread_mutex_unlock(&trace->decoding);
	return rc;
}

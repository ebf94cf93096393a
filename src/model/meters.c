/* meters.c - counters that need more than a name: those whose tracks have dimensions, and those
 * whose samples tell of the time before them. */
#include "model/trackers.h"
#include "read/notes.h"

void lm_model_note(struct lm_model *model, uint32_t *set, lm_str notes)
{
	if (notes)
		lm_model_kept(model,
			      lm_arg_sets_add(model->trace->arg_sets, set, LM_ARGS_NOTES, notes));
}

uint32_t lm_track_with(struct lm_model *model, const struct lm_track_key *key)
{
	uint32_t track = lm_track_get(model, key);
	model->trace->tracks.dimensions[track] = key->variant;
	return track;
}

void lm_meters_on_sample(struct lm_model *model, const struct lm_event *event, uint32_t track)
{
	struct lm_counters *counters = &model->trace->counters;
	lm_counter_add(model, event->ts, track,
		       event->counter.looks_back ? 0 : event->counter.value);
	uint32_t row = counters->table.count - 1;
	if (event->counter.looks_back) {
		uint32_t before = lm_map_get(&model->latest_samples, track, 0);
		if (before != LM_NONE)
			counters->value[before] = event->counter.value;
		lm_model_put(model, &model->latest_samples, track, 0, row);
	}
	if (!event->counter.notes ||
	    !lm_model_kept(model, lm_table_enable(&counters->table, &counters->arg_set_id)))
		return;
	counters->arg_set_id[row] = LM_NONE;
	lm_model_note(model, &counters->arg_set_id[row], event->counter.notes);
}

/* A process's memory is freed after the process, which must not bring it back. */
void lm_meters_on_gpu_gauge(struct lm_model *model, const struct lm_event *event)
{
	const struct lm_gauge *gauge = &event->kernel.gauge;
	struct lm_track_key key = { gauge->type, gauge->name, 0, LM_SCOPE_GLOBAL, true };
	if (gauge->scope == LM_SCOPE_OWNER) {
		if (!gauge->value && lm_thread_find(model, gauge->subject) == LM_NONE)
			return;
		key.scope = LM_SCOPE_PROCESS;
		key.owner = lm_process_by_pid(model, gauge->subject);
	}
	key.variant = lm_map_get(&model->latest_samples, LM_NONE, gauge->gpu);
	if (key.variant == LM_NONE) {
		key.variant = LM_GPU_NOTES(model->trace->source, gauge->gpu - 1);
		lm_model_put(model, &model->latest_samples, LM_NONE, gauge->gpu, key.variant);
	}
	uint32_t track = lm_track_with(model, &key);
	bool is_frequency = gauge->type == model->words[LM_WORD_GPU_FREQUENCY];
	model->trace->tracks.unit[track] = model->words[is_frequency ? LM_WORD_KHZ : LM_WORD_BYTES];
	lm_counter_add(model, event->ts, track, gauge->value);
}

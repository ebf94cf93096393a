/* exits.c - a slice that its thread or process left open ends with its owner. */
#include "model/trackers.h"

#define LIVES_ON INT64_MAX

/* Each word of a thread's end is more exact than the next: its last switch, its call of exit, and
 * the freeing of the thread or its process, which waits for the parent. */
static int64_t end_of_thread(const struct lm_model *model, uint32_t utid)
{
	const struct lm_trace *trace = model->trace;
	uint32_t upid = trace->threads.upid[utid];
	if (model->threads.items[utid].exit_ts)
		return model->threads.items[utid].exit_ts;
	if (trace->threads.end_ts[utid] != LM_NULL_I64)
		return trace->threads.end_ts[utid];
	if (upid != LM_NONE && trace->processes.end_ts[upid] != LM_NULL_I64)
		return trace->processes.end_ts[upid];
	return LIVES_ON;
}

void lm_exits_settle(struct lm_model *model)
{
	const struct lm_threads *threads = &model->trace->threads;
	for (uint32_t utid = 0; utid < threads->table.count; utid++) {
		if (threads->upid[utid] == LM_NONE)
			continue;
		int64_t *end = &model->processes.items[threads->upid[utid]].exit_ts;
		*end = LM_MAX(*end, end_of_thread(model, utid));
	}
}

int64_t lm_exits_end_of(const struct lm_model *model, uint32_t utid, uint32_t upid, int64_t begin)
{
	int64_t end = utid != LM_NONE	? end_of_thread(model, utid)
		      : upid != LM_NONE ? model->processes.items[upid].exit_ts
					: LIVES_ON;
	/* What began later belongs to an unannounced heir to the id. */
	return end < begin ? LIVES_ON : end;
}

/* A frame that was never shown has no length. */
static bool holds_frames(const struct lm_model *model, uint32_t track)
{
	lm_str type = model->trace->tracks.type[track];
	return type == model->words[LM_WORD_EXPECTED_FRAMES_TRACK] ||
	       type == model->words[LM_WORD_ACTUAL_FRAMES_TRACK];
}

void lm_model_end_orphans(struct lm_model *model)
{
	const struct lm_tracks *tracks = &model->trace->tracks;
	struct lm_slices *slices = &model->trace->slices;
	lm_exits_settle(model);
	for (uint32_t track = 0; track < tracks->table.count; track++) {
		if (holds_frames(model, track))
			continue;
		for (uint32_t id = model->tracks.items[track].top; id != LM_NONE;
		     id = slices->parent_id[id]) {
			int64_t end = lm_exits_end_of(model, tracks->utid[track],
						      tracks->upid[track], slices->ts[id]);
			if (end == LIVES_ON)
				break;
			if (slices->dur[id] == LM_OPEN)
				slices->dur[id] = end - slices->ts[id];
		}
	}
}

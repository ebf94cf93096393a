/* described_tracks.c - the rows that track descriptors come to stand for.
 *
 * A descriptor becomes a track when an event first uses it. Siblings of one name, as a pool of
 * async tracks has, share a set of lanes instead.
 */
#include "model/trackers.h"
#include "read/notes.h"

static const struct lm_described_track *descriptor(const struct lm_model *model, uint32_t track)
{
	return &model->trace->source->tracks.items[track - 1];
}

/* A second descriptor for one thread or process means that its id was reused. */
static uint32_t claim_thread(struct lm_model *model, uint32_t track)
{
	const struct lm_described_track *described = descriptor(model, track);
	uint32_t utid = lm_thread_in(model, described->tid, described->pid);
	if (model->threads.items[utid].descriptor) {
		lm_thread_start(model, described->tid, LM_NULL_I64);
		utid = lm_thread_in(model, described->tid, described->pid);
	}
	model->threads.items[utid].descriptor = track;
	return utid;
}

static uint32_t claim_process(struct lm_model *model, uint32_t track)
{
	int32_t pid = descriptor(model, track)->pid;
	uint32_t upid = lm_process_by_pid(model, pid);
	if (model->processes.items[upid].descriptor)
		upid = lm_process_start(model, pid, LM_NULL_I64);
	model->processes.items[upid].descriptor = track;
	return upid;
}

/* The reader bounds how deep tracks nest, and so this recursion and the next. */
struct lm_described_work *lm_described_resolve(struct lm_model *model, uint32_t track)
{
	struct lm_described_work *work = &model->described.items[track - 1];
	if (work->is_resolved)
		return work;
	const struct lm_described_track *described = descriptor(model, track);
	*work = (struct lm_described_work){ true, described->scope, 0, LM_NONE, LM_NONE };
	const struct lm_described_work *parent =
		described->parent ? lm_described_resolve(model, described->parent) : NULL;
	if (described->scope == LM_SCOPE_THREAD) {
		work->owner = claim_thread(model, track);
	} else if (described->scope == LM_SCOPE_PROCESS) {
		work->owner = claim_process(model, track);
	} else if (parent) {
		work->scope = parent->scope;
		work->owner = parent->owner;
	}
	return work;
}

/* The track of a thread or process stands for its owner, and is no parent in the tables. */
static uint32_t parent_id(struct lm_model *model, const struct lm_described_track *described)
{
	if (described->scope != LM_SCOPE_GLOBAL || !described->parent ||
	    descriptor(model, described->parent)->scope != LM_SCOPE_GLOBAL)
		return LM_NONE;
	return lm_described_track(model, described->parent, LM_LANE_TOUCH, LM_STR_NULL);
}

static void create(struct lm_model *model, uint32_t track, lm_str event_name)
{
	static const char *const scopes[] = { "thread", "process", "global" };
	const struct lm_described_track *described = descriptor(model, track);
	struct lm_described_work *work = &model->described.items[track - 1];
	if (described->type) {
		work->is_lane = true;
		struct lm_track_key key = { described->type,
					    described->name,
					    described->cpu ? described->cpu - 1u : work->owner,
					    described->cpu ? LM_SCOPE_CPU : work->scope,
					    described->is_counter,
					    described->dimensions };
		work->track = lm_track_with(model, &key);
		model->trace->tracks.unit[work->track] = described->unit;
		return;
	}
	if (described->scope == LM_SCOPE_THREAD && !described->is_counter &&
	    !described->is_separate) {
		work->track = lm_track_of_thread(model, work->owner);
		return;
	}

	bool is_plain = described->scope == LM_SCOPE_GLOBAL && !described->is_counter;
	bool merges = is_plain && described->merge != LM_MERGE_NEVER;
	const char *kind = described->is_counter ? "_counter"
			   : described->is_state ? "_state"
			   : merges		 ? "_merged"
						 : "";
	struct lm_track_key key = {
		lm_intern_printf(model->trace->strings, "%s%s_track_event", scopes[work->scope],
				 kind),
		described->name || !is_plain ? described->name : event_name,
		work->owner,
		work->scope,
		described->is_counter,
	};
	uint32_t parent = parent_id(model, described);
	work->name = key.name;
	if (merges) {
		if (described->merge == LM_MERGE_BY_KEY)
			key.name = described->merge_key;
		key.variant = described->parent * 2 + (described->merge == LM_MERGE_BY_KEY);
		work->lane_set = lm_lane_set_get(model, &key);
		if (work->lane_set != LM_NONE) {
			model->lane_sets.items[work->lane_set].parent_id = parent;
			model->lane_sets.items[work->lane_set].description = described->description;
		}
		return;
	}
	struct lm_tracks *tracks = &model->trace->tracks;
	work->track = lm_track_add(model, &key);
	tracks->parent_id[work->track] = parent;
	tracks->unit[work->track] = described->unit;
	tracks->description[work->track] = described->description;
}

uint32_t lm_described_track(struct lm_model *model, uint32_t track, enum lm_lane_use use,
			    lm_str event_name)
{
	const struct lm_described_work *work = lm_described_resolve(model, track);
	if (work->track == LM_NONE && work->lane_set == LM_NONE)
		create(model, track, event_name);
	if (work->is_lane && use == LM_LANE_BEGIN)
		lm_slice_abandon(model, work->track);
	if (work->track != LM_NONE)
		return work->track;
	return lm_lane_get(model, work->lane_set, track, use, work->name);
}

/* False if the track has its arguments already. */
static bool note_origin(struct lm_model *model, uint32_t track, bool has_start)
{
	struct lm_trace *trace = model->trace;
	uint32_t *set = &trace->tracks.source_arg_set_id[track];
	lm_str text = trace->tracks.description[track];
	if (*set != LM_NONE)
		return false;
	lm_model_note(
		model, set,
		LM_NOTES(trace->source,
			 LM_NOTE_TEXT(text ? "description" : NULL,
				      lm_str_span(trace->strings, text)),
			 { has_start ? "has_first_packet_on_sequence" : NULL, LM_ARG_BOOL, true }));
	return true;
}

void lm_described_finish(struct lm_model *model)
{
	for (uint32_t i = 0; i < model->described.count; i++) {
		const struct lm_described_work *work = &model->described.items[i];
		if (!work->is_resolved || !descriptor(model, i + 1)->has_start)
			continue;
		if (work->track != LM_NONE)
			note_origin(model, work->track, true);
		if (work->lane_set == LM_NONE)
			continue;
		lm_vec_for_each(const struct lm_lane, lane,
				&model->lane_sets.items[work->lane_set].lanes)
			if (!note_origin(model, lane->track, true))
				break;
	}
	for (uint32_t track = 0; track < model->trace->tracks.table.count; track++)
		if (model->trace->tracks.description[track])
			note_origin(model, track, false);
}

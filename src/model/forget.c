/* forget.c - dropping the rows that no later event can change, for traces larger than memory.
 *
 * Tables keep their room, so a tracker that still writes to a forgotten row does no harm. Only
 * slices and binder sends are read again, and those are renumbered.
 */
#include "model/trackers.h"

/* Until the slices have moved, `new_ids` holds LM_NONE for those that go. */
static void mark_live_slices(const struct lm_model *model, uint32_t *new_ids)
{
	const struct lm_slices *slices = &model->trace->slices;
	for (uint32_t id = 0; id < slices->table.count; id++)
		new_ids[id] = LM_NONE;
	lm_vec_for_each(const struct lm_track_work, track, &model->tracks) {
		for (uint32_t id = track->top; id != LM_NONE; id = slices->parent_id[id])
			new_ids[id] = 0;
		uint32_t link = track->cut_short;
		for (int left = LM_MOST_DEPTH; left && link; left--) {
			new_ids[model->cut_slices.items[link - 1].slice] = 0;
			link = model->cut_slices.items[link - 1].earlier;
		}
	}
}

static uint32_t renumbered(const uint32_t *new_ids, uint32_t id)
{
	return id == LM_NONE ? id : new_ids[id];
}

static void renumber_tracks(struct lm_model *model, const uint32_t *new_ids)
{
	__typeof__(model->cut_slices) old = model->cut_slices;
	memset(&model->cut_slices, 0, sizeof(old));
	lm_vec_for_each(struct lm_track_work, track, &model->tracks) {
		track->top = renumbered(new_ids, track->top);
		uint32_t link = track->cut_short;
		track->cut_short = link ? (uint32_t)model->cut_slices.count + 1 : 0;
		for (int left = LM_MOST_DEPTH; link; left--) {
			struct lm_cut_slice cut = old.items[link - 1];
			link = left > 1 ? cut.earlier : 0;
			cut = (struct lm_cut_slice){ new_ids[cut.slice],
						     link ? (uint32_t)model->cut_slices.count + 2
							  : 0 };
			lm_model_kept(model, lm_vec_append(&model->cut_slices, cut));
		}
	}
	lm_vec_deinit(&old);
}

static void keep_unreceived_sends(struct lm_model *model, const uint32_t *new_ids)
{
	struct lm_arg_sets *sets = model->trace->arg_sets;
	uint32_t kept = 0;
	for (uint32_t at = 0; at < sets->binder_sends.count; at++) {
		struct lm_binder_send send = sets->binder_sends.items[at];
		if (lm_map_get(&model->binder_sends, (uint32_t)send.id, 0) != at)
			continue;
		send.slice = renumbered(new_ids, send.slice);
		lm_model_put(model, &model->binder_sends, (uint32_t)send.id, 0, kept);
		sets->binder_sends.items[kept++] = send;
	}
	sets->binder_sends.count = kept;
}

static void empty_other_tables(struct lm_model *model)
{
	struct lm_trace *trace = model->trace;
	struct lm_table *tables[] = {
#define LM_TABLE(tag, member, ...) &trace->member.table,
#define LM_TABLE_LIKE(tag, member, of) &trace->member.table,
#include "model/tables.def"
	};
	for (size_t i = 0; i < LM_COUNT(tables); i++)
		if (tables[i] != &trace->threads.table && tables[i] != &trace->processes.table &&
		    tables[i] != &trace->tracks.table && tables[i] != &trace->slices.table)
			tables[i]->count = 0;
	trace->arg_sets->first_pieces.count = trace->arg_sets->later_pieces.count = 0;
	model->earlier_surfaces.count = 0;
	lm_map_deinit(&model->latest_surfaces);
}

size_t lm_model_forget(struct lm_model *model,
		       void (*moves)(void *context, uint32_t from, uint32_t to), void *context)
{
	struct lm_slices *slices = &model->trace->slices;
	uint32_t *new_ids = slices->arg_set_id, kept = 0; /* arguments are forgotten too */
	mark_live_slices(model, new_ids);
	for (uint32_t id = 0; id < slices->table.count; id++) {
		uint32_t to = new_ids[id] == LM_NONE ? LM_NONE : kept++;
		moves(context, id, to);
		if (to == LM_NONE)
			continue;
		new_ids[id] = to;
		slices->ts[to] = slices->ts[id];
		slices->dur[to] = slices->dur[id];
		slices->track_id[to] = slices->track_id[id];
		slices->category[to] = slices->category[id];
		slices->name[to] = slices->name[id];
		slices->depth[to] = slices->depth[id];
		slices->parent_id[to] = renumbered(new_ids, slices->parent_id[id]);
	}
	renumber_tracks(model, new_ids);
	keep_unreceived_sends(model, new_ids);
	empty_other_tables(model);
	for (slices->table.count = 0; slices->table.count < kept; slices->table.count++)
		slices->arg_set_id[slices->table.count] = LM_NONE;
	return kept + model->tracks.count + model->binder_sends.count;
}

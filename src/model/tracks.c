/* tracks.c - each track once, and the lanes that overlapping async slices are spread over. */
#include "model/trackers.h"

uint32_t lm_track_add(struct lm_model *model, const struct lm_track_key *key)
{
	struct lm_tracks *tracks = &model->trace->tracks;
	uint32_t id = tracks->table.count;
	struct lm_track_work work = {
		.top = LM_NONE, .waiting_flow = LM_NONE, .home = id, .latest_extra = LM_NONE
	};
	/* The model reserves room for the first, so after a failure there is always a track 0. */
	if ((model->failed && id) ||
	    !lm_model_kept(model, lm_vec_append(&model->tracks, work) &&
					  lm_table_add_null(&tracks->table) == id))
		return 0;
	tracks->name[id] = key->name;
	tracks->type[id] = key->type;
	tracks->is_counter[id] = key->is_counter;
	if (key->scope == LM_SCOPE_THREAD)
		tracks->utid[id] = key->owner;
	else if (key->scope == LM_SCOPE_PROCESS)
		tracks->upid[id] = key->owner;
	else if (key->scope == LM_SCOPE_CPU)
		tracks->cpu[id] = (int16_t)key->owner;
	return id;
}

uint32_t lm_track_get(struct lm_model *model, const struct lm_track_key *key)
{
	uint64_t a = lm_pair(key->type, key->name), b = lm_pair(key->owner, key->variant);
	uint32_t id = lm_map_get(&model->track_ids, a, b);
	if (LM_UNLIKELY(id == LM_NONE)) {
		id = lm_track_add(model, key);
		lm_model_put(model, &model->track_ids, a, b, id);
	}
	return id;
}

struct lm_track_key lm_track_key_of(const struct lm_model *model, uint32_t track)
{
	const struct lm_tracks *tracks = &model->trace->tracks;
	struct lm_track_key key = { tracks->type[track], tracks->name[track], tracks->utid[track],
				    LM_SCOPE_THREAD, .variant = track };
	if (key.owner == LM_NONE) {
		key.owner = tracks->upid[track];
		key.scope = key.owner != LM_NONE		? LM_SCOPE_PROCESS
			    : tracks->cpu[track] != LM_NULL_I16 ? LM_SCOPE_CPU
								: LM_SCOPE_GLOBAL;
	}
	return key;
}

uint32_t lm_lane_set_get(struct lm_model *model, const struct lm_track_key *key)
{
	uint64_t a = lm_pair(key->type, key->name), b = lm_pair(key->owner, key->variant);
	uint32_t id = lm_map_get(&model->lane_set_ids, a, b);
	if (id != LM_NONE)
		return id;
	struct lm_lane_set set = { .key = *key, .parent_id = LM_NONE };
	if (!lm_model_kept(model, lm_vec_append(&model->lane_sets, set)))
		return LM_NONE;
	id = (uint32_t)model->lane_sets.count - 1;
	lm_model_put(model, &model->lane_set_ids, a, b, id);
	return id;
}

static uint32_t first_idle(const struct lm_lane_set *set)
{
	for (size_t i = 0; i < set->idle.count; i++)
		if (set->idle.items[i])
			return (uint32_t)i * 64 + (uint32_t)__builtin_ctzll(set->idle.items[i]);
	return LM_NONE;
}

static uint32_t add_lane(struct lm_model *model, struct lm_lane_set *set, lm_str name)
{
	struct lm_track_key key = set->key;
	key.name = name;
	struct lm_lane lane = { .track = lm_track_add(model, &key) };
	model->trace->tracks.parent_id[lane.track] = set->parent_id;
	model->trace->tracks.description[lane.track] = set->description;
	bool has_bit = set->lanes.count < set->idle.count * 64 || lm_vec_push(&set->idle);
	if (!lm_model_kept(model, has_bit && lm_vec_append(&set->lanes, lane)))
		return LM_NONE;
	return (uint32_t)set->lanes.count - 1;
}

static uint32_t assign_lane(struct lm_model *model, uint32_t set_id, int64_t cookie, lm_str name)
{
	struct lm_lane_set *set = &model->lane_sets.items[set_id];
	uint32_t lane = first_idle(set);
	if (lane != LM_NONE)
		lm_map_take(&model->lane_ids, set_id, (uint64_t)set->lanes.items[lane].cookie);
	else if ((lane = add_lane(model, set, name)) == LM_NONE)
		return LM_NONE;
	set->lanes.items[lane].cookie = cookie;
	lm_model_put(model, &model->lane_ids, set_id, (uint64_t)cookie, lane);
	return lane;
}

uint32_t lm_lane_get(struct lm_model *model, uint32_t set_id, int64_t cookie, enum lm_lane_use use,
		     lm_str name)
{
	uint32_t at = lm_map_get(&model->lane_ids, set_id, (uint64_t)cookie);
	if (at == LM_NONE && set_id != LM_NONE)
		at = assign_lane(model, set_id, cookie, name);
	if (at == LM_NONE)
		return lm_track_of_thread(model, LM_IDLE);

	struct lm_lane_set *set = &model->lane_sets.items[set_id];
	struct lm_lane *lane = &set->lanes.items[at];
	if (use == LM_LANE_BEGIN)
		lane->open++;
	else if (use == LM_LANE_BEGIN_ONCE)
		lane->open = 1;
	else if (use == LM_LANE_END && lane->open)
		lane->open--;

	uint64_t bit = (uint64_t)1 << at % 64, *idle = &set->idle.items[at / 64];
	*idle = lane->open ? *idle & ~bit : *idle | bit;
	return lane->track;
}

void lm_lane_rename(struct lm_model *model, uint32_t set_id, int64_t cookie, int64_t new_cookie)
{
	struct lm_lane *lanes = model->lane_sets.items[set_id].lanes.items;
	uint32_t at = lm_map_take(&model->lane_ids, set_id, (uint64_t)cookie);
	uint32_t idle = lm_map_take(&model->lane_ids, set_id, (uint64_t)new_cookie);
	if (at == LM_NONE)
		return;
	lanes[at].cookie = new_cookie;
	lm_model_put(model, &model->lane_ids, set_id, (uint64_t)new_cookie, at);
	if (idle == LM_NONE)
		return;
	lanes[idle].cookie = cookie;
	lm_model_put(model, &model->lane_ids, set_id, (uint64_t)cookie, idle);
}

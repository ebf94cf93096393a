#include "read/proto/sequences.h"

#include "wire/proto.h"

void lm_sequences_deinit(struct lm_sequences *all)
{
	lm_vec_deinit(&all->sequences);
	lm_vec_deinit(&all->states);
	lm_vec_deinit(&all->interned);
	lm_vec_for_each(struct lm_names_by_id, names, &all->names)
		lm_vec_deinit(&names->known);
	lm_vec_deinit(&all->names);
	lm_map_deinit(&all->sequence_ids);
	lm_map_deinit(&all->interned_ids);
}

static void set_state(struct lm_sequences *all, struct lm_sequence *sequence,
		      struct lm_sequence_state state)
{
	if (lm_vec_append(&all->states, state))
		sequence->state = (uint32_t)all->states.count - 1;
	else
		all->failed = true;
}

struct lm_sequence *lm_sequence_get(struct lm_sequences *all, uint32_t id, bool *is_new)
{
	bool is_same = all->sequences.count && all->latest_id == id;
	uint32_t at = is_same ? all->latest : lm_map_get(&all->sequence_ids, id, 0);
	all->latest_id = id;
	all->latest = at != LM_NONE ? at : (uint32_t)all->sequences.count;
	if (is_new)
		*is_new = at == LM_NONE;
	if (all->failed)
		return NULL;
	if (at != LM_NONE)
		return &all->sequences.items[at];

	struct lm_sequence *sequence = lm_vec_push(&all->sequences);
	if (sequence)
		set_state(all, sequence,
			  (struct lm_sequence_state){ id, (uint32_t)all->states.count });
	if (!sequence || all->failed ||
	    !lm_map_put(&all->sequence_ids, id, 0, (uint32_t)all->sequences.count - 1))
		all->failed = true;
	return all->failed ? NULL : sequence;
}

/* Whose sequence it is outlasts a clear. */
void lm_sequence_clear(struct lm_sequences *all, struct lm_sequence *sequence)
{
	const struct lm_sequence_state *old = &all->states.items[sequence->state];
	set_state(all, sequence,
		  (struct lm_sequence_state){ old->sequence, (uint32_t)all->states.count,
					      .has_thread = old->has_thread, .pid = old->pid,
					      .tid = old->tid, .writer = old->writer });
	sequence->is_valid = true;
	sequence->has_times = false;
}

void lm_sequence_set_defaults(struct lm_sequences *all, struct lm_sequence *sequence,
			      struct lm_span defaults)
{
	struct lm_sequence_state state = all->states.items[sequence->state];
	struct lm_pb_record record;
	lm_pb_read(defaults, &record);
	state.clock_id = (uint32_t)lm_pb_uint(&record, 58);
	state.track_defaults = lm_pb_bytes(&record, 11);
	state.sample_defaults = lm_pb_bytes(&record, 12);
	state.sample_source = lm_pb_child(lm_pb_child(defaults, 100), 1);
	lm_pb_read(state.track_defaults, &record);
	state.has_track_uuid = lm_pb_has(&record, 11);
	state.track_uuid = lm_pb_uint(&record, 11);
	set_state(all, sequence, state);
}

void lm_sequence_set_thread(struct lm_sequences *all, struct lm_sequence *sequence, int32_t pid,
			    int32_t tid)
{
	struct lm_sequence_state state = all->states.items[sequence->state];
	state.has_thread = true;
	state.pid = pid;
	state.tid = tid;
	set_state(all, sequence, state);
}

void lm_sequence_set_writer(struct lm_sequences *all, struct lm_sequence *sequence, int32_t pid)
{
	struct lm_sequence_state state = all->states.items[sequence->state];
	state.writer = pid;
	set_state(all, sequence, state);
}

/* Each name makes room for at most two ids, however large its own is. */
static bool make_room_for_name(struct lm_sequences *all, uint32_t generation, uint64_t id)
{
	uint32_t *position = &all->states.items[generation].names;
	if (!*position && !lm_vec_push(&all->names))
		return false;
	*position = *position ? *position : (uint32_t)all->names.count;
	struct lm_names_by_id *names = &all->names.items[*position - 1];
	for (int i = 0; i < 2 && names->known.count <= id; i++)
		if (!lm_vec_push(&names->known))
			return false;
	return true;
}

/* Of two values with one id the first stays: events already indexed may refer to it. */
void lm_sequence_intern(struct lm_sequences *all, const struct lm_sequence *sequence,
			struct lm_span interned_data)
{
	uint32_t generation = all->states.items[sequence->state].generation;
	struct lm_pb_field field, id;
	for (struct lm_pb pb = lm_pb_open(interned_data); lm_pb_next(&pb, &field);) {
		struct lm_pb entry = lm_pb_open(field.bytes);
		uint64_t table = lm_pair(generation, field.number);
		if (!lm_pb_find(&entry, 1, &id) ||
		    lm_map_get(&all->interned_ids, table, id.value) != LM_NONE)
			continue;
		all->failed |= !lm_vec_append(&all->interned,
					      (struct lm_interned){ field.bytes, LM_NONE }) ||
			       !lm_map_put(&all->interned_ids, table, id.value,
					   (uint32_t)all->interned.count - 1) ||
			       (field.number == LM_INTERNED_NAME &&
				!make_room_for_name(all, generation, id.value));
	}
}

struct lm_interned *lm_interned_find(const struct lm_sequences *all, uint32_t state,
				     enum lm_interned_kind kind, uint64_t id)
{
	uint32_t generation = all->states.items[state].generation;
	uint32_t at = lm_map_get(&all->interned_ids, lm_pair(generation, kind), id);
	return at == LM_NONE ? NULL : &all->interned.items[at];
}

static struct lm_span text_of(const struct lm_interned *interned)
{
	struct lm_span text = lm_pb_child(interned->message, 2);
	return text.at ? text : lm_span_of("");
}

struct lm_span lm_interned_text(const struct lm_sequences *all, uint32_t state,
				enum lm_interned_kind kind, uint64_t id)
{
	const struct lm_interned *interned = lm_interned_find(all, state, kind, id);
	return interned ? text_of(interned) : (struct lm_span){ 0 };
}

lm_str lm_interned_str(struct lm_sequences *all, uint32_t state, enum lm_interned_kind kind,
		       uint64_t id, struct lm_strings *strings)
{
	const struct lm_sequence_state *states = all->states.items;
	uint32_t names = kind == LM_INTERNED_NAME ? states[states[state].generation].names : 0;
	_Atomic lm_str *known = names && id < all->names.items[names - 1].known.count
					? &all->names.items[names - 1].known.items[id]
					: NULL;
	lm_str text = known ? *known : LM_STR_NULL;
	if (text)
		return text;
	struct lm_interned *interned = lm_interned_find(all, state, kind, id);
	if (!interned)
		return LM_STR_NULL;
	if (interned->resolved == LM_NONE)
		interned->resolved = lm_intern(strings, text_of(interned));
	if (known)
		*known = interned->resolved;
	return interned->resolved;
}

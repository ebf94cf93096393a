/* sequences.h - what a writer's packets take over from its earlier ones.
 *
 * Events are decoded long after they were indexed, so each remembers the state it was read
 * under. States are never changed, only added, and interned values are kept for every generation
 * (the stretch between two clears). A zeroed struct has no sequences.
 */
#ifndef LM_PROTO_SEQUENCES_H
#define LM_PROTO_SEQUENCES_H

#include "base/map.h"
#include "base/strings.h"
#include "base/vec.h"
#include "wire/perfetto.h"

struct lm_sequence_state {
	uint32_t sequence, generation;
	uint32_t clock_id;
	uint32_t names; /* in a generation's first state: a position in `names` plus one, or 0 */
	uint64_t track_uuid;
	struct lm_span track_defaults, sample_defaults, sample_source;
	bool has_track_uuid, has_thread;
	int32_t pid, tid, writer;
};

struct lm_sequence {
	uint32_t state;
	bool is_valid;	/* it has been cleared, and has lost no packet since */
	bool has_start; /* the first packet that its writer wrote is in the trace */
	bool has_times; /* these are what the deltas of old track events add to */
	int64_t time, thread_time;
	uint64_t instructions;
};

struct lm_interned {
	struct lm_span message;
	/* The string that it stands for, or LM_NONE. Threads may race to store the same. */
	_Atomic uint32_t resolved;
};

/* The strings of a generation's event names by id, where they were asked for before. Writers number
 * them from 1, so this is far smaller than the map, and stays in the cache. */
struct lm_names_by_id {
	LM_VEC(_Atomic lm_str) known;
};

struct lm_sequences {
	LM_VEC(struct lm_sequence) sequences;
	LM_VEC(struct lm_sequence_state) states;
	LM_VEC(struct lm_interned) interned;
	LM_VEC(struct lm_names_by_id) names;
	struct lm_map sequence_ids, interned_ids;
	uint32_t latest_id, latest; /* packets come in long runs from one sequence */
	bool failed;
};

void lm_sequences_deinit(struct lm_sequences *all);

/* Valid until the next call; NULL when out of memory. *is_new may be NULL. */
struct lm_sequence *lm_sequence_get(struct lm_sequences *all, uint32_t id, bool *is_new);

void lm_sequence_clear(struct lm_sequences *all, struct lm_sequence *sequence);
void lm_sequence_set_defaults(struct lm_sequences *all, struct lm_sequence *sequence,
			      struct lm_span defaults);
void lm_sequence_set_thread(struct lm_sequences *all, struct lm_sequence *sequence, int32_t pid,
			    int32_t tid);
void lm_sequence_set_writer(struct lm_sequences *all, struct lm_sequence *sequence, int32_t pid);
void lm_sequence_intern(struct lm_sequences *all, const struct lm_sequence *sequence,
			struct lm_span interned_data);

/* NULL if nothing was interned under this id. */
struct lm_interned *lm_interned_find(const struct lm_sequences *all, uint32_t state,
				     enum lm_interned_kind kind, uint64_t id);

/* Of the kinds that hold one string: absent, or LM_STR_NULL, if nothing was interned. */
struct lm_span lm_interned_text(const struct lm_sequences *all, uint32_t state,
				enum lm_interned_kind kind, uint64_t id);
lm_str lm_interned_str(struct lm_sequences *all, uint32_t state, enum lm_interned_kind kind,
		       uint64_t id, struct lm_strings *strings);

#endif

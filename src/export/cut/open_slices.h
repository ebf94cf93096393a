/* open_slices.h - pairing the events that begin and end slices, in memory for the open ones only.
 *
 * It pairs as the model does, but makes no rows: each slice is reported once, together with its
 * events, when its end is known. Failure is sticky.
 */
#ifndef LM_OPEN_SLICES_H
#define LM_OPEN_SLICES_H

#include "export/census.h"

#define LM_NEVER INT64_MAX

struct lm_found_slice {
	struct lm_numbered_event begin;
	struct lm_numbered_event detail; /* a binder event that adds to it, if any */
	const struct lm_event *end;	 /* NULL if no event of its own ended it */
	int64_t end_ts;			 /* or LM_NEVER */
	uint64_t end_number;
	uint64_t begin_send, end_send; /* the numbers of the binder events that those receive */
	lm_str name, category;
	struct lm_owner owner;
	bool is_whole; /* its one event gives its length */
};

struct lm_open_slices {
	const struct lm_model *model; /* the census's */
	void (*report)(void *context, const struct lm_found_slice *slice);
	void *context;

	LM_VEC(struct lm_open_slice) entries;
	uint32_t first_free;
	struct lm_map tops; /* of the stacks that are not empty */
	LM_VEC(struct lm_pending_send) sends;
	LM_VEC(uint32_t) free_sends;
	struct lm_map sends_by_id;
	bool failed;
};

void lm_open_slices_init(struct lm_open_slices *slices, const struct lm_model *model,
			 void (*report)(void *context, const struct lm_found_slice *slice),
			 void *context);
void lm_open_slices_deinit(struct lm_open_slices *slices);

/* Whether the event became part of a slice. */
bool lm_open_slices_take(struct lm_open_slices *slices, const struct lm_event *event,
			 uint64_t number, struct lm_owner owner);

/* Reports those that never ended. */
void lm_open_slices_finish(struct lm_open_slices *slices);

#endif

/* arg_sets.h - the arguments of slices, kept as the few bytes needed to make them on demand.
 *
 * A set is a chain of pieces. Each piece is a kind and one number, from which any number of
 * arguments follow. Where two pieces give the same key, the later one counts.
 */
#ifndef LM_ARG_SETS_H
#define LM_ARG_SETS_H

#include "model/trace.h"

enum lm_args_kind {
	LM_ARGS_SOURCE, /* an event's lm_args_ref */
	LM_ARGS_COOKIE,
	LM_ARGS_UTID,
	LM_ARGS_END_UTID,
	LM_ARGS_BINDER_SEND,	    /* a position in binder_sends */
	LM_ARGS_BINDER_DESTINATION, /* the pair of a tid and its name */
	LM_ARGS_BINDER_SIZES,	    /* the pair of data size and offsets size */
	LM_ARGS_FRAME,		    /* the pair of whether it is an actual frame, and its row */
	LM_ARGS_NOTES,		    /* see read/notes.h */
	LM_ARGS_COMPACT,	    /* a position in compact_events */
};

struct lm_args_piece {
	uint64_t value;
	uint32_t next; /* in later_pieces */
	uint8_t kind;
};

struct lm_binder_send {
	int32_t id, node, to_pid, from_tid;
	uint32_t code, flags;
	uint32_t slice;
	bool is_reply;
};

/* A kernel event whose fields are nowhere in the input as such. */
struct lm_compact_event {
	struct lm_kernel_event payload;
	bool is_switch;
};

struct lm_arg_sets {
	LM_VEC(struct lm_args_piece) first_pieces; /* by set */
	LM_VEC(struct lm_args_piece) later_pieces;
	LM_VEC(struct lm_binder_send) binder_sends;
	LM_VEC(struct lm_compact_event) compact_events;
};

/* Accepts NULL. */
void lm_arg_sets_destroy(struct lm_arg_sets *sets);

/* Adds a piece to *set, making a new set if that is LM_NONE. False when out of memory. */
bool lm_arg_sets_add(struct lm_arg_sets *sets, uint32_t *set, enum lm_args_kind kind,
		     uint64_t value);

/* NULL after a set's last piece. */
static inline const struct lm_args_piece *lm_args_next(const struct lm_arg_sets *sets,
						       const struct lm_args_piece *piece)
{
	return piece->next == LM_NONE ? NULL : &sets->later_pieces.items[piece->next];
}

/* For these two, `compact` stands for compact_events. */
void lm_args_put(struct lm_trace *trace, const struct lm_args_piece *piece,
		 const struct lm_compact_event *compact, struct lm_arg_list *out);
struct lm_layout lm_args_layout(const struct lm_trace *trace, const struct lm_args_piece *piece,
				const struct lm_compact_event *compact);

#endif

/* tokens.h - the messages that wait for their turn, kept in a few bytes each.
 *
 * A log holds tokens as they were read, each by how it differs from the one
 * before. Writers emit long runs that are already in time order, so the log is never sorted: a
 * walk merges the runs that overlap. Equal times keep the order of reading.
 */
#ifndef LM_PROTO_TOKENS_H
#define LM_PROTO_TOKENS_H

#include "base/sort.h"
#include "base/vec.h"

/* One message of the input. */
struct lm_pb_token {
	int64_t ts;
	uint64_t offset;
	uint64_t place; /* for lm_token_at, if it has arguments; else 0 */
	uint32_t size;
	uint32_t state;	      /* of its sequence, when it was read */
	uint32_t first_value; /* a track event's, in the reader's `values` */
	uint16_t value_count;
	uint16_t field; /* enum lm_packet_field; 0 for a token that only holds a place in time */
};

/* A zeroed struct is empty. */
struct lm_token_log {
	LM_VEC(char) bytes;
	LM_VEC(struct lm_keyed) runs; /* the first time of each, and where in `bytes` it begins */
	size_t count;
	struct lm_pb_token last;
};

void lm_token_log_deinit(struct lm_token_log *log);

/* Any `place` but 0 asks for one. These two return false when out of memory. */
bool lm_token_log_add(struct lm_token_log *log, const struct lm_pb_token *token);
bool lm_token_log_close(struct lm_token_log *log);

/* All but its time. */
struct lm_pb_token lm_token_at(const struct lm_token_log *log, uint64_t place);

struct lm_run_cursor {
	uint64_t at;  /* in the log, behind the step of the run's next token */
	uint64_t end; /* of the message before; this and the next two may carry over */
	uint32_t state;
	uint16_t field;
};

/* A way through a closed log in time order. Starts zeroed. */
struct lm_token_walk {
	size_t next_run, under_way;
	LM_VEC(struct lm_keyed) heads; /* a heap of the runs under way: a time and a cursor */
	LM_VEC(struct lm_run_cursor) cursors;
};

void lm_token_walk_deinit(struct lm_token_walk *walk);

/* Takes the next `count` tokens, which the log must have. False when out of memory. */
bool lm_token_walk(struct lm_token_walk *walk, const struct lm_token_log *log, size_t count,
		   struct lm_pb_token *tokens);

#endif

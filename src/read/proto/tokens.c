/* A token begins with a step: one more than the time since the token before, or NEW_RUN. Then
 * follows, as varints, either the gap since the message before, doubled, and its size; or, marked
 * by WHOLE, every field. A step has its length in its low bits, so that reading it takes no branch.
 */
#include "read/proto/tokens.h"

#include "wire/proto.h"
#include "wire/proto_writer.h"

#define NEW_RUN 0
#define LENGTH_BITS 3
#define LONGEST_STEP ((uint64_t)1 << 60)
#define WHOLE 1
#define HAS_PLACE 2
#define LONGEST_TOKEN 64
#define SHORTEST_RUN 4

void lm_token_log_deinit(struct lm_token_log *log)
{
	lm_vec_deinit(&log->bytes);
	lm_vec_deinit(&log->runs);
}

static inline char *put(char *at, uint64_t value)
{
	return at + lm_pb_encode(at, value);
}

static inline uint64_t take(struct lm_pb *pb)
{
	uint64_t value = 0;
	lm_pb_varint(pb, &value);
	return value;
}

/* These two touch eight bytes. */
static inline char *put_step(char *at, uint64_t step)
{
	unsigned more = (63 - (unsigned)__builtin_clzll(step << LENGTH_BITS | 1)) / 8;
	uint64_t word = step << LENGTH_BITS | more;
	word = LM_BIG_ENDIAN ? __builtin_bswap64(word) : word;
	memcpy(at, &word, sizeof(word));
	return at + more + 1;
}

static inline uint64_t take_step(struct lm_pb *pb)
{
	uint64_t word = lm_load64(pb->at), more = word % (1 << LENGTH_BITS);
	pb->at += more + 1;
	return (word & UINT64_MAX >> (56 - 8 * more)) >> LENGTH_BITS;
}

bool lm_token_log_add(struct lm_token_log *log, const struct lm_pb_token *token)
{
	struct lm_pb_token *last = &log->last;
	bool is_new_run = !log->count || (uint64_t)(token->ts - last->ts) > LONGEST_STEP;
	if (log->bytes.count / SHORTEST_RUN >= UINT32_MAX ||
	    !lm_vec_reserve(&log->bytes, log->bytes.count + LONGEST_TOKEN) ||
	    (is_new_run &&
	     !lm_vec_append(&log->runs, (struct lm_keyed){ token->ts, log->bytes.count + 1 })))
		return false;
	char *at = put_step(log->bytes.items + log->bytes.count,
			    is_new_run ? NEW_RUN : (uint64_t)(token->ts - last->ts) + 1);
	uint64_t end = last->offset + last->size;
	if (is_new_run || token->place || token->value_count || token->offset < end ||
	    token->state != last->state || token->field != last->field) {
		at = put(at, token->offset << 2 | (token->place ? HAS_PLACE : 0) | WHOLE);
		at = put(put(put(at, token->size), token->state), token->field);
		at = put(at, token->value_count);
		at = token->value_count ? put(at, token->first_value) : at;
	} else {
		at = put(put(at, (token->offset - end) * 2), token->size);
	}
	log->bytes.count = (size_t)(at - log->bytes.items);
	log->count++;
	last->ts = token->ts;
	last->offset = token->offset;
	last->size = token->size;
	last->state = token->state;
	last->field = token->field;
	return true;
}

bool lm_token_log_close(struct lm_token_log *log)
{
	if (!lm_vec_reserve(&log->bytes, log->bytes.count + LONGEST_TOKEN))
		return false;
	put_step(log->bytes.items + log->bytes.count, NEW_RUN);
	return lm_sort_keyed(log->runs.items, log->runs.count);
}

/* Completes a token that has what may carry over from the one before, and its end as `offset`. */
LM_ALWAYS_INLINE struct lm_pb read_token(const struct lm_token_log *log, uint64_t at,
					 struct lm_pb_token *token)
{
	struct lm_pb pb = { log->bytes.items + at, log->bytes.items + log->bytes.count };
	uint64_t first = take(&pb);
	token->offset += first / 2;
	token->size = (uint32_t)take(&pb);
	if (first & WHOLE) {
		token->offset = first >> 2;
		token->place = first & HAS_PLACE ? at : 0;
		token->state = (uint32_t)take(&pb);
		token->field = (uint16_t)take(&pb);
		token->value_count = (uint16_t)take(&pb);
		token->first_value = token->value_count ? (uint32_t)take(&pb) : 0;
	}
	return pb;
}

struct lm_pb_token lm_token_at(const struct lm_token_log *log, uint64_t place)
{
	struct lm_pb_token token = { 0 };
	read_token(log, place, &token);
	return token;
}

/* A head's value is its run's place, which decides ties, and below that its cursor. The heads
 * behind the heap name the cursors that are free. */
static bool begin_run(struct lm_token_walk *walk, struct lm_keyed run)
{
	if (walk->under_way == walk->heads.count &&
	    !(lm_vec_push(&walk->cursors) &&
	      lm_vec_append(&walk->heads, (struct lm_keyed){ 0, walk->under_way })))
		return false;
	uint32_t cursor = (uint32_t)walk->heads.items[walk->under_way].value;
	walk->cursors.items[cursor].at = run.value;
	lm_heap_push(walk->heads.items, walk->under_way++,
		     (struct lm_keyed){ run.key, run.value / SHORTEST_RUN << 32 | cursor });
	return true;
}

bool lm_token_walk(struct lm_token_walk *walk, const struct lm_token_log *log, size_t count,
		   struct lm_pb_token *tokens)
{
	for (struct lm_pb_token *token = tokens; token < tokens + count; token++) {
		while (walk->next_run < log->runs.count &&
		       (!walk->under_way ||
			log->runs.items[walk->next_run].key <= walk->heads.items->key))
			if (!begin_run(walk, log->runs.items[walk->next_run++]))
				return false;
		struct lm_keyed head = walk->heads.items[0];
		struct lm_run_cursor *cursor = &walk->cursors.items[(uint32_t)head.value];
		*token = (struct lm_pb_token){ head.key, cursor->end, .state = cursor->state,
					       .field = cursor->field };
		struct lm_pb pb = read_token(log, cursor->at, token);
		uint64_t step = take_step(&pb);
		__builtin_prefetch(pb.at + 64);
		*cursor = (struct lm_run_cursor){ (uint64_t)(pb.at - log->bytes.items),
						  token->offset + token->size, token->state,
						  token->field };
		if (step != NEW_RUN) {
			lm_heap_replace(
				walk->heads.items, walk->under_way,
				(struct lm_keyed){ head.key + (int64_t)step - 1, head.value });
		} else if (--walk->under_way) {
			lm_heap_replace(walk->heads.items, walk->under_way,
					walk->heads.items[walk->under_way]);
			walk->heads.items[walk->under_way] = head;
		}
	}
	return true;
}

void lm_token_walk_deinit(struct lm_token_walk *walk)
{
	lm_vec_deinit(&walk->heads);
	lm_vec_deinit(&walk->cursors);
}

/* part_decoder.h - one thread's state for turning parts into events. */
#ifndef LM_PROTO_PART_DECODER_H
#define LM_PROTO_PART_DECODER_H

#include "read/proto/parts.h"

size_t lm_parts_in_queue(const struct lm_proto_reader *reader, size_t queue);

/* About how many events a part gives. */
size_t lm_part_size(const struct lm_proto_reader *reader, size_t queue, size_t position);

struct lm_part_decoder;

/* NULL when out of memory. */
struct lm_part_decoder *lm_part_decoder_create(struct lm_proto_reader *reader);
void lm_part_decoder_destroy(struct lm_part_decoder *decoder);

/* Takes the tokens of a part of a token queue. Its parts must be prepared in order. False when out
 * of memory. */
bool lm_part_prepare(struct lm_part_decoder *decoder, size_t queue, size_t position,
		     struct lm_token_walk *walk);

/* Replaces the run's events. False when out of memory. */
bool lm_part_decode(struct lm_part_decoder *decoder, size_t queue, size_t position,
		    struct lm_event_run *run);

#endif

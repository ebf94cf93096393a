/* part_decoder.h - one thread's state for turning parts into events. */
#ifndef LM_PROTO_PART_DECODER_H
#define LM_PROTO_PART_DECODER_H

#include "read/proto/parts.h"

size_t lm_parts_in_queue(const struct lm_proto_reader *reader, size_t queue);

/* The time of a part's last event, on its own clock. */
int64_t lm_part_latest(const struct lm_proto_reader *reader, size_t queue, size_t position);

struct lm_part_decoder;

/* NULL when out of memory. */
struct lm_part_decoder *lm_part_decoder_create(struct lm_proto_reader *reader);
void lm_part_decoder_destroy(struct lm_part_decoder *decoder);

/* Replaces the run's events. False when out of memory. */
bool lm_part_decode(struct lm_part_decoder *decoder, size_t queue, size_t position,
		    struct lm_event_run *run);

#endif

/* json_samples.h - the "samples" of a JSON trace, with their stacks from "stackFrames". */
#ifndef LM_JSON_SAMPLES_H
#define LM_JSON_SAMPLES_H

#include "read/json/phases.h"

/* `samples` is an array, perhaps cut short; `frames` may be absent. False when out of memory. */
bool lm_json_read_samples(struct lm_source *source, struct lm_json_decoder *decoder,
			  const struct lm_json_value *samples, const struct lm_json_value *frames);

#endif

/* decode.h - what one event's annotations say, and what is wrong with them. */
#ifndef LM_REALTIME_DECODE_H
#define LM_REALTIME_DECODE_H

#include "realtime/events.h"

/* The labels of the wire, as the strings of one trace. */
struct lm_rt_labels {
	lm_str dispositions[LM_AUDIO_DISPOSITIONS], outcomes[LM_AUDIO_OUTCOMES];
	lm_str outputs[LM_AUDIO_OUTPUTS];
	lm_str unpaired_outcome, worker_clock, drain_time;
};

void lm_rt_labels_init(struct lm_rt_labels *labels, struct lm_strings *strings);

/* Completes an event whose slice, process, kind and detail are set. Threads may do so side by
 * side. */
void lm_rt_decode(const struct lm_rt_events *events, const struct lm_rt_labels *labels,
		  const struct lm_picker *fields, struct lm_rt_event *event);

#endif

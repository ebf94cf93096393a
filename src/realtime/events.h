/* events.h - the gpu.audio.* events of a trace, each decoded once and checked on its own.
 *
 * A number that is absent, unobserved or of another type is LM_NULL_I64.
 */
#ifndef LM_REALTIME_EVENTS_H
#define LM_REALTIME_EVENTS_H

#include "base/parallel.h"
#include "model/trace.h"
#include "realtime/rules.h"
#include "wire/gpu_audio.h"

/* A terminal's durations are the fields from LM_AUDIO_ADMISSION_NS on. */
#define LM_RT_DURATIONS (LM_AUDIO_GPU_ELAPSED_NS - LM_AUDIO_ADMISSION_NS + 1)

/* For a label that is missing, or in no enum. */
#define LM_RT_OTHER_LABEL UINT8_MAX

struct lm_rt_terminal {
	int64_t durations[LM_RT_DURATIONS];
	int64_t scheduled_ns; /* on the worker's clock, which need not be the trace's */
	lm_str gpu_terminal, outcome, gpu_reason;
	uint8_t disposition; /* enum lagmap_rt_disposition */
	bool is_accepted_success;
	int8_t gpu_elapsed_available;
};

struct lm_rt_delivery {
	lm_str delivery, delivery_reason;
	uint8_t output; /* enum lagmap_rt_output */
};

struct lm_rt_event {
	int64_t engine_id, generation, sequence;
	uint32_t slice, upid;
	uint32_t detail;     /* its position in `terminals` or `deliveries` */
	uint32_t issues;     /* that it shows by itself */
	uint16_t violations; /* likewise */
	uint8_t kind;	     /* enum lm_audio_event, or LM_AUDIO_EVENTS for an unknown name */
	bool is_decoded;
};

/* A zeroed struct has no events. */
struct lm_rt_events {
	struct lm_trace *trace;
	LM_VEC(struct lm_rt_event) all; /* in the order of their slices, and so of time */
	LM_VEC(struct lm_rt_terminal) terminals;
	LM_VEC(struct lm_rt_delivery) deliveries;
	struct lm_picker *pickers[LM_MOST_WORKERS];
	struct lm_arg_list args;
};

/* The trace must outlive the events. Call deinit whatever the result. */
int lm_rt_events_init(struct lm_rt_events *events, struct lm_trace *trace, struct lm_error *err);
void lm_rt_events_deinit(struct lm_rt_events *events);

/* Decodes an event again, for the fields that are not kept. They last until the next call. */
int lm_rt_event_fields(struct lm_rt_events *events, const struct lm_rt_event *event,
		       struct lm_error *err, const struct lm_picker **ret);

/* `field` is one of the durations. */
static inline int64_t lm_rt_duration(const struct lm_rt_terminal *terminal,
				     enum lm_audio_field field)
{
	return terminal->durations[field - LM_AUDIO_ADMISSION_NS];
}

#endif

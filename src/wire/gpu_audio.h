/* gpu_audio.h - the vocabulary of the gpu.audio.* events, which the real-time recorder writes and
 * `lifecycle` reads. It is schema 2 of the Pulp audio framework.
 *
 * Each event is an instant on the drain thread's track. Its fields are debug annotations: integers,
 * booleans and the labels below, which are indexed by the enums of the public header.
 */
#ifndef LM_GPU_AUDIO_H
#define LM_GPU_AUDIO_H

#include <lagmap/rt.h>

#define LM_AUDIO_CATEGORY "gpu"
#define LM_AUDIO_PREFIX "gpu.audio."
#define LM_AUDIO_SCHEMA_VERSION 2
#define LM_AUDIO_WORKER_CLOCK "worker.monotonic"
#define LM_AUDIO_DRAIN_TIME "drain"
#define LM_AUDIO_NONE "none"
#define LM_AUDIO_UNOBSERVED (-1)

enum lm_audio_event {
	LM_AUDIO_EVENT_ADMISSION,
	LM_AUDIO_EVENT_TERMINAL,
	LM_AUDIO_EVENT_ELIGIBLE,
	LM_AUDIO_EVENT_DELIVERY,
	LM_AUDIO_EVENT_RECOVERY,
	LM_AUDIO_EVENT_SESSION,
	LM_AUDIO_EVENT_COUNTERS,
	LM_AUDIO_EVENT_OWNERSHIP, /* only others write it */
	LM_AUDIO_EVENTS,
};

/* The first so many are about one block. */
#define LM_AUDIO_BLOCK_EVENTS (LM_AUDIO_EVENT_DELIVERY + 1)

enum lm_audio_field {
#define LM_AUDIO_FIELD(id, name) LM_AUDIO_##id,
#include "wire/gpu_audio.def"
#undef LM_AUDIO_FIELD
	LM_AUDIO_FIELDS
};

#define LM_AUDIO_DISPOSITIONS (LAGMAP_RT_CANCELLED_TEARDOWN + 1)
#define LM_AUDIO_OUTCOMES (LAGMAP_RT_OUTCOME_CANCELLED + 1)
#define LM_AUDIO_OUTPUTS (LAGMAP_RT_INVALID_REJECTED + 1)
#define LM_AUDIO_REASONS (LAGMAP_RT_REASON_COMPLETION_FAILED + 1)

/* An outcome that readers know, though it goes with no disposition. */
#define LM_AUDIO_UNPAIRED_OUTCOME "deadline_exceeded"

extern const char *const lm_audio_events[LM_AUDIO_EVENTS];
extern const char *const lm_audio_fields[LM_AUDIO_FIELDS];
extern const char *const lm_audio_dispositions[LM_AUDIO_DISPOSITIONS];
extern const char *const lm_audio_outcomes[LM_AUDIO_OUTCOMES];
extern const char *const lm_audio_outputs[LM_AUDIO_OUTPUTS];
extern const char *const lm_audio_reasons[LM_AUDIO_REASONS];

/* The disposition that each outcome goes with. */
extern const enum lagmap_rt_disposition lm_audio_pairings[LM_AUDIO_OUTCOMES];

#endif

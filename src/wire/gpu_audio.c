#include "wire/gpu_audio.h"

const char *const lm_audio_events[] = {
	[LM_AUDIO_EVENT_ADMISSION] = LM_AUDIO_PREFIX "admission",
	[LM_AUDIO_EVENT_TERMINAL] = LM_AUDIO_PREFIX "terminal",
	[LM_AUDIO_EVENT_ELIGIBLE] = LM_AUDIO_PREFIX "eligible",
	[LM_AUDIO_EVENT_DELIVERY] = LM_AUDIO_PREFIX "delivery",
	[LM_AUDIO_EVENT_RECOVERY] = LM_AUDIO_PREFIX "recovery",
	[LM_AUDIO_EVENT_SESSION] = LM_AUDIO_PREFIX "session",
	[LM_AUDIO_EVENT_COUNTERS] = LM_AUDIO_PREFIX "counters",
	[LM_AUDIO_EVENT_OWNERSHIP] = LM_AUDIO_PREFIX "ownership",
};

const char *const lm_audio_fields[] = {
#define LM_AUDIO_FIELD(id, name) name,
#include "wire/gpu_audio.def"
#undef LM_AUDIO_FIELD
};

const char *const lm_audio_dispositions[] = {
	[LAGMAP_RT_COMPLETED_ACCEPTED] = "completed_accepted",
	[LAGMAP_RT_STALE_REJECTED] = "stale_rejected",
	[LAGMAP_RT_LATE_REJECTED] = "late_rejected",
	[LAGMAP_RT_PROVIDER_FAILED] = "provider_failed",
	[LAGMAP_RT_DEVICE_LOST] = "device_lost",
	[LAGMAP_RT_CANCELLED_TEARDOWN] = "cancelled_teardown",
};

const char *const lm_audio_outcomes[] = {
	[LAGMAP_RT_OUTCOME_SUCCESS] = "success",
	[LAGMAP_RT_OUTCOME_STALE_REJECTED] = "stale_rejected",
	[LAGMAP_RT_OUTCOME_LATE_REJECTED] = "late_rejected",
	[LAGMAP_RT_OUTCOME_SUBMISSION_REJECTED] = "submission_rejected",
	[LAGMAP_RT_OUTCOME_COMPLETION_FAILED] = "completion_failed",
	[LAGMAP_RT_OUTCOME_DEVICE_LOST] = "device_lost",
	[LAGMAP_RT_OUTCOME_CANCELLED] = "cancelled",
};

const char *const lm_audio_outputs[] = {
	[LAGMAP_RT_GPU_DELIVERED] = "gpu_delivered",
	[LAGMAP_RT_CPU_FALLBACK_DELIVERED] = "cpu_fallback_delivered",
	[LAGMAP_RT_SILENCE_DELIVERED] = "silence_delivered",
	[LAGMAP_RT_PASSTHROUGH_DELIVERED] = "passthrough_delivered",
	[LAGMAP_RT_PRIMING] = "priming",
	[LAGMAP_RT_INVALID_REJECTED] = "invalid_rejected",
};

const char *const lm_audio_reasons[] = {
	[LAGMAP_RT_REASON_NONE] = LM_AUDIO_NONE,
	[LAGMAP_RT_REASON_UNSUPPORTED_PROVIDER] = "unsupported_provider",
	[LAGMAP_RT_REASON_UNSUPPORTED_FEATURE] = "unsupported_feature",
	[LAGMAP_RT_REASON_PROVIDER_MISMATCH] = "provider_mismatch",
	[LAGMAP_RT_REASON_ALLOCATION_FAILED] = "allocation_failed",
	[LAGMAP_RT_REASON_DEVICE_LOST] = "device_lost",
	[LAGMAP_RT_REASON_TIMEOUT] = "timeout",
	[LAGMAP_RT_REASON_SUBMISSION_REJECTED] = "submission_rejected",
	[LAGMAP_RT_REASON_DEADLINE_EXCEEDED] = "deadline_exceeded",
	[LAGMAP_RT_REASON_INPUT_SATURATED] = "input_saturated",
	[LAGMAP_RT_REASON_SEQUENCE_GAP] = "sequence_gap",
	[LAGMAP_RT_REASON_TEARDOWN] = "teardown",
	[LAGMAP_RT_REASON_COMPLETION_FAILED] = "completion_failed",
};

const enum lagmap_rt_disposition lm_audio_pairings[] = {
	[LAGMAP_RT_OUTCOME_SUCCESS] = LAGMAP_RT_COMPLETED_ACCEPTED,
	[LAGMAP_RT_OUTCOME_STALE_REJECTED] = LAGMAP_RT_STALE_REJECTED,
	[LAGMAP_RT_OUTCOME_LATE_REJECTED] = LAGMAP_RT_LATE_REJECTED,
	[LAGMAP_RT_OUTCOME_SUBMISSION_REJECTED] = LAGMAP_RT_PROVIDER_FAILED,
	[LAGMAP_RT_OUTCOME_COMPLETION_FAILED] = LAGMAP_RT_PROVIDER_FAILED,
	[LAGMAP_RT_OUTCOME_DEVICE_LOST] = LAGMAP_RT_DEVICE_LOST,
	[LAGMAP_RT_OUTCOME_CANCELLED] = LAGMAP_RT_CANCELLED_TEARDOWN,
};

#include "realtime/decode.h"

static void intern_all(struct lm_strings *strings, const char *const *texts, size_t count,
		       lm_str *out)
{
	for (size_t i = 0; i < count; i++)
		out[i] = lm_intern_text(strings, texts[i]);
}

void lm_rt_labels_init(struct lm_rt_labels *labels, struct lm_strings *strings)
{
	intern_all(strings, lm_audio_dispositions, LM_AUDIO_DISPOSITIONS, labels->dispositions);
	intern_all(strings, lm_audio_outcomes, LM_AUDIO_OUTCOMES, labels->outcomes);
	intern_all(strings, lm_audio_outputs, LM_AUDIO_OUTPUTS, labels->outputs);
	labels->unpaired_outcome = lm_intern_text(strings, LM_AUDIO_UNPAIRED_OUTCOME);
	labels->worker_clock = lm_intern_text(strings, LM_AUDIO_WORKER_CLOCK);
	labels->drain_time = lm_intern_text(strings, LM_AUDIO_DRAIN_TIME);
}

static uint8_t position_of(lm_str label, const lm_str *known, uint8_t count)
{
	for (uint8_t i = 0; i < count; i++)
		if (known[i] == label)
			return i;
	return LM_RT_OTHER_LABEL;
}

/* An absent number is below every other, so it fails each test for a lower bound. */
static int64_t number(const struct lm_picker *fields, enum lm_audio_field field)
{
	return lm_picked_number(fields, field, LM_NULL_I64);
}

static int64_t timing(const struct lm_picker *fields, enum lm_audio_field field)
{
	return number(fields, field) >= 0 ? number(fields, field) : LM_NULL_I64;
}

static bool is_flag(int64_t value)
{
	return value == 0 || value == 1;
}

static uint32_t bit_if(bool condition, unsigned position)
{
	return condition ? LM_RT_BIT(position) : 0;
}

static uint32_t check_ending(uint8_t disposition, uint8_t outcome)
{
	if (disposition == LM_RT_OTHER_LABEL ||
	    (outcome != LM_RT_OTHER_LABEL && lm_audio_pairings[outcome] == disposition))
		return 0;
	return LM_RT_BIT(disposition == LAGMAP_RT_COMPLETED_ACCEPTED
				 ? LM_RT_STALE_ACCEPTANCE
				 : LM_RT_TERMINAL_OUTCOME_MISMATCH);
}

static void decode_terminal(const struct lm_rt_labels *labels, const struct lm_picker *fields,
			    struct lm_rt_event *event, struct lm_rt_terminal *terminal)
{
	for (unsigned i = 0; i < LM_RT_DURATIONS; i++)
		terminal->durations[i] = timing(fields, LM_AUDIO_ADMISSION_NS + i);
	terminal->scheduled_ns = timing(fields, LM_AUDIO_SCHEDULED_NS);
	terminal->gpu_terminal = lm_picked_text(fields, LM_AUDIO_GPU_TERMINAL);
	terminal->outcome = lm_picked_text(fields, LM_AUDIO_OUTCOME);
	terminal->gpu_reason = lm_picked_text(fields, LM_AUDIO_GPU_REASON);
	terminal->disposition =
		position_of(terminal->gpu_terminal, labels->dispositions, LM_AUDIO_DISPOSITIONS);
	uint8_t outcome = position_of(terminal->outcome, labels->outcomes, LM_AUDIO_OUTCOMES);
	terminal->is_accepted_success = terminal->disposition == LAGMAP_RT_COMPLETED_ACCEPTED &&
					outcome == LAGMAP_RT_OUTCOME_SUCCESS;

	int64_t has_timer = number(fields, LM_AUDIO_GPU_ELAPSED_AVAILABLE);
	terminal->gpu_elapsed_available = is_flag(has_timer) ? (int8_t)has_timer : LM_NULL_I8;
	event->issues |= bit_if(has_timer != (number(fields, LM_AUDIO_GPU_ELAPSED_NS) >= 0),
				LM_RT_INVALID_GPU_TIMING);

	bool is_valid =
		terminal->disposition != LM_RT_OTHER_LABEL &&
		(outcome != LM_RT_OTHER_LABEL || terminal->outcome == labels->unpaired_outcome) &&
		terminal->gpu_reason && number(fields, LM_AUDIO_GPU_WORK_ADMITTED) == 1 &&
		number(fields, LM_AUDIO_OUTPUT_ELIGIBLE) == 0;
	event->violations = (uint16_t)(bit_if(!is_valid, LM_RT_INVALID_GPU_TERMINAL) |
				       check_ending(terminal->disposition, outcome));
}

static void decode_delivery(const struct lm_rt_labels *labels, const struct lm_picker *fields,
			    struct lm_rt_event *event, struct lm_rt_delivery *delivery)
{
	delivery->delivery = lm_picked_text(fields, LM_AUDIO_DELIVERY);
	delivery->delivery_reason = lm_picked_text(fields, LM_AUDIO_DELIVERY_REASON);
	delivery->output = position_of(delivery->delivery, labels->outputs, LM_AUDIO_OUTPUTS);
	if (delivery->output == LM_RT_OTHER_LABEL || !delivery->delivery_reason ||
	    number(fields, LM_AUDIO_OUTPUT_ELIGIBLE) != 1 ||
	    lm_picked_number(fields, LM_AUDIO_GPU_WORK_ADMITTED, 0) != 0)
		event->violations = LM_RT_BIT(LM_RT_INVALID_DELIVERY);
}

static uint32_t check_session(const struct lm_rt_labels *labels, const struct lm_picker *fields)
{
	int64_t lead = number(fields, LM_AUDIO_LEAD_BLOCKS);
	int64_t stride = number(fields, LM_AUDIO_SUCCESS_STRIDE);
	int64_t admissions = number(fields, LM_AUDIO_CAPTURE_ADMISSIONS);
	bool is_valid = lead > 0 && number(fields, LM_AUDIO_PIPELINE_DEPTH) > lead &&
			lm_picked_number(fields, LM_AUDIO_PROVIDER_SLOTS, 1) > 0 && stride > 0 &&
			is_flag(admissions) &&
			lm_picked_text(fields, LM_AUDIO_CPU_CLOCK) == labels->worker_clock &&
			lm_picked_text(fields, LM_AUDIO_EVENT_TIME) == labels->drain_time &&
			is_flag(number(fields, LM_AUDIO_GPU_CLOCK_MAPPED));
	return bit_if(!is_valid, LM_RT_INVALID_SESSION_POLICY) |
	       bit_if(admissions != 1, LM_RT_ADMISSION_CAPTURE_DISABLED) |
	       bit_if(stride != 1, LM_RT_SUCCESS_SAMPLING_ENABLED);
}

static uint32_t check_counters(const struct lm_picker *fields)
{
	uint32_t issues = 0;
	for (unsigned field = LM_AUDIO_ADMISSIONS_ATTEMPTED; field <= LM_AUDIO_DRAINED; field++)
		issues |= bit_if(number(fields, field) < 0, LM_RT_INVALID_COUNTER);
	return issues | bit_if(number(fields, LM_AUDIO_DROPPED) > 0, LM_RT_QUEUE_DROPPED) |
	       bit_if(number(fields, LM_AUDIO_ADMISSIONS_DROPPED) > 0,
		      LM_RT_ADMISSION_QUEUE_DROPPED) |
	       bit_if(number(fields, LM_AUDIO_INVALID) > 0, LM_RT_INVALID_RECORD) |
	       bit_if(number(fields, LM_AUDIO_SAMPLED_OUT) > 0, LM_RT_SAMPLED_RECORDS);
}

static bool has_valid_identity(const struct lm_trace *trace, const struct lm_picker *fields,
			       const struct lm_rt_event *event)
{
	bool needs_sequence = event->kind <= LM_AUDIO_EVENT_RECOVERY;
	return event->upid != LM_NONE && event->engine_id > 0 && event->generation > 0 &&
	       (event->sequence >= 0 || !needs_sequence) &&
	       number(fields, LM_AUDIO_SCHEMA) == LM_AUDIO_SCHEMA_VERSION &&
	       trace->slices.dur[event->slice] >= 0;
}

void lm_rt_decode(const struct lm_rt_events *events, const struct lm_rt_labels *labels,
		  const struct lm_picker *fields, struct lm_rt_event *event)
{
	event->engine_id = number(fields, LM_AUDIO_ENGINE_ID);
	event->generation = number(fields, LM_AUDIO_GENERATION);
	event->sequence = number(fields, LM_AUDIO_SEQUENCE);
	event->issues = bit_if(!has_valid_identity(events->trace, fields, event),
			       LM_RT_INVALID_EVENT_IDENTITY);
	event->is_decoded = true;
	switch (event->kind) {
	case LM_AUDIO_EVENT_ADMISSION:
	case LM_AUDIO_EVENT_ELIGIBLE:
		break;
	case LM_AUDIO_EVENT_TERMINAL:
		decode_terminal(labels, fields, event, &events->terminals.items[event->detail]);
		break;
	case LM_AUDIO_EVENT_DELIVERY:
		decode_delivery(labels, fields, event, &events->deliveries.items[event->detail]);
		break;
	case LM_AUDIO_EVENT_RECOVERY:
		if (number(fields, LM_AUDIO_QUIESCENT) != 1 ||
		    number(fields, LM_AUDIO_NEXT_GENERATION) <= event->generation)
			event->violations = LM_RT_BIT(LM_RT_INVALID_RECOVERY);
		break;
	case LM_AUDIO_EVENT_SESSION:
		event->issues |= check_session(labels, fields);
		break;
	case LM_AUDIO_EVENT_COUNTERS:
		event->issues |= check_counters(fields);
		break;
	case LM_AUDIO_EVENT_OWNERSHIP:
		if (number(fields, LM_AUDIO_PHYSICAL_RELEASE_COMPLETE) != 1 ||
		    number(fields, LM_AUDIO_UNRESOLVED_CHANNEL_COUNT) != 0)
			event->violations = LM_RT_BIT(LM_RT_UNRESOLVED_PHYSICAL_OWNERSHIP);
		break;
	default:
		event->issues |= LM_RT_BIT(LM_RT_UNKNOWN_EVENT);
	}
}

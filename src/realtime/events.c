#include "realtime/events.h"

#include "realtime/decode.h"

#define EVENTS_IN_A_JOB 16384

_Static_assert(LM_AUDIO_FIELDS <= LM_MOST_PICKS, "a picker must hold every field");

struct decoding {
	struct lm_rt_events *events;
	struct lm_rt_labels labels;
};

static uint32_t process_of(const struct lm_trace *trace, uint32_t slice)
{
	uint32_t utid = trace->tracks.utid[trace->slices.track_id[slice]];
	return utid == LM_NONE ? LM_NONE : trace->threads.upid[utid];
}

/* False when out of memory. */
static bool find_events(struct lm_rt_events *events)
{
	const struct lm_trace *trace = events->trace;
	const struct lm_slices *slices = &trace->slices;
	lm_str category = lm_strings_find(trace->strings, lm_span_of(LM_AUDIO_CATEGORY));
	if (!category)
		return true;
	lm_str names[LM_AUDIO_EVENTS];
	for (size_t kind = 0; kind < LM_AUDIO_EVENTS; kind++)
		names[kind] = lm_intern_text(trace->strings, lm_audio_events[kind]);

	uint32_t counts[LM_AUDIO_EVENTS + 1] = { 0 };
	for (uint32_t slice = 0; slice < slices->table.count; slice++) {
		if (slices->category[slice] != category)
			continue;
		uint8_t kind = 0;
		while (kind < LM_AUDIO_EVENTS && names[kind] != slices->name[slice])
			kind++;
		if (kind == LM_AUDIO_EVENTS &&
		    !lm_span_starts(lm_str_span(trace->strings, slices->name[slice]),
				    LM_AUDIO_PREFIX))
			continue;
		struct lm_rt_event event = { .slice = slice,
					     .upid = process_of(trace, slice),
					     .detail = counts[kind]++,
					     .kind = kind };
		if (!lm_vec_append(&events->all, event))
			return false;
	}
	return lm_vec_reserve(&events->terminals, counts[LM_AUDIO_EVENT_TERMINAL]) &&
	       lm_vec_reserve(&events->deliveries, counts[LM_AUDIO_EVENT_DELIVERY]);
}

static void decode_job(void *context, size_t job, unsigned worker)
{
	const struct decoding *decoding = context;
	struct lm_rt_events *events = decoding->events;
	struct lm_picker *picker = events->pickers[worker];
	if (!worker)
		lm_source_progress(events->trace->source,
				   (double)job * EVENTS_IN_A_JOB / (double)events->all.count);
	size_t end = LM_MIN((job + 1) * EVENTS_IN_A_JOB, events->all.count);
	for (size_t i = job * EVENTS_IN_A_JOB; i < end; i++) {
		struct lm_rt_event *event = &events->all.items[i];
		if (lm_trace_pick(events->trace, events->trace->slices.arg_set_id[event->slice],
				  picker))
			lm_rt_decode(events, &decoding->labels, picker, event);
	}
}

/* Events that are not plain enough for the threads are left for this one. */
static int decode_all(struct lm_rt_events *events, struct lm_error *err)
{
	struct lm_trace *trace = events->trace;
	struct decoding decoding = { events };
	lm_rt_labels_init(&decoding.labels, trace->strings);
	size_t jobs = (events->all.count + EVENTS_IN_A_JOB - 1) / EVENTS_IN_A_JOB;
	unsigned workers = (unsigned)LM_MIN(lm_worker_count(trace->source->options.threads), jobs);
	for (unsigned i = 0; i < workers; i++) {
		events->pickers[i] =
			lm_picker_create(trace->strings, lm_audio_fields, LM_AUDIO_FIELDS);
		if (!events->pickers[i])
			return lm_fail_memory(err);
	}
	/* A query on another thread may list the kernel's events, which moves the sets. */
	pthread_mutex_lock(&trace->decoding);
	lm_parallel_for(jobs, workers, decode_job, &decoding);
	pthread_mutex_unlock(&trace->decoding);

	lm_vec_for_each(struct lm_rt_event, event, &events->all) {
		if (event->is_decoded)
			continue;
		const struct lm_picker *fields;
		int rc = lm_rt_event_fields(events, event, err, &fields);
		if (rc)
			return rc;
		lm_rt_decode(events, &decoding.labels, fields, event);
	}
	return lm_source_check(trace->source, err);
}

int lm_rt_events_init(struct lm_rt_events *events, struct lm_trace *trace, struct lm_error *err)
{
	*events = (struct lm_rt_events){ trace };
	if (!find_events(events))
		return lm_fail_memory(err);
	int rc = events->all.count ? decode_all(events, err) : 0;
	return !rc && lm_strings_failed(trace->strings) ? lm_fail_memory(err) : rc;
}

void lm_rt_events_deinit(struct lm_rt_events *events)
{
	lm_vec_deinit(&events->all);
	lm_vec_deinit(&events->terminals);
	lm_vec_deinit(&events->deliveries);
	for (size_t i = 0; i < LM_COUNT(events->pickers); i++)
		lm_picker_destroy(events->pickers[i]);
	lm_arg_list_deinit(&events->args);
}

int lm_rt_event_fields(struct lm_rt_events *events, const struct lm_rt_event *event,
		       struct lm_error *err, const struct lm_picker **ret)
{
	uint32_t set = events->trace->slices.arg_set_id[event->slice];
	struct lm_picker *picker = events->pickers[0];
	pthread_mutex_lock(&events->trace->decoding);
	bool is_picked = lm_trace_pick(events->trace, set, picker);
	pthread_mutex_unlock(&events->trace->decoding);
	if (!is_picked) {
		int rc = lm_trace_args(events->trace, set, err, &events->args);
		if (rc)
			return rc;
		lm_picker_take(picker, &events->args);
	}
	*ret = picker;
	return 0;
}

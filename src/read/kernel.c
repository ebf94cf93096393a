/* kernel.c - the decoder, and the meanings that do not come from a rule: markers and counters. */
#include "read/kernel.h"

#include <stdio.h>

#include "read/kernel_labels.h"
#include "wire/marker.h"
#include "wire/task_state.h"

#define COUNTER_NAME "%.*s.%.*s" /* the event and the field */

void lm_kernel_decoder_init(struct lm_kernel_decoder *decoder, struct lm_source *source,
			    struct lm_emitter *emitter)
{
	decoder->source = source;
	decoder->emitter = emitter;
	lm_interner_init(&decoder->interner, source->strings);
}

void lm_kernel_note_system(struct lm_source *source, struct lm_span uname)
{
	lm_source_set_text(source, "system_name", lm_span_split(&uname, ' '));
	lm_span_split(&uname, ' ');
	lm_source_set_text(source, "system_release", lm_span_split(&uname, ' '));
	lm_source_set_text(source, "system_machine", uname);
}

void lm_kernel_decoder_take_system(struct lm_kernel_decoder *decoder)
{
	decoder->version = lm_kernel_version(lm_source_text(decoder->source, "system_release"));
	decoder->machine = lm_source_text(decoder->source, "system_machine");
}

void lm_kernel_decoder_deinit(struct lm_kernel_decoder *decoder)
{
	if (decoder->scratch.failed)
		decoder->source->failed = true;
	lm_buf_deinit(&decoder->scratch);
	lm_map_deinit(&decoder->labels);
}

void lm_kernel_remember(struct lm_kernel_decoder *decoder, const struct lm_memo_key *key,
			const struct lm_event *event)
{
	/* One that meant nothing may have been counted as a fault, and must be again. */
	if (event->kind == LM_EVENT_OTHER)
		return;
	struct lm_kernel_meaning meaning = { .name = event->name, .kind = event->kind };
	memcpy(meaning.payload, (const char *)&event->kernel + LM_PAYLOAD_OFFSET,
	       sizeof(meaning.payload));
	lm_memo_keep(&decoder->meanings, key, &meaning, sizeof(meaning));
}

static bool is_ascii(struct lm_span text)
{
	uint64_t bits = 0, word;
	if (text.size < sizeof(word)) {
		for (size_t i = 0; i < text.size; i++)
			bits |= (unsigned char)text.at[i];
		return !(bits & 0x80);
	}
	for (size_t i = 0; i < text.size; i += sizeof(word)) {
		memcpy(&word, text.at + LM_MIN(i, text.size - sizeof(word)), sizeof(word));
		bits |= word;
	}
	return !(bits & 0x8080808080808080u);
}

/* Writers cut long names at a byte count, often in the middle of a character. */
static lm_str intern_name(struct lm_kernel_decoder *decoder, struct lm_span text)
{
	if (is_ascii(text))
		return lm_interner_get(&decoder->interner, text);
	decoder->scratch.size = 0;
	while (text.size) {
		size_t size = lm_utf8_length(text);
		lm_buf_append(&decoder->scratch, (struct lm_span){ text.at, size });
		text = lm_span_after(text, size ? size : 1);
	}
	return lm_interner_get(&decoder->interner, lm_buf_span(&decoder->scratch));
}

void lm_kernel_marker(struct lm_kernel_decoder *decoder, struct lm_span text,
		      struct lm_event *event)
{
	struct lm_marker marker;
	if (!lm_marker_parse(text, &marker)) {
		if (!lm_span_starts(text, "trace_event_clock_sync:"))
			lm_stats_count(&decoder->source->stats, LM_STAT_BAD_MARKERS);
		return;
	}
	struct lm_marker_event *payload = &event->kernel.marker;
	event->kind = LM_EVENT_MARKER;
	payload->phase = marker.phase;
	payload->pid = marker.pid;
	if (marker.name.size && (marker.phase != 'E' || decoder->source->options.method_map))
		payload->name = intern_name(decoder, marker.name);
	else if (marker.phase == 'B')
		payload->name = lm_label(decoder, "[empty slice name]");
	if (marker.track.size)
		payload->track = intern_name(decoder, marker.track);
	if (marker.phase == 'C')
		payload->value = marker.value;
	else
		payload->cookie = marker.number;
}

/* Text does not say which group an event is in, so the group plays no part. */
static struct lm_span requested_event(const char *request, struct lm_span *field)
{
	*field = lm_span_of(request);
	struct lm_span event = lm_span_split(field, ':');
	if (memchr(event.at, '/', event.size))
		lm_span_split(&event, '/');
	return event;
}

static bool is_wanted(const char *request, struct lm_span event, struct lm_span field)
{
	struct lm_span wanted_field, wanted_event = requested_event(request, &wanted_field);
	return lm_span_equal(wanted_event, event) && lm_span_equal(wanted_field, field);
}

/* A counter's name is interned when, and only when, a reader meets its field. */
bool lm_kernel_counter_was_met(const struct lm_source *source, const char *request)
{
	struct lm_span field, event = requested_event(request, &field);
	char name[256];
	snprintf(name, sizeof(name), COUNTER_NAME, LM_SPAN_ARG(event), LM_SPAN_ARG(field));
	return lm_strings_find(source->strings, lm_span_of(name)) ||
	       (lm_span_is(field, "state") && lm_strings_find(source->strings, event));
}

lm_str lm_kernel_counter_name(struct lm_source *source, struct lm_span event, struct lm_span field,
			      bool is_only_field)
{
	bool is_state = lm_span_is(field, "state");
	if (is_state && is_only_field && !lm_kernel_rule_find(event))
		return lm_intern(source->strings, event);
	for (size_t i = 0; i < source->options.counter_count; i++)
		if (is_wanted(source->options.counters[i], event, field))
			return lm_intern_printf(source->strings, COUNTER_NAME, LM_SPAN_ARG(event),
						LM_SPAN_ARG(field));
	return LM_STR_NULL;
}

struct lm_event *lm_kernel_follow(struct lm_kernel_decoder *decoder, const struct lm_event *origin)
{
	struct lm_event copy = *origin;
	struct lm_event *event = lm_emit(decoder->emitter);
	*event = copy;
	event->flags |= LM_EVENT_UNLISTED;
	return event;
}

void lm_kernel_counter(struct lm_kernel_decoder *decoder, const struct lm_event *origin,
		       lm_str name, double value)
{
	struct lm_event *event = lm_kernel_follow(decoder, origin);
	event->kind = LM_EVENT_GAUGE;
	event->kernel.gauge = (struct lm_gauge){
		.name = name,
		.type = lm_label(decoder, LM_KERNEL_COUNTER_TYPE),
		.scope = LM_SCOPE_GLOBAL,
		.value = value,
	};
}

/* Stops at, and reports, the first sched_waking. */
static bool visit_wakeups(struct lm_backlog *backlogs, size_t count, bool adopt)
{
	for (size_t i = 0; i < count; i++) {
		lm_backlog_close(&backlogs[i]);
		lm_vec_for_each(struct lm_backlog_chunk, chunk, &backlogs[i].chunks) {
			for (size_t j = 0; j < chunk->count; j++) {
				uint8_t *kind = &chunk->events[j].kind;
				if (*kind == LM_EVENT_WAKING)
					return true;
				if (adopt && *kind == LM_EVENT_WAKEUP)
					*kind = LM_EVENT_WAKING;
			}
		}
	}
	return false;
}

void lm_kernel_adopt_wakeups(struct lm_backlog *backlogs, size_t count)
{
	if (!visit_wakeups(backlogs, count, false))
		visit_wakeups(backlogs, count, true);
}

#include "read/raw_events.h"

#include "read/kernel_stack.h"
#include "ring/print_format.h"
#include "wire/marker.h"

#define STATE_KEY " prev_state="

struct bound_field {
	int slot;	/* in the event's rule, or -1 */
	lm_str counter; /* what its values are kept as, if anything */
	bool is_function, is_state;
};

struct lm_raw_binding {
	lm_str name;
	const struct lm_kernel_rule *rule;
	struct bound_field *fields; /* one for each of the format's */
	bool is_printk, has_counters;
	const struct lm_event_field *callers; /* of a kernel_stack */
};

void lm_raw_events_deinit(struct lm_raw_events *events)
{
	lm_addresses_deinit(&events->addresses);
	lm_vec_deinit(&events->texts);
	lm_map_deinit(&events->unparsed);
	lm_formats_deinit(&events->formats);
	lm_vec_deinit(&events->bindings);
	lm_map_deinit(&events->states);
	lm_buf_deinit(&events->text);
	lm_arena_deinit(&events->scratch);
}

bool lm_raw_events_failed(const struct lm_raw_events *events)
{
	return events->failed || events->text.failed || events->addresses.functions.failed ||
	       events->addresses.strings.failed;
}

/* False when out of memory. */
static bool bind(struct lm_raw_events *events, const struct lm_event_format *format)
{
	struct lm_raw_binding binding = {
		lm_intern(events->source->strings, format->name),
		lm_kernel_rule_find(format->name),
		lm_arena_alloc(&events->formats.arena,
			       (format->field_count + 1) * sizeof(*binding.fields)),
		lm_format_is_printk(format),
	};
	if (lm_span_is(format->name, "kernel_stack"))
		binding.callers = lm_format_field(format, lm_span_of("caller"));
	size_t value_count = 0;
	for (size_t i = 0; i < format->field_count; i++)
		value_count += !lm_field_is_probe_place(&format->fields[i]);
	for (size_t i = 0; binding.fields && i < format->field_count; i++) {
		const struct lm_event_field *field = &format->fields[i];
		struct bound_field *bound = &binding.fields[i];
		bound->slot = binding.rule ? lm_kernel_rule_slot(binding.rule, field->name) : -1;
		bound->is_function = lm_field_is_function(field);
		bound->is_state = lm_span_is(format->name, "sched_switch") &&
				  lm_span_is(field->name, "prev_state");
		if (field->shape == LM_SHAPE_NUMBER && !bound->is_function)
			bound->counter = lm_kernel_counter_name(events->source, format->name,
								field->name, value_count == 1);
		binding.has_counters |= bound->counter != LM_STR_NULL;
	}
	return binding.fields && lm_vec_append(&events->bindings, binding);
}

/* A format that makes no sense describes nothing. */
static void parse(struct lm_raw_events *events, struct lm_span text)
{
	struct lm_error err;
	int rc = lm_formats_add(&events->formats, text, &events->layout, &err);
	events->failed |= rc ? rc == LM_ENOMEM : !bind(events, lm_vec_last(&events->formats.list));
}

void lm_raw_events_describe(struct lm_raw_events *events, struct lm_span text)
{
	/* One is needed to tell where a record has its ID. */
	if (!events->formats.list.count)
		parse(events, text);
	else if (!lm_vec_append(&events->texts, text) ||
		 !lm_map_put(&events->unparsed, lm_format_id(text), 0,
			     (uint32_t)events->texts.count - 1))
		events->failed = true;
}

const struct lm_event_format *lm_raw_events_format(struct lm_raw_events *events,
						   struct lm_span record)
{
	const struct lm_event_format *format = lm_formats_of_record(&events->formats, record);
	if (!format && events->formats.list.count) {
		uint32_t at = lm_map_take(&events->unparsed,
					  lm_formats_id_of(&events->formats, record), 0);
		if (at != LM_NONE)
			parse(events, events->texts.items[at]);
		format = lm_formats_of_record(&events->formats, record);
	}
	return format && !events->failed && lm_field_bytes(&format->common_pid, record).at ? format
											   : NULL;
}

static const struct lm_raw_binding *binding_of(const struct lm_raw_events *events,
					       const struct lm_event_format *format)
{
	return &events->bindings.items[format - events->formats.list.items];
}

/* The bits differ between kernels, but each format says how its kernel prints them. */
static struct lm_span state_letters(struct lm_raw_events *events,
				    const struct lm_event_format *format,
				    const struct lm_event_field *field, struct lm_span record)
{
	uint64_t bits = lm_field_number(field, record);
	lm_str letters = lm_map_get(&events->states, bits, 0);
	if (letters != LM_NONE)
		return lm_str_span(events->source->strings, letters);

	/* The rest of the record stays blank, or a thread's name could pass for the state. */
	char *blank = lm_arena_alloc(&events->scratch, record.size);
	events->failed |= !blank;
	if (!blank)
		return (struct lm_span){ 0 };
	memcpy(blank + field->offset, record.at + field->offset, field->size);
	events->text.size = 0;
	lm_print_event(format, (struct lm_span){ blank, record.size }, &events->addresses,
		       &events->text);
	struct lm_span line = lm_buf_span(&events->text);
	const char *key = lm_span_find(line, STATE_KEY);
	line = lm_span_between(key ? key + strlen(STATE_KEY) : lm_span_end(line),
			       lm_span_end(line));
	line = lm_span_split(&line, ' ');
	letters = lm_intern(events->source->strings, line);
	events->failed |= !lm_map_put(&events->states, bits, 0, letters);
	return lm_str_span(events->source->strings, letters);
}

/* The text that a field is or stands for; absent for a plain number. An array's lasts until the
 * next call. */
static struct lm_span text_of(struct lm_raw_events *events, const struct lm_event_field *field,
			      const struct bound_field *bound, struct lm_span record)
{
	if (field->shape == LM_SHAPE_TEXT)
		return lm_field_bytes(field, record);
	if (field->shape == LM_SHAPE_CONSTANT)
		return lm_addresses_string(&events->addresses, lm_field_number(field, record));
	if (bound->is_function)
		return lm_addresses_function(&events->addresses, lm_field_number(field, record));
	if (field->shape == LM_SHAPE_NUMBER)
		return (struct lm_span){ 0 };
	events->text.size = 0;
	lm_field_put(field, record, &events->addresses, &events->text);
	return lm_buf_span(&events->text);
}

static void apply_rule(struct lm_raw_events *events, struct lm_kernel_decoder *decoder,
		       const struct lm_event_format *format, struct lm_span record,
		       struct lm_event *event)
{
	const struct lm_raw_binding *binding = binding_of(events, format);
	struct lm_kernel_fields slots;
	slots.present = 0;
	lm_arena_reset(&events->scratch);
	for (size_t i = 0; i < format->field_count; i++) {
		const struct lm_event_field *field = &format->fields[i];
		const struct bound_field *bound = &binding->fields[i];
		struct lm_span text =
			bound->slot < 0 ? (struct lm_span){ 0 } : lm_field_bytes(field, record);
		if (!text.at)
			continue;
		bool is_number = field->shape == LM_SHAPE_NUMBER;
		if (is_number && bound->is_state)
			text = state_letters(events, format, field, record);
		else if (field->shape != LM_SHAPE_TEXT)
			text = text_of(events, field, bound, record);
		if (field->shape == LM_SHAPE_ARRAY &&
		    !(text.at = lm_arena_copy(&events->scratch, text))) {
			events->failed = true;
			return;
		}
		lm_kernel_set(&slots, (unsigned)bound->slot,
			      is_number ? (int64_t)lm_field_number(field, record) : 0, text);
	}
	binding->rule->apply(decoder, &slots, event);
}

/* Absent if its pattern is unknown. */
static struct lm_span printk_message(struct lm_raw_events *events,
				     const struct lm_event_format *format, struct lm_span record)
{
	events->text.size = 0;
	lm_arena_reset(&events->scratch);
	return lm_print_printk(format, record, events->kernel, &events->addresses, &events->scratch,
			       &events->text)
		       ? lm_span_trim(lm_buf_span(&events->text))
		       : (struct lm_span){ 0 };
}

/* The record has as many callers as it has room for, whatever length the format declares. */
static void read_stack(struct lm_raw_events *events, struct lm_kernel_decoder *decoder,
		       struct lm_event_field caller, struct lm_span record,
		       const struct lm_event *origin)
{
	struct lm_kernel_stack stack = { 0 };
	caller.shape = LM_SHAPE_NUMBER;
	caller.size = caller.element_size ? caller.element_size : 8;
	for (; !stack.is_over && lm_field_bytes(&caller, record).at; caller.offset += caller.size)
		lm_kernel_stack_add(&stack,
				    lm_addresses_function(&events->addresses,
							  lm_field_number(&caller, record)));
	lm_kernel_stack_emit(&stack, decoder, origin);
}

void lm_raw_events_emit(struct lm_raw_events *events, struct lm_kernel_decoder *decoder,
			const struct lm_event_format *format, struct lm_span record,
			struct lm_event *origin)
{
	const struct lm_raw_binding *binding = binding_of(events, format);
	origin->tid = (int32_t)lm_field_number(&format->common_pid, record);
	origin->name = binding->name;
	origin->flags |= format->common_flags.size ? LM_EVENT_HAS_FLAGS : 0;
	origin->kernel.common_flags = (uint8_t)lm_field_number(&format->common_flags, record);
	struct lm_event *event = lm_emit(decoder->emitter);
	*event = *origin;
	if (binding->is_printk) {
		/* Drivers write atrace markers with trace_printk(), among messages of any other
		 * kind. */
		struct lm_span message = printk_message(events, format, record);
		struct lm_marker marker;
		if (lm_span_find(message, "|") && lm_marker_parse(message, &marker))
			lm_kernel_marker(decoder, message, event);
	} else if (binding->callers) {
		read_stack(events, decoder, *binding->callers, record, origin);
	} else if (binding->rule) {
		apply_rule(events, decoder, format, record, event);
	}
	for (size_t i = 0; binding->has_counters && i < format->field_count; i++) {
		const struct lm_event_field *field = &format->fields[i];
		uint64_t value = lm_field_number(field, record);
		if (binding->fields[i].counter && lm_field_bytes(field, record).at)
			lm_kernel_counter(decoder, origin, binding->fields[i].counter,
					  field->is_signed ? (double)(int64_t)value
							   : (double)value);
	}
}

/* A symbol's name replaces its address. A thread's state stays a number, as in protobuf. */
static void put_args(struct lm_raw_events *events, struct lm_span record, struct lm_arg_list *out)
{
	const struct lm_event_format *format = lm_raw_events_format(events, record);
	if (!format)
		return;
	const struct lm_raw_binding *binding = binding_of(events, format);
	struct lm_span message =
		binding->is_printk ? printk_message(events, format, record) : (struct lm_span){ 0 };
	for (size_t i = 0; i < (message.at ? 1 : format->field_count); i++) {
		const struct lm_event_field *field = &format->fields[i];
		if (!lm_field_bytes(field, record).at)
			continue;
		struct lm_span text = text_of(events, field, &binding->fields[i], record);
		if (text.at)
			lm_arg_put_text(out, field->name, LM_ARG_STRING, text);
		else
			lm_arg_put_integer(out, field->name,
					   binding->fields[i].is_function ? LM_ARG_POINTER
					   : field->is_signed		  ? LM_ARG_INT
									  : LM_ARG_UINT,
					   (int64_t)lm_field_number(field, record));
	}
	if (message.at)
		lm_arg_put_text(out, lm_span_of("buf"), LM_ARG_STRING, message);
	out->failed |= lm_raw_events_failed(events);
}

void lm_raw_events_args(struct lm_raw_events *events, struct lm_span record,
			struct lm_arg_list *out)
{
	pthread_mutex_lock(&events->args_lock);
	put_args(events, record, out);
	pthread_mutex_unlock(&events->args_lock);
}

/* A tracepoint prints the same keys every time. So the first line of each event is taken apart
 * the slow way, and the text between its values is kept as a pattern that later lines are merely
 * matched against. A line that does not fit is taken apart again. */
#include "read/ftrace/line_decoder.h"

#include <stdlib.h>

#include "read/ftrace/dialects.h"
#include "read/ftrace/fields.h"
#include "read/ftrace/tracers.h"
#include "read/kernel_labels.h"

#define MOST_PATTERN_FIELDS 12

struct gap {
	struct lm_span text; /* in front of a value, such as " ==> next_comm=" */
	size_t to_equals;    /* where its first '=' is */
	int slot;
};

struct line_type {
	lm_str name;
	const struct lm_kernel_rule *rule;
	uint32_t required;
	bool is_marker, is_call;
	size_t gap_count; /* 0 without a pattern */
	struct gap gaps[MOST_PATTERN_FIELDS];
};

struct lm_ftrace_decoder {
	struct lm_kernel_decoder kernel;
	LM_VEC(struct line_type) types;
	struct lm_map type_ids;
	struct lm_buf scratch;
	struct lm_memo tasks; /* what lines begin with */
	const char *end;      /* of the text */
};

struct lm_ftrace_decoder *lm_ftrace_decoder_create(struct lm_source *source)
{
	struct lm_ftrace_decoder *decoder = calloc(1, sizeof(*decoder));
	if (!decoder)
		return NULL;
	lm_kernel_decoder_init(&decoder->kernel, source, NULL);
	lm_kernel_decoder_take_system(&decoder->kernel);
	return decoder;
}

void lm_ftrace_decoder_destroy(struct lm_ftrace_decoder *decoder)
{
	if (!decoder)
		return;
	decoder->kernel.emitter->failed |= decoder->scratch.failed;
	lm_kernel_decoder_deinit(&decoder->kernel);
	lm_vec_deinit(&decoder->types);
	lm_map_deinit(&decoder->type_ids);
	lm_buf_deinit(&decoder->scratch);
	free(decoder);
}

void lm_ftrace_decoder_aim(struct lm_ftrace_decoder *decoder, struct lm_emitter *emitter,
			   const char *end)
{
	decoder->kernel.emitter = emitter;
	decoder->end = end;
}

static struct line_type *type_of(struct lm_ftrace_decoder *decoder, struct lm_span event)
{
	lm_str name = lm_interner_get(&decoder->kernel.interner, event);
	uint32_t at = lm_map_get(&decoder->type_ids, name, 0);
	if (LM_LIKELY(at != LM_NONE))
		return &decoder->types.items[at];

	struct line_type *type = lm_vec_push(&decoder->types);
	if (!type || !lm_map_put(&decoder->type_ids, name, 0, (uint32_t)decoder->types.count - 1))
		return NULL;
	type->is_marker = lm_ftrace_is_marker(event);
	type->is_call = lm_span_is(event, "funcgraph_entry");
	type->name =
		type->is_marker ? lm_intern_text(decoder->kernel.source->strings, "print") : name;
	const struct lm_kernel_rule *rule = type->is_marker ? NULL : lm_kernel_rule_find(event);
	if (rule) {
		type->rule = rule;
		type->required = lm_kernel_rule_required(rule);
	}
	return type;
}

static void set_field(struct lm_kernel_fields *fields, int slot, struct lm_span value)
{
	if (slot >= 0)
		lm_kernel_set(fields, (unsigned)slot, lm_ftrace_leading_number(value), value);
}

static bool match_pattern(const struct line_type *type, struct lm_span body,
			  struct lm_kernel_fields *fields)
{
	const struct gap *gap = type->gaps, *last = gap + type->gap_count - 1;
	const char *end = lm_span_end(body);
	if (body.size < gap->text.size || memcmp(body.at, gap->text.at, gap->text.size) != 0)
		return false;
	const char *value = body.at + gap->text.size;
	for (; gap < last; gap++) {
		const struct gap *next = gap + 1;
		const char *equals = memchr(value, '=', (size_t)(end - value));
		if (!equals || (size_t)(equals - value) < next->to_equals)
			return false;
		const char *stop = equals - next->to_equals;
		if ((size_t)(end - stop) < next->text.size ||
		    memcmp(stop, next->text.at, next->text.size) != 0 || *value == ' ' ||
		    stop[-1] == ' ' || stop[-1] == ',')
			return false;
		set_field(fields, gap->slot, lm_span_between(value, stop));
		value = stop + next->text.size;
	}
	set_field(fields, last->slot, lm_span_between(value, end));
	return !memchr(value, '=', (size_t)(end - value));
}

static void learn_pattern(struct lm_ftrace_decoder *decoder, struct line_type *type,
			  const struct lm_ftrace_line *line, struct lm_kernel_fields *fields)
{
	struct lm_ftrace_fields cursor = lm_ftrace_fields_open(line, &decoder->scratch);
	const char *after = line->body.at;
	bool is_regular = cursor.rest.at == after;
	size_t count = 0;
	for (struct lm_span key, value; lm_ftrace_fields_next(&cursor, &key, &value);) {
		int slot = lm_kernel_rule_slot(type->rule, key);
		if (slot >= 0 && fields->present >> slot & 1)
			slot = -1;
		set_field(fields, slot, value);

		is_regular = is_regular && count < MOST_PATTERN_FIELDS && after &&
			     value.at > after && value.at[-1] == '=';
		if (is_regular) {
			struct lm_span gap = lm_span_between(after, value.at), rest = gap;
			type->gaps[count++] =
				(struct gap){ gap, lm_span_split(&rest, '=').size, slot };
		}
		after = lm_span_end(value);
	}
	type->gap_count = is_regular && after == lm_span_end(line->body) ? count : 0;
}

static bool apply_rule(struct lm_ftrace_decoder *decoder, struct line_type *type,
		       const struct lm_ftrace_line *line, struct lm_event *event)
{
	struct lm_kernel_fields fields;
	fields.present = 0;
	if (type->rule->fields[0] &&
	    (!type->gap_count || !match_pattern(type, line->body, &fields))) {
		fields.present = 0;
		learn_pattern(decoder, type, line, &fields);
	}
	if ((fields.present & type->required) != type->required)
		return false;
	type->rule->apply(&decoder->kernel, &fields, event);
	return true;
}

static void emit_counters(struct lm_ftrace_decoder *decoder, const struct lm_ftrace_line *line,
			  const struct lm_event *origin)
{
	struct lm_ftrace_fields cursor = lm_ftrace_fields_open(line, &decoder->scratch);
	bool is_first = true;
	for (struct lm_span key, value; lm_ftrace_fields_next(&cursor, &key, &value);
	     is_first = false) {
		lm_str name = lm_kernel_counter_name(decoder->kernel.source, line->event, key,
						     is_first && !cursor.rest.size);
		double number;
		uint64_t bits;
		if (name && lm_span_to_uint(value, &bits))
			lm_kernel_counter(&decoder->kernel, origin, name, (double)bits);
		else if (name && lm_span_to_double(value, &number))
			lm_kernel_counter(&decoder->kernel, origin, name, number);
	}
}

/* A name that lost its end would invent a slice; an end or a sample is worth the risk. */
static void distrust(struct lm_event *event)
{
	if (!strchr("ECFH", event->kernel.marker.phase))
		event->kind = LM_EVENT_OTHER;
	else if (event->kernel.marker.phase == 'E')
		event->kernel.marker.pid = 0;
}

static void emit_return(struct lm_kernel_decoder *kernel, const struct lm_event *call, int64_t time)
{
	if (time < 0 || time > LM_LATEST_TIME - call->ts)
		return;
	struct lm_event *event = lm_kernel_follow(kernel, call);
	event->ts += time;
	event->args = 0;
	event->name = lm_label(kernel, "funcgraph_exit");
	event->kind = LM_EVENT_SECTION_END;
	event->flags &= ~LM_EVENT_UNLISTED;
}

/* Gives an event the meaning of the line's body. False if that lacks fields. */
static bool decode_body(struct lm_ftrace_decoder *decoder, const struct lm_ftrace_line *line,
			const struct lm_memo_key *key, bool is_doubtful, struct lm_event *event)
{
	struct lm_kernel_decoder *kernel = &decoder->kernel;
	struct line_type *type = type_of(decoder, lm_ftrace_tracepoint(line, &decoder->scratch));
	if (!type) {
		kernel->emitter->failed = true;
		return true;
	}
	event->name = type->name;
	if (type->is_marker) {
		lm_kernel_marker(kernel, lm_ftrace_marker_text(line), event);
		if (!is_doubtful)
			lm_kernel_remember(kernel, key, event);
		else if (event->kind == LM_EVENT_MARKER)
			distrust(event);
		return true;
	}
	if (lm_span_starts(line->body, "<-")) /* the function tracer's, whatever its name */
		return true;
	if (lm_ftrace_begins_stack(line)) {
		lm_ftrace_read_stack(kernel, lm_span_between(line->what.at, decoder->end), event);
		return true;
	}
	bool may_count = kernel->source->options.counter_count ||
			 (!type->rule && lm_span_starts(line->body, "state="));
	struct lm_event origin;
	if (may_count)
		origin = *event;
	bool is_whole = !type->rule || is_doubtful || apply_rule(decoder, type, line, event);
	if (type->is_call && event->kind == LM_EVENT_SECTION_BEGIN)
		emit_return(kernel, event, lm_ftrace_leaf_time(line));
	if (may_count)
		emit_counters(decoder, line, &origin);
	else if (type->rule && type->rule->repeats)
		lm_kernel_remember(kernel, key, event);
	return is_whole;
}

struct task {
	int32_t tid, pid;
	lm_str comm;
	uint8_t flags;
};

/* False if the line is no event's. */
static bool split_line(struct lm_ftrace_decoder *decoder, struct lm_span text,
		       struct lm_ftrace_line *line, struct task *task)
{
	if (!text.size || text.at[0] == '#' || !lm_ftrace_line_split(text, line))
		return false;
	struct lm_memo_key key = lm_memo_key(0, line->who);
	if (LM_LIKELY(lm_memo_find(&decoder->tasks, &key, task, sizeof(*task)) &&
		      lm_ftrace_line_names_event(line)))
		return true;
	if (!lm_ftrace_line_parse(text, line))
		return false;
	*task = (struct task){ line->tid, line->tgid,
			       lm_interner_get(&decoder->kernel.interner, line->task) };
	if (line->is_latency_format && line->task.size == LM_LATENCY_TASK)
		task->flags = LM_EVENT_SHORT_COMM;
	key = lm_memo_key(0, line->who);
	lm_memo_keep(&decoder->tasks, &key, task, sizeof(*task));
	return true;
}

enum lm_line_result lm_ftrace_decode(struct lm_ftrace_decoder *decoder, struct lm_span text,
				     lm_args_ref args, bool is_doubtful)
{
	struct lm_ftrace_line line;
	struct task task;
	if (!split_line(decoder, text, &line, &task))
		return LM_LINE_NO_EVENT;
	if (LM_UNLIKELY(lm_span_starts(line.what, LM_ECHO_EVENT ":")) &&
	    lm_span_is(line.flags, LM_UNKNOWN_FLAGS))
		return LM_LINE_READ;
	struct lm_event *event = lm_emit(decoder->kernel.emitter);
	event->ts = line.ts;
	event->args = args;
	event->tid = task.tid;
	event->pid = task.pid;
	event->cpu = line.cpu;
	event->kernel.comm = task.comm;
	event->flags = task.flags;
	if (lm_ftrace_has_flags(line.flags)) {
		event->flags |= LM_EVENT_HAS_FLAGS;
		event->kernel.common_flags = lm_ftrace_common_flags(line.flags);
	}

	struct lm_memo_key key = lm_memo_key(0, line.what);
	const void *meaning = is_doubtful ? NULL : lm_memo_get(&decoder->kernel.meanings, &key);
	if (meaning) {
		lm_kernel_give_meaning(meaning, event);
		return LM_LINE_READ;
	}
	lm_ftrace_line_parse_what(&line);
	return decode_body(decoder, &line, &key, is_doubtful, event) ? LM_LINE_READ
								     : LM_LINE_LACKS_FIELDS;
}

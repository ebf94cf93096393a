#include "read/json/phases.h"

#include "read/json/json_args.h"

/* A record, with what all phases have in common. */
struct reading {
	struct lm_json_decoder *decoder;
	const struct lm_json_record *record;
	int64_t ts;
	int32_t pid, tid;
	lm_str name, category;
};

void lm_json_decoder_init(struct lm_json_decoder *decoder, struct lm_strings *strings,
			  const char *start, lm_args_ref first_ref)
{
	decoder->start = start;
	decoder->first_ref = first_ref;
	decoder->no_name = lm_intern_text(strings, "[No name]");
	decoder->zero = lm_intern_text(strings, "0");
	decoder->counter_type = lm_intern_text(strings, "json_counter");
	decoder->legacy_async_type = lm_intern_text(strings, "json_async_slice");
	decoder->scratch = decoder->label = (struct lm_buf){ 0 };
	lm_interner_init(&decoder->interner, strings);
}

void lm_json_decoder_deinit(struct lm_json_decoder *decoder)
{
	lm_buf_deinit(&decoder->scratch);
	lm_buf_deinit(&decoder->label);
}

static const struct lm_json_value *field(const struct reading *reading, enum lm_json_field which)
{
	return lm_json_field(reading->record, which);
}

static bool is_scalar(const struct lm_json_value *value)
{
	return value->type == LM_JSON_STRING || value->type == LM_JSON_INTEGER ||
	       value->type == LM_JSON_REAL;
}

static bool is_true(const struct lm_json_value *value)
{
	return value->type == LM_JSON_BOOL && value->integer;
}

/* An empty string is no text, and a number is its digits. */
static inline lm_str intern(struct lm_json_decoder *decoder, const struct lm_json_value *value)
{
	if (!is_scalar(value) || !value->text.size)
		return LM_STR_NULL;
	return lm_interner_get(&decoder->interner, lm_json_text(value, &decoder->scratch));
}

static inline int32_t task_id(struct lm_json_decoder *decoder, const struct lm_json_value *value)
{
	double number;
	if (LM_LIKELY(value->type == LM_JSON_INTEGER) && (uint64_t)value->integer <= INT32_MAX)
		return (int32_t)value->integer;
	if (value->type == LM_JSON_REAL && lm_json_to_double(value, &number) && number >= 0 &&
	    number <= INT32_MAX)
		return (int32_t)number;
	lm_str text = intern(decoder, value);
	decoder->tally->has_unsettled_ids |= text != LM_STR_NULL;
	return -(int32_t)text;
}

static inline struct lm_event *emit(const struct reading *reading, enum lm_event_kind kind,
				    lm_str name)
{
	struct lm_event *event = lm_emit(reading->decoder->emitter);
	event->ts = reading->ts;
	event->tid = reading->tid;
	event->pid = reading->pid;
	event->name = name;
	event->cpu = LM_NO_CPU;
	event->kind = (uint8_t)kind;
	return event;
}

/* An event that gives no row still shows that its thread exists. */
static void drop(const struct reading *reading, int64_t *count)
{
	++*count;
	emit(reading, LM_EVENT_THREAD, LM_STR_NULL);
}

static void drop_incomplete(const struct reading *reading)
{
	drop(reading, &reading->decoder->tally->incomplete);
}

static lm_str name_or_default(const struct reading *reading)
{
	return reading->name ? reading->name : reading->decoder->no_name;
}

static inline lm_args_ref args_ref(const struct reading *reading, bool is_legacy_async)
{
	const struct lm_json_value *args = field(reading, LM_JSON_ARGS);
	if (args->type != LM_JSON_OBJECT || args->text.size == strlen("{}"))
		return 0;
	size_t offset = (size_t)(args->text.at - reading->decoder->start);
	return reading->decoder->first_ref + lm_json_args_place(offset, is_legacy_async);
}

static inline int64_t thread_time(const struct reading *reading, enum lm_json_field which)
{
	int64_t time;
	bool is_usable = lm_json_time(field(reading, which), &time) && time > -LM_LATEST_TIME &&
			 time < LM_LATEST_TIME;
	return is_usable ? time : LM_NO_THREAD_TIME;
}

/* A duration of -1 is how some writers say that a slice never ended. */
static bool read_duration(const struct reading *reading, int64_t *ret)
{
	if (!lm_json_time(field(reading, LM_JSON_DUR), ret)) {
		drop_incomplete(reading);
		return false;
	}
	if ((*ret < 0 && *ret != -1000) || *ret > LM_LATEST_TIME - LM_MAX(reading->ts, 0)) {
		drop(reading, &reading->decoder->tally->bad_times);
		return false;
	}
	*ret = LM_MAX(*ret, -1);
	return true;
}

/* Flow ids in strings are hexadecimal where they can be. */
static bool read_id(const struct lm_json_value *value, bool is_flow, uint64_t *ret)
{
	if (value->type == LM_JSON_INTEGER)
		*ret = (uint64_t)value->integer;
	else if (!is_scalar(value))
		return false;
	else if (!is_flow || value->type != LM_JSON_STRING || !lm_span_to_hex(value->text, ret))
		*ret = lm_hash_bytes(value->text);
	return true;
}

/* The event's "id", or else one of those in "id2". */
static bool read_any_id(const struct reading *reading, bool is_flow, bool *is_local, uint64_t *ret)
{
	struct lm_json_value id = *field(reading, LM_JSON_ID);
	if (!is_scalar(&id))
		id = lm_json_find(field(reading, LM_JSON_ID2), "global");
	*is_local = !is_scalar(&id);
	if (*is_local)
		id = lm_json_find(field(reading, LM_JSON_ID2), "local");
	return read_id(&id, is_flow, ret);
}

/* To the slice just emitted. */
static inline void bind_flow(const struct reading *reading)
{
	uint64_t id;
	bool is_in = is_true(field(reading, LM_JSON_FLOW_IN));
	bool is_out = is_true(field(reading, LM_JSON_FLOW_OUT));
	if ((!is_in && !is_out) || !read_id(field(reading, LM_JSON_BIND_ID), true, &id))
		return;
	struct lm_event *event = emit(reading, LM_EVENT_FLOW, LM_STR_NULL);
	event->flow.id = id;
	event->flow.step = !is_in ? LM_FLOW_OUT : is_out ? LM_FLOW_THROUGH : LM_FLOW_IN;
}

static inline struct lm_event *emit_slice(const struct reading *reading, enum lm_event_kind kind)
{
	struct lm_event *event = emit(
		reading, kind, kind == LM_EVENT_END ? reading->name : name_or_default(reading));
	event->args = args_ref(reading, false);
	event->slice.category = reading->category;
	event->slice.thread_ts = thread_time(reading, LM_JSON_TTS);
	event->slice.thread_dur = LM_NO_THREAD_TIME;
	return event;
}

/* Chrome leaves "dur" out of a slice that was under way when tracing stopped. */
static void read_complete(const struct reading *reading)
{
	int64_t dur = -1;
	if (field(reading, LM_JSON_DUR)->type > LM_JSON_NULL && !read_duration(reading, &dur))
		return;
	reading->decoder->tally->has_complete = true;
	reading->decoder->tally->has_begins |= dur < 0;
	struct lm_event *event = emit_slice(reading, dur < 0 ? LM_EVENT_BEGIN : LM_EVENT_COMPLETE);
	if (dur >= 0) {
		event->slice.dur = dur;
		event->slice.thread_dur = thread_time(reading, LM_JSON_TDUR);
	}
	bind_flow(reading);
}

static void read_instant(const struct reading *reading)
{
	struct lm_span scope = field(reading, LM_JSON_SCOPE)->text;
	struct lm_event *event = emit_slice(reading, LM_EVENT_INSTANT);
	if (lm_span_is(scope, "p") || lm_span_is(scope, "g")) {
		event->slice.scope = *scope.at == 'p' ? LM_SCOPE_PROCESS : LM_SCOPE_GLOBAL;
		event->slice.thread_ts = LM_NO_THREAD_TIME;
	}
}

/* Ids match only within a category. NULL if the record is dropped. */
static struct lm_event *emit_async(const struct reading *reading, enum lm_event_kind kind)
{
	uint64_t id;
	bool is_local;
	if (!read_any_id(reading, false, &is_local, &id)) {
		drop_incomplete(reading);
		return NULL;
	}
	struct lm_event *event =
		emit(reading, kind,
		     kind == LM_EVENT_ASYNC_END ? reading->name : name_or_default(reading));
	event->args = args_ref(reading, false);
	event->async.id = (int64_t)(id ^ lm_hash_bytes(field(reading, LM_JSON_CAT)->text));
	event->async.category = reading->category;
	event->async.is_local = is_local;
	return event;
}

static void read_async(const struct reading *reading, enum lm_event_kind kind)
{
	if (emit_async(reading, kind) && kind != LM_EVENT_ASYNC_END)
		bind_flow(reading);
}

/* Starts the decoder's label with the event's name. */
static struct lm_buf *begin_label(const struct reading *reading)
{
	struct lm_buf *label = &reading->decoder->label;
	label->size = 0;
	lm_buf_append(label, lm_str_span(reading->decoder->interner.strings, reading->name));
	return label;
}

/* S, F and the steps between them belong together only if their names agree as well. */
static void read_legacy_async(const struct reading *reading, enum lm_event_kind kind)
{
	struct lm_json_decoder *decoder = reading->decoder;
	struct lm_event *event = emit_async(reading, kind);
	if (!event)
		return;
	event->async.id_scope = reading->name;
	event->async.track_type = decoder->legacy_async_type;
	event->args = args_ref(reading, true);

	struct lm_json_value step = lm_json_find(field(reading, LM_JSON_ARGS), "step");
	if (kind == LM_EVENT_ASYNC_INSTANT && is_scalar(&step)) {
		struct lm_buf *label = begin_label(reading);
		lm_buf_putc(label, ':');
		lm_buf_append(label, lm_json_text(&step, &decoder->scratch));
		event->name = lm_interner_get(&decoder->interner, lm_buf_span(label));
	}
}

static void read_flow(const struct reading *reading, enum lm_flow_step step)
{
	uint64_t id;
	bool is_local;
	if (!read_any_id(reading, true, &is_local, &id)) {
		drop_incomplete(reading);
		return;
	}
	if (is_local)
		id ^= lm_hash_bytes(field(reading, LM_JSON_PID)->text);
	if (step == LM_FLOW_FINISH && !lm_span_is(field(reading, LM_JSON_BP)->text, "e"))
		step = LM_FLOW_FINISH_AT_NEXT;
	struct lm_event *event = emit(reading, LM_EVENT_FLOW, reading->name);
	event->flow.id = id;
	event->flow.category = reading->category;
	event->flow.step = (uint8_t)step;
}

static void read_counters(const struct reading *reading)
{
	struct lm_json_decoder *decoder = reading->decoder;
	const struct lm_json_value *args = field(reading, LM_JSON_ARGS);
	const struct lm_json_value *id = field(reading, LM_JSON_ID);
	struct lm_buf *label = begin_label(reading);
	if (id->type == LM_JSON_STRING && id->text.size) {
		lm_buf_puts(label, " id: ");
		lm_buf_append(label, lm_json_text(id, &decoder->scratch));
	}
	lm_buf_putc(label, ' ');

	size_t prefix = label->size;
	struct lm_event *event = NULL;
	struct lm_json_value key, value;
	struct lm_json json =
		args->type == LM_JSON_OBJECT ? lm_json_enter(args) : (struct lm_json){ 0 };
	for (double number; lm_json_member(&json, &key, &value); label->size = prefix) {
		if (!lm_json_to_double(&value, &number))
			continue;
		lm_buf_append(label, lm_json_text(&key, &decoder->scratch));
		event = emit(reading, LM_EVENT_COUNTER,
			     lm_interner_get(&decoder->interner, lm_buf_span(label)));
		event->counter.value = number;
		event->counter.type = decoder->counter_type;
		event->counter.scope = LM_SCOPE_PROCESS;
	}
	if (!event)
		drop_incomplete(reading);
}

static void read_thread_state(const struct reading *reading)
{
	int64_t dur;
	if (!read_duration(reading, &dur))
		return;
	const struct lm_json_value *args = field(reading, LM_JSON_ARGS);
	struct lm_json_value cpu = lm_json_find(args, "cpu"), wait = lm_json_find(args, "io_wait");
	struct lm_json_value function = lm_json_find(args, "blocked_function");

	struct lm_event *event = emit(reading, LM_EVENT_STATE, name_or_default(reading));
	if (cpu.type == LM_JSON_INTEGER && (uint64_t)cpu.integer < LM_MOST_CPUS)
		event->cpu = (uint16_t)cpu.integer;
	bool knows_wait = wait.type == LM_JSON_INTEGER || wait.type == LM_JSON_BOOL;
	event->state.dur = dur;
	event->state.io_wait = (int8_t)(knows_wait ? wait.integer != 0 : -1);
	event->state.blocked_function = intern(reading->decoder, &function);
}

static void read_metadata(const struct reading *reading)
{
	struct lm_span what = field(reading, LM_JSON_NAME)->text;
	struct lm_json_value value = lm_json_find(field(reading, LM_JSON_ARGS), "name");
	lm_str name = intern(reading->decoder, &value);
	emit(reading, LM_EVENT_THREAD, lm_span_is(what, "thread_name") ? name : LM_STR_NULL);
	if (!name || !lm_span_is(what, "process_name"))
		return;
	struct lm_event *event = emit(reading, LM_EVENT_PROCESS, name);
	event->process.parent_pid = event->process.uid = -1;
	event->process.rank = LM_RANK_SYSTEM;
}

/* The other recorder wrote its marker between the request, if that is dated, and this record. */
static void read_sync(const struct reading *reading)
{
	struct lm_json_value id = lm_json_find(field(reading, LM_JSON_ARGS), "sync_id");
	struct lm_json_value issue = lm_json_find(field(reading, LM_JSON_ARGS), "issue_ts");
	struct lm_event *event = emit(reading, LM_EVENT_THREAD, intern(reading->decoder, &id));
	int64_t issued;
	if (lm_json_time(&issue, &issued) && issued >= 0 && issued < event->ts)
		event->ts -= (event->ts - issued) / 2;
	event->thread.rank = LM_JSON_SYNC;
	reading->decoder->tally->has_syncs = true;
}

static void read_phase(const struct reading *reading, char phase)
{
	switch (phase) {
	case 'X':
		read_complete(reading);
		break;
	case 'B':
		reading->decoder->tally->has_begins = true;
		emit_slice(reading, LM_EVENT_BEGIN);
		bind_flow(reading);
		break;
	case 'E':
		emit_slice(reading, LM_EVENT_END);
		break;
	case 'i':
	case 'I':
	case 'R':
		read_instant(reading);
		break;
	case 'C':
		read_counters(reading);
		break;
	case 'b':
		read_async(reading, LM_EVENT_ASYNC_BEGIN);
		break;
	case 'e':
		read_async(reading, LM_EVENT_ASYNC_END);
		break;
	case 'n':
		read_async(reading, LM_EVENT_ASYNC_INSTANT);
		break;
	case 'S':
		read_legacy_async(reading, LM_EVENT_ASYNC_BEGIN);
		break;
	case 'F':
		read_legacy_async(reading, LM_EVENT_ASYNC_END);
		break;
	case 'T':
	case 'p':
		/* Perfetto has given the letter of Chrome's async step to thread states. */
		if (phase == 'T' && !field(reading, LM_JSON_ID)->type &&
		    !field(reading, LM_JSON_ID2)->type)
			read_thread_state(reading);
		else
			read_legacy_async(reading, LM_EVENT_ASYNC_INSTANT);
		break;
	case 's':
		read_flow(reading, LM_FLOW_START);
		break;
	case 't':
		read_flow(reading, LM_FLOW_STEP);
		break;
	case 'f':
		read_flow(reading, LM_FLOW_FINISH);
		break;
	case 'M':
		read_metadata(reading);
		break;
	case 'c':
		read_sync(reading);
		break;
	case 'P': /* V8's are left to their own reader */
		if (lm_span_starts(field(reading, LM_JSON_NAME)->text, "Profile"))
			reading->decoder->tally->has_profiles = true;
		else
			drop(reading, &reading->decoder->tally->other_phases);
		break;
	default:
		/* Objects, memory dumps, contexts and links hold no slice. */
		drop(reading, strchr("NODVv()=", phase) ? &reading->decoder->tally->other_phases
							: &reading->decoder->tally->untimed);
	}
}

/* False, and counted, without a usable one. */
static inline bool read_time(struct reading *reading)
{
	struct lm_json_tally *tally = reading->decoder->tally;
	if (LM_UNLIKELY(!lm_json_time(field(reading, LM_JSON_TS), &reading->ts))) {
		tally->untimed++;
		return false;
	}
	int64_t ts = reading->ts;
	if (LM_UNLIKELY(ts > LM_LATEST_TIME || ts < -LM_LATEST_TIME / 2)) {
		tally->bad_times++;
		return false;
	}
	if (LM_LIKELY(ts > 0)) {
		tally->first = tally->first ? LM_MIN(tally->first, ts) : ts;
		tally->last = LM_MAX(tally->last, ts);
	} else {
		tally->has_early_times = true;
		tally->has_negative_times |= ts < 0;
	}
	return true;
}

/* Tid 0 is also what writers give to that which concerns a whole process. */
static inline void read_task(struct reading *reading, char phase)
{
	struct lm_json_decoder *decoder = reading->decoder;
	reading->pid = task_id(decoder, field(reading, LM_JSON_PID));
	reading->tid = task_id(decoder, field(reading, LM_JSON_TID));
	if (LM_LIKELY(reading->tid))
		return;
	bool is_threads = phase == 'M'
				  ? lm_span_is(field(reading, LM_JSON_NAME)->text, "thread_name")
				  : phase != 'C';
	bool is_zero = is_threads && reading->pid && is_scalar(field(reading, LM_JSON_TID));
	reading->tid = is_zero ? -(int32_t)decoder->zero : reading->pid;
	decoder->tally->has_unsettled_ids |= is_zero;
}

void lm_json_decode(struct lm_json_decoder *decoder, const struct lm_json_record *record)
{
	struct reading reading = { .decoder = decoder, .record = record };
	const struct lm_json_value *ph = field(&reading, LM_JSON_PH);
	char phase = ph->type == LM_JSON_STRING && ph->text.size ? *ph->text.at : '\0';
	if (LM_UNLIKELY(!phase)) {
		decoder->tally->untimed += record->present != 0;
		return;
	}
	if (LM_UNLIKELY(phase == 'M')) {
		if (!lm_json_time(field(&reading, LM_JSON_TS), &reading.ts) ||
		    (uint64_t)reading.ts > LM_LATEST_TIME)
			reading.ts = 0;
	} else if (!read_time(&reading)) {
		return;
	}
	decoder->tally->has_events |= phase != 'M' && phase != 'c';
	read_task(&reading, phase);
	reading.name = intern(decoder, field(&reading, LM_JSON_NAME));
	reading.category = intern(decoder, field(&reading, LM_JSON_CAT));
	read_phase(&reading, phase);
}

void lm_json_decode_sample(struct lm_json_decoder *decoder, const struct lm_json_record *record,
			   uint32_t callsite, uint16_t cpu)
{
	struct reading reading = { .decoder = decoder, .record = record };
	if (!read_time(&reading))
		return;
	read_task(&reading, 'P');
	decoder->tally->has_events = true;
	decoder->tally->has_unsettled_ids |= !reading.pid;
	struct lm_event *event = emit(&reading, LM_EVENT_SAMPLE, LM_STR_NULL);
	event->cpu = cpu;
	event->sample.callsite = callsite;
}

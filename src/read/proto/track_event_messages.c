/* track_event_messages.c - track events as slices, counters and flows. */
#include "read/kernel_labels.h"
#include "read/proto/reader.h"
#include "read/proto/track_event_fields.h"

#define LONGEST_CATEGORIES 1024

struct track_event {
	struct lm_proto_pass *pass;
	struct lm_span message;
	struct lm_pb_record fields, legacy;
	lm_str name, category;
	uint32_t track; /* 0 for the track of `tid` */
	int32_t tid, pid;
	bool is_on_thread;
	int64_t thread_ts;
};

static lm_str interned(struct lm_proto_pass *pass, enum lm_interned_kind kind, uint64_t id)
{
	struct lm_proto_reader *reader = pass->reader;
	return lm_interned_str(&reader->sequences, pass->token->state, kind, id,
			       reader->source->strings);
}

static lm_str name_of(const struct track_event *event)
{
	uint64_t id = lm_pb_uint(&event->fields, LM_TE_NAME_ID);
	if (!id)
		id = lm_pb_uint(&event->legacy, LM_LEGACY_NAME_ID);
	if (id)
		return interned(event->pass, LM_INTERNED_NAME, id);
	struct lm_span name = lm_pb_bytes(&event->fields, LM_TE_NAME);
	return name.at ? lm_pass_intern(event->pass, name) : LM_STR_NULL;
}

/* Several categories are joined with commas. */
static lm_str add_category(struct lm_proto_pass *pass, lm_str all, lm_str one)
{
	if (!all || !one)
		return all ? all : one;
	const struct lm_strings *strings = pass->reader->source->strings;
	struct lm_buf *text = &pass->kernel.scratch;
	text->size = 0;
	lm_buf_append(text, lm_str_span(strings, all));
	lm_buf_putc(text, ',');
	lm_buf_append(text, lm_str_span(strings, one));
	return text->size <= LONGEST_CATEGORIES ? lm_pass_intern(pass, lm_buf_span(text)) : all;
}

static lm_str category_of(const struct track_event *event)
{
	struct lm_proto_pass *pass = event->pass;
	lm_str all = LM_STR_NULL;
	if (lm_pb_has(&event->fields, LM_TE_CATEGORY_IDS)) {
		struct lm_pb_list ids = lm_pb_record_list(&event->fields, event->message,
							  LM_TE_CATEGORY_IDS, LM_PB_VARINT);
		for (uint64_t id; lm_pb_list_next(&ids, &id);) {
			lm_str one = interned(pass, LM_INTERNED_CATEGORY, id);
			all = add_category(pass, all,
					   one ? one
					       : lm_label_number(&pass->kernel, "unknown(%)", id));
		}
	}
	struct lm_pb_field field;
	if (lm_pb_has(&event->fields, LM_TE_CATEGORIES))
		for (struct lm_pb pb = lm_pb_open(event->message);
		     lm_pb_find(&pb, LM_TE_CATEGORIES, &field);)
			all = add_category(pass, all, lm_pass_intern(pass, field.bytes));
	return all;
}

/* The event's own track, else its sequence's default, else its sequence's thread, else the global
 * one. Returns false for an event that names an impossible thread. */
static bool find_track(struct track_event *event)
{
	const struct lm_proto_reader *reader = event->pass->reader;
	const struct lm_sequence_state *state =
		&reader->sequences.states.items[event->pass->token->state];
	bool has_uuid = lm_pb_has(&event->fields, LM_TE_TRACK);
	bool has_pid = lm_pb_has(&event->legacy, LM_LEGACY_PID);
	bool has_tid = lm_pb_has(&event->legacy, LM_LEGACY_TID);
	uint64_t uuid = has_uuid ? lm_pb_uint(&event->fields, LM_TE_TRACK) : state->track_uuid;
	bool is_implied = !has_uuid || !lm_pb_has(&event->fields, LM_TE_TYPE) || has_tid;
	if (uuid || !(has_pid || (state->has_thread && is_implied))) {
		event->track = lm_map_get(&reader->track_ids, uuid, 0);
		if (event->track == LM_NONE)
			return false;
		event->is_on_thread = lm_proto_track_index(reader, event->track)->is_on_thread;
		return true;
	}
	event->is_on_thread = true;
	event->pid = has_pid ? lm_pb_int32(&event->legacy, LM_LEGACY_PID) : state->pid;
	event->tid = has_tid   ? lm_pb_int32(&event->legacy, LM_LEGACY_TID)
		     : has_pid ? -1
			       : state->tid;
	lm_proto_to_host(reader, state->writer, &event->pid, &event->tid);
	return event->pid && event->tid;
}

static struct lm_event *emit(const struct track_event *event, enum lm_event_kind kind)
{
	struct lm_event *out = lm_pass_emit(event->pass, kind);
	out->tid = event->tid;
	out->pid = event->pid;
	out->name = event->name;
	return out;
}

static void emit_counters(struct track_event *event)
{
	struct lm_proto_pass *pass = event->pass;
	for (uint32_t i = 0; i < pass->token->value_count; i++) {
		struct lm_track_value sample =
			pass->reader->values.items[pass->token->first_value + i];
		bool is_count = sample.track == LM_THREAD_INSTRUCTIONS;
		sample.track = is_count ? 0 : sample.track;
		if (!sample.track && !event->is_on_thread)
			continue;
		lm_str thread_time = lm_label(&pass->kernel, "thread_time");
		lm_str own = is_count ? lm_label(&pass->kernel, "thread_instruction_count")
				      : thread_time;
		struct lm_event *out = emit(event, LM_EVENT_COUNTER);
		out->counter.value = sample.value;
		out->counter.track = sample.track ? sample.track : event->track;
		out->counter.type = sample.track ? LM_STR_NULL : own;
		out->name = sample.track ? pass->reader->source->tracks.items[sample.track - 1].name
					 : own;
		if (out->name == thread_time && event->is_on_thread && sample.value >= 0 &&
		    sample.value < (double)LM_LATEST_TIME)
			event->thread_ts = (int64_t)sample.value;
	}
}

static void emit_flow(const struct track_event *event, uint64_t id, enum lm_flow_step step)
{
	struct lm_event *out = emit(event, LM_EVENT_FLOW);
	out->flow.id = id;
	out->flow.category = event->category;
	out->flow.track = event->track;
	out->flow.step = (uint8_t)step;
}

static void emit_flow_list(const struct track_event *event, unsigned field, unsigned old_field,
			   enum lm_flow_step step)
{
	bool is_new = lm_pb_has(&event->fields, field);
	if (!is_new && !lm_pb_has(&event->fields, old_field))
		return;
	struct lm_pb_list ids =
		lm_pb_record_list(&event->fields, event->message, is_new ? field : old_field,
				  is_new ? LM_PB_FIXED64 : LM_PB_VARINT);
	for (uint64_t id; lm_pb_list_next(&ids, &id);)
		emit_flow(event, id, step);
}

/* Gives the slice event that was just emitted its arguments and its flows. */
static void finish_slice(const struct track_event *event, struct lm_event *slice)
{
	static const enum lm_flow_step directions[] = { LM_FLOW_IN, LM_FLOW_OUT, LM_FLOW_THROUGH };
	struct lm_proto_pass *pass = event->pass;
	if (pass->token->place)
		slice->args = pass->reader->base.first_ref + LM_PLACE_OF_TOKEN(pass->token->place);
	const lm_args_ref args = slice->args;

	uint64_t direction = lm_pb_uint(&event->legacy, LM_LEGACY_FLOW_DIRECTION) - 1;
	if (lm_pb_has(&event->legacy, LM_LEGACY_BIND_ID) && direction < LM_COUNT(directions))
		emit_flow(event, lm_pb_uint(&event->legacy, LM_LEGACY_BIND_ID),
			  directions[direction]);
	if (event->fields.present >= (uint64_t)1 << LM_TE_OLD_FLOWS) {
		emit_flow_list(event, LM_TE_FLOWS, LM_TE_OLD_FLOWS, LM_FLOW_TOUCH);
		emit_flow_list(event, LM_TE_LAST_FLOWS, LM_TE_OLD_LAST_FLOWS, LM_FLOW_CLOSE);
	}
	if (lm_pb_has(&event->fields, LM_TE_LOG))
		lm_proto_emit_log_message(
			pass, lm_pb_bytes(&event->fields, LM_TE_LOG),
			&(struct lm_event){ .args = args, .tid = event->tid, .pid = event->pid },
			event->track);
}

static bool emit_slice(const struct track_event *event, enum lm_event_kind kind,
		       enum lm_scope scope)
{
	uint64_t micros =
		kind == LM_EVENT_COMPLETE ? lm_pb_uint(&event->legacy, LM_LEGACY_DURATION_US) : 0;
	if (micros > LM_LATEST_TIME / 1000)
		return false;
	struct lm_event *out = emit(event, kind);
	out->slice.dur = (int64_t)micros * 1000;
	out->slice.thread_ts = scope == LM_SCOPE_THREAD ? event->thread_ts : LM_NO_THREAD_TIME;
	out->slice.thread_dur =
		(int64_t)(lm_pb_uint(&event->legacy, LM_LEGACY_THREAD_DURATION_US) * 1000);
	out->slice.category = event->category;
	out->slice.track = event->track;
	out->slice.scope = scope;
	finish_slice(event, out);
	return true;
}

static bool emit_async(const struct track_event *event, enum lm_event_kind kind, bool is_nestable)
{
	const struct lm_pb_record *legacy = &event->legacy;
	unsigned id_field = lm_pb_has(legacy, LM_LEGACY_ID)	     ? LM_LEGACY_ID
			    : lm_pb_has(legacy, LM_LEGACY_GLOBAL_ID) ? LM_LEGACY_GLOBAL_ID
								     : LM_LEGACY_LOCAL_ID;
	if (!lm_pb_has(legacy, id_field))
		return false;
	lm_str scope = is_nestable ? event->category : event->name;
	if (lm_pb_has(legacy, LM_LEGACY_ID_SCOPE))
		scope = add_category(
			event->pass, event->category,
			lm_pass_intern(event->pass, lm_pb_bytes(legacy, LM_LEGACY_ID_SCOPE)));
	struct lm_event *out = emit(event, kind);
	out->async.id = lm_pb_int64(legacy, id_field);
	out->async.category = event->category;
	out->async.id_scope = scope;
	out->async.track = event->track;
	out->async.is_local = id_field == LM_LEGACY_LOCAL_ID;
	finish_slice(event, out);
	return true;
}

static bool emit_legacy_flow(const struct track_event *event, enum lm_flow_step step)
{
	if (lm_pb_has(&event->legacy, LM_LEGACY_ID))
		emit_flow(event, lm_pb_uint(&event->legacy, LM_LEGACY_ID), step);
	return lm_pb_has(&event->legacy, LM_LEGACY_ID);
}

/* Metadata that names the thread or process of the event's track, in its first annotation. */
static void emit_name(const struct track_event *event)
{
	const struct lm_source *source = event->pass->reader->source;
	struct lm_span what = lm_str_span(source->strings, event->name);
	struct lm_span name = lm_pb_child(lm_pb_child(event->message, LM_TE_ANNOTATIONS), 6);
	const struct lm_described_track *track =
		event->track ? &source->tracks.items[event->track - 1] : NULL;
	bool is_thread =
		lm_span_is(what, "thread_name") && (!track || track->scope == LM_SCOPE_THREAD);
	bool is_process =
		lm_span_is(what, "process_name") && (!track || track->scope != LM_SCOPE_GLOBAL);
	if (!name.size || (!is_thread && !is_process))
		return;
	struct lm_event *out = emit(event, is_thread ? LM_EVENT_THREAD : LM_EVENT_PROCESS);
	out->name = lm_pass_intern(event->pass, name);
	out->tid = track ? track->tid : event->tid;
	out->pid = track ? track->pid : event->pid;
	if (is_thread) {
		out->thread.rank = LM_RANK_ROLE;
	} else {
		out->process.parent_pid = out->process.uid = -1;
		out->process.rank = LM_RANK_DESCRIPTOR;
	}
}

static enum lm_scope instant_scope(const struct track_event *event)
{
	uint64_t scope = lm_pb_uint(&event->legacy, LM_LEGACY_INSTANT_SCOPE);
	return scope == 1 ? LM_SCOPE_GLOBAL : scope == 2 ? LM_SCOPE_PROCESS : LM_SCOPE_THREAD;
}

/* The phases are those of the JSON format. Objects, samples and the like give no rows. */
static bool emit_phase(const struct track_event *event, uint64_t phase)
{
	bool binds = lm_pb_uint(&event->legacy, LM_LEGACY_BINDS_TO_ENCLOSING);
	switch (phase) {
	case 'B':
		return emit_slice(event, LM_EVENT_BEGIN, LM_SCOPE_THREAD);
	case 'E':
		return emit_slice(event, LM_EVENT_END, LM_SCOPE_THREAD);
	case 'X':
		return emit_slice(event, LM_EVENT_COMPLETE, LM_SCOPE_THREAD);
	case 'R':
		return emit_slice(event, LM_EVENT_INSTANT, LM_SCOPE_THREAD);
	case 'i':
	case 'I':
		return emit_slice(event, LM_EVENT_INSTANT, instant_scope(event));
	case 'b':
	case 'S':
		return emit_async(event, LM_EVENT_ASYNC_BEGIN, phase == 'b');
	case 'e':
	case 'F':
		return emit_async(event, LM_EVENT_ASYNC_END, phase == 'e');
	case 'n':
	case 'T':
	case 'p':
		return emit_async(event, LM_EVENT_ASYNC_INSTANT, phase == 'n');
	case 's':
		return emit_legacy_flow(event, LM_FLOW_START);
	case 't':
		return emit_legacy_flow(event, LM_FLOW_STEP);
	case 'f':
		return emit_legacy_flow(event, binds ? LM_FLOW_FINISH : LM_FLOW_FINISH_AT_NEXT);
	case 'M':
		emit_name(event);
		return true;
	default:
		return true;
	}
}

/* A state lasts until the next on its track, and one without a name is none. */
static bool emit_state(const struct track_event *event)
{
	struct lm_event *end = lm_pass_emit(event->pass, LM_EVENT_END);
	end->slice.track = event->track;
	end->slice.thread_ts = LM_NO_THREAD_TIME;
	return !event->name || emit_slice(event, LM_EVENT_BEGIN, LM_SCOPE_THREAD);
}

void lm_proto_emit_track_event(struct lm_proto_pass *pass, struct lm_span message)
{
	static const char phases[] = {
		[LM_TE_BEGIN] = 'B', [LM_TE_END] = 'E', [LM_TE_INSTANT] = 'R'
	};
	/* Not zeroed as a whole: the two records are a kilobyte each. */
	struct track_event event;
	event.pass = pass;
	event.message = message;
	event.track = 0;
	event.tid = event.pid = 0;
	event.thread_ts = LM_NO_THREAD_TIME;
	lm_pb_read(message, &event.fields);
	event.legacy.present = event.legacy.is_number = 0;
	if (lm_pb_has(&event.fields, LM_TE_LEGACY))
		lm_pb_read(lm_pb_bytes(&event.fields, LM_TE_LEGACY), &event.legacy);
	event.name = name_of(&event);
	event.category = category_of(&event);

	uint64_t type = lm_pb_uint(&event.fields, LM_TE_TYPE);
	uint64_t phase = lm_pb_uint(&event.legacy, LM_LEGACY_PHASE);
	if (!phase && type < LM_COUNT(phases))
		phase = (uint64_t)phases[type];
	bool is_understood =
		find_track(&event) &&
		(type != LM_TE_STATE ||
		 (event.track && pass->reader->source->tracks.items[event.track - 1].is_state));
	if (is_understood) {
		emit_counters(&event);
		is_understood =
			type == LM_TE_STATE ? emit_state(&event) : emit_phase(&event, phase);
	}
	/* Chrome puts metadata about a whole process on thread 0. */
	if (!is_understood && phase != 'M')
		lm_proto_count(pass->reader, LM_STAT_TRACK_EVENTS_DROPPED);
}

/* ftrace_packets.c - kernel events, in bundles. Those that came in compact form keep it. */
#include <inttypes.h>

#include "export/perfetto/writer.h"
#include "wire/task_state.h"

static void flush(struct lm_perfetto *writer, struct lm_perfetto_cpu *cpu)
{
	if (!writer->has_bundles && (lm_bundle_size(&cpu->bundle) || cpu->bundle.lost_events)) {
		cpu->bundle.complete_from = writer->plan->complete_from;
		writer->has_bundles = true;
	}
	lm_bundle_flush(&cpu->bundle, &writer->packets);
	lm_map_deinit(&cpu->comms);
}

static void flush_if_full(struct lm_perfetto *writer, struct lm_perfetto_cpu *cpu)
{
	if (lm_bundle_is_full(&cpu->bundle))
		flush(writer, cpu);
}

static uint32_t comm_position(struct lm_perfetto *writer, struct lm_perfetto_cpu *cpu, lm_str comm)
{
	uint32_t position = lm_map_get(&cpu->comms, comm, 0);
	if (position == LM_NONE) {
		position = lm_bundle_add_comm(&cpu->bundle, lm_plan_text(writer->plan, comm));
		lm_plan_kept(writer->plan, lm_map_put(&cpu->comms, comm, 0, position));
	}
	return position;
}

static int flags_of(const struct lm_event *event)
{
	return event->flags & LM_EVENT_HAS_FLAGS ? event->kernel.common_flags : -1;
}

static void put_compact(struct lm_perfetto *writer, struct lm_perfetto_cpu *cpu,
			const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	struct lm_compact_sched compact = { .ts = event->ts };
	if (event->kind == LM_EVENT_WAKING) {
		compact.tid = kernel->task.tid;
		compact.prio = kernel->task.prio;
		compact.comm = comm_position(writer, cpu, kernel->task.comm);
		compact.target_cpu = kernel->task.target_cpu;
		compact.common_flags = flags_of(event);
		lm_bundle_add_waking(&cpu->bundle, &compact);
		return;
	}
	compact.tid = kernel->sched_switch.next_tid;
	compact.prio = kernel->sched_switch.next_prio;
	compact.comm = comm_position(writer, cpu, kernel->sched_switch.next_comm);
	compact.prev_state = kernel->state_bits;
	lm_bundle_add_switch(&cpu->bundle, &compact);
}

static bool is_text(const struct lm_arg *value)
{
	return value->type == LM_ARG_STRING || value->type == LM_ARG_JSON;
}

static bool fits(const struct lm_ftrace_field *field, const struct lm_arg *value)
{
	return value->type != LM_ARG_REAL &&
	       (field->type == 's' || field->type == 'k' || !is_text(value));
}

/* Numbered 0 if the class is NULL, or its schema has no place for the value. */
static struct lm_ftrace_field place_of(const struct lm_event_class *class,
				       const struct lm_arg *value)
{
	for (size_t i = 0; class && i < class->places.count; i++)
		if (lm_span_equal(class->places.items[i].name, value->key) &&
		    fits(&class->places.items[i], value))
			return class->places.items[i];
	return (struct lm_ftrace_field){ 0 };
}

static bool holds_all_fields(const struct lm_kernel_record *record)
{
	lm_vec_for_each(const struct lm_arg, value, &record->fields.args)
		if (!place_of(record->class, value).number)
			return false;
	return true;
}

static void put_field(struct lm_perfetto *writer, struct lm_bundle_writer *bundle,
		      struct lm_ftrace_field field, const struct lm_arg *value)
{
	struct lm_buf *digits = &writer->record.scratch;
	struct lm_span text = is_text(value) ? value->text : (struct lm_span){ 0 };
	if (!is_text(value) &&
	    (field.type == 's' || field.type == 'k' || value->type == LM_ARG_REAL)) {
		digits->size = 0;
		if (value->type == LM_ARG_REAL)
			lm_buf_put_double(digits, value->real);
		else if (field.type == 'k') /* as a number it would be one of this file's symbols */
			lm_buf_printf(digits, "0x%" PRIx64, (uint64_t)value->integer);
		else
			lm_buf_put_int(digits, value->integer);
		text = lm_buf_span(digits);
	}
	if (field.type == 'k') {
		uint64_t iid = lm_perfetto_intern(writer, LM_INTERNED_KERNEL_SYMBOL, text);
		lm_bundle_put_number(bundle, field.number, value->key, (int64_t)iid, false);
	} else if (text.at) {
		lm_bundle_put_text(bundle, field.number, value->key, text);
	} else {
		lm_bundle_put_number(bundle, field.number, value->key, value->integer,
				     value->type == LM_ARG_INT);
	}
}

/* Perfetto understands an event only under its own number. One that is merely listed is better
 * off in generic form if that keeps more of its fields. The event is left open. */
static struct lm_encoding put_record(struct lm_perfetto *writer, struct lm_bundle_writer *bundle,
				     const struct lm_event *event, int64_t ts)
{
	const struct lm_ftrace_schema *schema = writer->record.class->schema;
	if (schema && event->kind == LM_EVENT_OTHER && !holds_all_fields(&writer->record))
		schema = NULL;
	const struct lm_event_class *class = schema ? writer->record.class : NULL;
	lm_bundle_begin_event(bundle, ts, event->tid, flags_of(event), schema,
			      writer->record.class->name);
	size_t first_field = bundle->events.size;
	struct lm_arg state = { lm_span_of("prev_state"), LM_ARG_INT };
	bool is_switch = event->kind == LM_EVENT_SWITCH;
	lm_vec_for_each(const struct lm_arg, value, &writer->record.fields.args) {
		if (is_switch && lm_span_equal(value->key, state.key))
			state.text = value->text;
		else
			put_field(writer, bundle, place_of(class, value), value);
	}
	if (is_switch) {
		state.integer = lm_task_state_to_bits(state.text.at, writer->kernel_version);
		put_field(writer, bundle, place_of(class, &state), &state);
	}
	return (struct lm_encoding){ lm_span_after(lm_buf_span(&bundle->events), first_field),
				     !schema };
}

void lm_perfetto_put_record(struct lm_perfetto *writer, int64_t ts)
{
	put_record(writer, &writer->cpus[0].bundle, &(struct lm_event){ .kind = LM_EVENT_OTHER },
		   ts);
	lm_bundle_end_event(&writer->cpus[0].bundle);
}

static void note_comm(struct lm_perfetto *writer, int32_t tid, lm_str comm)
{
	struct lm_plan *plan = writer->plan;
	uint32_t utid = lm_plan_holder(plan, tid);
	if (utid != LM_NONE && comm && plan->trace->threads.upid[utid] == LM_NONE)
		lm_plan_kept(plan, lm_map_put(&writer->last_comms, utid, 0, comm));
}

static void note_comms(struct lm_perfetto *writer, const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	bool is_compact = event->flags & LM_EVENT_COMPACT;
	if (event->kind == LM_EVENT_SWITCH && !is_compact)
		note_comm(writer, kernel->sched_switch.prev_tid, kernel->sched_switch.prev_comm);
	if (event->kind == LM_EVENT_SWITCH || event->kind == LM_EVENT_CPU_TASK)
		note_comm(writer, kernel->sched_switch.next_tid, kernel->sched_switch.next_comm);
	if ((event->kind == LM_EVENT_WAKING && !is_compact) || event->kind == LM_EVENT_TASK_NEW ||
	    event->kind == LM_EVENT_TASK_RENAME)
		note_comm(writer, kernel->task.tid, kernel->task.comm);
}

static void put_placed(struct lm_perfetto *writer, const struct lm_event *event)
{
	lm_kernel_record_expect(&writer->record, writer->plan, event);
	struct lm_placement place = lm_ties_place_kernel_event(&writer->ties, event);
	lm_plan_omit(writer->plan, LM_OMIT_TIES, place.ts != event->ts);
	struct lm_kernel_record *record = &writer->record;
	struct lm_bundle_writer *bundle = &writer->cpus[place.queue].bundle;
	struct lm_encoding fields;
	if (lm_kernel_record_recall(record, writer->plan, event, &fields)) {
		lm_bundle_begin_event(bundle, place.ts, event->tid, flags_of(event),
				      fields.is_generic ? NULL : record->class->schema,
				      record->class->name);
		lm_buf_append(&bundle->events, fields.bytes);
	} else {
		lm_kernel_record_remember(record, writer->plan,
					  put_record(writer, bundle, event, place.ts));
	}
	lm_bundle_end_event(bundle);
	flush_if_full(writer, &writer->cpus[place.queue]);
}

static void put_held(struct lm_perfetto *writer)
{
	for (size_t i = 0; i < writer->held_count; i++)
		put_placed(writer, &writer->held[i]);
	writer->held_count = 0;
}

/* A switch cannot leave its CPU, so a waking of the same time and thread comes to that CPU, rather
 * than make it late. Returns whether those that are held must be written before this event. */
static bool meets_held(struct lm_perfetto *writer, const struct lm_event *event, bool is_holdable)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	bool meets = writer->held_count == LM_MOST_HELD || event->kind == LM_EVENT_TASK_NEW ||
		     event->kind == LM_EVENT_TASK_FREE;
	for (struct lm_event *held = writer->held; held < writer->held + writer->held_count;
	     held++) {
		int32_t tid = held->kind == LM_EVENT_WAKING ? held->kernel.task.tid
							    : held->kernel.blocked.tid;
		if (held->ts != event->ts)
			return true;
		if (event->kind == LM_EVENT_SWITCH &&
		    (tid == kernel->sched_switch.prev_tid || tid == kernel->sched_switch.next_tid))
			held->cpu = event->cpu;
		meets |= !is_holdable && held->cpu == event->cpu;
	}
	return meets;
}

void lm_perfetto_plan_gap(struct lm_perfetto *writer, const struct lm_stat_count *gap)
{
	bool is_endless = gap->to == LM_UNKNOWN_TIME;
	struct lm_keyed place = { is_endless ? LM_MIN(gap->from, LM_LATEST_TIME) + 1 : gap->to,
				  lm_pair((uint32_t)gap->index, is_endless) };
	lm_plan_kept(writer->plan, lm_vec_append(&writer->gaps, place));
}

/* Readers take a gap to last from the CPU's bundle before to this one, if this has events. */
static void put_gaps(struct lm_perfetto *writer, int64_t ts)
{
	while (writer->next_gap < writer->gaps.count &&
	       writer->gaps.items[writer->next_gap].key <= ts) {
		uint64_t gap = writer->gaps.items[writer->next_gap++].value;
		struct lm_perfetto_cpu *cpu = &writer->cpus[gap >> 32];
		put_held(writer);
		if (lm_bundle_size(&cpu->bundle))
			flush(writer, cpu);
		cpu->bundle.lost_events = true;
		if (gap & 1)
			flush(writer, cpu);
	}
}

void lm_perfetto_put_kernel_event(struct lm_perfetto *writer, const struct lm_event *event)
{
	if (event->flags & LM_EVENT_UNLISTED && event->kind != LM_EVENT_CPU_TASK &&
	    event->kind != LM_EVENT_BLOCKED_REASON)
		return;
	put_gaps(writer, event->ts);
	note_comms(writer, event);
	if (event->flags & LM_EVENT_COMPACT) {
		put_compact(writer, &writer->cpus[event->cpu], event);
		flush_if_full(writer, &writer->cpus[event->cpu]);
		return;
	}
	bool is_holdable = event->kind == LM_EVENT_WAKING || event->kind == LM_EVENT_BLOCKED_REASON;
	if (meets_held(writer, event, is_holdable))
		put_held(writer);
	if (is_holdable)
		writer->held[writer->held_count++] = *event;
	else
		put_placed(writer, event);
}

/* A process tree cannot name a thread without giving it a process; a rename can. */
static void name_lone_thread(struct lm_perfetto *writer, uint32_t utid)
{
	struct lm_plan *plan = writer->plan;
	const struct lm_threads *threads = &plan->trace->threads;
	lm_str name = threads->name[utid];
	if (threads->upid[utid] != LM_NONE || !name ||
	    lm_map_get(&writer->last_comms, utid, 0) == name)
		return;
	if (threads->end_ts[utid] != LM_NULL_I64 ||
	    lm_plan_holder(plan, threads->tid[utid]) != utid) {
		lm_plan_omit(plan, LM_OMIT_THREAD_NAMES, 1);
		return;
	}
	lm_kernel_record_fill_rename(&writer->record, plan, threads->tid[utid], name);
	lm_perfetto_put_record(writer, LM_MAX(plan->last_ts, writer->ties.end));
}

void lm_perfetto_finish_kernel(struct lm_perfetto *writer)
{
	put_held(writer);
	put_gaps(writer, INT64_MAX);
	for (uint32_t utid = 1; utid < writer->plan->trace->threads.table.count; utid++)
		name_lone_thread(writer, utid);
	for (size_t cpu = 0; cpu < LM_MOST_CPUS; cpu++)
		flush(writer, &writer->cpus[cpu]);
}

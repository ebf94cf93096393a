#include "export/kernel_record.h"

#include <stdlib.h>

#include "wire/marker_writer.h"

#define MOST_ENCODED_BYTES ((size_t)1 << 20)

struct remembered {
	uint32_t class_id, offset, size;
	bool is_generic;
};

void lm_kernel_record_deinit(struct lm_kernel_record *record)
{
	lm_arg_list_deinit(&record->fields);
	lm_buf_deinit(&record->scratch);
	lm_vec_for_each(struct lm_event_class, class, &record->classes)
		lm_vec_deinit(&class->places);
	lm_vec_deinit(&record->classes);
	lm_map_deinit(&record->class_ids);
	lm_buf_deinit(&record->encodings);
	free(record->memo);
}

/* Empties the record and makes it one of this event. */
static void start(struct lm_kernel_record *record, struct lm_plan *plan, lm_str name)
{
	static const struct lm_event_class unknown;
	lm_arg_list_clear(&record->fields);
	uint32_t at = lm_map_get(&record->class_ids, name, 0);
	if (at == LM_NONE) {
		at = (uint32_t)record->classes.count;
		struct lm_event_class *class = lm_vec_push(&record->classes);
		if (!lm_plan_kept(plan, class && lm_map_put(&record->class_ids, name, 0, at))) {
			record->class = &unknown;
			return;
		}
		class->name = lm_plan_text(plan, name);
		class->schema = lm_ftrace_schema_by_name(class->name);
		struct lm_ftrace_field field = { 0 };
		for (const char *cursor = class->schema ? class->schema->fields : "";
		     lm_ftrace_schema_next(&cursor, &field);) {
			class->has_symbols |= field.type == 'k';
			lm_plan_kept(plan, lm_vec_append(&class->places, field));
		}
		lm_print_fmt_init(&class->format, lm_kernel_rule_find(class->name));
	}
	record->class = &record->classes.items[at];
}

static void start_as(struct lm_kernel_record *record, struct lm_plan *plan, const char *name)
{
	if (record->class && lm_span_is(record->class->name, name))
		lm_arg_list_clear(&record->fields);
	else
		start(record, plan, lm_intern_text(plan->trace->strings, name));
}

static void put_number(struct lm_kernel_record *record, const char *field, int64_t value)
{
	lm_arg_put_integer(&record->fields, lm_span_of(field), LM_ARG_INT, value);
}

static void put_text(struct lm_kernel_record *record, const char *field, struct lm_span text)
{
	if (text.at)
		lm_arg_put_text(&record->fields, lm_span_of(field), LM_ARG_STRING, text);
}

/* Scheduling has no fields of its own in compact form, nor at the edges of a cut. And an event that
 * stood in for another, as sched_wakeup and sched_stat_iowait do, is written as what it meant. */
static void fill_scheduling(struct lm_kernel_record *record, struct lm_plan *plan,
			    const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	if (event->kind == LM_EVENT_SWITCH) {
		put_text(record, "prev_comm", lm_plan_text(plan, kernel->sched_switch.prev_comm));
		put_number(record, "prev_pid", kernel->sched_switch.prev_tid);
		put_number(record, "prev_prio", kernel->sched_switch.prev_prio);
		put_text(record, "prev_state", lm_plan_text(plan, kernel->sched_switch.prev_state));
		put_text(record, "next_comm", lm_plan_text(plan, kernel->sched_switch.next_comm));
		put_number(record, "next_pid", kernel->sched_switch.next_tid);
		put_number(record, "next_prio", kernel->sched_switch.next_prio);
	} else if (event->kind == LM_EVENT_WAKING) {
		if (!lm_span_is(record->class->name, "sched_waking"))
			start_as(record, plan, "sched_waking");
		put_text(record, "comm", lm_plan_text(plan, kernel->task.comm));
		put_number(record, "pid", kernel->task.tid);
		put_number(record, "prio", kernel->task.prio);
		put_number(record, "target_cpu", kernel->task.target_cpu);
	} else if (event->kind == LM_EVENT_BLOCKED_REASON) {
		start_as(record, plan, "sched_blocked_reason");
		put_number(record, "pid", kernel->blocked.tid);
		put_number(record, "io_wait", kernel->blocked.io_wait);
		put_text(record, "caller", lm_plan_text(plan, kernel->blocked.function));
	} else if (event->kind == LM_EVENT_TASK_FREE && !event->args) {
		put_text(record, "comm", lm_plan_text(plan, kernel->task.comm));
		put_number(record, "pid", kernel->task.tid);
	}
}

/* A reader of the output may learn too late that the writer was in a PID namespace. */
static int32_t host_pid(const struct lm_plan *plan, const struct lm_event *event)
{
	int32_t pid = event->kernel.marker.pid;
	if (!plan->has_inner_pids)
		return pid;
	uint32_t utid = lm_plan_holder(plan, event->tid);
	uint32_t upid = utid == LM_NONE ? LM_NONE : plan->trace->threads.upid[utid];
	if (!pid || upid == LM_NONE || pid != plan->listener.model->processes.items[upid].inner_pid)
		return pid;
	return plan->trace->processes.pid[upid];
}

/* The original text serves if there is one; a vendor's event has none. */
static void fill_marker(struct lm_kernel_record *record, struct lm_plan *plan,
			const struct lm_event *event)
{
	const struct lm_marker_event *payload = &event->kernel.marker;
	int32_t pid = host_pid(plan, event);
	if (event->flags & LM_EVENT_REWORDED || pid != payload->pid ||
	    !lm_span_is(record->class->name, "print"))
		start_as(record, plan, "print");
	if (lm_arg_find(&record->fields, lm_span_of("buf")))
		return;
	struct lm_marker marker = { payload->phase, pid, lm_plan_text(plan, payload->name),
				    lm_plan_text(plan, payload->track), payload->cookie };
	if (payload->phase == 'C')
		lm_marker_set_value(&marker, payload->value);
	record->scratch.size = 0;
	lm_plan_omit(plan, LM_OMIT_NAMES, !lm_marker_put(&record->scratch, &marker));
	put_text(record, "buf", lm_buf_span(&record->scratch));
}

static void finish(const struct lm_kernel_record *record, struct lm_plan *plan)
{
	lm_plan_kept(plan, !record->fields.failed && !record->scratch.failed);
}

static void fill(struct lm_kernel_record *record, struct lm_plan *plan,
		 const struct lm_event *event)
{
	start(record, plan, event->name);
	if (event->args && event->kind != LM_EVENT_SWITCH) {
		lm_source_args(plan->feed->source, event->args, &record->fields);
		lm_print_fmt_restore(&record->class->format, &record->fields);
	} else if (lm_span_is(record->class->name, "funcgraph_exit")) {
		/* trace-cmd prints a call and its return as one line. */
		put_text(record, "func", lm_plan_text(plan, event->kernel.section.name));
	}
	/* A cut gives a counter to its owner, where the thread that reported it may be gone. */
	if (event->flags & LM_EVENT_REWORDED && event->kind == LM_EVENT_GAUGE)
		put_number(record, "pid", event->kernel.gauge.subject);
	else if (event->flags & LM_EVENT_REWORDED && event->kind == LM_EVENT_RSS)
		put_number(record, "curr", true);
	else if (event->kind == LM_EVENT_MARKER)
		fill_marker(record, plan, event);
	else
		fill_scheduling(record, plan, event);
	finish(record, plan);
}

/* Bytes that decide all that `fill` gives; absent if there are none. */
static struct lm_span essence_of(const struct lm_plan *plan, const struct lm_event *event,
				 const struct lm_event_class *class)
{
	if (event->flags & (LM_EVENT_REWORDED | LM_EVENT_EARLY))
		return (struct lm_span){ 0 };
	if (event->kind == LM_EVENT_SWITCH || event->kind == LM_EVENT_WAKING ||
	    event->kind == LM_EVENT_BLOCKED_REASON)
		return (struct lm_span){ (const char *)&event->kernel + LM_PAYLOAD_OFFSET,
					 sizeof(event->kernel) - LM_PAYLOAD_OFFSET };
	if (class->has_symbols ||
	    (event->kind == LM_EVENT_MARKER && host_pid(plan, event) != event->kernel.marker.pid))
		return (struct lm_span){ 0 };
	return lm_source_field_bytes(plan->feed->source, event->args);
}

void lm_kernel_record_expect(struct lm_kernel_record *record, const struct lm_plan *plan,
			     const struct lm_event *event)
{
	uint32_t class_id = lm_map_get(&record->class_ids, event->name, 0);
	record->key.bytes.size = 0;
	if (class_id > UINT16_MAX || !record->memo)
		return;
	record->key = lm_memo_key((uint16_t)class_id,
				  essence_of(plan, event, &record->classes.items[class_id]));
	const struct lm_memo_slot *slot =
		&record->memo->slots[record->key.hash % LM_COUNT(record->memo->slots)];
	__builtin_prefetch(slot);
	__builtin_prefetch(slot->bytes + 64);
}

bool lm_kernel_record_recall(struct lm_kernel_record *record, struct lm_plan *plan,
			     const struct lm_event *event, struct lm_encoding *ret)
{
	struct remembered found;
	if (record->key.bytes.size &&
	    lm_memo_find(record->memo, &record->key, &found, sizeof(found))) {
		record->class = &record->classes.items[found.class_id];
		*ret = (struct lm_encoding){ { record->encodings.data + found.offset, found.size },
					     found.is_generic };
		return true;
	}
	record->changed_names = plan->export->omitted[LM_OMIT_NAMES];
	fill(record, plan, event);
	return false;
}

void lm_kernel_record_remember(struct lm_kernel_record *record, struct lm_plan *plan,
			       struct lm_encoding encoding)
{
	if (!record->memo || record->encodings.size > MOST_ENCODED_BYTES) {
		free(record->memo);
		record->encodings.size = 0;
		record->memo = calloc(1, sizeof(*record->memo));
		lm_plan_kept(plan, record->memo);
	}
	if (!record->key.bytes.size || plan->error.code ||
	    record->changed_names != plan->export->omitted[LM_OMIT_NAMES])
		return;
	struct remembered kept = { (uint32_t)(record->class - record->classes.items),
				   (uint32_t)record->encodings.size, (uint32_t)encoding.bytes.size,
				   encoding.is_generic };
	lm_buf_append(&record->encodings, encoding.bytes);
	if (lm_plan_kept(plan, !record->encodings.failed))
		lm_memo_keep(record->memo, &record->key, &kept, sizeof(kept));
}

void lm_kernel_record_fill_loss(struct lm_kernel_record *record, struct lm_plan *plan,
				const struct lm_stat_count *loss)
{
	start_as(record, plan, LM_LOSS_EVENT);
	put_text(record, "stat", lm_span_of(lm_stat_infos[loss->stat].name));
	put_number(record, "value", loss->value);
	if (loss->index != LM_NO_INDEX)
		put_number(record, "index", loss->index);
	if (loss->from != LM_UNKNOWN_TIME)
		put_number(record, "from", loss->from);
	if (loss->to != LM_UNKNOWN_TIME)
		put_number(record, "to", loss->to);
	finish(record, plan);
}

void lm_kernel_record_fill_rename(struct lm_kernel_record *record, struct lm_plan *plan,
				  int32_t tid, lm_str name)
{
	start_as(record, plan, "task_rename");
	put_number(record, "pid", tid);
	put_text(record, "newcomm", lm_plan_text(plan, name));
	finish(record, plan);
}

bool lm_plan_is_frequency(const struct lm_plan *plan, uint32_t track)
{
	return lm_span_is(lm_plan_text(plan, plan->trace->tracks.type[track]), "cpu_frequency");
}

void lm_kernel_record_fill_frequency(struct lm_kernel_record *record, struct lm_plan *plan,
				     uint32_t counter_row)
{
	const struct lm_counters *counters = &plan->trace->counters;
	start_as(record, plan, "cpu_frequency");
	put_number(record, "state", (int64_t)LM_MIN(counters->value[counter_row], UINT32_MAX));
	put_number(record, "cpu_id", plan->trace->tracks.cpu[counters->track_id[counter_row]]);
	finish(record, plan);
}

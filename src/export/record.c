#include "export/record.h"

#include "read/kernel.h"
#include "wire/marker_writer.h"

struct filler {
	struct lm_record *record;
	struct lm_plan *plan;
};

void lm_record_deinit(struct lm_record *record)
{
	lm_arg_list_deinit(&record->fields);
	lm_buf_deinit(&record->scratch);
}

static void rename_event(struct filler *filler, const char *name)
{
	if (lm_span_is(filler->record->name, name))
		return;
	filler->record->name = lm_span_of(name);
	lm_arg_list_clear(&filler->record->fields);
}

static void put_number(struct filler *filler, const char *field, int64_t value)
{
	lm_arg_put_integer(&filler->record->fields, lm_span_of(field), LM_ARG_INT, value);
}

static void put_text(struct filler *filler, const char *field, struct lm_span text)
{
	if (text.at)
		lm_arg_put_text(&filler->record->fields, lm_span_of(field), LM_ARG_STRING, text);
}

static void put_name(struct filler *filler, const char *field, lm_str name)
{
	put_text(filler, field, lm_plan_text(filler->plan, name));
}

static void fill_switch(struct filler *filler, const struct lm_kernel_event *kernel)
{
	put_name(filler, "prev_comm", kernel->sched_switch.prev_comm);
	put_number(filler, "prev_pid", kernel->sched_switch.prev_tid);
	put_number(filler, "prev_prio", kernel->sched_switch.prev_prio);
	put_name(filler, "prev_state", kernel->sched_switch.prev_state);
	put_name(filler, "next_comm", kernel->sched_switch.next_comm);
	put_number(filler, "next_pid", kernel->sched_switch.next_tid);
	put_number(filler, "next_prio", kernel->sched_switch.next_prio);
}

static void fill_task(struct filler *filler, const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	if (event->kind == LM_EVENT_WAKING)
		rename_event(filler, "sched_waking");
	put_name(filler, event->kind == LM_EVENT_TASK_RENAME ? "newcomm" : "comm",
		 kernel->task.comm);
	if (!kernel->task.old_comm)
		put_number(filler, "pid", kernel->task.tid);
	if (event->kind == LM_EVENT_TASK_NEW) {
		put_number(filler, "clone_flags", (int64_t)kernel->task.clone_flags);
	} else if (event->kind == LM_EVENT_WAKING || event->kind == LM_EVENT_WAKEUP) {
		put_number(filler, "prio", kernel->task.prio);
		put_number(filler, "target_cpu", kernel->task.target_cpu);
	}
}

static void fill_blocked_reason(struct filler *filler, const struct lm_kernel_event *kernel)
{
	filler->record->name = lm_span_of("sched_blocked_reason");
	lm_arg_list_clear(&filler->record->fields);
	put_number(filler, "pid", kernel->blocked.tid);
	put_number(filler, "io_wait", kernel->blocked.io_wait);
	put_name(filler, "caller", kernel->blocked.function);
}

/* A reader of the output may learn too late that the writer was in a PID namespace. */
static int32_t host_pid(const struct lm_plan *plan, const struct lm_event *event)
{
	int32_t pid = event->kernel.marker.pid;
	uint32_t utid = lm_map_get(&plan->holders, (uint32_t)event->tid, 0);
	uint32_t upid = utid == LM_NONE ? LM_NONE : plan->trace->threads.upid[utid];
	if (!pid || upid == LM_NONE || pid != plan->census.model->processes.items[upid].inner_pid)
		return pid;
	return plan->trace->processes.pid[upid];
}

/* The original text serves if there is one; a vendor's event has none. */
static void fill_marker(struct filler *filler, const struct lm_event *event)
{
	const struct lm_marker_event *payload = &event->kernel.marker;
	struct lm_record *record = filler->record;
	rename_event(filler, "print");
	int32_t pid = host_pid(filler->plan, event);
	if (event->flags & LM_EVENT_REWORDED || pid != payload->pid)
		lm_arg_list_clear(&record->fields);
	if (lm_arg_find(&record->fields, lm_span_of("buf")))
		return;
	struct lm_marker marker = { payload->phase, pid, lm_plan_text(filler->plan, payload->name),
				    lm_plan_text(filler->plan, payload->track), payload->cookie };
	if (payload->phase == 'C')
		lm_marker_set_value(&marker, payload->value);
	record->scratch.size = 0;
	lm_plan_omit(filler->plan, LM_OMIT_NAMES, !lm_marker_put(&record->scratch, &marker));
	put_text(filler, "buf", lm_buf_span(&record->scratch));
}

/* A field may go by another name in text than in the kernel. */
static void respell(struct filler *filler, const char *text_name, const char *name)
{
	const struct lm_arg *field = lm_arg_find(&filler->record->fields, lm_span_of(text_name));
	if (field && field->type != LM_ARG_STRING)
		put_number(filler, name, field->integer);
}

static void fill_gauge(struct filler *filler, const struct lm_gauge *gauge)
{
	if (gauge->scope == LM_SCOPE_OWNER)
		put_number(filler, "pid", gauge->subject);
	if (lm_span_is(filler->record->name, "cpu_frequency_limits")) {
		respell(filler, "min", "min_freq");
		respell(filler, "max", "max_freq");
	}
}

static void fill_section(struct filler *filler, const struct lm_section *section)
{
	struct lm_record *record = filler->record;
	const struct lm_arg *result = lm_arg_find(&record->fields, lm_span_of("ret"));
	if (lm_span_is(record->name, "workqueue_execute_start"))
		put_name(filler, "function", section->name);
	else if (lm_span_starts(record->name, "funcgraph_"))
		put_name(filler, "func", section->name);
	else if (lm_span_is(record->name, "softirq_entry"))
		put_name(filler, "action", section->name);
	else if (lm_span_is(record->name, "irq_handler_exit") && result &&
		 result->type == LM_ARG_STRING)
		put_number(filler, "ret", lm_span_is(result->text, "handled"));
}

static void fill_rss(struct filler *filler, const struct lm_kernel_event *kernel)
{
	put_number(filler, "member", kernel->rss.member);
	put_number(filler, "size", kernel->rss.bytes);
	if (kernel->rss.has_mm_id) {
		put_number(filler, "curr", kernel->rss.is_own);
		put_number(filler, "mm_id", kernel->rss.mm_id);
	}
}

static void fill_transaction(struct filler *filler, const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	put_number(filler, "debug_id", kernel->binder.id);
	if (event->kind == LM_EVENT_BINDER_RECEIVED)
		return;
	put_number(filler, "target_node", kernel->binder.node);
	put_number(filler, "to_proc", kernel->binder.to_pid);
	put_number(filler, "to_thread", kernel->binder.to_tid);
	put_number(filler, "reply", event->kind == LM_EVENT_BINDER_REPLY);
	put_number(filler, "code", kernel->binder.code);
	put_number(filler, "flags", kernel->binder.flags);
}

static void fill_payload(struct filler *filler, const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	switch (event->kind) {
	case LM_EVENT_SWITCH:
		fill_switch(filler, kernel);
		break;
	case LM_EVENT_WAKING:
	case LM_EVENT_WAKEUP:
	case LM_EVENT_TASK_NEW:
	case LM_EVENT_TASK_RENAME:
	case LM_EVENT_TASK_FREE:
		fill_task(filler, event);
		break;
	case LM_EVENT_BLOCKED_REASON:
		fill_blocked_reason(filler, kernel);
		break;
	case LM_EVENT_MARKER:
		fill_marker(filler, event);
		break;
	case LM_EVENT_SECTION_BEGIN:
	case LM_EVENT_SECTION_END:
		fill_section(filler, &kernel->section);
		break;
	case LM_EVENT_GAUGE:
		fill_gauge(filler, &kernel->gauge);
		break;
	case LM_EVENT_RSS:
		fill_rss(filler, kernel);
		break;
	case LM_EVENT_BINDER_CALL:
	case LM_EVENT_BINDER_REPLY:
	case LM_EVENT_BINDER_RECEIVED:
		fill_transaction(filler, event);
		break;
	case LM_EVENT_BINDER_BUFFER:
		respell(filler, "transaction", "debug_id");
		break;
	case LM_EVENT_BINDER_COMMAND:
	case LM_EVENT_BINDER_RETURN:
		put_number(filler, "cmd", kernel->binder.code);
		break;
	default:
		break;
	}
}

static struct filler start(struct lm_record *record, struct lm_plan *plan, struct lm_span name)
{
	record->name = name;
	lm_arg_list_clear(&record->fields);
	return (struct filler){ record, plan };
}

static void finish(const struct filler *filler)
{
	lm_plan_kept(filler->plan,
		     !filler->record->fields.failed && !filler->record->scratch.failed);
}

void lm_record_fill(struct lm_record *record, struct lm_plan *plan, const struct lm_event *event)
{
	struct filler filler = start(record, plan, lm_plan_text(plan, event->name));
	if (event->kind != LM_EVENT_SWITCH && !(event->flags & LM_EVENT_COMPACT))
		lm_source_args(plan->feed->source, event->args, &record->fields);
	fill_payload(&filler, event);
	finish(&filler);
}

void lm_record_fill_loss(struct lm_record *record, struct lm_plan *plan,
			 const struct lm_stat_count *loss)
{
	struct filler filler = start(record, plan, lm_span_of(LM_LOSS_EVENT));
	put_text(&filler, "stat", lm_span_of(lm_stat_infos[loss->stat].name));
	put_number(&filler, "value", loss->value);
	if (loss->index != LM_NO_INDEX)
		put_number(&filler, "index", loss->index);
	if (loss->from != LM_UNKNOWN_TIME)
		put_number(&filler, "from", loss->from);
	if (loss->to != LM_UNKNOWN_TIME)
		put_number(&filler, "to", loss->to);
	finish(&filler);
}

void lm_record_fill_rename(struct lm_record *record, struct lm_plan *plan, int32_t tid, lm_str name)
{
	struct filler filler = start(record, plan, lm_span_of("task_rename"));
	put_number(&filler, "pid", tid);
	put_name(&filler, "newcomm", name);
	finish(&filler);
}

bool lm_record_is_frequency(const struct lm_plan *plan, uint32_t track)
{
	return lm_span_is(lm_plan_text(plan, plan->trace->tracks.type[track]), "cpu_frequency");
}

void lm_record_fill_frequency(struct lm_record *record, struct lm_plan *plan, uint32_t counter_row)
{
	const struct lm_counters *counters = &plan->trace->counters;
	struct filler filler = start(record, plan, lm_span_of("cpu_frequency"));
	put_number(&filler, "state", (int64_t)LM_MIN(counters->value[counter_row], UINT32_MAX));
	put_number(&filler, "cpu_id", plan->trace->tracks.cpu[counters->track_id[counter_row]]);
	finish(&filler);
}

/* processes.c - what the recorder read from /proc: who is who, and how much memory each has. */
#include "read/kernel_labels.h"
#include "read/proto/reader.h"

#define KTHREADD_PID 2

/* A worker's name ends in whatever job it last did. */
static struct lm_span without_job(struct lm_span name)
{
	for (size_t i = 0; lm_span_starts(name, "kworker/") && i < name.size; i++)
		if (name.at[i] == '+' || name.at[i] == '-')
			return (struct lm_span){ name.at, i };
	return name;
}

static void emit_thread(struct lm_proto_pass *pass, int32_t tid, int32_t pid, lm_str name)
{
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_THREAD);
	event->tid = tid;
	event->pid = pid;
	event->name = name;
	event->thread.rank = LM_RANK_TREE;
}

/* A program that rewrote its arguments has them all in the first. */
static void read_command(struct lm_proto_pass *pass, struct lm_span process, bool is_kernel,
			 struct lm_event *event)
{
	struct lm_buf *joined = &pass->kernel.scratch;
	struct lm_span first = lm_pb_child(process, 3);
	size_t count = 0;
	struct lm_pb_field field;
	joined->size = 0;
	for (struct lm_pb pb = lm_pb_open(process); lm_pb_find(&pb, 3, &field);) {
		lm_buf_puts(joined, count++ ? " " : "");
		lm_buf_append(joined, field.bytes);
	}
	struct lm_span name = is_kernel ? without_job(first) : first;
	event->process.cmdline =
		lm_pass_intern(pass, name.size < first.size ? name : lm_buf_span(joined));
	event->name = lm_pass_intern(pass, count == 1 ? lm_span_split(&name, ' ') : name);
}

static void emit_process(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_clocks *clocks = &pass->reader->clocks;
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	if (!lm_pb_has(&record, 3))
		return;
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_PROCESS);
	event->pid = lm_pb_int32(&record, 1);
	event->process.parent_pid = lm_pb_int32(&record, 2);
	event->process.uid = lm_pb_has(&record, 5) ? lm_pb_int32(&record, 5) : -1;
	event->process.rank = LM_RANK_SYSTEM;
	int64_t start = lm_pb_int64(&record, 7);
	if (start && lm_clocks_convert(clocks, lm_clocks_get(clocks, 0, LM_CLOCK_BOOTTIME), &start))
		event->process.start_ts = start;
	event->process.starts_at_boot = lm_pb_has(&record, 7) && !lm_pb_uint(&record, 7);
	event->process.is_kernel = lm_pb_has(&record, 8) + !!lm_pb_uint(&record, 8);
	read_command(pass, message, event->process.parent_pid == KTHREADD_PID, event);
	if (lm_pb_uint(&record, 9))
		emit_thread(pass, event->pid, -1, event->process.cmdline);
}

void lm_proto_emit_process_tree(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 1, &field);)
		emit_process(pass, field.bytes);
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 2, &field);) {
		struct lm_pb_record thread;
		lm_pb_read(field.bytes, &thread);
		int32_t tid = lm_pb_int32(&thread, 1), pid = lm_pb_int32(&thread, 3);
		struct lm_span name = lm_pb_bytes(&thread, 2);
		emit_thread(pass, tid, pid,
			    lm_pass_intern(pass, tid == pid ? without_job(name) : name));
	}
}

static void emit_measures(struct lm_proto_pass *pass, struct lm_span process)
{
	enum {
		PID = 1,
		THREADS = 11
	};
	struct lm_pb pb = lm_pb_open(process);
	struct lm_pb_field field, tid;
	int32_t pid = lm_pb_find(&pb, PID, &field) ? (int32_t)field.value : 0;
	for (pb = lm_pb_open(process); lm_pb_next(&pb, &field);) {
		struct lm_pb thread = lm_pb_open(field.bytes);
		if (field.number == THREADS && lm_pb_find(&thread, 1, &tid))
			emit_thread(pass, (int32_t)tid.value, pid, LM_STR_NULL);
		if (field.number >= LM_COUNT(lm_process_measures) ||
		    !lm_process_measures[field.number].name)
			continue;
		struct lm_event *event = lm_pass_emit(pass, LM_EVENT_COUNTER);
		event->pid = pid;
		event->name = lm_label(&pass->kernel, lm_process_measures[field.number].name);
		event->counter.type =
			lm_label(&pass->kernel, lm_process_measures[field.number].type);
		event->counter.scope = LM_SCOPE_PROCESS;
		event->counter.value =
			(double)(int64_t)field.value * lm_process_measures[field.number].scale;
	}
}

void lm_proto_emit_process_stats(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 1, &field);)
		emit_measures(pass, field.bytes);
}

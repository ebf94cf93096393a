/* task_rules.c - scheduling, and the lives of tasks. */
#include "read/rules/rules.h"

RULE(sched_switch)
{
	event->kind = LM_EVENT_SWITCH;
	event->kernel.sched_switch.prev_comm = lm_kernel_intern(decoder, text(fields, 0));
	event->kernel.sched_switch.prev_tid = (int32_t)number(fields, 1);
	event->kernel.sched_switch.prev_prio = (int16_t)number(fields, 2);
	event->kernel.sched_switch.prev_state =
		lm_kernel_task_state(decoder, number(fields, 3), text(fields, 3));
	event->kernel.sched_switch.next_comm = lm_kernel_intern(decoder, text(fields, 4));
	event->kernel.sched_switch.next_tid = (int32_t)number(fields, 5);
	event->kernel.sched_switch.next_prio = (int16_t)number(fields, 6);
}

RULE(sched_waking)
{
	event->kind = LM_EVENT_WAKING;
	event->kernel.task.comm = lm_kernel_intern(decoder, text(fields, 0));
	event->kernel.task.tid = (int32_t)number(fields, 1);
	event->kernel.task.prio = (int16_t)number(fields, 2);
	event->kernel.task.target_cpu = (int16_t)number(fields, 3);
}

RULE(sched_wakeup)
{
	sched_waking(decoder, fields, event);
	event->kind = LM_EVENT_WAKEUP;
}

RULE(blocked_reason)
{
	event->kind = LM_EVENT_BLOCKED_REASON;
	event->kernel.blocked.tid = (int32_t)number(fields, 0);
	event->kernel.blocked.io_wait = number(fields, 1);
	event->kernel.blocked.function = lm_kernel_intern(decoder, text(fields, 2));
}

RULE(stat_iowait)
{
	blocked_reason(decoder, fields, event);
	event->kernel.blocked.io_wait = true;
}

RULE(task_new)
{
	event->kind = LM_EVENT_TASK_NEW;
	event->kernel.task.tid = (int32_t)number(fields, 0);
	event->kernel.task.comm = lm_kernel_intern(decoder, text(fields, 1));
	/* The kernel prints the flags in hexadecimal without saying so. */
	if (!lm_span_to_hex(text(fields, 2), &event->kernel.task.clone_flags))
		event->kernel.task.clone_flags = (uint64_t)number(fields, 2);
}

RULE(task_rename)
{
	event->kind = LM_EVENT_TASK_RENAME;
	event->kernel.task.tid = (int32_t)number(fields, 0);
	event->kernel.task.comm = lm_kernel_intern(decoder, text(fields, 1));
	if (event->kernel.task.tid)
		return;
	/* Some kernels leave the pid out, though a thread can rename any other of its process. */
	event->kernel.task.tid = event->tid;
	event->kernel.task.old_comm = lm_kernel_intern(decoder, text(fields, 2));
}

RULE(task_exit)
{
	event->kind = LM_EVENT_TASK_EXIT;
}

RULE(task_free)
{
	event->kind = LM_EVENT_TASK_FREE;
	event->kernel.task.tid = (int32_t)number(fields, 0);
	event->kernel.task.comm = lm_kernel_intern(decoder, text(fields, 1));
}

#define WAKING_EVENT \
	{ "comm", "+pid", "prio", "target_cpu" }, \
		"comm={comm} pid={pid} prio={prio} target_cpu={target_cpu:3}"

const struct lm_kernel_rule lm_task_rules[] = {
	{ "sched_switch",
	  sched_switch,
	  { "prev_comm", "+prev_pid", "prev_prio", "+prev_state", "next_comm", "+next_pid",
	    "next_prio" },
	  "prev_comm={prev_comm} prev_pid={prev_pid} prev_prio={prev_prio} prev_state={prev_state} "
	  "==> next_comm={next_comm} next_pid={next_pid} next_prio={next_prio}",
	  .repeats = true },
	{ "sched_waking", sched_waking, WAKING_EVENT, .repeats = true },
	{ "sched_wakeup", sched_wakeup, WAKING_EVENT, .repeats = true },
	{ "sched_blocked_reason",
	  blocked_reason,
	  { "+pid", "+io_wait", "caller" },
	  "pid={pid} iowait={io_wait} caller={caller}",
	  .repeats = true },
	{ "sched_stat_iowait", stat_iowait, { "+pid" } },
	{ "task_newtask",
	  task_new,
	  { "+pid", "comm", "+clone_flags" },
	  "pid={pid} comm={comm} clone_flags={clone_flags:x} oom_score_adj={oom_score_adj}" },
	{ "task_rename", task_rename, { "pid", "+newcomm", "oldcomm" } },
	{ "sched_process_exit", task_exit },
	{ "sched_process_free", task_free, { "+pid", "comm" } },
	{ 0 },
};

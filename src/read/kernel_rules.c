/* kernel_rules.c - the tracepoints that lagmap understands. Slots follow the table at the end. */
#include "read/kernel_labels.h"

#define RULE(name) \
	static void name(struct lm_kernel_decoder *decoder __attribute__((unused)), \
			 const struct lm_kernel_fields *fields __attribute__((unused)), \
			 struct lm_event *event)

static bool has(const struct lm_kernel_fields *fields, unsigned slot)
{
	return fields->present >> slot & 1;
}

static int64_t number(const struct lm_kernel_fields *fields, unsigned slot)
{
	return has(fields, slot) ? fields->numbers[slot] : 0;
}

static struct lm_span text(const struct lm_kernel_fields *fields, unsigned slot)
{
	return has(fields, slot) ? fields->texts[slot] : (struct lm_span){ 0 };
}

/* Scheduling and the lives of tasks. */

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
	/* Newer kernels leave the pid out. */
	event->kernel.task.tid = has(fields, 0) ? (int32_t)number(fields, 0) : event->tid;
	event->kernel.task.comm = lm_kernel_intern(decoder, text(fields, 1));
}

RULE(task_free)
{
	event->kind = LM_EVENT_TASK_FREE;
	event->kernel.task.tid = (int32_t)number(fields, 0);
	event->kernel.task.comm = lm_kernel_intern(decoder, text(fields, 1));
}

/* Markers, and vendors' events that stand for them. */

RULE(print)
{
	lm_kernel_marker(decoder, text(fields, 0), event);
}

static void mark(struct lm_kernel_decoder *decoder, const struct lm_kernel_fields *fields,
		 char phase, struct lm_event *event)
{
	if (!phase || !strchr("BECI", phase)) {
		lm_stats_count(&decoder->source->stats, LM_STAT_BAD_MARKERS);
		return;
	}
	event->kind = LM_EVENT_MARKER;
	event->kernel.marker = (struct lm_marker_event){
		.phase = phase,
		.pid = (int32_t)number(fields, 0),
		.name = phase == 'E' ? LM_STR_NULL : lm_kernel_intern(decoder, text(fields, 1)),
		.value = phase == 'C' ? (double)number(fields, 3) : 0,
	};
}

RULE(vendor_mark)
{
	char phase = (char)number(fields, 2);
	if (!phase && has(fields, 4))
		phase = number(fields, 4) ? 'B' : 'E';
	mark(decoder, fields, phase, event);
}

/* This driver gives the tid as the pid, which matters only to counters. */
RULE(dpu_mark)
{
	vendor_mark(decoder, fields, event);
	if (event->kernel.marker.phase != 'C')
		event->kernel.marker.pid = 0;
}

RULE(zero_mark)
{
	int64_t flag = number(fields, 2);
	mark(decoder, fields, flag & 1 ? 'B' : flag & 2 ? 'E' : flag & 4 ? 'C' : '\0', event);
}

/* Gauges. */

static void gauge(struct lm_kernel_decoder *decoder, struct lm_event *event, const char *type,
		  lm_str name, double value)
{
	event->kind = LM_EVENT_GAUGE;
	event->kernel.gauge = (struct lm_gauge){
		.name = name,
		.type = lm_label(decoder, type),
		.scope = LM_SCOPE_GLOBAL,
		.value = value,
	};
}

static void cpu_gauge(struct lm_kernel_decoder *decoder, struct lm_event *event, const char *type,
		      lm_str name, int64_t cpu, int64_t value)
{
	if (cpu < 0 || cpu >= LM_MOST_CPUS)
		return;
	gauge(decoder, event, type, name, (uint32_t)value);
	event->kernel.gauge.scope = LM_SCOPE_CPU;
	event->kernel.gauge.subject = (int32_t)cpu;
}

RULE(cpu_frequency)
{
	cpu_gauge(decoder, event, "cpu_frequency", lm_label(decoder, "cpufreq"), number(fields, 1),
		  number(fields, 0));
}

RULE(cpu_idle)
{
	cpu_gauge(decoder, event, "cpu_idle", lm_label(decoder, "cpuidle"), number(fields, 1),
		  number(fields, 0));
}

RULE(cpu_frequency_limits)
{
	int64_t cpu = number(fields, 2);
	if (has(fields, 1))
		cpu_gauge(decoder, event, "cpu_max_frequency_limit",
			  lm_label_number(decoder, "Cpu % Max Freq Limit", (uint64_t)cpu), cpu,
			  number(fields, 1));
	if (has(fields, 0))
		cpu_gauge(decoder, lm_kernel_follow(decoder, event), "cpu_min_frequency_limit",
			  lm_label_number(decoder, "Cpu % Min Freq Limit", (uint64_t)cpu), cpu,
			  number(fields, 0));
}

static void named_gauge(struct lm_kernel_decoder *decoder, const struct lm_kernel_fields *fields,
			struct lm_event *event, const char *type, const char *pattern)
{
	if (has(fields, 1))
		gauge(decoder, event, type, lm_label_text(decoder, pattern, text(fields, 0)),
		      (double)number(fields, 1));
}

RULE(clock_rate)
{
	named_gauge(decoder, fields, event, "clock_frequency", "% Frequency");
}

RULE(clock_state)
{
	named_gauge(decoder, fields, event, "clock_state", "% State");
}

RULE(temperature)
{
	named_gauge(decoder, fields, event, "thermal_temperature", "% Temperature");
}

RULE(cooling_device)
{
	named_gauge(decoder, fields, event, "cooling_device_counter", "% Cooling Device");
}

RULE(device_frequency)
{
	struct lm_span device = text(fields, 0);
	const char *own = lm_span_find(device, "devfreq_");
	if (own)
		device = lm_span_after(device, (size_t)(own - device.at) + strlen("devfreq_"));
	gauge(decoder, event, "linux_device_frequency", lm_label_text(decoder, "devfreq_%", device),
	      (double)number(fields, 1));
}

RULE(gpu_frequency)
{
	gauge(decoder, event, "gpu_frequency", lm_label(decoder, "gpufreq"),
	      (double)number(fields, 0));
}

RULE(oom_score)
{
	gauge(decoder, event, "oom_score_adj", lm_label(decoder, "oom_score_adj"),
	      (int16_t)number(fields, 1));
	event->kernel.gauge.scope = LM_SCOPE_OWNER;
	event->kernel.gauge.subject = (int32_t)number(fields, 0);
}

RULE(rss_stat)
{
	static const char *const members[] = { "MM_FILEPAGES", "MM_ANONPAGES", "MM_SWAPENTS",
					       "MM_SHMEMPAGES" };
	event->kind = LM_EVENT_RSS;
	event->kernel.rss.member = (uint32_t)number(fields, 0);
	for (uint32_t i = 0; text(fields, 0).size && i < LM_COUNT(members); i++)
		if (lm_span_is(text(fields, 0), members[i]))
			event->kernel.rss.member = i;
	event->kernel.rss.bytes = number(fields, 1);
	event->kernel.rss.is_own = number(fields, 2);
	event->kernel.rss.mm_id = (uint32_t)number(fields, 3);
	event->kernel.rss.has_mm_id = has(fields, 2) && has(fields, 3);
}

/* Sections: work that the kernel begins and ends. */

static void section(struct lm_event *event, enum lm_event_kind kind, lm_str name, lm_str category)
{
	event->kind = (uint8_t)kind;
	event->kernel.section.name = name;
	event->kernel.section.category = category;
}

/* A begin if it has a name, else an end. */
static void interrupt(struct lm_kernel_decoder *decoder, struct lm_event *event, bool is_soft,
		      lm_str name)
{
	section(event, name ? LM_EVENT_SECTION_BEGIN : LM_EVENT_SECTION_END, name,
		lm_label(decoder, "irq"));
	event->kernel.section.track =
		lm_label_number(decoder, is_soft ? "SoftIrq Cpu %" : "Irq Cpu %", event->cpu);
	event->kernel.section.track_type = lm_label(decoder, is_soft ? "cpu_softirq" : "cpu_irq");
}

RULE(irq_entry)
{
	interrupt(decoder, event, false, lm_label_text(decoder, "IRQ (%)", text(fields, 0)));
}

RULE(irq_exit)
{
	interrupt(decoder, event, false, LM_STR_NULL);
}

RULE(softirq_entry)
{
	static const char *const actions[] = { "HI",	  "TIMER",	  "NET_TX",  "NET_RX",
					       "BLOCK",	  "BLOCK_IOPOLL", "TASKLET", "SCHED",
					       "HRTIMER", "RCU" };
	uint64_t vector = (uint64_t)number(fields, 0);
	if (vector < LM_COUNT(actions))
		interrupt(decoder, event, true, lm_label(decoder, actions[vector]));
}

RULE(softirq_exit)
{
	interrupt(decoder, event, true, LM_STR_NULL);
}

RULE(work_start)
{
	struct lm_span symbol = text(fields, 0);
	lm_str name = symbol.size ? lm_kernel_intern(decoder, symbol)
				  : lm_label_number(decoder, "0x%", (uint64_t)number(fields, 0));
	section(event, LM_EVENT_SECTION_BEGIN, name, lm_label(decoder, "workqueue"));
}

RULE(work_end)
{
	section(event, LM_EVENT_SECTION_END, LM_STR_NULL, lm_label(decoder, "workqueue"));
}

RULE(direct_reclaim)
{
	section(event, LM_EVENT_SECTION_BEGIN, lm_label(decoder, "mm_vmscan_direct_reclaim"), 0);
}

RULE(memcg_reclaim)
{
	section(event, LM_EVENT_SECTION_BEGIN, lm_label(decoder, "mm_vmscan_memcg_reclaim"), 0);
}

RULE(shrink_slab)
{
	section(event, LM_EVENT_SECTION_BEGIN, lm_label(decoder, "mm_vmscan_shrink_slab"), 0);
}

RULE(secure_call)
{
	section(event, LM_EVENT_SECTION_BEGIN,
		lm_label_number(decoder, "scm id=0x%", (uint64_t)number(fields, 0)), 0);
}

RULE(section_end)
{
	section(event, LM_EVENT_SECTION_END, LM_STR_NULL, LM_STR_NULL);
}

/* An instant named after the event, on the thread it is about. */
RULE(signal_event)
{
	section(event, LM_EVENT_SECTION_INSTANT, event->name, LM_STR_NULL);
	event->kernel.section.tid = has(fields, 0) ? (int32_t)number(fields, 0) : event->tid;
}

RULE(oom_kill)
{
	signal_event(decoder, fields, event);
	event->kernel.section.name = lm_label(decoder, "mem.oom_kill");
}

/* Binder. */

RULE(binder_transaction)
{
	event->kind = number(fields, 4) == 1 ? LM_EVENT_BINDER_REPLY : LM_EVENT_BINDER_CALL;
	event->kernel.binder.id = (int32_t)number(fields, 0);
	event->kernel.binder.node = (int32_t)number(fields, 1);
	event->kernel.binder.to_pid = (int32_t)number(fields, 2);
	event->kernel.binder.to_tid = (int32_t)number(fields, 3);
	event->kernel.binder.code = (uint32_t)number(fields, 5);
	event->kernel.binder.flags = (uint32_t)number(fields, 6);
}

RULE(binder_received)
{
	event->kind = LM_EVENT_BINDER_RECEIVED;
	event->kernel.binder.id = (int32_t)number(fields, 0);
}

RULE(binder_buffer)
{
	event->kind = LM_EVENT_BINDER_BUFFER;
	event->kernel.binder_buffer.data_size = (uint64_t)number(fields, 0);
	event->kernel.binder_buffer.offsets_size = (uint64_t)number(fields, 1);
}

RULE(binder_command)
{
	event->kind = LM_EVENT_BINDER_COMMAND;
	event->kernel.binder.code = (uint32_t)number(fields, 0);
}

RULE(binder_return)
{
	event->kind = LM_EVENT_BINDER_RETURN;
	event->kernel.binder.code = (uint32_t)number(fields, 0);
}

RULE(binder_lock)
{
	event->kind = LM_EVENT_BINDER_LOCK;
}

RULE(binder_locked)
{
	event->kind = LM_EVENT_BINDER_LOCKED;
}

RULE(binder_unlock)
{
	event->kind = LM_EVENT_BINDER_UNLOCK;
}

/* How a converted trace tells of what its original had lost. */
RULE(inherited_loss)
{
	for (enum lm_stat stat = 0; stat < LM_STATS; stat++) {
		if (!lm_span_is(text(fields, 0), lm_stat_infos[stat].name) || number(fields, 1) < 0)
			continue;
		struct lm_stat_count count = {
			.stat = stat,
			.index = has(fields, 2) ? (int32_t)number(fields, 2) : LM_NO_INDEX,
			.value = number(fields, 1),
			.from = has(fields, 3) ? number(fields, 3) : LM_UNKNOWN_TIME,
			.to = has(fields, 4) ? number(fields, 4) : LM_UNKNOWN_TIME,
		};
		lm_stats_add_range(&decoder->source->stats, count);
	}
	event->kind = LM_EVENT_OTHER;
}

#define TYPED_MARK "pid", "trace_name", "trace_type", "value", "trace_begin"

static const struct lm_kernel_rule rules[] = {
	{ "sched_switch",
	  sched_switch,
	  { "prev_comm", "prev_pid", "prev_prio", "prev_state", "next_comm", "next_pid",
	    "next_prio" },
	  0x2a },
	{ "sched_waking", sched_waking, { "comm", "pid", "prio", "target_cpu" }, 0x2 },
	{ "sched_wakeup", sched_wakeup, { "comm", "pid", "prio", "target_cpu" }, 0x2 },
	{ "sched_blocked_reason", blocked_reason, { "pid", "io_wait|iowait", "caller" }, 0x3 },
	{ "sched_stat_iowait", stat_iowait, { "pid" }, 0x1 },
	{ "task_newtask", task_new, { "pid", "comm", "clone_flags" }, 0x5 },
	{ "task_rename", task_rename, { "pid", "newcomm" }, 0x2 },
	{ "sched_process_free", task_free, { "pid", "comm" }, 0x1 },

	{ "print", print, { "buf" } },
	{ "tracing_mark_write", vendor_mark, { TYPED_MARK } },
	{ "sde_tracing_mark_write", vendor_mark, { TYPED_MARK } },
	{ "samsung_tracing_mark_write", vendor_mark, { TYPED_MARK } },
	{ "g2d_tracing_mark_write", vendor_mark, { "pid", "name", "type", "value" } },
	{ "mali_tracing_mark_write", vendor_mark, { "pid", "name", "type", "value" } },
	{ "lwis_tracing_mark_write", vendor_mark, { "pid", "func_name", "type", "value" } },
	{ "dpu_tracing_mark_write", dpu_mark, { "pid", "name", "type", "value" } },
	{ "zero", zero_mark, { "pid", "name", "flag", "value" } },

	{ "cpu_frequency", cpu_frequency, { "state", "cpu_id" }, 0x3 },
	{ "cpu_idle", cpu_idle, { "state", "cpu_id" }, 0x3 },
	{ "cpu_frequency_limits",
	  cpu_frequency_limits,
	  { "min_freq|min", "max_freq|max", "cpu_id" },
	  0x4 },
	{ "clock_set_rate", clock_rate, { "name", "state" } },
	{ "clock_enable", clock_state, { "name", "state" } },
	{ "clock_disable", clock_state, { "name", "state" } },
	{ "thermal_temperature", temperature, { "thermal_zone", "temp" } },
	{ "cdev_update", cooling_device, { "type", "target" } },
	{ "devfreq_frequency", device_frequency, { "dev_name", "freq" } },
	{ "gpu_frequency", gpu_frequency, { "state" } },
	{ "oom_score_adj_update", oom_score, { "pid", "oom_score_adj" }, 0x3 },
	{ "rss_stat", rss_stat, { "member|type", "size", "curr", "mm_id" }, 0x3 },
	{ "rss_stat_throttled", rss_stat, { "member", "size", "curr", "mm_id" }, 0x3 },

	{ "irq_handler_entry", irq_entry, { "name" } },
	{ "irq_handler_exit", irq_exit },
	{ "softirq_entry", softirq_entry, { "vec" }, 0x1 },
	{ "softirq_exit", softirq_exit },
	{ "workqueue_execute_start", work_start, { "function" } },
	{ "workqueue_execute_end", work_end },
	{ "mm_vmscan_direct_reclaim_begin", direct_reclaim },
	{ "mm_vmscan_direct_reclaim_end", section_end },
	{ "mm_vmscan_memcg_reclaim_begin", memcg_reclaim },
	{ "mm_vmscan_memcg_reclaim_end", section_end },
	{ "mm_shrink_slab_start", shrink_slab },
	{ "mm_shrink_slab_end", section_end },
	{ "scm_call_start", secure_call, { "x0" } },
	{ "scm_call_end", section_end },
	{ "signal_generate", signal_event, { "pid" } },
	{ "signal_deliver", signal_event },
	{ "mark_victim", oom_kill, { "pid" } },

	{ "binder_transaction",
	  binder_transaction,
	  { "debug_id|transaction", "target_node|dest_node", "to_proc|dest_proc",
	    "to_thread|dest_thread", "reply", "code", "flags" },
	  0x51 },
	{ "binder_transaction_received", binder_received, { "debug_id|transaction" }, 0x1 },
	{ "binder_transaction_alloc_buf", binder_buffer, { "data_size", "offsets_size" } },
	{ "binder_command", binder_command, { "cmd" }, 0x1 },
	{ "binder_return", binder_return, { "cmd" }, 0x1 },
	{ "binder_lock", binder_lock },
	{ "binder_locked", binder_locked },
	{ "binder_unlock", binder_unlock },

	{ "lagmap_loss", inherited_loss, { "stat", "value", "index", "from", "to" }, 0x3 },
};

const struct lm_kernel_rule *lm_kernel_rule_find(struct lm_span event)
{
	for (size_t i = 0; i < LM_COUNT(rules); i++)
		if (lm_span_is(event, rules[i].event))
			return &rules[i];
	return NULL;
}

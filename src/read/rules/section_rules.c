/* section_rules.c - work that the kernel begins and ends. */
#include "read/rules/rules.h"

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

RULE(timer_entry)
{
	interrupt(decoder, event, false, lm_label(decoder, "IRQ (LocalTimer)"));
}

RULE(irq_exit)
{
	interrupt(decoder, event, false, LM_STR_NULL);
}

static const char *const irq_results[] = { "unhandled", "handled", NULL };
static const char *const softirqs[] = { "HI",	   "TIMER",	   "NET_TX",  "NET_RX",
					"BLOCK",   "BLOCK_IOPOLL", "TASKLET", "SCHED",
					"HRTIMER", "RCU",	   NULL };

RULE(softirq_entry)
{
	uint64_t vector = (uint64_t)number(fields, 0);
	if (vector < LM_COUNT(softirqs) - 1)
		interrupt(decoder, event, true, lm_label(decoder, softirqs[vector]));
}

RULE(softirq_exit)
{
	interrupt(decoder, event, true, LM_STR_NULL);
}

static lm_str symbol(struct lm_kernel_decoder *decoder, const struct lm_kernel_fields *fields)
{
	return text(fields, 0).size ? lm_kernel_intern(decoder, text(fields, 0))
				    : lm_label_number(decoder, "0x%", (uint64_t)number(fields, 0));
}

/* All CPUs share the idle thread's tid, so its calls go by CPU. */
RULE(call_entry)
{
	section(event, LM_EVENT_SECTION_BEGIN, symbol(decoder, fields), LM_STR_NULL);
	event->kernel.section.is_threads = event->tid;
	event->kernel.section.track =
		event->tid ? lm_label(decoder, "Funcgraph")
			   : lm_label_number(decoder, "swapper% -funcgraph", event->cpu);
	event->kernel.section.track_type =
		lm_label(decoder, event->tid ? "thread_funcgraph" : "cpu_funcgraph");
}

RULE(call_exit)
{
	call_entry(decoder, fields, event);
	event->kind = LM_EVENT_SECTION_END;
	if (!has(fields, 0))
		event->kernel.section.name = LM_STR_NULL;
}

RULE(work_start)
{
	section(event, LM_EVENT_SECTION_BEGIN, symbol(decoder, fields),
		lm_label(decoder, "workqueue"));
}

RULE(work_end)
{
	section(event, LM_EVENT_SECTION_END, LM_STR_NULL, lm_label(decoder, "workqueue"));
}

/* An end names its section, or one whose begin is not in the trace would close a marker's. */
#define SECTION(rule, name) \
	RULE(rule) \
	{ \
		section(event, LM_EVENT_SECTION_BEGIN, lm_label(decoder, name), LM_STR_NULL); \
	} \
	RULE(rule##_end) \
	{ \
		section(event, LM_EVENT_SECTION_END, lm_label(decoder, name), LM_STR_NULL); \
	}

SECTION(direct_reclaim, "mm_vmscan_direct_reclaim")
SECTION(memcg_reclaim, "mm_vmscan_memcg_reclaim")
SECTION(shrink_slab, "mm_vmscan_shrink_slab")
SECTION(fence_wait, "dma_fence_wait")
SECTION(cma_alloc, "mm_cma_alloc")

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

/* Older kernels do not say when it ends, nor which area it is from. */
RULE(contiguous_alloc)
{
	if (decoder->version ? decoder->version >= 5010 : has(fields, 0))
		cma_alloc(decoder, fields, event);
}

/* A transfer reports each of its messages, and then one result. */
RULE(bus_message)
{
	if (!number(fields, 1))
		section(event, LM_EVENT_SECTION_BEGIN,
			lm_label_number(decoder, "i2c-%", (uint64_t)number(fields, 0)), 0);
}

RULE(bus_result)
{
	section(event, LM_EVENT_SECTION_END,
		lm_label_number(decoder, "i2c-%", (uint64_t)number(fields, 0)), 0);
}

RULE(probe)
{
	static const uint8_t kinds[] = { LM_EVENT_SECTION_BEGIN, LM_EVENT_SECTION_END,
					 LM_EVENT_SECTION_INSTANT };
	uint64_t kind = (uint64_t)number(fields, 1) - 1;
	if (kind >= LM_COUNT(kinds))
		return;
	section(event, kinds[kind], lm_kernel_intern(decoder, text(fields, 0)), 0);
	event->kernel.section.tid = event->tid;
}

/* The return from a signal handler never returns itself. */
static void syscall_section(struct lm_kernel_decoder *decoder, struct lm_event *event,
			    enum lm_event_kind kind, lm_str name)
{
	if (kind == LM_EVENT_SECTION_BEGIN && name == lm_label(decoder, "sys_rt_sigreturn"))
		kind = LM_EVENT_SECTION_INSTANT;
	if (!name)
		return;
	section(event, kind, name, LM_STR_NULL);
	event->kernel.section.tid = event->tid;
}

RULE(syscall_entry)
{
	syscall_section(decoder, event, LM_EVENT_SECTION_BEGIN,
			lm_label_syscall(decoder, (uint64_t)number(fields, 0)));
}

RULE(syscall_exit)
{
	syscall_section(decoder, event, LM_EVENT_SECTION_END,
			lm_label_syscall(decoder, (uint64_t)number(fields, 0)));
}

/* sys_enter_read and sys_exit_read */
RULE(named_syscall)
{
	struct lm_span call = lm_str_span(decoder->source->strings, event->name);
	bool is_exit = lm_span_skip(&call, "sys_exit_");
	if (is_exit || lm_span_skip(&call, "sys_enter_"))
		syscall_section(decoder, event,
				is_exit ? LM_EVENT_SECTION_END : LM_EVENT_SECTION_BEGIN,
				lm_label_text(decoder, "sys_%", call));
}

/* For an event that is declared only for its print format. */
RULE(listed)
{
	event->kind = LM_EVENT_OTHER;
}

const struct lm_kernel_rule lm_section_rules[] = {
	{ "irq_handler_entry", irq_entry, { "name" }, "irq={irq} name={name}" },
	{ "irq_handler_exit", irq_exit, { 0 }, "irq={irq} ret={ret:s}", irq_results },
	{ "local_timer_entry", timer_entry },
	{ "local_timer_exit", irq_exit },
	{ "softirq_entry", softirq_entry, { "+vec" }, "vec={vec} [action={vec:s}]", softirqs },
	{ "softirq_exit", softirq_exit, { 0 }, "vec={vec} [action={vec:s}]", softirqs },
	{ "workqueue_execute_start",
	  work_start,
	  { "function" },
	  "work struct {work:x}: function {function:#}" },
	{ "workqueue_execute_end", work_end, { 0 }, "work struct {work:x}: function {function:#}" },
	{ "workqueue_activate_work", listed, { 0 }, "work struct {work:x} ..." },
	{ "mm_vmscan_direct_reclaim_begin", direct_reclaim },
	{ "mm_vmscan_direct_reclaim_end", direct_reclaim_end },
	{ "mm_vmscan_memcg_reclaim_begin", memcg_reclaim },
	{ "mm_vmscan_memcg_reclaim_end", memcg_reclaim_end },
	{ "mm_shrink_slab_start", shrink_slab },
	{ "mm_shrink_slab_end", shrink_slab_end },
	{ "scm_call_start", secure_call, { "x0" }, "func id={x0:#} {args} ..." },
	{ "scm_call_end", section_end },
	{ "signal_generate", signal_event, { "pid" } },
	{ "signal_deliver", signal_event },
	{ "mark_victim", oom_kill, { "pid" } },
	{ "dma_fence_wait_start", fence_wait },
	{ "dma_fence_wait_end", fence_wait_end },
	{ "cma_alloc_start", contiguous_alloc, { "name" } },
	{ "cma_alloc_info|cma_alloc_finish", cma_alloc_end },
	{ "i2c_read|i2c_write",
	  bus_message,
	  { "adapter_nr", "msg_nr" },
	  "i2c-{adapter_nr} #{msg_nr} ..." },
	{ "i2c_reply", listed, { 0 }, "i2c-{adapter_nr} #{msg_nr} ..." },
	{ "i2c_result", bus_result, { "adapter_nr" }, "i2c-{adapter_nr} ..." },
	{ "kprobe_event", probe, { "name", "type" } },
	{ "funcgraph_entry", call_entry, { "func" }, "func={func:#} ..." },
	{ "funcgraph_exit", call_exit, { "func" }, "func={func:#} ..." },
	{ "sys_enter", syscall_entry, { "id" }, "NR {id} {args}" },
	{ "sys_exit", syscall_exit, { "id" }, "NR {id} = {ret}" },
	{ "sys_enter_*|sys_exit_*", named_syscall },
	{ 0 },
};

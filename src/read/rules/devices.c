/* devices.c - what drivers report of the whole machine: suspend, wake locks, shared buffers, GPU
 * memory and the scheduler's view of a CPU. */
#include "read/rules/rules.h"

static struct lm_lane_event *lane(struct lm_kernel_decoder *decoder, struct lm_event *event,
				  enum lm_lane_step step, const char *type, lm_str track)
{
	event->kind = LM_EVENT_LANE;
	event->kernel.lane = (struct lm_lane_event){ .type = lm_label(decoder, type),
						     .track = track,
						     .name = track,
						     .step = (uint8_t)step };
	return &event->kernel.lane;
}

struct lm_event *lm_kernel_follow_gauge(struct lm_kernel_decoder *decoder,
					const struct lm_event *event, const char *type, lm_str name,
					double value)
{
	struct lm_event *copy = lm_kernel_follow(decoder, event);
	copy->kind = LM_EVENT_GAUGE;
	copy->kernel.gauge = (struct lm_gauge){ .name = name,
						.type = lm_label(decoder, type),
						.scope = LM_SCOPE_GLOBAL,
						.value = value };
	return copy;
}

static void suspend_step(struct lm_kernel_decoder *decoder, struct lm_event *event, bool is_start,
			 lm_str name)
{
	struct lm_lane_event *step =
		lane(decoder, event, is_start ? LM_LANE_STEP_BEGIN : LM_LANE_STEP_END,
		     "suspend_resume", lm_label(decoder, "Suspend/Resume Latency"));
	step->name = name;
	step->cookie = name;
}

/* Text has "action[value] begin", and the other formats a number for the last. */
RULE(suspend_resume)
{
	struct lm_span action = text(fields, 0);
	action = lm_span_split(&action, '\0');
	bool is_start = number(fields, 2) || lm_span_is(text(fields, 2), "begin");
	/* One CPU stops the clock, and any may start it again. */
	int32_t value = lm_span_is(action, "timekeeping_freeze") ? 0 : (int32_t)number(fields, 1);
	struct lm_strings *strings = decoder->source->strings;
	suspend_step(decoder, event, is_start,
		     lm_intern_printf(strings, "%.*s(%d)", LM_SPAN_ARG(action), value));
	if (is_start || !lm_span_is(action, "thaw_processes"))
		return;
	/* An attempt that is given up ends here, with no word of its own. Its value is the state:
	 * suspend to idle, standby or suspend to RAM. */
	for (uint64_t state = 1; state <= 3; state++) {
		event = lm_kernel_follow(decoder, event);
		suspend_step(decoder, event, false,
			     lm_label_number(decoder, "suspend_enter(%)", state));
	}
}

RULE(suspend_minimal)
{
	lane(decoder, event, number(fields, 0) ? LM_LANE_STEP_BEGIN : LM_LANE_STEP_END,
	     "suspend_resume_minimal", lm_label(decoder, "Suspend/Resume Minimal"))
		->name = lm_label(decoder, "Suspended");
}

RULE(wake_lock)
{
	lane(decoder, event, LM_LANE_STEP_HOLD, "wakesource_wakelock",
	     lm_label_text(decoder, "Wakelock(%)", text(fields, 0)));
}

RULE(wake_unlock)
{
	wake_lock(decoder, fields, event);
	event->kernel.lane.step = LM_LANE_STEP_END;
}

/* A buffer is a slice for as long as it lives. Freeing it reports a negative length. */
static void shared_buffer(struct lm_kernel_decoder *decoder, const struct lm_kernel_fields *fields,
			  struct lm_event *event, const char *const names[6])
{
	int64_t bytes = number(fields, 1);
	struct lm_lane_event *buffer =
		lane(decoder, event, bytes >= 0 ? LM_LANE_STEP_BEGIN : LM_LANE_STEP_END, names[0],
		     lm_label(decoder, names[1]));
	buffer->cookie = number(fields, 0);
	if (bytes >= 0)
		buffer->name = lm_label_number(decoder, "% kB", (uint64_t)bytes / 1024);
	event = lm_kernel_follow_gauge(decoder, event, names[2], lm_label(decoder, names[3]),
				       (double)number(fields, 2));
	event = lm_kernel_follow_gauge(decoder, event, names[4], lm_label(decoder, names[5]),
				       (double)bytes);
	event->kernel.gauge.scope = LM_SCOPE_THREAD;
	event->kernel.gauge.subject = event->tid;
}

RULE(dma_buffer)
{
	static const char *const names[] = { "android_dma_allocations", "mem.dma_buffer",
					     "android_dma_heap",	"mem.dma_heap",
					     "android_dma_heap_change", "mem.dma_heap_change" };
	shared_buffer(decoder, fields, event, names);
}

RULE(ion_buffer)
{
	static const char *const names[] = {
		"android_ion_allocations", "mem.ion_buffer", "android_ion", "mem.ion",
		"android_ion_change",	   "mem.ion_change"
	};
	shared_buffer(decoder, fields, event, names);
}

RULE(gpu_memory)
{
	int32_t pid = (int32_t)number(fields, 1);
	event->kind = LM_EVENT_GAUGE;
	event->kernel.gauge = (struct lm_gauge){
		.name = lm_label(decoder, "GPU Memory"),
		.type = lm_label(decoder, pid ? "process_gpu_memory" : "gpu_memory"),
		.subject = pid,
		.scope = pid ? LM_SCOPE_OWNER : LM_SCOPE_GLOBAL,
		.gpu = lm_gpu_number(number(fields, 0)),
		.value = (double)number(fields, 2),
	};
}

RULE(cpu_load)
{
	static const char *const counters[][2] = { { "cpu_utilization", "Cpu % Util" },
						   { "cpu_capacity", "Cpu % Cap" },
						   { "cpu_nr_running", "Cpu % Nr Running" } };
	uint64_t cpu = (uint64_t)number(fields, 0);
	for (unsigned i = 0; cpu < LM_MOST_CPUS && i < LM_COUNT(counters); i++) {
		event = i ? lm_kernel_follow(decoder, event) : event;
		event->kind = LM_EVENT_GAUGE;
		event->kernel.gauge = (struct lm_gauge){
			.name = lm_label_number(decoder, counters[i][1], cpu),
			.type = lm_label(decoder, counters[i][0]),
			.subject = (int32_t)cpu,
			.scope = LM_SCOPE_CPU,
			.value = (double)number(fields, i + 1),
		};
	}
}

static const char *const suspend_edges[] = { "end", "begin", NULL };

#define WAKE_LOCK { "name" }, "{name} state={state:#}"
#define BUFFER(id) "" id "={" id "} len={len:d} total_allocated={total_allocated:d}"

const struct lm_kernel_rule lm_device_rules[] = {
	{ "suspend_resume",
	  suspend_resume,
	  { "+action", "val", "+start" },
	  "{action}[{val}] {start:s}",
	  suspend_edges },
	{ "suspend_resume_minimal", suspend_minimal, { "+start" } },
	{ "wakeup_source_activate", wake_lock, WAKE_LOCK },
	{ "wakeup_source_deactivate", wake_unlock, WAKE_LOCK },
	{ "dma_heap_stat", dma_buffer, { "inode", "+len", "+total_allocated" }, BUFFER("inode") },
	{ "ion_stat",
	  ion_buffer,
	  { "buffer_id", "+len", "+total_allocated" },
	  BUFFER("buffer_id") },
	{ "gpu_mem_total", gpu_memory, { "gpu_id", "+pid", "+size" } },
	{ "sched_cpu_util_cfs", cpu_load, { "+cpu", "cpu_util", "capacity", "nr_running" } },
	{ 0 },
};

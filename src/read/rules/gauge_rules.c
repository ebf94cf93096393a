/* gauge_rules.c - values that the kernel measures. */
#include "read/rules/rules.h"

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
	event->kernel.gauge.gpu = lm_gpu_number(number(fields, 1));
}

RULE(oom_score)
{
	gauge(decoder, event, "oom_score_adj", lm_label(decoder, "oom_score_adj"),
	      (int16_t)number(fields, 1));
	event->kernel.gauge.scope = LM_SCOPE_OWNER;
	event->kernel.gauge.subject = (int32_t)number(fields, 0);
}

static const char *const members[] = { "MM_FILEPAGES", "MM_ANONPAGES", "MM_SWAPENTS",
				       "MM_SHMEMPAGES", NULL };

RULE(rss_stat)
{
	event->kind = LM_EVENT_RSS;
	event->kernel.rss.member = (uint32_t)number(fields, 0);
	for (uint32_t i = 0; text(fields, 0).size && members[i]; i++)
		if (lm_span_is(text(fields, 0), members[i]))
			event->kernel.rss.member = i;
	event->kernel.rss.bytes = number(fields, 1);
	event->kernel.rss.is_own = number(fields, 2);
	event->kernel.rss.mm_id = (uint32_t)number(fields, 3);
	event->kernel.rss.has_mm_id = has(fields, 2) && has(fields, 3);
}

#define CLOCK_EVENT { "name", "state" }, "{name} state={state} cpu_id={cpu_id}"

const struct lm_kernel_rule lm_gauge_rules[] = {
	{ "cpu_frequency", cpu_frequency, { "+state", "+cpu_id" }, .repeats = true },
	{ "cpu_idle", cpu_idle, { "+state", "+cpu_id" }, .repeats = true },
	{ "cpu_frequency_limits",
	  cpu_frequency_limits,
	  { "min_freq", "max_freq", "+cpu_id" },
	  "min={min_freq} max={max_freq} cpu_id={cpu_id}" },
	{ "clock_set_rate", clock_rate, CLOCK_EVENT, .repeats = true },
	{ "clock_enable|clock_disable", clock_state, CLOCK_EVENT, .repeats = true },
	{ "thermal_temperature", temperature, { "thermal_zone", "temp" } },
	{ "cdev_update", cooling_device, { "type", "target" } },
	{ "devfreq_frequency", device_frequency, { "dev_name", "freq" } },
	{ "gpu_frequency", gpu_frequency, { "state", "gpu_id" } },
	{ "oom_score_adj_update", oom_score, { "pid", "oom_score_adj" } },
	{ "rss_stat|rss_stat_throttled",
	  rss_stat,
	  { "+member|type", "+size", "curr", "mm_id" },
	  "mm_id={mm_id} curr={curr} member={member} size={size:d}",
	  members },
	{ 0 },
};

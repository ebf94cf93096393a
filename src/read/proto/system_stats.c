/* system_stats.c - what the recorder polls in /proc and /sys for the whole machine. */
#include "read/proto/meter_messages.h"

/* Fields of SysStats. */
enum {
	MEMINFO = 1,
	VMSTAT,
	CPU_TIMES,
	FORKS,
	IRQ_TOTAL,
	IRQ_COUNT,
	SOFTIRQ_TOTAL,
	SOFTIRQ_COUNT,
	DEVICE_CLOCK = 10,
	CPU_CLOCKS,
	FREE_BLOCKS,
	DISK,
	PRESSURE,
	THERMAL,
	IDLE_TIMES,
	GPU_CLOCKS,
	SLAB,
};

#define SECTORS_PER_MB 2048.0

static struct lm_event *emit_cpu_value(struct lm_proto_pass *pass, const char *type, lm_str name,
				       uint64_t cpu, uint64_t value)
{
	struct lm_event *event = lm_pass_emit_value(pass, type, name, (double)value);
	event->counter.scope = LM_SCOPE_CPU;
	event->cpu = (uint16_t)cpu;
	return event;
}

static void emit_cpu_times(struct lm_proto_pass *pass, const struct lm_pb_record *times)
{
	uint64_t cpu = lm_pb_uint(times, 1);
	for (unsigned i = 0; cpu < LM_MOST_CPUS && i < LM_COUNT(lm_cpu_time_names); i++)
		if (lm_pb_has(times, i + 2))
			emit_cpu_value(pass, "cpustat",
				       lm_label(&pass->kernel, lm_cpu_time_names[i]), cpu,
				       lm_pb_uint(times, i + 2));
}

static void emit_idle_times(struct lm_proto_pass *pass, uint64_t cpu, struct lm_span message)
{
	struct lm_source *source = pass->reader->source;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message);
	     cpu < LM_MOST_CPUS && lm_pb_find(&pb, 2, &field);) {
		struct lm_pb_record entry;
		lm_pb_read(field.bytes, &entry);
		struct lm_span state = lm_pb_bytes(&entry, 1);
		lm_str name = lm_intern_printf(source->strings, "cpuidle%u.%.*s", (unsigned)cpu,
					       LM_SPAN_ARG(state));
		struct lm_event *event =
			emit_cpu_value(pass, "cpu_idle_state", name, cpu, lm_pb_uint(&entry, 2));
		event->counter.unit = lm_label(&pass->kernel, "us");
		event->counter.dimensions =
			LM_NOTES(source, LM_NOTE_INT("cpu", cpu), LM_NOTE_TEXT("state", state));
	}
}

/* The kernel counts from boot, and the counters say what happened since the poll before. */
static void emit_disk(struct lm_proto_pass *pass, struct lm_span message,
		      const struct lm_pb_record *disk)
{
	static const struct {
		const char *name, *unit;
		unsigned field, per_ms;
		double scale;
	} counters[] = {
		{ "read_amount", "MB", 2, 0, 1 / SECTORS_PER_MB },
		{ "read_throughput", "MB/s", 2, 3, 1000 / SECTORS_PER_MB },
		{ "write_amount", "MB", 4, 0, 1 / SECTORS_PER_MB },
		{ "write_throughput", "MB/s", 4, 5, 1000 / SECTORS_PER_MB },
		{ "discard_amount", "MB", 6, 0, 1 / SECTORS_PER_MB },
		{ "discard_throughput", "MB/s", 6, 7, 1000 / SECTORS_PER_MB },
		{ "flush_amount", "count", 8, 0, 1 },
		{ "flush_time", "ms", 9, 0, 1 },
	};
	struct lm_source *source = pass->reader->source;
	struct lm_span device = lm_pb_bytes(disk, 1);
	struct lm_span earlier =
		lm_pass_exchange(pass, LM_PACKET_SYS_STATS, lm_pass_intern(pass, device), message);
	struct lm_pb_record before;
	if (!earlier.at || !lm_pb_read(earlier, &before))
		return;
	lm_str dimensions = LM_NOTES(source, LM_NOTE_TEXT("device_name", device));
	for (size_t i = 0; i < LM_COUNT(counters); i++) {
		unsigned field = counters[i].field, per_ms = counters[i].per_ms;
		if (lm_pb_uint(disk, field) < lm_pb_uint(&before, field))
			continue;
		double amount = (double)(lm_pb_uint(disk, field) - lm_pb_uint(&before, field));
		double ms = per_ms ? (double)lm_pb_uint(disk, per_ms) -
					     (double)lm_pb_uint(&before, per_ms)
				   : 1;
		lm_str name = lm_intern_printf(source->strings, "diskstat.[%.*s].%s",
					       LM_SPAN_ARG(device), counters[i].name);
		struct lm_event *event = lm_pass_emit_value(
			pass, "diskstat", name, ms > 0 ? amount * counters[i].scale / ms : 0);
		event->counter.unit = lm_label(&pass->kernel, counters[i].unit);
		event->counter.dimensions = dimensions;
	}
}

static double page_size(const struct lm_proto_pass *pass)
{
	return pass->reader->page_size ? pass->reader->page_size : 4096;
}

/* A zone's count of free blocks of one page, of two, of four and so on. */
static void emit_free_blocks(struct lm_proto_pass *pass, struct lm_span message,
			     const struct lm_pb_record *zone)
{
	struct lm_pb_list counts = lm_pb_list_open(message, 3, LM_PB_VARINT);
	for (uint64_t pages = 1, count; pages && lm_pb_list_next(&counts, &count); pages *= 2) {
		lm_str name = lm_intern_printf(
			pass->reader->source->strings, "mem.buddyinfo[%.*s][%.*s][%.0f kB]",
			LM_SPAN_ARG(lm_pb_bytes(zone, 1)), LM_SPAN_ARG(lm_pb_bytes(zone, 2)),
			(double)pages * page_size(pass) / 1024);
		lm_pass_emit_value(pass, "buddyinfo", name, (double)count);
	}
}

static void count_unread(struct lm_proto_pass *pass)
{
	lm_stats_add(&pass->reader->source->stats, LM_STAT_UNREAD_VALUES, LM_NO_INDEX, 1);
}

static void emit_total(struct lm_proto_pass *pass, const char *name, uint64_t value)
{
	lm_pass_emit_value(pass, name, lm_label(&pass->kernel, name), (double)value);
}

static void emit_field(struct lm_proto_pass *pass, const struct lm_pb_field *field)
{
	static const char *const pressures[] = { NULL,		"psi.cpu.some", "psi.cpu.full",
						 "psi.io.some", "psi.io.full",	"psi.mem.some",
						 "psi.mem.full" };
	struct lm_kernel_decoder *labels = &pass->kernel;
	struct lm_pb_record entry;
	lm_pb_read(field->bytes, &entry);
	uint64_t key = lm_pb_uint(&entry, 1);
	double value = (double)lm_pb_uint(&entry, 2);
	switch (field->number) {
	case MEMINFO:
		if (key && key < LM_COUNT(lm_meminfo_names))
			lm_pass_emit_value(pass, "meminfo", lm_label(labels, lm_meminfo_names[key]),
					   value * 1024)
				->counter.unit = lm_label(labels, "bytes");
		else
			count_unread(pass);
		break;
	case VMSTAT:
		if (key && key < LM_COUNT(lm_vmstat_names))
			lm_pass_emit_value(pass, "vmstat", lm_label(labels, lm_vmstat_names[key]),
					   value);
		else
			count_unread(pass);
		break;
	case FREE_BLOCKS:
		emit_free_blocks(pass, field->bytes, &entry);
		break;
	case SLAB:
		lm_pass_emit_value(pass, "slabinfo",
				   lm_label_text(labels, "mem.slab.%", lm_pb_bytes(&entry, 1)),
				   value * (double)lm_pb_uint(&entry, 3) * page_size(pass))
			->counter.unit = lm_label(labels, "bytes");
		break;
	case CPU_TIMES:
		emit_cpu_times(pass, &entry);
		break;
	case FORKS:
		emit_total(pass, "num_forks", field->value);
		break;
	case IRQ_TOTAL:
		emit_total(pass, "num_irq_total", field->value);
		break;
	case SOFTIRQ_TOTAL:
		emit_total(pass, "num_softirq_total", field->value);
		break;
	case IRQ_COUNT:
		lm_pass_emit_value(pass, "num_irq", lm_label_number(labels, "num_irq (id: %)", key),
				   value);
		break;
	case SOFTIRQ_COUNT:
		lm_pass_emit_value(pass, "num_softirq",
				   lm_label_number(labels, "num_softirq (id: %)", key), value);
		break;
	case DEVICE_CLOCK:
		lm_pass_emit_value(pass, "clock_frequency",
				   lm_label_text(labels, "% Frequency", lm_pb_bytes(&entry, 1)),
				   value);
		break;
	case DISK:
		emit_disk(pass, field->bytes, &entry);
		break;
	case PRESSURE:
		if (key && key < LM_COUNT(pressures))
			lm_pass_emit_value(pass, "psi", lm_label(labels, pressures[key]), value);
		break;
	case THERMAL: /* in degrees, where kernel events give thousandths */
		lm_pass_emit_value(pass, "thermal_temperature_sys",
				   lm_pass_intern(pass, lm_pb_bytes(&entry, 3)), value);
		break;
	case IDLE_TIMES:
		emit_idle_times(pass, key, field->bytes);
		break;
	default:
		if (field->number > SLAB)
			count_unread(pass);
		break;
	}
}

void lm_proto_emit_system(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_kernel_decoder *labels = &pass->kernel;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_next(&pb, &field);)
		emit_field(pass, &field);

	struct lm_pb_list clocks = lm_pb_list_open(message, CPU_CLOCKS, LM_PB_VARINT);
	for (uint64_t cpu = 0, khz; cpu < LM_MOST_CPUS && lm_pb_list_next(&clocks, &khz); cpu++)
		emit_cpu_value(pass, "cpu_frequency", lm_label(labels, "cpufreq"), cpu, khz);
	clocks = lm_pb_list_open(message, GPU_CLOCKS, LM_PB_VARINT);
	for (uint64_t gpu = 0, mhz; lm_pb_list_next(&clocks, &mhz); gpu++) {
		struct lm_event *event = lm_pass_emit_value(
			pass, "gpu_frequency", lm_label(labels, "gpufreq"), (double)mhz);
		event->counter.unit = lm_label(labels, "MHz");
		event->counter.dimensions =
			LM_NOTES(pass->reader->source, LM_NOTE_INT("ugpu", gpu),
				 LM_NOTE_INT("gpu", gpu), LM_NOTE_TEXT("unit", lm_span_of("MHz")));
	}
}

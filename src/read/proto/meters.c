/* meters.c - values that the recorder polls for the whole device: memory, CPU time, clocks,
 * temperatures, the battery, power rails and GPU counters. */
#include "read/kernel_labels.h"
#include "read/proto/reader.h"

static struct lm_event *emit_value(struct lm_proto_pass *pass, const char *type, lm_str name,
				   double value)
{
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_COUNTER);
	event->name = name;
	event->counter.type = lm_label(&pass->kernel, type);
	event->counter.scope = LM_SCOPE_GLOBAL;
	event->counter.value = value;
	return event;
}

static void emit_cpu_value(struct lm_proto_pass *pass, const char *type, const char *name,
			   uint64_t cpu, uint64_t value)
{
	if (cpu >= LM_MOST_CPUS)
		return;
	struct lm_event *event =
		emit_value(pass, type, lm_label(&pass->kernel, name), (double)value);
	event->counter.scope = LM_SCOPE_CPU;
	event->cpu = (uint16_t)cpu;
}

static void emit_cpu_times(struct lm_proto_pass *pass, const struct lm_pb_record *cpu)
{
	for (unsigned i = 0; i < LM_COUNT(lm_cpu_time_names); i++)
		if (lm_pb_has(cpu, i + 2))
			emit_cpu_value(pass, "cpustat", lm_cpu_time_names[i], lm_pb_uint(cpu, 1),
				       lm_pb_uint(cpu, i + 2));
}

static void emit_system(struct lm_proto_pass *pass, struct lm_span message)
{
	enum {
		MEMINFO = 1,
		CPU_TIMES = 3,
		FORKS = 4,
		DEVICE_CLOCK = 10,
		CPU_CLOCKS = 11,
		THERMAL = 15
	};
	struct lm_kernel_decoder *labels = &pass->kernel;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_next(&pb, &field);) {
		struct lm_pb_record entry;
		lm_pb_read(field.bytes, &entry);
		uint64_t key = lm_pb_uint(&entry, 1);
		double value = (double)lm_pb_uint(&entry, 2);
		if (field.number == MEMINFO && key && key < LM_COUNT(lm_meminfo_names))
			emit_value(pass, "meminfo", lm_label(labels, lm_meminfo_names[key]),
				   value * 1024)
				->counter.unit = lm_label(labels, "bytes");
		else if (field.number == CPU_TIMES)
			emit_cpu_times(pass, &entry);
		else if (field.number == FORKS)
			emit_value(pass, "num_forks", lm_label(labels, "num_forks"),
				   (double)field.value);
		else if (field.number == DEVICE_CLOCK)
			emit_value(pass, "clock_frequency",
				   lm_label_text(labels, "% Frequency", lm_pb_bytes(&entry, 1)),
				   value);
		else if (field.number ==
			 THERMAL) /* in degrees, where kernel events give thousandths */
			emit_value(pass, "thermal_temperature_sys",
				   lm_pass_intern(pass, lm_pb_bytes(&entry, 3)), value);
	}
	struct lm_pb_list clocks = lm_pb_list_open(message, CPU_CLOCKS, LM_PB_VARINT);
	for (uint64_t cpu = 0, khz; lm_pb_list_next(&clocks, &khz); cpu++)
		emit_cpu_value(pass, "cpu_frequency", "cpufreq", cpu, khz);
}

static void emit_battery(struct lm_proto_pass *pass, struct lm_span message)
{
	enum {
		CAPACITY = 2,
		BATTERY_NAME = 5
	};
	static const char *const names[] = { [1] = "charge_uah",
					     [2] = "capacity_pct",
					     [3] = "current_ua",
					     [4] = "current.avg_ua",
					     [7] = "voltage_uv" };
	struct lm_pb_record battery;
	lm_pb_read(message, &battery);
	struct lm_span which = lm_pb_bytes(&battery, BATTERY_NAME);
	for (unsigned i = 0; i < LM_COUNT(names); i++) {
		if (!names[i] || !lm_pb_has(&battery, i))
			continue;
		lm_str name = lm_intern_printf(pass->reader->source->strings, "batt.%.*s%s%s",
					       LM_SPAN_ARG(which), which.size ? "." : "", names[i]);
		emit_value(pass, "battery_counter", name,
			   i == CAPACITY ? lm_pb_float(lm_pb_uint(&battery, i))
					 : (double)lm_pb_int64(&battery, i));
	}
}

/* Power rails and GPU counters are named once and given by number from then on. */
static void note_names(struct lm_proto_reader *reader, uint32_t kind, struct lm_span list)
{
	struct lm_strings *strings = reader->source->strings;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(list); lm_pb_find(&pb, 1, &field);) {
		struct lm_pb_record entry;
		lm_pb_read(field.bytes, &entry);
		struct lm_span given = lm_pb_bytes(&entry, 2);
		lm_str name =
			kind == LM_PACKET_GPU_COUNTERS
				? lm_intern(strings, given)
				: lm_intern_printf(strings, "power.%.*s_uws", LM_SPAN_ARG(given));
		lm_proto_kept(reader, lm_map_put(&reader->counter_names, kind,
						 lm_pb_uint(&entry, 1), name));
	}
}

void lm_proto_index_meters(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	bool is_gpu = packet->field == LM_PACKET_GPU_COUNTERS;
	note_names(reader, packet->field, is_gpu ? lm_pb_child(packet->body, 1) : packet->body);

	/* Each reading is queued alone, because a rail's has a time of its own. */
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(packet->body); lm_pb_find(&pb, 2, &field);) {
		struct lm_packet reading = *packet;
		struct lm_pb_record entry;
		if (!field.bytes.at || !lm_pb_read(field.bytes, &entry))
			continue;
		reading.body = field.bytes;
		if (!is_gpu && lm_pb_has(&entry, 2))
			reading.ts = (int64_t)(lm_pb_uint(&entry, 2) * 1000000);
		lm_proto_enqueue(reader, &reading);
	}
}

static void emit_reading(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_pb_record entry;
	lm_pb_read(message, &entry);
	uint32_t kind = pass->token->field;
	lm_str name = lm_map_get(&pass->reader->counter_names, kind, lm_pb_uint(&entry, 1));
	if (name == LM_NONE)
		name = lm_label_number(&pass->kernel,
				       kind == LM_PACKET_GPU_COUNTERS ? "gpu_counter(%)"
								      : "power.rail_%_uws",
				       lm_pb_uint(&entry, 1));
	if (kind == LM_PACKET_POWER_RAILS)
		emit_value(pass, "power_rails", name, (double)lm_pb_uint(&entry, 3));
	else
		emit_value(pass, "gpu_counter", name,
			   lm_pb_has(&entry, 2) ? (double)lm_pb_int64(&entry, 2)
						: lm_pb_double(lm_pb_uint(&entry, 3)));
}

void lm_proto_emit_meters(struct lm_proto_pass *pass, struct lm_span message)
{
	if (pass->token->field == LM_PACKET_SYS_STATS)
		emit_system(pass, message);
	else if (pass->token->field == LM_PACKET_BATTERY)
		emit_battery(pass, message);
	else
		emit_reading(pass, message);
}

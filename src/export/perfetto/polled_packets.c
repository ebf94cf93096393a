/* polled_packets.c - counters that the recorder polls. In their own packets they keep their type
 * and their CPU, and share a track with the kernel's events about the same thing. */
#include "export/perfetto/writer.h"
#include "wire/proto.h"

enum {
	STATS_PROCESS = 1,
	SYSTEM_MEMINFO = 1,
	SYSTEM_VMSTAT = 2,
	SYSTEM_CPU_TIMES = 3,
	SUBJECT = 1, /* the pid, key or CPU in each of those */
	FIRST_VALUE = 2,

	METER_DESCRIPTOR = 1, /* these three are alike for power rails and GPU counters */
	METER_READING = 2,
	METER_OWNER = 3,
	GPU_SPEC = 1,
	GPU_DOUBLE = 3,
	RAIL_MILLISECONDS = 2,
	RAIL_ENERGY = 3,
};

struct polled_value {
	enum lm_packet_field packet;
	uint32_t entry;
	int64_t subject;
	uint32_t field;
	int scale;
};

static bool find_measure(const struct lm_plan *plan, uint32_t track, struct polled_value *ret)
{
	const struct lm_tracks *tracks = &plan->trace->tracks;
	for (uint32_t field = 0; field < LM_COUNT(lm_process_measures); field++) {
		const struct lm_process_measure *measure = &lm_process_measures[field];
		if (measure->name &&
		    lm_span_is(lm_plan_text(plan, tracks->type[track]), measure->type) &&
		    lm_span_is(lm_plan_text(plan, tracks->name[track]), measure->name)) {
			*ret = (struct polled_value){
				LM_PACKET_PROCESS_STATS, STATS_PROCESS,
				plan->trace->processes.pid[tracks->upid[track]], field,
				measure->scale
			};
			return true;
		}
	}
	return false;
}

static bool find_reading(const struct lm_perfetto *writer, uint32_t track, struct polled_value *ret)
{
	const struct lm_tracks *tracks = &writer->plan->trace->tracks;
	struct lm_span type = lm_plan_text(writer->plan, tracks->type[track]);
	int at = -1;
	if (lm_span_is(type, "meminfo")) {
		at = lm_perfetto_position(writer, tracks->name[track], lm_meminfo_names,
					  LM_COUNT(lm_meminfo_names));
		*ret = (struct polled_value){ LM_PACKET_SYS_STATS, SYSTEM_MEMINFO, at, FIRST_VALUE,
					      1024 };
	} else if (lm_span_is(type, "vmstat")) {
		at = lm_perfetto_position(writer, tracks->name[track], lm_vmstat_names,
					  LM_COUNT(lm_vmstat_names));
		*ret = (struct polled_value){ LM_PACKET_SYS_STATS, SYSTEM_VMSTAT, at, FIRST_VALUE,
					      1 };
	} else if (lm_span_is(type, "cpustat")) {
		at = lm_perfetto_position(writer, tracks->name[track], lm_cpu_time_names,
					  LM_COUNT(lm_cpu_time_names));
		*ret = (struct polled_value){ LM_PACKET_SYS_STATS, SYSTEM_CPU_TIMES,
					      tracks->cpu[track], (uint32_t)(FIRST_VALUE + at), 1 };
	}
	return at >= 0 ||
	       (tracks->upid[track] != LM_NONE && find_measure(writer->plan, track, ret));
}

static bool is_rail(const struct lm_plan *plan, const struct lm_meter *meter)
{
	return lm_span_is(lm_plan_text(plan, meter->type), "power_rails");
}

/* Opens a descriptor or a reading, and returns what lm_pb_end needs. */
static size_t begin_meter(struct lm_perfetto *writer, const struct lm_meter *meter, int64_t ts,
			  uint32_t field)
{
	struct lm_buf *out = lm_packet_begin(
		&writer->packets,
		is_rail(writer->plan, meter) ? LM_PACKET_POWER_RAILS : LM_PACKET_GPU_COUNTERS, ts);
	if (meter->owner)
		lm_pb_put_uint(out, METER_OWNER, meter->owner);
	return lm_pb_begin(out, field);
}

/* An input may give one id several meanings, so each meter is numbered anew. */
void lm_perfetto_put_meters(struct lm_perfetto *writer)
{
	struct lm_plan *plan = writer->plan;
	struct lm_buf *out = &writer->packets.bytes;
	for (uint32_t id = 0; id < plan->feed->source->machine.meters.count; id++) {
		const struct lm_meter *meter = &plan->feed->source->machine.meters.items[id];
		if (!meter->descriptor.at)
			continue;
		struct lm_track_key key = { meter->type, meter->name,
					    .variant = meter->dimensions };
		lm_plan_kept(plan, lm_map_put(&writer->written, LM_ITEM_METER,
					      lm_track_get(plan->listener.model, &key), id));
		size_t descriptor = begin_meter(writer, meter, plan->first_ts, METER_DESCRIPTOR);
		size_t spec = is_rail(plan, meter) ? 0 : lm_pb_begin(out, GPU_SPEC);
		lm_pb_put_uint(out, SUBJECT, id);
		struct lm_pb pb = lm_pb_open(meter->descriptor);
		struct lm_pb_field field;
		for (const char *start = pb.at; lm_pb_next(&pb, &field); start = pb.at)
			if (field.number != SUBJECT)
				lm_buf_append(out, lm_span_between(start, pb.at));
		if (spec)
			lm_pb_end(out, spec);
		lm_pb_end(out, descriptor);
		lm_packet_end(&writer->packets);
	}
}

/* A rail's reading has its own time, in milliseconds, beside that of its packet. */
static const struct lm_arg *packet_time(struct lm_plan *plan, uint32_t row)
{
	const struct lm_counters *counters = &plan->trace->counters;
	if (!counters->arg_set_id || counters->ts[row] % 1000000)
		return NULL;
	lm_trace_unchecked_args(plan->listener.trace, counters->arg_set_id[row],
				&plan->details.args);
	lm_plan_kept(plan, !plan->details.args.failed);
	return lm_arg_find(&plan->details.args, lm_span_of("packet_ts"));
}

static void put_reading(struct lm_perfetto *writer, uint32_t id, uint32_t row)
{
	struct lm_plan *plan = writer->plan;
	const struct lm_meter *meter = &plan->feed->source->machine.meters.items[id];
	const struct lm_counters *counters = &plan->trace->counters;
	double value = counters->value[row];
	if (meter->looks_back) {
		uint32_t track = counters->track_id[row];
		uint32_t before = lm_map_get(&writer->written, LM_ITEM_READING, track);
		value = before == LM_NONE ? 0 : counters->value[before];
		lm_plan_kept(plan, lm_map_put(&writer->written, LM_ITEM_READING, track, row));
	}
	struct lm_buf *out = &writer->packets.bytes;
	const struct lm_arg *time = packet_time(plan, row);
	size_t reading =
		begin_meter(writer, meter, time ? time->integer : counters->ts[row], METER_READING);
	lm_pb_put_uint(out, SUBJECT, id);
	if (time)
		lm_pb_put_int(out, RAIL_MILLISECONDS, counters->ts[row] / 1000000);
	if (is_rail(plan, meter))
		lm_pb_put_uint(out, RAIL_ENERGY,
			       value < 0x1p64 ? (uint64_t)LM_MAX(value, 0) : UINT64_MAX);
	else
		lm_pb_put_double(out, GPU_DOUBLE, value);
	lm_pb_end(out, reading);
	lm_packet_end(&writer->packets);
}

bool lm_perfetto_put_polled(struct lm_perfetto *writer, uint32_t row)
{
	const struct lm_counters *counters = &writer->plan->trace->counters;
	double value = counters->value[row];
	struct polled_value reading;
	uint32_t meter = lm_map_get(&writer->written, LM_ITEM_METER, counters->track_id[row]);
	if (meter != LM_NONE) {
		put_reading(writer, meter, row);
		return true;
	}
	if (lm_plan_is_frequency(writer->plan, counters->track_id[row])) {
		lm_kernel_record_fill_frequency(&writer->record, writer->plan, row);
		lm_perfetto_put_record(writer, counters->ts[row]);
		return true;
	}
	if (!(value > -0x1p63 && value < 0x1p63) ||
	    !find_reading(writer, counters->track_id[row], &reading))
		return false;

	struct lm_buf *out = lm_packet_begin(&writer->packets, reading.packet, counters->ts[row]);
	size_t entry = lm_pb_begin(out, reading.entry);
	lm_pb_put_int(out, SUBJECT, reading.subject);
	lm_pb_put_int(out, reading.field, (int64_t)value / reading.scale);
	lm_pb_end(out, entry);
	lm_packet_end(&writer->packets);
	return true;
}

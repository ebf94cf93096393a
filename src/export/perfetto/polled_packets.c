/* polled_packets.c - counters that the recorder polls. In their own packets they keep their type
 * and their CPU, and share a track with the kernel's events about the same thing. */
#include "export/perfetto/writer.h"

enum {
	STATS_PROCESS = 1,
	SYSTEM_MEMINFO = 1,
	SYSTEM_VMSTAT = 2,
	SYSTEM_CPU_TIMES = 3,
	SUBJECT = 1, /* the pid, key or CPU in each of those */
	FIRST_VALUE = 2,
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

bool lm_perfetto_put_polled(struct lm_perfetto *writer, uint32_t row)
{
	const struct lm_counters *counters = &writer->plan->trace->counters;
	double value = counters->value[row];
	struct polled_value reading;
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

/* clock_packets.c - clock snapshots, and the lines of the log, which are dated by the wall clock.
 */
#include "export/perfetto/writer.h"

enum {
	CLOCK = 1,
	PRIMARY_CLOCK = 2,
	CLOCK_ID = 1,
	CLOCK_VALUE = 2,

	LINE = 1,
	LINE_PID = 2,
	LINE_TID = 3,
	LINE_TIME = 5,
	LINE_TAG = 6,
	LINE_PRIORITY = 7,
	LINE_TEXT = 8,
};

static void put_clock(struct lm_buf *out, uint32_t id, uint64_t value)
{
	size_t clock = lm_pb_begin(out, CLOCK);
	lm_pb_put_uint(out, CLOCK_ID, id);
	lm_pb_put_uint(out, CLOCK_VALUE, value);
	lm_pb_end(out, clock);
}

/* Readers take the times of kernel events, and the starts of processes, to be on the boot clock. So
 * where there are any, the trace's clock has to pass for that one. */
static uint32_t own_clock(const struct lm_perfetto *writer)
{
	const struct lm_trace *trace = writer->plan->trace;
	uint32_t row = lm_source_metadata(trace->source, "trace_time_clock_id");
	bool needs_boot = writer->has_bundles || row == LM_NONE;
	for (uint32_t upid = 0; upid < trace->processes.table.count; upid++)
		needs_boot |= trace->processes.start_ts[upid] > 0;
	return needs_boot ? LM_CLOCK_BOOTTIME : (uint32_t)trace->source->metadata.int_value[row];
}

static struct lm_buf *begin_snapshot(struct lm_perfetto *writer, uint32_t clock)
{
	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_CLOCK_SNAPSHOT, LM_PACKET_NO_TIME);
	if (clock != LM_CLOCK_BOOTTIME)
		lm_pb_put_uint(out, PRIMARY_CLOCK, clock);
	return out;
}

/* Writes the one that begins at this row, and returns the next one's. A sequence's private clocks
 * only encoded its times. */
static uint32_t put_snapshot(struct lm_perfetto *writer, uint32_t clock, uint32_t first)
{
	const struct lm_clock_samples *samples = &writer->plan->trace->clock_samples;
	struct lm_buf *out = begin_snapshot(writer, clock);
	bool has_own = false;
	uint32_t row = first;
	for (;
	     row < samples->table.count && samples->snapshot_id[row] == samples->snapshot_id[first];
	     row++) {
		uint32_t id = (uint32_t)samples->clock_id[row];
		int64_t value = id == clock ? samples->ts[row] : samples->clock_value[row];
		lm_plan_omit(writer->plan, LM_OMIT_CLOCKS, value != samples->clock_value[row]);
		has_own |= id == clock;
		if (id == clock || id < LM_CLOCK_FIRST_PRIVATE || id >= 2 * LM_CLOCK_FIRST_PRIVATE)
			put_clock(out, id, (uint64_t)value);
	}
	if (!has_own)
		put_clock(out, clock, (uint64_t)samples->ts[first]);
	lm_packet_end(&writer->packets);
	return row;
}

static void put_line(struct lm_perfetto *writer, uint32_t row, uint64_t lead)
{
	const struct lm_plan *plan = writer->plan;
	const struct lm_logs *logs = &plan->trace->logs;
	struct lm_buf *out = lm_packet_begin(&writer->packets, LM_PACKET_LOG, logs->ts[row]);
	size_t line = lm_pb_begin(out, LINE);
	if (logs->utid[row] != LM_NONE) {
		lm_pb_put_int(out, LINE_PID, lm_plan_pid(plan, logs->utid[row]));
		lm_pb_put_int(out, LINE_TID, plan->trace->threads.tid[logs->utid[row]]);
	}
	lm_pb_put_uint(out, LINE_TIME, (uint64_t)logs->ts[row] + lead);
	lm_pb_put_present(out, LINE_TAG, lm_plan_text(plan, logs->tag[row]));
	lm_pb_put_int(out, LINE_PRIORITY, logs->prio[row]);
	lm_pb_put_present(out, LINE_TEXT, lm_plan_text(plan, logs->msg[row]));
	lm_pb_end(out, line);
	lm_packet_end(&writer->packets);
}

/* Readers date a line by the latest snapshot before it in the file, unless the clock was set back.
 */
int lm_perfetto_put_clocks(struct lm_perfetto *writer, struct lm_error *err)
{
	struct lm_trace *trace = writer->plan->listener.trace;
	const struct lm_clock_samples *samples = &trace->clock_samples;
	int rc = trace->logs.table.count ? lm_trace_read_logs(trace, err) : 0;
	uint32_t clock = own_clock(writer), next = 0;
	int64_t wall = -1, lead = 0;
	for (uint32_t line = 0; !rc && line < trace->logs.table.count; line++) {
		int64_t ts = trace->logs.ts[line];
		while (next < samples->table.count && (wall < 0 || samples->ts[next] <= ts)) {
			uint32_t row = next;
			for (next = put_snapshot(writer, clock, next); row < next; row++) {
				if (samples->clock_id[row] == LM_CLOCK_REALTIME &&
				    samples->clock_value[row] >= wall) {
					wall = samples->clock_value[row];
					lead = clock == LM_CLOCK_REALTIME ? 0
									  : wall - samples->ts[row];
				}
			}
		}
		if (wall < 0) {
			struct lm_buf *out = begin_snapshot(writer, clock);
			put_clock(out, clock, (uint64_t)ts);
			put_clock(out, LM_CLOCK_REALTIME, (uint64_t)(wall = ts));
			lm_packet_end(&writer->packets);
		}
		put_line(writer, line, (uint64_t)lead);
		if (writer->packets.bytes.size >= LM_WRITE_BEHIND_SIZE)
			lm_plan_write(writer->plan, &writer->packets.bytes);
	}
	while (next < samples->table.count)
		next = put_snapshot(writer, clock, next);
	return rc;
}

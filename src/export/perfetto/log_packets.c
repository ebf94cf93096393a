/* log_packets.c - the lines of the log. The format dates them by the wall clock. */
#include "export/perfetto/writer.h"

enum {
	CLOCK = 1,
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

static uint64_t wall_clock_lead(const struct lm_trace *trace)
{
	const struct lm_clock_samples *wall = &trace->realtime_samples;
	return wall->table.count ? (uint64_t)LM_MAX(wall->clock_value[0] - wall->ts[0], 0) : 0;
}

static void put_clock(struct lm_buf *out, uint32_t id, uint64_t value)
{
	size_t clock = lm_pb_begin(out, CLOCK);
	lm_pb_put_uint(out, CLOCK_ID, id);
	lm_pb_put_uint(out, CLOCK_VALUE, value);
	lm_pb_end(out, clock);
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

int lm_perfetto_put_logs(struct lm_perfetto *writer, struct lm_error *err)
{
	struct lm_trace *trace = writer->plan->listener.trace;
	if (!trace->logs.table.count)
		return 0;
	int rc = lm_trace_read_logs(trace, err);
	if (rc)
		return rc;
	uint64_t lead = wall_clock_lead(trace), first = (uint64_t)trace->logs.ts[0];
	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_CLOCK_SNAPSHOT, LM_PACKET_NO_TIME);
	put_clock(out, LM_CLOCK_BOOTTIME, first);
	put_clock(out, LM_CLOCK_REALTIME, first + lead);
	lm_packet_end(&writer->packets);
	for (uint32_t row = 0; row < trace->logs.table.count; row++) {
		put_line(writer, row, lead);
		writer->player.drain(&writer->player);
	}
	return 0;
}

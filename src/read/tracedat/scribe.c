#include "read/tracedat/scribe.h"

#include <trace-cmd.h>

#include "read/event.h"
#include "read/stats.h"
#include "read/tracedat/fields.h"
#include "read/tracedat/symbols.h"
#include "read/tracedat/transcript.h"
#include "wire/proto_writer.h"

/* libtracecmd exports these, but not every version of its header declares them. */
// NOLINTBEGIN(readability-redundant-declaration)
struct tep_record *tracecmd_read_cpu_last(struct tracecmd_input *handle, int cpu);
const char *tracecmd_get_cpustats(struct tracecmd_input *handle);
const char *tracecmd_get_trace_clock(struct tracecmd_input *handle);
const char *tracecmd_get_uname(struct tracecmd_input *handle);
// NOLINTEND(readability-redundant-declaration)

#define PART_SIZE ((size_t)60 << 10)

/* Every record starts with its type, flags, preemption count and pid. */
#define COMMON_SIZE 8

struct scribe {
	const struct lm_dat_job *job;
	struct tep_handle *tep;
	struct lm_buf out;
	struct lm_dat_printer printer;
	LM_VEC(struct lm_dat_layout) layouts;
	struct lm_map layout_positions; /* by the kernel's event id */
	struct lm_map known_tids;
};

/* libtraceevent's own takes longer than all the rest of a small file does. A program's definition
 * goes before a shared library's, so libtracecmd calls this one; if not, only time is lost. */
__attribute__((weak)) int tep_parse_kallsyms(struct tep_handle *tep, const char *kallsyms)
{
	return lm_dat_use_symbols(tep, kallsyms) ? 0 : -1;
}

static void put_loss(struct scribe *scribe, struct lm_stat_count loss)
{
	size_t entry = lm_pb_begin(&scribe->out, LM_DAT_LOSS);
	lm_pb_put_int(&scribe->out, LM_DAT_LOSS_STAT, loss.stat);
	lm_pb_put_int(&scribe->out, LM_DAT_LOSS_INDEX, loss.index);
	lm_pb_put_int(&scribe->out, LM_DAT_LOSS_VALUE, loss.value);
	lm_pb_put_int(&scribe->out, LM_DAT_LOSS_FROM, loss.from);
	lm_pb_put_int(&scribe->out, LM_DAT_LOSS_TO, loss.to);
	lm_pb_end(&scribe->out, entry);
}

static void put_untimed_loss(struct scribe *scribe, enum lm_stat stat, int32_t index, int64_t value)
{
	put_loss(scribe,
		 (struct lm_stat_count){ stat, index, value, LM_UNKNOWN_TIME, LM_UNKNOWN_TIME });
}

/* Pages tell of events that were overwritten. Only the kernel's totals tell of those that never
 * got into a page. */
static void put_cpu_totals(struct scribe *scribe, struct lm_span totals)
{
	int64_t cpu = 0, count;
	while (totals.size) {
		struct lm_span value = lm_span_split(&totals, '\n'),
			       key = lm_span_split(&value, ':');
		if (!lm_span_to_int(lm_span_trim(value), &count) || count < 0)
			continue;
		if (lm_span_is(key, "CPU"))
			cpu = LM_MIN(count, LM_MOST_CPUS);
		else if (lm_span_is(key, "dropped events"))
			put_untimed_loss(scribe, LM_STAT_FTRACE_DROPPED, (int32_t)cpu, count);
		else if (lm_span_is(key, "commit overrun"))
			put_untimed_loss(scribe, LM_STAT_FTRACE_COMMIT_OVERRUN, (int32_t)cpu,
					 count);
	}
}

static void put_facts(struct scribe *scribe, struct tracecmd_input *handle)
{
	static const char *const ticking_clocks[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };
	struct lm_span clock = lm_span_of(tracecmd_get_trace_clock(handle));
	for (size_t i = 0; i < LM_COUNT(ticking_clocks); i++)
		if (lm_span_is(clock, ticking_clocks[i]))
			put_untimed_loss(scribe, LM_STAT_TICKING_CLOCK, LM_NO_INDEX, 1);
	put_cpu_totals(scribe, lm_span_of(tracecmd_get_cpustats(handle)));
	const char *uname = tracecmd_get_uname(handle);
	if (uname)
		lm_pb_put_text(&scribe->out, LM_DAT_UNAME, uname);
}

/* A negative count means that the page had no room to say how many. */
static void put_missed(struct scribe *scribe, const struct tep_record *record, int64_t since)
{
	bool is_counted = record->missed_events > 0;
	put_loss(scribe, (struct lm_stat_count){
				 is_counted ? LM_STAT_FTRACE_LOST_EVENTS : LM_STAT_FTRACE_HAS_LOSS,
				 record->cpu, is_counted ? record->missed_events : 1, since,
				 (int64_t)record->ts });
}

static void put_task(struct scribe *scribe, int tid)
{
	if (lm_map_get(&scribe->known_tids, (uint32_t)tid, 0) != LM_NONE)
		return;
	scribe->out.failed |= !lm_map_put(&scribe->known_tids, (uint32_t)tid, 0, 0);
	if (!tid || !tep_is_pid_registered(scribe->tep, tid))
		return;
	size_t entry = lm_pb_begin(&scribe->out, LM_DAT_TASK);
	lm_pb_put_int(&scribe->out, LM_DAT_TASK_TID, tid);
	lm_pb_put_text(&scribe->out, LM_DAT_TASK_NAME, tep_data_comm_from_pid(scribe->tep, tid));
	lm_pb_end(&scribe->out, entry);
}

/* LM_NONE for a type that the file does not describe. */
static uint32_t layout_position(struct scribe *scribe, int type)
{
	uint32_t position = lm_map_get(&scribe->layout_positions, (uint32_t)type, 0);
	struct tep_event *event = position == LM_NONE ? tep_find_event(scribe->tep, type) : NULL;
	if (!event)
		return position;

	position = (uint32_t)scribe->layouts.count;
	struct lm_dat_layout *layout = lm_vec_push(&scribe->layouts);
	size_t entry = lm_pb_begin(&scribe->out, LM_DAT_LAYOUT);
	if (!layout || !lm_dat_put_layout(&scribe->out, event, layout) ||
	    !lm_map_put(&scribe->layout_positions, (uint32_t)type, 0, position)) {
		scribe->out.failed = true;
		return LM_NONE;
	}
	lm_pb_end(&scribe->out, entry);
	return position;
}

static void put_event(struct scribe *scribe, struct tep_record *record)
{
	bool is_sane = record->size >= COMMON_SIZE && (unsigned)record->cpu < LM_MOST_CPUS;
	uint32_t position =
		is_sane ? layout_position(scribe, tep_data_type(scribe->tep, record)) : LM_NONE;
	if (position == LM_NONE) {
		put_untimed_loss(scribe, LM_STAT_FTRACE_BAD_BUNDLES, LM_NO_INDEX, 1);
		return;
	}
	int tid = tep_data_pid(scribe->tep, record);
	put_task(scribe, tid);

	struct lm_buf *out = &scribe->out;
	size_t entry = lm_pb_begin(out, LM_DAT_EVENT);
	lm_pb_put_uint(out, LM_DAT_EVENT_LAYOUT, position);
	lm_pb_put_uint(out, LM_DAT_EVENT_TS, record->ts);
	lm_pb_put_int(out, LM_DAT_EVENT_CPU, record->cpu);
	lm_pb_put_int(out, LM_DAT_EVENT_TID, tid);
	lm_pb_put_int(out, LM_DAT_EVENT_FLAGS, tep_data_flags(scribe->tep, record));
	lm_dat_put_values(out, &scribe->layouts.items[position], record, &scribe->printer);
	lm_pb_end(out, entry);
}

static bool flush(struct scribe *scribe)
{
	if (scribe->out.failed)
		return false;
	scribe->job->write(scribe->job, lm_buf_span(&scribe->out));
	scribe->out.size = 0;
	return true;
}

/* At a bad page the library stops as it does at the end, so look whether there was more. */
static void check_end(struct scribe *scribe, struct tracecmd_input *handle, int cpu,
		      uint64_t reached)
{
	struct tep_record *last = tracecmd_read_cpu_last(handle, cpu);
	if (!last || last->offset != reached)
		put_untimed_loss(scribe, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
				 last ? LM_MAX((int64_t)(last->offset - reached), 1) : 1);
	tracecmd_free_record(last);
}

static bool put_cpu(struct scribe *scribe, struct tracecmd_input *handle, int cpu)
{
	uint64_t reached = 0, cut_at = scribe->job->cut_at;
	int64_t previous_ts = LM_UNKNOWN_TIME;
	for (struct tep_record *record; (record = tracecmd_read_data(handle, cpu));) {
		/* A damaged length can lead backwards, and so in a circle. */
		if (record->offset <= reached)
			return false;
		if (cut_at && record->offset + (uint64_t)record->record_size > cut_at)
			return true;
		if (record->missed_events)
			put_missed(scribe, record, previous_ts);
		put_event(scribe, record);
		reached = record->offset;
		previous_ts = (int64_t)record->ts;
		tracecmd_free_record(record);
		if (scribe->out.size >= PART_SIZE && !flush(scribe))
			return false;
	}
	if (reached && !cut_at)
		check_end(scribe, handle, cpu, reached);
	return true;
}

static bool put_buffer(struct scribe *scribe, struct tracecmd_input *handle)
{
	for (int cpu = 0; cpu < LM_MOST_CPUS; cpu++)
		if (!put_cpu(scribe, handle, cpu))
			return false;
	return true;
}

void lm_dat_scribe(const struct lm_dat_job *job)
{
	struct tracecmd_input *handle = tracecmd_open_fd(job->file, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!handle)
		return;
	struct scribe scribe = { .job = job, .tep = tracecmd_get_tep(handle) };
	trace_seq_init(&scribe.printer.line);
	put_facts(&scribe, handle);
	if (!put_buffer(&scribe, handle))
		return;
	for (int i = 0; i < tracecmd_buffer_instances(handle); i++) {
		struct tracecmd_input *instance = tracecmd_buffer_instance_handle(handle, i);
		if (!instance && job->cut_at)
			break;
		if (!instance || !put_buffer(&scribe, instance))
			return;
	}
	if (job->cut_at)
		put_untimed_loss(&scribe, LM_STAT_TRUNCATED, LM_NO_INDEX, 1);
	lm_pb_put_uint(&scribe.out, LM_DAT_END, 1);
	flush(&scribe);
}

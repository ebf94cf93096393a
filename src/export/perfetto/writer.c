/* writer.c - a trace as Perfetto's protobuf. Kernel events, frames and samples pass through. */
#include "export/perfetto/writer.h"

#include <stdlib.h>

#include "export/writers.h"

static uint64_t key_of(const struct lm_perfetto *writer, unsigned kind)
{
	return lm_pair(writer->packets.sequence - LM_OWN_SEQUENCE, kind);
}

bool lm_perfetto_is_new(struct lm_perfetto *writer, unsigned kind, uint32_t id)
{
	return lm_map_get(&writer->written, key_of(writer, kind), id) == LM_NONE &&
	       lm_plan_kept(writer->plan,
			    lm_map_put(&writer->written, key_of(writer, kind), id, 0));
}

uint64_t lm_perfetto_iid(struct lm_perfetto *writer, enum lm_interned_kind kind, lm_str text)
{
	uint32_t iid = text ? lm_map_get(&writer->written, key_of(writer, kind), text) : 0;
	if (iid == LM_NONE) {
		iid = ++writer->last_iid;
		lm_plan_kept(writer->plan,
			     lm_map_put(&writer->written, key_of(writer, kind), text, iid));
		lm_packet_put_interned(&writer->packets, kind, iid,
				       lm_plan_text(writer->plan, text));
	}
	return iid;
}

uint64_t lm_perfetto_intern(struct lm_perfetto *writer, enum lm_interned_kind kind,
			    struct lm_span text)
{
	lm_str key = lm_intern(writer->plan->trace->strings, text);
	lm_plan_kept(writer->plan, key || !text.at);
	return lm_perfetto_iid(writer, kind, key);
}

int lm_perfetto_position(const struct lm_perfetto *writer, lm_str text, const char *const *names,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && lm_span_is(lm_plan_text(writer->plan, text), names[i]))
			return (int)i;
	return -1;
}

static bool passes(struct lm_plan *plan, const struct lm_event *event)
{
	return lm_plan_passes_kernel(plan, event) || event->kind == LM_EVENT_FRAME_BEGIN ||
	       event->kind == LM_EVENT_FRAME_END || event->kind == LM_EVENT_SAMPLE ||
	       lm_perfetto_is_sample_count(plan, event);
}

static void put_event(struct lm_player *player, const struct lm_event *event)
{
	struct lm_perfetto *writer = (struct lm_perfetto *)player;
	if (lm_event_is_kernel(event))
		lm_perfetto_put_kernel_event(writer, event);
	else if (event->kind == LM_EVENT_SAMPLE || event->kind == LM_EVENT_COUNTER)
		lm_perfetto_put_sample(writer, event);
	else
		lm_perfetto_put_frame(writer, event);
}

static void put_process(struct lm_perfetto *writer, uint32_t upid, int64_t ts)
{
	const struct lm_processes *processes = &writer->plan->trace->processes;
	uint32_t parent = processes->parent_upid[upid];
	/* Naming a parent that has ended would make up a new process with its pid. */
	bool has_parent = parent != LM_NONE && (processes->end_ts[parent] == LM_NULL_I64 ||
						processes->end_ts[parent] > ts);
	struct lm_packet_process process = {
		.pid = processes->pid[upid],
		.parent_pid = has_parent ? processes->pid[parent] : 0,
		.uid = processes->uid[upid],
		.start_ts = LM_MAX(processes->start_ts[upid], 0),
		.name = lm_plan_text(writer->plan, processes->name[upid]),
		.cmdline = lm_plan_text(writer->plan, processes->cmdline[upid]),
	};
	if (process.name.at)
		lm_packet_put_process(&writer->packets, ts, &process);
}

static void put_thread(struct lm_player *player, uint32_t utid, int64_t ts)
{
	struct lm_perfetto *writer = (struct lm_perfetto *)player;
	const struct lm_threads *threads = &writer->plan->trace->threads;
	if (threads->upid[utid] == LM_NONE)
		return;
	if (threads->is_main_thread[utid] == true)
		put_process(writer, threads->upid[utid], ts);
	lm_packet_put_thread(&writer->packets, ts, threads->tid[utid],
			     lm_plan_pid(writer->plan, utid),
			     lm_plan_text(writer->plan, threads->name[utid]));
}

static void destroy(struct lm_perfetto *writer)
{
	for (size_t cpu = 0; cpu < LM_MOST_CPUS; cpu++) {
		lm_bundle_deinit(&writer->cpus[cpu].bundle);
		lm_map_deinit(&writer->cpus[cpu].comms);
	}
	lm_buf_deinit(&writer->packets.bytes);
	lm_map_deinit(&writer->written);
	lm_map_deinit(&writer->last_comms);
	lm_map_deinit(&writer->thread_clocks);
	lm_map_deinit(&writer->clock_values);
	lm_ties_deinit(&writer->ties);
	lm_kernel_record_deinit(&writer->record);
	lm_vec_deinit(&writer->gaps);
	lm_vec_deinit(&writer->counts);
	lm_vec_deinit(&writer->defaults);
	free(writer);
}

static int write_packets(struct lm_plan *plan, struct lm_error *err)
{
	struct lm_perfetto *writer = calloc(1, sizeof(*writer));
	if (!writer)
		return lm_fail_memory(err);
	writer->player = (struct lm_player){
		.out = &writer->packets.bytes,
		.event = put_event,
		.thread = put_thread,
		.detail = lm_perfetto_put_details,
		.begin = lm_perfetto_put_begin,
		.end = lm_perfetto_put_end,
		.counter = lm_perfetto_put_counter,
		.is_complete = lm_perfetto_is_complete,
	};
	writer->plan = plan;
	writer->packets.sequence = LM_OWN_SEQUENCE;
	for (uint32_t cpu = 0; cpu < LM_MOST_CPUS; cpu++)
		writer->cpus[cpu].bundle.cpu = cpu;

	lm_packet_start_sequence(&writer->packets);
	lm_perfetto_put_facts(writer);
	lm_perfetto_put_meters(writer);
	lm_perfetto_find_thread_clocks(writer);
	int rc = lm_plan_play(plan, &writer->player, err);
	if (!rc) {
		lm_perfetto_finish_kernel(writer);
		lm_perfetto_finish_samples(writer);
		rc = lm_perfetto_put_clocks(writer, err);
		lm_plan_kept(plan, !writer->ties.failed);
		lm_plan_write(plan, &writer->packets.bytes);
	}
	lm_plan_omit(plan, LM_OMIT_THREAD_STATES, plan->trace->event_counts[LM_EVENT_STATE]);
	destroy(writer);
	return rc;
}

const struct lm_writer lm_perfetto_writer = { passes, write_packets };

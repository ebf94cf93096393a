/* take_perfetto.c - a Perfetto trace: the kernel's packets, and then each program's as they are.
 * Readers sort by time, and every program has sequences and tracks of its own. */
#include <sys/utsname.h>

#include "base/file.h"
#include "record/kernel/bundles.h"
#include "record/take.h"

#define OWN_SEQUENCE 0xfffffff0

enum {
	SYSTEM_UTSNAME = 1,
	CONFIG_SOURCE = 2,
	SOURCE_CONFIG = 1,
	SOURCE_NAME = 1,
	SOURCE_FTRACE = 100,
	FTRACE_EVENT = 1,

	STATS_PHASE = 1,
	STATS_CPU = 2,
	PHASE_START = 1,
	PHASE_END = 2,
	CPU_NUMBER = 1,
	CPU_OVERWRITTEN = 3,
	CPU_DROPPED = 8,
};

/* Readers need the kernel's release to know what the bits of a thread's state mean. */
static void put_system(struct lm_packet_writer *packets)
{
	struct utsname system;
	if (uname(&system) != 0)
		return;
	const char *const facts[] = { system.sysname, system.version, system.release,
				      system.machine };
	struct lm_buf *out = lm_packet_begin(packets, LM_PACKET_SYSTEM_INFO, LM_PACKET_NO_TIME);
	size_t begun = lm_pb_begin(out, SYSTEM_UTSNAME);
	for (uint32_t i = 0; i < LM_COUNT(facts); i++)
		lm_pb_put_text(out, i + 1, facts[i]);
	lm_pb_end(out, begun);
	lm_packet_end(packets);
}

/* By this a reader can tell an event that never happened from one that was not recorded. */
static void put_config(const struct lm_tracing *tracing, struct lm_packet_writer *packets)
{
	struct lm_buf *out = lm_packet_begin(packets, LM_PACKET_CONFIG, LM_PACKET_NO_TIME);
	size_t source = lm_pb_begin(out, CONFIG_SOURCE), config = lm_pb_begin(out, SOURCE_CONFIG);
	lm_pb_put_text(out, SOURCE_NAME, "linux.ftrace");
	size_t ftrace = lm_pb_begin(out, SOURCE_FTRACE);
	lm_vec_for_each(const struct lm_tracepoint, event, &tracing->events.list)
		if (event->is_chosen)
			lm_pb_put_text(out, FTRACE_EVENT, event->path);
	lm_pb_end(out, ftrace);
	lm_pb_end(out, config);
	lm_pb_end(out, source);
	lm_packet_end(packets);
}

static void put_statistics(const struct lm_tracing *tracing, unsigned phase,
			   struct lm_packet_writer *packets)
{
	struct lm_buf *out = lm_packet_begin(packets, LM_PACKET_FTRACE_STATS, LM_PACKET_NO_TIME);
	lm_pb_put_uint(out, STATS_PHASE, phase);
	lm_vec_for_each(const struct lm_spooled_cpu, cpu, &tracing->spool.cpus) {
		size_t begun = lm_pb_begin(out, STATS_CPU);
		lm_pb_put_uint(out, CPU_NUMBER, cpu->number);
		lm_pb_put_uint(out, tracing->request->is_flight ? CPU_OVERWRITTEN : CPU_DROPPED,
			       phase == PHASE_END ? cpu->lost : 0);
		lm_pb_end(out, begun);
	}
	lm_packet_end(packets);
}

/* Whether this is the first time. A task is told of at its first event, since one that was told of
 * before it was created would be taken for an earlier one with the same number. */
static bool introduces(struct lm_map *known, int32_t id, bool is_process, struct lm_buf *packets)
{
	if (!id || lm_map_get(known, (uint32_t)id, is_process) != LM_NONE)
		return false;
	packets->failed |= !lm_map_put(known, (uint32_t)id, is_process, 0);
	return true;
}

static void put_task(const struct lm_replay *replay, struct lm_map *known,
		     struct lm_packet_writer *packets)
{
	const struct lm_systrace_line *line = &replay->line;
	if (!line->pid || !introduces(known, line->tid, false, &packets->bytes))
		return;
	struct lm_task leader = lm_tasks_get(&replay->tracing->tasks, line->pid);
	struct lm_packet_process process = {
		.pid = line->pid,
		.uid = -1,
		.name = leader.program.size ? leader.program : leader.name,
		.cmdline = leader.command,
	};
	if (process.name.size && introduces(known, line->pid, true, &packets->bytes))
		lm_packet_put_process(packets, line->ts, &process);
	lm_packet_put_thread(packets, line->ts, line->tid, line->pid, line->task);
}

static int put_pages(struct lm_take *take, struct lm_packet_writer *packets, FILE *out,
		     struct lm_error *err)
{
	struct lm_replay replay;
	struct lm_bundles bundles = { 0 };
	struct lm_map known = { 0 };
	int rc = lm_replay_init(&replay, take->kernel, take->part_count, err);
	if (!rc && !lm_bundles_init(&bundles, &replay, packets))
		rc = lm_fail_memory(err);
	put_statistics(take->kernel, PHASE_START, packets);
	while (!rc &&
	       (packets->bytes.size < LM_TAKE_CHUNK || lm_take_flush(&packets->bytes, out)) &&
	       lm_replay_next(&replay)) {
		if (!replay.gap)
			put_task(&replay, &known, packets);
		lm_bundles_add(&bundles);
		lm_replay_show_progress(&replay);
	}
	lm_bundles_flush(&bundles);
	put_statistics(take->kernel, PHASE_END, packets);
	take->kernel_events = replay.events;
	take->markers = replay.markers;
	if (!rc)
		rc = lm_replay_finish(&replay, err);
	lm_map_deinit(&known);
	lm_bundles_deinit(&bundles);
	lm_replay_deinit(&replay);
	return rc;
}

static int put_converted_text(struct lm_take *take, FILE *out, struct lm_error *err)
{
	char path[PATH_MAX];
	struct lm_output text = { 0 };
	int rc = lm_scratch_path(take->scratch, "kernel.txt", err, path);
	if (!rc && !(rc = lm_output_open(&text, path, err)) &&
	    !(rc = lm_take_write_kernel_text(take, text.stream, err)))
		rc = lm_output_commit(&text, err);
	lm_output_abandon(&text);
	return rc || !take->kernel_events ? rc : take->tools->text_to_perfetto(path, out, err);
}

static int put_kernel(struct lm_take *take, struct lm_packet_writer *packets, FILE *out,
		      struct lm_error *err)
{
	put_config(take->kernel, packets);
	/* A converted trace has the bits of thread states as a kernel of no known release has them.
	 */
	if (take->kernel->spool.is_text)
		return put_converted_text(take, out, err);
	put_system(packets);
	return put_pages(take, packets, out, err);
}

int lm_take_write_perfetto(struct lm_take *take, FILE *out, struct lm_error *err)
{
	struct lm_packet_writer packets = { .sequence = OWN_SEQUENCE };
	lm_packet_start_sequence(&packets);
	int rc = take->kernel ? put_kernel(take, &packets, out, err) : 0;
	for (size_t i = 0; !rc && lm_take_flush(&packets.bytes, out) && i < take->part_count; i++) {
		struct lm_span bytes = take->parts[i].bytes;
		if (take->parts[i].events && take->tools->name_functions)
			rc = take->tools->name_functions(bytes, out, err);
		else if (bytes.size)
			fwrite(bytes.at, 1, bytes.size, out);
	}
	lm_program_files_put_losses(take->parts, take->part_count, &packets);
	lm_take_flush(&packets.bytes, out);
	if (!rc && packets.bytes.failed)
		rc = lm_fail_memory(err);
	lm_buf_deinit(&packets.bytes);
	return rc;
}

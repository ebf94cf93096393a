/* recording_perfetto.c - a Perfetto trace: the kernel's packets, and then each program's as they
 * are. Readers sort by time, and every program has sequences and tracks of its own. */
#include <sys/utsname.h>

#include "base/file.h"
#include "record/kernel/raw_bundles.h"
#include "record/recording.h"
#include "wire/facts_writer.h"
#include "wire/limits.h"

#define OWN_SEQUENCE 0xfffffff0

static void put_system(struct lm_packet_writer *packets)
{
	struct utsname system;
	if (uname(&system) == 0)
		lm_packet_put_system(packets, LM_PACKET_NO_TIME,
				     &(struct lm_packet_system){ lm_span_of(system.sysname),
								 lm_span_of(system.version),
								 lm_span_of(system.release),
								 lm_span_of(system.machine) });
}

static void put_config(const struct lm_tracing *tracing, struct lm_packet_writer *packets)
{
	struct lm_buf *out = lm_packet_begin(packets, LM_PACKET_CONFIG, LM_PACKET_NO_TIME);
	struct lm_config_source source = lm_config_begin_source(out, lm_span_of("linux.ftrace"));
	lm_vec_for_each(const struct lm_tracepoint, event, &tracing->events.list)
		if (event->is_chosen)
			lm_pb_put_text(out, LM_FTRACE_EVENTS, event->path);
	lm_config_end_source(out, source);
	lm_packet_end(packets);
}

static void put_losses(const struct lm_tracing *tracing, struct lm_packet_writer *packets)
{
	struct lm_cpu_losses cpus[LM_MOST_CPUS] = { 0 };
	lm_vec_for_each(const struct lm_spooled_cpu, cpu, &tracing->spool.cpus)
		*(tracing->overwrites ? &cpus[cpu->number].overrun : &cpus[cpu->number].dropped) =
			cpu->lost;
	lm_packet_put_cpu_losses(packets, LM_PACKET_NO_TIME, cpus,
				 lm_vec_last(&tracing->spool.cpus)->number + 1);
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

static int put_pages(struct lm_recording *recording, struct lm_packet_writer *packets,
		     struct lm_map *known, FILE *out, struct lm_error *err)
{
	struct lm_replay replay;
	struct lm_bundles bundles = { 0 };
	int rc = lm_replay_init(&replay, recording->kernel,
				recording->part_count || recording->samples->count, err);
	if (!rc && !lm_bundles_init(&bundles, &replay, packets))
		rc = lm_fail_memory(err);
	while (!rc &&
	       (packets->bytes.size < LM_RECORDING_CHUNK ||
		lm_recording_flush(&packets->bytes, out)) &&
	       lm_replay_next(&replay)) {
		if (!replay.gap)
			put_task(&replay, known, packets);
		lm_bundles_add(&bundles);
		lm_replay_show_progress(&replay);
	}
	lm_bundles_flush(&bundles);
	put_losses(recording->kernel, packets);
	recording->kernel_events = replay.events;
	recording->markers = replay.markers;
	if (!rc)
		rc = lm_replay_finish(&replay, err);
	lm_bundles_deinit(&bundles);
	lm_replay_deinit(&replay);
	return rc;
}

static int put_converted_text(struct lm_recording *recording, FILE *out, struct lm_error *err)
{
	char path[PATH_MAX];
	struct lm_output text = { 0 };
	int rc = lm_scratch_path(recording->scratch, "kernel.txt", err, path);
	if (!rc && !(rc = lm_output_open(&text, path, err)) &&
	    !(rc = lm_recording_write_kernel_text(recording, text.stream, err)))
		rc = lm_output_commit(&text, err);
	lm_output_abandon(&text);
	return rc || !recording->kernel_events ? rc
					       : recording->tools->text_to_perfetto(path, out, err);
}

static int put_kernel(struct lm_recording *recording, struct lm_packet_writer *packets,
		      struct lm_map *known, FILE *out, struct lm_error *err)
{
	put_config(recording->kernel, packets);
	if (recording->kernel->spool.is_text)
		return put_converted_text(recording, out, err);
	put_system(packets);
	return put_pages(recording, packets, known, out, err);
}

int lm_recording_write_perfetto(struct lm_recording *recording, FILE *out, struct lm_error *err)
{
	struct lm_packet_writer packets = { .sequence = OWN_SEQUENCE };
	lm_packet_start_sequence(&packets);
	struct lm_map known = { 0 };
	int rc = recording->kernel ? put_kernel(recording, &packets, &known, out, err) : 0;
	if (!rc && recording->samples->count && lm_recording_flush(&packets.bytes, out) &&
	    !lm_sample_set_write(recording->samples, &known, out))
		rc = lm_fail_memory(err);
	lm_map_deinit(&known);
	for (size_t i = 0;
	     !rc && lm_recording_flush(&packets.bytes, out) && i < recording->part_count; i++) {
		struct lm_span bytes = recording->parts[i].bytes;
		if (recording->parts[i].events && recording->tools->name_functions)
			rc = recording->tools->name_functions(bytes, out, err);
		else if (bytes.size)
			fwrite(bytes.at, 1, bytes.size, out);
	}
	lm_program_files_put_losses(recording->parts, recording->part_count, &packets);
	lm_recording_flush(&packets.bytes, out);
	if (!rc && packets.bytes.failed)
		rc = lm_fail_memory(err);
	lm_buf_deinit(&packets.bytes);
	return rc;
}

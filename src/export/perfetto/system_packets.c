/* system_packets.c - what a trace says about itself. */
#include "export/perfetto/writer.h"
#include "wire/facts_writer.h"
#include "wire/task_state.h"

enum {
	PACKAGE = 1,
	PACKAGE_NAME = 1,
	PACKAGE_UID = 2,
	PACKAGE_DEBUGGABLE = 3,
	PACKAGE_PROFILEABLE = 4,
	PACKAGE_VERSION = 5,

	CPU = 1,
	CPU_PROCESSOR = 1,
	CPU_FREQUENCY = 2,
	CPU_CAPACITY = 3,

	STATS_BUFFER = 1,
	MOST_BUFFERS = 1024,
};

/* The losses that Perfetto has a field for, and so shows. */
struct loss_field {
	enum lm_stat stat;
	uint32_t field;
};

static const struct loss_field buffer_losses[] = {
	{ LM_STAT_BUFFER_CHUNKS_OVERWRITTEN, 3 }, { LM_STAT_BUFFER_PATCHES_FAILED, 6 },
	{ LM_STAT_BUFFER_ABI_VIOLATIONS, 9 },	  { LM_STAT_BUFFER_CHUNKS_DISCARDED, 18 },
	{ LM_STAT_BUFFER_WRITER_LOSS, 19 },	  { 0 },
};

static void put_system(struct lm_perfetto *writer)
{
	const struct lm_source *source = writer->plan->feed->source;
	uint32_t sdk = lm_source_metadata(source, "android_sdk_version");
	struct lm_packet_system system = {
		lm_source_text(source, "system_name"),
		lm_source_text(source, "system_version"),
		lm_source_text(source, "system_release"),
		lm_source_text(source, "system_machine"),
		lm_source_text(source, "android_build_fingerprint"),
		sdk == LM_NONE ? NULL : &source->metadata.int_value[sdk],
	};
	if (lm_span_is(system.name, "Linux"))
		writer->kernel_version = lm_kernel_version(system.release);
	if (system.name.at || system.fingerprint.at || system.sdk)
		lm_packet_put_system(&writer->packets, writer->plan->first_ts, &system);
}

static void put_cpus(struct lm_perfetto *writer)
{
	const struct lm_plan *plan = writer->plan;
	const struct lm_machine *machine = &plan->feed->source->machine;
	if (!machine->cpus.count)
		return;
	struct lm_buf *out = lm_packet_begin(&writer->packets, LM_PACKET_CPUS, plan->first_ts);
	for (size_t cpu = 0, at = 0; cpu < machine->cpus.count; cpu++) {
		const struct lm_cpu_facts *facts = &machine->cpus.items[cpu];
		size_t entry = lm_pb_begin(out, CPU);
		lm_pb_put_present(out, CPU_PROCESSOR, lm_plan_text(plan, facts->processor));
		for (; at < machine->frequencies.count && machine->frequencies.items[at].cpu == cpu;
		     at++)
			lm_pb_put_uint(out, CPU_FREQUENCY, machine->frequencies.items[at].khz);
		if (facts->capacity >= 0)
			lm_pb_put_int(out, CPU_CAPACITY, facts->capacity);
		lm_pb_end(out, entry);
	}
	lm_packet_end(&writer->packets);
}

static void put_packages(struct lm_perfetto *writer)
{
	const struct lm_plan *plan = writer->plan;
	const struct lm_packages *packages = &plan->feed->source->packages;
	if (!packages->table.count)
		return;
	struct lm_buf *out = lm_packet_begin(&writer->packets, LM_PACKET_PACKAGES, plan->first_ts);
	for (uint32_t row = 0; row < packages->table.count; row++) {
		if (plan->feed->has_package && !plan->feed->has_package[row])
			continue;
		size_t package = lm_pb_begin(out, PACKAGE);
		lm_pb_put_present(out, PACKAGE_NAME,
				  lm_plan_text(plan, packages->package_name[row]));
		lm_pb_put_int(out, PACKAGE_UID, packages->uid[row]);
		lm_pb_put_uint(out, PACKAGE_DEBUGGABLE, packages->debuggable[row] == true);
		lm_pb_put_uint(out, PACKAGE_PROFILEABLE,
			       packages->profileable_from_shell[row] == true);
		lm_pb_put_int(out, PACKAGE_VERSION, packages->version_code[row]);
		lm_pb_end(out, package);
	}
	lm_packet_end(&writer->packets);
}

/* The lists of linux.ftrace are numbered as in lm_request. */
static void put_config(struct lm_perfetto *writer)
{
	const struct lm_plan *plan = writer->plan;
	const struct lm_source *source = plan->feed->source;
	if (!source->requests[LM_REQUEST_DATA_SOURCE].count)
		return;
	struct lm_buf *out = lm_packet_begin(&writer->packets, LM_PACKET_CONFIG, LM_PACKET_NO_TIME);
	lm_vec_for_each(const lm_str, name, &source->requests[LM_REQUEST_DATA_SOURCE]) {
		struct lm_config_source entry =
			lm_config_begin_source(out, lm_plan_text(plan, *name));
		for (uint32_t kind = LM_REQUEST_KERNEL_EVENT; entry.is_ftrace && kind < LM_REQUESTS;
		     kind++)
			lm_vec_for_each(const lm_str, word, &source->requests[kind])
				lm_pb_put_present(out, kind, lm_plan_text(plan, *word));
		lm_config_end_source(out, entry);
	}
	lm_packet_end(&writer->packets);
}

/* Where the loss goes among `cpus`, or NULL if Perfetto does not count it by CPU. */
static uint64_t *cpu_field_of(struct lm_cpu_losses *cpus, const struct lm_stat_count *loss)
{
	if (loss->index < 0 || loss->index >= LM_MOST_CPUS)
		return NULL;
	struct lm_cpu_losses *cpu = &cpus[loss->index];
	return loss->stat == LM_STAT_FTRACE_OVERRUN	     ? &cpu->overrun
	       : loss->stat == LM_STAT_FTRACE_COMMIT_OVERRUN ? &cpu->commit_overrun
	       : loss->stat == LM_STAT_FTRACE_DROPPED	     ? &cpu->dropped
							     : NULL;
}

/* 0 if Perfetto does not count the loss by buffer. */
static uint32_t buffer_field_of(const struct lm_stat_count *loss)
{
	const struct loss_field *known = buffer_losses;
	while (known->field && known->stat != loss->stat)
		known++;
	return loss->index >= 0 && loss->index < MOST_BUFFERS ? known->field : 0;
}

static void put_buffer_losses(struct lm_perfetto *writer, int32_t buffers)
{
	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_TRACE_STATS, writer->plan->first_ts);
	for (int32_t buffer = 0; buffer < buffers; buffer++) {
		size_t stats = lm_pb_begin(out, STATS_BUFFER), cursor = 0;
		for (const struct lm_stat_count *loss;
		     (loss = lm_plan_next_loss(writer->plan, &cursor));)
			if (loss->index == buffer && buffer_field_of(loss))
				lm_pb_put_int(out, buffer_field_of(loss), loss->value);
		lm_pb_end(out, stats);
	}
	lm_packet_end(&writer->packets);
}

static void put_losses(struct lm_perfetto *writer)
{
	struct lm_plan *plan = writer->plan;
	struct lm_cpu_losses cpus[LM_MOST_CPUS] = { 0 };
	int32_t cpu_count = 0, buffer_count = 0;
	size_t cursor = 0;
	for (const struct lm_stat_count *loss; (loss = lm_plan_next_loss(plan, &cursor));) {
		bool is_gap =
			lm_stat_is_gap(loss) && loss->index >= 0 && loss->index < LM_MOST_CPUS;
		if (is_gap)
			lm_perfetto_plan_gap(writer, loss);
		uint64_t *by_cpu = cpu_field_of(cpus, loss);
		if (by_cpu) {
			*by_cpu = (uint64_t)loss->value;
			cpu_count = LM_MAX(cpu_count, loss->index + 1);
		} else if (buffer_field_of(loss)) {
			buffer_count = LM_MAX(buffer_count, loss->index + 1);
		} else if (!is_gap || loss->stat != LM_STAT_FTRACE_HAS_LOSS) {
			lm_kernel_record_fill_loss(&writer->record, plan, loss);
			lm_perfetto_put_record(writer, plan->first_ts);
		}
	}
	lm_plan_kept(plan, lm_sort_keyed(writer->gaps.items, writer->gaps.count));
	lm_packet_put_cpu_losses(&writer->packets, plan->first_ts, cpus, (size_t)cpu_count);
	if (buffer_count)
		put_buffer_losses(writer, buffer_count);
}

void lm_perfetto_put_facts(struct lm_perfetto *writer)
{
	put_system(writer);
	put_cpus(writer);
	put_config(writer);
	put_packages(writer);
	put_losses(writer);
}

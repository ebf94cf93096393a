/* facts.c - what a trace says about itself. */
#include "export/perfetto/writer.h"
#include "wire/task_state.h"

enum {
	SYSTEM_UTSNAME = 1,
	SYSTEM_FINGERPRINT = 2,
	SYSTEM_SDK = 5,

	PACKAGE = 1,
	PACKAGE_NAME = 1,
	PACKAGE_UID = 2,
	PACKAGE_DEBUGGABLE = 3,
	PACKAGE_PROFILEABLE = 4,
	PACKAGE_VERSION = 5,

	CONFIG_SOURCE = 2,
	SOURCE_CONFIG = 1,
	SOURCE_NAME = 1,
	SOURCE_FTRACE = 100, /* its lists are numbered as in lm_request */

	FTRACE_PHASE = 1,
	FTRACE_CPU_STATS = 2,
	PHASE_START = 1,
	PHASE_END = 2,
	CPU_STATS_CPU = 1,

	STATS_BUFFER = 1,
	MOST_BUFFERS = 1024,
};

/* The losses that Perfetto has a field for, and so shows. */
struct loss_field {
	enum lm_stat stat;
	uint32_t field;
};

static const struct loss_field cpu_losses[] = {
	{ LM_STAT_FTRACE_OVERRUN, 3 },
	{ LM_STAT_FTRACE_COMMIT_OVERRUN, 4 },
	{ LM_STAT_FTRACE_DROPPED, 8 },
	{ 0 },
};

static const struct loss_field buffer_losses[] = {
	{ LM_STAT_BUFFER_CHUNKS_OVERWRITTEN, 3 }, { LM_STAT_BUFFER_PATCHES_FAILED, 6 },
	{ LM_STAT_BUFFER_ABI_VIOLATIONS, 9 },	  { LM_STAT_BUFFER_CHUNKS_DISCARDED, 18 },
	{ LM_STAT_BUFFER_WRITER_LOSS, 19 },	  { 0 },
};

static void put_system(struct lm_perfetto *writer)
{
	static const char *const utsname[] = { "system_name", "system_version", "system_release",
					       "system_machine" };
	const struct lm_plan *plan = writer->plan;
	const struct lm_source *source = plan->feed->source;
	struct lm_span name = lm_source_text(source, "system_name");
	struct lm_span fingerprint = lm_source_text(source, "android_build_fingerprint");
	uint32_t sdk = lm_source_metadata(source, "android_sdk_version");
	if (!name.at && !fingerprint.at && sdk == LM_NONE)
		return;
	if (name.at && lm_span_is(name, "Linux"))
		writer->kernel_version =
			lm_kernel_version(lm_source_text(source, "system_release"));

	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_SYSTEM_INFO, plan->first_ts);
	if (name.at) {
		size_t begun = lm_pb_begin(out, SYSTEM_UTSNAME);
		for (uint32_t i = 0; i < LM_COUNT(utsname); i++)
			lm_pb_put_present(out, i + 1, lm_source_text(source, utsname[i]));
		lm_pb_end(out, begun);
	}
	lm_pb_put_present(out, SYSTEM_FINGERPRINT, fingerprint);
	if (sdk != LM_NONE)
		lm_pb_put_int(out, SYSTEM_SDK, source->metadata.int_value[sdk]);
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

static void put_ftrace_config(const struct lm_plan *plan, struct lm_buf *out)
{
	size_t config = lm_pb_begin(out, SOURCE_FTRACE);
	for (uint32_t kind = LM_REQUEST_KERNEL_EVENT; kind < LM_REQUESTS; kind++)
		lm_vec_for_each(const lm_str, name, &plan->feed->source->requests[kind])
			lm_pb_put_present(out, kind, lm_plan_text(plan, *name));
	lm_pb_end(out, config);
}

/* It tells an analysis whether something did not happen or was not recorded. */
static void put_config(struct lm_perfetto *writer)
{
	const struct lm_plan *plan = writer->plan;
	const struct lm_source *source = plan->feed->source;
	if (!source->requests[LM_REQUEST_DATA_SOURCE].count)
		return;
	struct lm_buf *out = lm_packet_begin(&writer->packets, LM_PACKET_CONFIG, LM_PACKET_NO_TIME);
	lm_vec_for_each(const lm_str, name, &source->requests[LM_REQUEST_DATA_SOURCE]) {
		size_t entry = lm_pb_begin(out, CONFIG_SOURCE),
		       config = lm_pb_begin(out, SOURCE_CONFIG);
		lm_pb_put_present(out, SOURCE_NAME, lm_plan_text(plan, *name));
		if (lm_span_is(lm_plan_text(plan, *name), "linux.ftrace"))
			put_ftrace_config(plan, out);
		lm_pb_end(out, config);
		lm_pb_end(out, entry);
	}
	lm_packet_end(&writer->packets);
}

/* 0 if the loss has no field in the list. */
static uint32_t field_of(const struct loss_field *fields, const struct lm_stat_count *loss)
{
	while (fields->field && fields->stat != loss->stat)
		fields++;
	return loss->index >= 0 && loss->index < MOST_BUFFERS ? fields->field : 0;
}

/* One more than the last CPU or buffer with such a loss. */
static int32_t count_places(const struct lm_plan *plan, const struct loss_field *fields)
{
	int32_t count = 0;
	size_t cursor = 0;
	for (const struct lm_stat_count *loss; (loss = lm_plan_next_loss(plan, &cursor));)
		if (field_of(fields, loss))
			count = LM_MAX(count, loss->index + 1);
	return count;
}

static void put_losses_at(const struct lm_plan *plan, struct lm_buf *out,
			  const struct loss_field *fields, int32_t index)
{
	size_t cursor = 0;
	for (const struct lm_stat_count *loss; (loss = lm_plan_next_loss(plan, &cursor));)
		if (loss->index == index && field_of(fields, loss))
			lm_pb_put_int(out, field_of(fields, loss), loss->value);
}

/* Readers take the difference between the counts at the start and at the end. */
static void put_cpu_losses(struct lm_perfetto *writer)
{
	int32_t cpus = count_places(writer->plan, cpu_losses);
	for (unsigned phase = PHASE_START; cpus && phase <= PHASE_END; phase++) {
		struct lm_buf *out = lm_packet_begin(&writer->packets, LM_PACKET_FTRACE_STATS,
						     writer->plan->first_ts);
		lm_pb_put_uint(out, FTRACE_PHASE, phase);
		for (int32_t cpu = 0; cpu < cpus; cpu++) {
			size_t stats = lm_pb_begin(out, FTRACE_CPU_STATS);
			lm_pb_put_int(out, CPU_STATS_CPU, cpu);
			if (phase == PHASE_END)
				put_losses_at(writer->plan, out, cpu_losses, cpu);
			lm_pb_end(out, stats);
		}
		lm_packet_end(&writer->packets);
	}
}

static void put_buffer_losses(struct lm_perfetto *writer)
{
	int32_t buffers = count_places(writer->plan, buffer_losses);
	if (!buffers)
		return;
	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_TRACE_STATS, writer->plan->first_ts);
	for (int32_t buffer = 0; buffer < buffers; buffer++) {
		size_t stats = lm_pb_begin(out, STATS_BUFFER);
		put_losses_at(writer->plan, out, buffer_losses, buffer);
		lm_pb_end(out, stats);
	}
	lm_packet_end(&writer->packets);
}

static void put_other_losses(struct lm_perfetto *writer)
{
	struct lm_plan *plan = writer->plan;
	size_t cursor = 0;
	for (const struct lm_stat_count *loss; (loss = lm_plan_next_loss(plan, &cursor));) {
		bool is_gap = (loss->stat == LM_STAT_FTRACE_HAS_LOSS ||
			       loss->stat == LM_STAT_FTRACE_LOST_EVENTS) &&
			      loss->index >= 0 && loss->index < LM_MOST_CPUS;
		if (is_gap)
			writer->cpus[loss->index].bundle.lost_events = true;
		if (field_of(cpu_losses, loss) || field_of(buffer_losses, loss) ||
		    (is_gap && loss->stat == LM_STAT_FTRACE_HAS_LOSS))
			continue;
		lm_record_fill_loss(&writer->record, plan, loss);
		lm_perfetto_put_record(writer, plan->first_ts);
	}
}

void lm_perfetto_put_facts(struct lm_perfetto *writer)
{
	put_system(writer);
	put_config(writer);
	put_packages(writer);
	put_cpu_losses(writer);
	put_buffer_losses(writer);
	put_other_losses(writer);
}

#include "wire/facts_writer.h"

enum {
	SYSTEM_UTSNAME = 1,
	SYSTEM_FINGERPRINT = 2,
	SYSTEM_SDK = 5,

	CONFIG_SOURCE = 2,
	SOURCE_CONFIG = 1,
	SOURCE_NAME = 1,
	SOURCE_FTRACE = 100,

	STATS_PHASE = 1,
	STATS_CPU = 2,
	PHASE_START = 1,
	PHASE_END = 2,
	CPU_NUMBER = 1,
	CPU_OVERRUN = 3,
	CPU_COMMIT_OVERRUN = 4,
	CPU_DROPPED = 8,
};

void lm_packet_put_system(struct lm_packet_writer *writer, int64_t ts,
			  const struct lm_packet_system *system)
{
	const struct lm_span utsname[] = { system->name, system->version, system->release,
					   system->machine };
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_SYSTEM_INFO, ts);
	if (system->name.at) {
		size_t begun = lm_pb_begin(out, SYSTEM_UTSNAME);
		for (uint32_t i = 0; i < LM_COUNT(utsname); i++)
			lm_pb_put_present(out, i + 1, utsname[i]);
		lm_pb_end(out, begun);
	}
	lm_pb_put_present(out, SYSTEM_FINGERPRINT, system->fingerprint);
	if (system->sdk)
		lm_pb_put_int(out, SYSTEM_SDK, *system->sdk);
	lm_packet_end(writer);
}

struct lm_config_source lm_config_begin_source(struct lm_buf *out, struct lm_span name)
{
	struct lm_config_source source = { lm_pb_begin(out, CONFIG_SOURCE),
					   .is_ftrace = lm_span_is(name, "linux.ftrace") };
	source.config = lm_pb_begin(out, SOURCE_CONFIG);
	lm_pb_put_present(out, SOURCE_NAME, name);
	if (source.is_ftrace)
		source.ftrace = lm_pb_begin(out, SOURCE_FTRACE);
	return source;
}

void lm_config_end_source(struct lm_buf *out, struct lm_config_source source)
{
	if (source.is_ftrace)
		lm_pb_end(out, source.ftrace);
	lm_pb_end(out, source.config);
	lm_pb_end(out, source.entry);
}

/* Readers take the difference between the counts at the start and at the end. */
void lm_packet_put_cpu_losses(struct lm_packet_writer *writer, int64_t ts,
			      const struct lm_cpu_losses *cpus, size_t count)
{
	for (unsigned phase = PHASE_START; count && phase <= PHASE_END; phase++) {
		struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_FTRACE_STATS, ts);
		lm_pb_put_uint(out, STATS_PHASE, phase);
		for (size_t cpu = 0; cpu < count; cpu++) {
			struct lm_cpu_losses losses =
				phase == PHASE_END ? cpus[cpu] : (struct lm_cpu_losses){ 0 };
			size_t begun = lm_pb_begin(out, STATS_CPU);
			lm_pb_put_uint(out, CPU_NUMBER, cpu);
			lm_pb_put_uint(out, CPU_OVERRUN, losses.overrun);
			lm_pb_put_uint(out, CPU_COMMIT_OVERRUN, losses.commit_overrun);
			lm_pb_put_uint(out, CPU_DROPPED, losses.dropped);
			lm_pb_end(out, begun);
		}
		lm_packet_end(writer);
	}
}

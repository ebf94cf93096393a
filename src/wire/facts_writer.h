/* facts_writer.h - the packets in which a Perfetto trace tells how it was recorded. */
#ifndef LM_FACTS_WRITER_H
#define LM_FACTS_WRITER_H

#include "wire/packet_writer.h"

/* Any text may be absent. Readers need the release to know what the bits of a thread's state mean.
 */
struct lm_packet_system {
	struct lm_span name, version, release, machine; /* as uname gives them */
	struct lm_span fingerprint;
	const int64_t *sdk; /* NULL if unknown */
};

void lm_packet_put_system(struct lm_packet_writer *writer, int64_t ts,
			  const struct lm_packet_system *system);

/* The lists in the config of linux.ftrace: these, then atrace's categories and its apps. */
#define LM_FTRACE_EVENTS 1

/* One data source in a packet of LM_PACKET_CONFIG, by which a reader can tell an event that never
 * happened from one that was not recorded. Up to its end, add texts under the numbers of those
 * lists. */
struct lm_config_source {
	size_t entry, config, ftrace;
	bool is_ftrace;
};

struct lm_config_source lm_config_begin_source(struct lm_buf *out, struct lm_span name);
void lm_config_end_source(struct lm_buf *out, struct lm_config_source source);

struct lm_cpu_losses {
	uint64_t overrun, commit_overrun, dropped;
};

/* Of CPUs 0 to count - 1, over the whole recording. */
void lm_packet_put_cpu_losses(struct lm_packet_writer *writer, int64_t ts,
			      const struct lm_cpu_losses *cpus, size_t count);

#endif

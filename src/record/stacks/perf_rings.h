/* perf_rings.h - the kernel's samples of some threads and all that they start, in time order.
 *
 * Each kind of sample has a ring on each CPU, so that a storm of waits costs no sample of the clock
 * and none of the records of maps and tasks, which travel with those. Times are CLOCK_BOOTTIME.
 */
#ifndef LM_PERF_RINGS_H
#define LM_PERF_RINGS_H

#include <linux/perf_event.h>
#include <poll.h>

#include "base/vec.h"
#include "record/logger.h"
#include "wire/span.h"

/* The registers that a sample with a copy of the stack has. */
#if defined(__x86_64__)
#define LM_SAMPLED_REGISTERS UINT64_C(0xff01ff)
#elif defined(__aarch64__)
#define LM_SAMPLED_REGISTERS UINT64_C(0x1ffffffff)
#else
#define LM_SAMPLED_REGISTERS UINT64_C(0)
#endif

enum lm_sample_kind {
	LM_SAMPLE_ON_CPU,
	LM_SAMPLE_SWITCH,
	LM_SAMPLE_WAKING,
	LM_SAMPLE_KINDS,
};

struct lm_perf_ring {
	enum lm_sample_kind kind;
	uint16_t cpu;
	struct perf_event_mmap_page *control;
	uint64_t head, tail;
};

struct lm_perf_source {
	int fd;
	enum lm_sample_kind kind; /* LM_SAMPLE_KINDS counts the switches during a pause */
};

/* The caller sets the first three fields, and zeroes the rest. */
struct lm_perf_rings {
	int64_t period;	     /* of the clock, in nanoseconds */
	uint32_t stack_size; /* 0 for no copy */
	uint64_t waking_id;  /* of the tracepoint, or 0 */

	bool sees_kernel, counts_losses;
	int64_t suspended;  /* CLOCK_BOOTTIME less CLOCK_MONOTONIC, which is all that tracepoints
			       have */
	size_t kinds, size; /* the first so many are sampled, into rings of so many bytes */
	LM_VEC(struct lm_perf_ring) list;
	LM_VEC(struct pollfd) polled; /* one for each ring, and then the owner's */
	LM_VEC(struct lm_perf_source) sources;
	uint64_t whole[(UINT16_MAX + 1) / sizeof(uint64_t)]; /* a record that wraps */
};

#define LM_USER_STACKS_ONLY \
	"only while the program's own code runs, not in the kernel or where threads wait; run as " \
	"root, or set kernel.perf_event_paranoid to 1"

/* Fails with LM_EUSAGE, and the remedy, if the kernel allows no samples. */
int lm_perf_check(struct lm_error *err, bool *sees_kernel);

/* Fails as that does, and notes what else the kernel refuses. Call deinit
 * whatever the result. */
int lm_perf_rings_init(struct lm_perf_rings *rings, const struct lm_logger *logger,
		       struct lm_error *err);
void lm_perf_rings_deinit(struct lm_perf_rings *rings);

/* Samples a process from now on, or a child from its exec. Raises the limit on open files. */
int lm_perf_rings_attach(struct lm_perf_rings *rings, int32_t pid, bool waits_for_exec,
			 struct lm_error *err);

struct lm_ring_record {
	const struct lm_perf_ring *ring;
	struct perf_event_header header;
	int64_t ts;
	const uint64_t *words; /* what follows the header */
	size_t count;
};

typedef void lm_ring_record_fn(void *context, const struct lm_ring_record *record);

/* Takes the records up to now. What caused a record then comes before it, whichever CPU it was on.
 */
void lm_perf_rings_drain(struct lm_perf_rings *rings, lm_ring_record_fn *take, void *context);

/* While switches and wakings are paused, the switches are only counted. */
void lm_perf_rings_pause_waits(const struct lm_perf_rings *rings, bool is_paused);

/* So far: those switches, or the records that found no room. Before Linux 6.0 the latter is 0. */
uint64_t lm_perf_rings_count(const struct lm_perf_rings *rings, bool of_pauses);

void lm_perf_rings_stop(const struct lm_perf_rings *rings);

#endif

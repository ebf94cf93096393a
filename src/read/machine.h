/* machine.h - what a trace says of the machine that it was recorded on. A zeroed struct says
 * nothing.
 */
#ifndef LM_MACHINE_H
#define LM_MACHINE_H

#include "base/strings.h"
#include "base/vec.h"

/* As Perfetto numbers them. */
#define LM_CLOCK_REALTIME 1
#define LM_CLOCK_MONOTONIC 3
#define LM_CLOCK_MONOTONIC_RAW 5
#define LM_CLOCK_BOOTTIME 6
/* From here to 127, an id is private to a sequence. */
#define LM_CLOCK_FIRST_PRIVATE 64

struct lm_cpu_facts {
	lm_str processor, notes; /* see read/notes.h */
	int64_t capacity;	 /* -1 if unknown */
	int64_t top_khz;
};

struct lm_cpu_frequency {
	uint32_t cpu, khz;
};

/* What one clock read when the trace's read `ts`. */
struct lm_clock_sample {
	int64_t ts, ns;
	uint32_t clock_id, snapshot;
};

/* A counter of the whole machine that has a track whether or not it has samples. */
struct lm_meter {
	lm_str type, name, unit, description;
	lm_str dimensions, origin; /* notes */
	bool looks_back;	   /* as in an LM_EVENT_COUNTER */
	struct lm_span descriptor; /* the message that named it, if any did */
	uint64_t owner;		   /* a rail's session, or a counter's GPU */
};

struct lm_interrupt {
	uint32_t irq;
	lm_str name;
};

struct lm_machine {
	LM_VEC(struct lm_cpu_facts) cpus;
	LM_VEC(struct lm_cpu_frequency) frequencies;
	LM_VEC(struct lm_clock_sample) clock_samples;
	LM_VEC(struct lm_meter) meters;
	LM_VEC(struct lm_interrupt) interrupts; /* as often as they were listed */
};

static inline void lm_machine_deinit(struct lm_machine *machine)
{
	lm_vec_deinit(&machine->cpus);
	lm_vec_deinit(&machine->frequencies);
	lm_vec_deinit(&machine->clock_samples);
	lm_vec_deinit(&machine->meters);
	lm_vec_deinit(&machine->interrupts);
}

#endif

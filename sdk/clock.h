/* clock.h - time as events record it, and as files state it.
 *
 * An event holds ticks: the cycle counter where it is reliable, else CLOCK_BOOTTIME itself. Whoever
 * writes a file reads both clocks now and then, and interpolates between those readings.
 */
#ifndef LM_SDK_CLOCK_H
#define LM_SDK_CLOCK_H

#include <stdatomic.h>

#include "wire/span.h"

#define LM_MILLISECOND INT64_C(1000000)

int64_t lm_boot_ns(void);

/* Decides what ticks are, once. Must come before any is read. */
void lm_clock_choose(void);

extern atomic_bool lm_counts_cycles;

static inline uint64_t lm_ticks(void)
{
#if defined(__x86_64__)
	if (LM_LIKELY(atomic_load_explicit(&lm_counts_cycles, memory_order_relaxed)))
		return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	if (LM_LIKELY(atomic_load_explicit(&lm_counts_cycles, memory_order_relaxed))) {
		uint64_t ticks;
		__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
		return ticks;
	}
#endif
	return (uint64_t)lm_boot_ns();
}

struct lm_reading {
	uint64_t ticks;
	int64_t ns;
};

/* Readings in rising order, the older ones ever sparser. A zeroed struct has none. */
struct lm_timescale {
	struct lm_reading readings[2048];
	size_t count;
	/* The stretch between two readings that was used last. */
	struct lm_reading from;
	uint64_t length;
	double ns_per_tick;
};

void lm_timescale_add(struct lm_timescale *scale, struct lm_reading reading);

/* Reads both clocks, and adds that. */
struct lm_reading lm_timescale_update(struct lm_timescale *scale);

/* For lm_timescale_ns. */
int64_t lm_timescale_seek(struct lm_timescale *scale, uint64_t ticks);

/* There must be a reading. Ticks before the first or after the last get that one's time. */
static inline int64_t lm_timescale_ns(struct lm_timescale *scale, uint64_t ticks)
{
	uint64_t offset = ticks - scale->from.ticks;
	if (LM_UNLIKELY(offset >= scale->length))
		return lm_timescale_seek(scale, ticks);
	return scale->from.ns + (int64_t)((double)(int64_t)offset * scale->ns_per_tick);
}

#endif

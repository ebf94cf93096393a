#include "clock.h"

#include <pthread.h>
#include <time.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "emit.h"
#include "system.h"

/* Close enough to follow a clock that NTP is steering. */
#define READING_INTERVAL (100 * LM_MILLISECOND)
#define TRIES 3

atomic_bool lm_counts_cycles;

int64_t lm_boot_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_BOOTTIME, &now);
	return (int64_t)now.tv_sec * 1000 * LM_MILLISECOND + now.tv_nsec;
}

/* The kernel stops offering the TSC once it has seen it drift or differ between CPUs. */
static bool are_cycles_reliable(void)
{
#if defined(__x86_64__)
	enum {
		INVARIANT_TSC = 1 << 8
	};
	unsigned eax, ebx, ecx, edx;
	char text[256];
	struct lm_span sources =
		lm_read_start("/sys/devices/system/clocksource/clocksource0/available_clocksource",
			      text, sizeof(text));
	return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && edx & INVARIANT_TSC &&
	       (lm_span_starts(sources, "tsc ") || lm_span_find(sources, " tsc "));
#elif defined(__aarch64__)
	return true;
#else
	return false;
#endif
}

static void choose(void)
{
	lm_counts_cycles = are_cycles_reliable();
}

void lm_clock_choose(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, choose);
}

/* The try that took least was not interrupted. */
static struct lm_reading read_both(void)
{
	if (!lm_counts_cycles) {
		int64_t ns = lm_boot_ns();
		return (struct lm_reading){ (uint64_t)ns, ns };
	}
	struct lm_reading best = { 0 };
	uint64_t shortest = UINT64_MAX;
	for (int i = 0; i < TRIES; i++) {
		uint64_t before = lm_ticks();
		int64_t ns = lm_boot_ns();
		uint64_t taken = lm_ticks() - before;
		if (taken <= shortest) {
			shortest = taken;
			best = (struct lm_reading){ before + taken / 2, ns };
		}
	}
	return best;
}

/* Drops every second reading of the older half. */
static void thin_out(struct lm_timescale *scale)
{
	size_t kept = 0;
	for (size_t i = 0; i < scale->count; i++)
		if (i % 2 == 0 || i >= scale->count / 2)
			scale->readings[kept++] = scale->readings[i];
	scale->count = kept;
}

void lm_timescale_add(struct lm_timescale *scale, struct lm_reading reading)
{
	const struct lm_reading *readings = scale->readings;
	/* Some machines restart the counter when they wake from sleep. */
	while (scale->count && readings[scale->count - 1].ticks >= reading.ticks)
		scale->count--;
	if (scale->count > 1 &&
	    readings[scale->count - 1].ns - readings[scale->count - 2].ns < READING_INTERVAL &&
	    reading.ns - readings[scale->count - 1].ns < READING_INTERVAL)
		scale->count--;
	if (scale->count == LM_COUNT(scale->readings))
		thin_out(scale);
	scale->readings[scale->count++] = reading;
	scale->length = 0;
}

struct lm_reading lm_timescale_update(struct lm_timescale *scale)
{
	struct lm_reading now = read_both();
	lm_timescale_add(scale, now);
	return now;
}

int64_t lm_timescale_seek(struct lm_timescale *scale, uint64_t ticks)
{
	const struct lm_reading *low = scale->readings, *high = low + scale->count - 1;
	if (ticks < low->ticks)
		return low->ns;
	if (ticks >= high->ticks)
		return high->ns;
	while (high - low > 1) {
		const struct lm_reading *middle = low + (high - low) / 2;
		if (middle->ticks <= ticks)
			low = middle;
		else
			high = middle;
	}
	scale->from = *low;
	scale->length = high->ticks - low->ticks;
	scale->ns_per_tick = (double)(high->ns - low->ns) / (double)scale->length;
	return lm_timescale_ns(scale, ticks);
}

uint64_t lagmap_private_ticks(void)
{
	return lm_ticks();
}

uint64_t lagmap_private_ticks_in(uint64_t ns)
{
	lm_clock_choose();
	struct lm_reading before = read_both();
	while (lm_boot_ns() - before.ns < LM_MILLISECOND)
		lm_sleep(LM_MILLISECOND);
	struct lm_reading after = read_both();
	return (uint64_t)((double)ns * (double)(after.ticks - before.ticks) /
			  (double)(after.ns - before.ns));
}

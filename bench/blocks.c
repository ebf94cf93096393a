/* blocks - the real-time recorder at work.
 *
 *	blocks time TRACE COUNT    prints the median and the 99.9th percentile of what a callback's
 *two calls take together, in ns, while the recorder's thread drains blocks write TRACE COUNT
 *records a sound run with uneven timings, and one miss in a hundred
 */
#include <inttypes.h>
#include <lagmap/lagmap.h>
#include <lagmap/rt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Callbacks come in bursts this long, between which the drain takes the queue's cache lines. */
#define BURST 32

static int64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

/* The median time of an empty pair of clock readings is taken off. */
static bool time_callbacks(struct lagmap_rt *recorder, int64_t count)
{
	int64_t *taken = calloc((size_t)count, 2 * sizeof(*taken));
	if (!taken)
		return false;
	int64_t *empty = taken + count;
	for (int64_t sequence = 0; sequence < count; sequence++) {
		if (sequence % BURST == 0)
			nanosleep(&(struct timespec){ .tv_nsec = 50000 }, NULL);
		int64_t first = now(), second = now();
		lagmap_rt_eligible(recorder, 1, sequence);
		lagmap_rt_delivery(recorder, 1, sequence, LAGMAP_RT_GPU_DELIVERED,
				   LAGMAP_RT_REASON_NONE);
		int64_t third = now();
		empty[sequence] = second - first;
		taken[sequence] = third - second;
	}
	qsort(taken, (size_t)count, sizeof(*taken), compare);
	qsort(empty, (size_t)count, sizeof(*empty), compare);
	printf("%" PRId64 " %" PRId64 "\n", taken[count / 2] - empty[count / 2],
	       taken[count * 999 / 1000] - empty[count / 2]);
	free(taken);
	return true;
}

static void write_block(struct lagmap_rt *recorder, int64_t sequence)
{
	bool is_late = sequence % 100 == 99;
	struct lagmap_rt_stamps stamps = { .gpu_elapsed_ns = rand() % 90000,
					   .gpu_elapsed_available = true };
	int64_t time = sequence * 2666667;
	for (enum lagmap_rt_stage stage = 0; stage < LAGMAP_RT_STAGES; stage++)
		lagmap_rt_stamp(&stamps, stage, time += rand() % (is_late ? 4000000 : 100000));
	enum lagmap_rt_reason reason =
		is_late ? LAGMAP_RT_REASON_DEADLINE_EXCEEDED : LAGMAP_RT_REASON_NONE;
	lagmap_rt_admit(recorder, 1, sequence, stamps.ns[LAGMAP_RT_SCHEDULED]);
	lagmap_rt_terminal(recorder, 1, sequence,
			   is_late ? LAGMAP_RT_LATE_REJECTED : LAGMAP_RT_COMPLETED_ACCEPTED,
			   is_late ? LAGMAP_RT_OUTCOME_LATE_REJECTED : LAGMAP_RT_OUTCOME_SUCCESS,
			   reason, &stamps);
	lagmap_rt_eligible(recorder, 1, sequence);
	lagmap_rt_delivery(recorder, 1, sequence,
			   is_late ? LAGMAP_RT_SILENCE_DELIVERED : LAGMAP_RT_GPU_DELIVERED, reason);
	if (sequence % BURST == 0)
		lagmap_rt_drain(recorder, LAGMAP_RT_DEFAULT_BUDGET);
}

int main(int argc, char **argv)
{
	int64_t count = argc == 4 ? strtoll(argv[3], NULL, 10) : 0;
	if (count < 1)
		return 2;
	bool is_timed = !strcmp(argv[1], "time");
	struct lagmap_rt_config config = LAGMAP_RT_CONFIG_INIT;
	config.engine_id = config.success_stride = config.capture_admissions = 1;
	config.block_size = 128;
	config.sample_rate = 48000;
	config.channels = config.lead_blocks = config.provider_slots = 2;
	config.pipeline_depth = 8;
	config.drain_interval_ms = is_timed;
	/* Dropping is cheaper than publishing, and must not be what is timed. */
	config.queue_capacity = LAGMAP_RT_MAX_CAPACITY;

	struct lagmap_rt *recorder;
	if (lagmap_start(&(struct lagmap_config){ sizeof(struct lagmap_config), argv[2] }) ||
	    lagmap_rt_create(&config, &recorder))
		return 1;
	bool ok = !is_timed || time_callbacks(recorder, count);
	for (int64_t sequence = 0; !is_timed && sequence < count; sequence++)
		write_block(recorder, sequence);
	return lagmap_rt_release(recorder) || lagmap_stop() || !ok;
}

/* blocks time|write TRACE COUNT - the real-time recorder at work.
 *
 * `time` makes callbacks while the recorder's thread drains, and prints a line of ns for each
 * burst: of no call, of single callbacks, and of as many more together.
 *
 * `write` records a sound run with uneven timings, and one miss in a hundred.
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

static void call_back(struct lagmap_rt *recorder, int64_t sequence)
{
	lagmap_rt_eligible(recorder, 1, sequence);
	lagmap_rt_delivery(recorder, 1, sequence, LAGMAP_RT_GPU_DELIVERED, LAGMAP_RT_REASON_NONE);
}

/* One callback is near the clock's resolution, so the second half of a burst is timed as one. */
static void time_burst(struct lagmap_rt *recorder, int64_t sequence)
{
	int64_t times[BURST / 2 + 3];
	nanosleep(&(struct timespec){ .tv_nsec = 50000 }, NULL);
	now();
	times[0] = now();
	times[1] = now();
	for (int i = 0; i < BURST / 2; i++) {
		call_back(recorder, sequence++);
		times[i + 2] = now();
	}
	for (int i = 0; i < BURST / 2; i++)
		call_back(recorder, sequence++);
	times[BURST / 2 + 2] = now();
	for (int i = 0; i < BURST / 2 + 2; i++)
		printf("%" PRId64 " ", times[i + 1] - times[i]);
	putchar('\n');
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
	for (int64_t sequence = 0; sequence < count; sequence += is_timed ? BURST : 1)
		(is_timed ? time_burst : write_block)(recorder, sequence);
	return lagmap_rt_release(recorder) || lagmap_stop();
}

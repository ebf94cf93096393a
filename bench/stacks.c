/* stacks.c - a fixed amount of work for a sampler to watch. Prints the seconds that it took.
 *
 *	stacks ROUNDS KEYS WAITS	sorts that many keys in each round; with WAITS 1, two
 *threads on one CPU take the rounds in turn
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MOST_KEYS 100000

static sem_t turns[2];
static long rounds, keys, waits;

static int by_value(const void *a, const void *b)
{
	return (*(const unsigned *)a > *(const unsigned *)b) -
	       (*(const unsigned *)a < *(const unsigned *)b);
}

static void *work(void *turn)
{
	static unsigned all[MOST_KEYS], seed = 1;
	for (long round = 0; round < rounds; round += 1 + waits) {
		if (waits)
			sem_wait(turn);
		for (long i = 0; i < keys; i++)
			all[i] = seed = seed * 1664525 + 1013904223;
		qsort(all, (size_t)keys, sizeof(*all), by_value);
		if (waits)
			sem_post(turn == turns ? turns + 1 : turns);
	}
	return NULL;
}

static double seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	if (argc != 4 || (keys = strtol(argv[2], NULL, 10)) > MOST_KEYS)
		return 2;
	rounds = strtol(argv[1], NULL, 10);
	waits = strtol(argv[3], NULL, 10);
	cpu_set_t one = { 0 };
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	sem_init(&turns[0], 0, 1);
	sem_init(&turns[1], 0, 0);
	pthread_t other = { 0 };
	double start = seconds();
	if (waits && pthread_create(&other, NULL, work, &turns[1]) != 0)
		return 1;
	work(&turns[0]);
	if (waits)
		pthread_join(other, NULL);
	printf("%f\n", seconds() - start);
	return 0;
}

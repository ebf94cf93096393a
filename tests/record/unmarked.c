/* unmarked.c - a program without markers, whose stacks are known. Tests find its lines by the words
 * in the comments.
 *
 *	unmarked		computes, waits for a lock that another thread holds, and sleeps
 *	unmarked deep KB	computes below that much stack, which is full of a secret
 *	unmarked chatter N	two threads wake each other N times
 *	unmarked serve		two threads compute until there is input
 *	unmarked signal		computes in a signal's handler
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART static __attribute__((noinline)) void
#define INLINED static inline __attribute__((always_inline)) void
#define SECRET UINT64_C(0x5ec2e75ec2e7)

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, answered;
static atomic_bool is_over;
static _Thread_local volatile unsigned sum;

static long own_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The loop is on one line, so that all its samples are. */
// clang-format off
INLINED churn(long ms)
{
	for (long end = own_ms() + ms; own_ms() < end;)
		for (unsigned i = 0; i < 300000; i++) sum = sum * 33 + i; /* spins */
}
// clang-format on

APART checksum(void)
{
	churn(150); /* computes */
}

APART rebuild_table(void)
{
	pthread_mutex_lock(&table);
	sem_post(&answered);
	churn(300);
	pthread_mutex_unlock(&table);
}

APART find_entry(void)
{
	pthread_mutex_lock(&table); /* waits */
	pthread_mutex_unlock(&table);
}

/* It ends in a jump, and so does its caller. */
APART back_off(void)
{
	usleep(300000); /* sleeps */
}

APART answer(void)
{
	checksum();
	sem_post(&asked);
	sem_wait(&answered);
	find_entry();
	back_off();
}

static void *rebuild(void *unused)
{
	pthread_setname_np(pthread_self(), "rebuilder");
	sem_wait(&asked);
	rebuild_table();
	return unused;
}

APART descend(long kb)
{
	volatile uint64_t room[128];
	for (size_t i = 0; i < 128; i++)
		room[i] = SECRET;
	if (kb)
		descend(kb - 1);
	else
		checksum();
	sum += (unsigned)room[0];
}

static void *echo(void *unused)
{
	while (sem_wait(&asked) == 0 && !is_over)
		sem_post(&answered);
	return unused;
}

static void *keep_busy(void *unused)
{
	pthread_setname_np(pthread_self(), "busy");
	while (!is_over)
		checksum();
	return unused;
}

static void handle(int number)
{
	checksum();
	sum += (unsigned)number;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t other;
	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	if (strcmp(mode, "deep") == 0) {
		descend(count);
		return 0;
	}
	if (strcmp(mode, "signal") == 0)
		return signal(SIGUSR1, handle) == SIG_ERR || raise(SIGUSR1);
	if (pthread_create(&other, NULL, !*mode ? rebuild : count ? echo : keep_busy, NULL) != 0)
		return 1;
	if (!*mode)
		answer();
	else if (!count && puts("serving") >= 0 && fflush(stdout) == 0)
		getchar();
	for (; count > 0; count--) {
		sem_post(&asked);
		sem_wait(&answered);
	}
	is_over = true;
	sem_post(&asked);
	return pthread_join(other, NULL);
}

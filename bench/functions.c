/* functions.c - calls an empty function, and prints the nanoseconds that each call took. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noinline)) static void traced(void)
{
	__asm__ volatile("");
}

__attribute__((no_instrument_function)) static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
	long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	double start = now();
	for (long i = 0; i < calls; i++)
		traced();
	printf("%f\n", (now() - start) / (double)calls);
	return 0;
}

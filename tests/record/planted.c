/* planted.c - a program whose trace is known.
 *
 *	planted		sections, a counter, an async slice and a wait for another thread
 *	planted flood N	N sections, as fast as they go
 *	planted serve	a section for each line of input, which it echoes
 *	planted cycles N LATE...	N short sections, of which those listed wait for another
 *thread planted dump	a section, lagmap_dump(), and one more section a second later
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "atrace.h"
#ifndef MARKER_ONLY
#include "lagmap.h"
#endif

static bool is_main_thread_awake(void)
{
	char line[256] = "";
	FILE *stat = fopen("/proc/self/stat", "r");
	bool is_awake = stat && fgets(line, sizeof(line), stat) && !strstr(line, ") S ");
	if (stat)
		fclose(stat);
	return is_awake;
}

static void *decode(void *unused)
{
	pthread_setname_np(pthread_self(), "decoder");
	/* On a loaded machine the main thread might otherwise find nothing left to wait for. */
	while (is_main_thread_awake())
		usleep(1000);
	ATRACE_NAME("decode");
	usleep(200 * 1000);
	atrace_async_end_body("request", 7);
	return unused;
}

static void wait_for_decoder(void)
{
	ATRACE_CALL();
	pthread_t decoder;
	if (pthread_create(&decoder, NULL, decode, NULL) == 0)
		pthread_join(decoder, NULL);
}

static void plant(void)
{
	ATRACE_NAME("load");
	atrace_async_begin_body("request", 7);
	for (int depth = 1; depth <= 3; depth++) {
		ATRACE_NAME("parse|step");
		atrace_int_body("queue", depth);
	}
	wait_for_decoder();
}

static void serve(void)
{
	for (char line[256]; fgets(line, sizeof(line), stdin);) {
		line[strcspn(line, "\n")] = '\0';
		atrace_begin_body(line);
#ifndef MARKER_ONLY
		LAGMAP_INSTANT("render", "drawn");
		LAGMAP_INSTANT("audio", "played");
#endif
		atrace_end_body();
		puts(line);
		fflush(stdout);
	}
}

static void *hog(void *unused)
{
	pthread_setname_np(pthread_self(), "hog");
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		for (volatile int i = 0; i < 300000; i++)
			;
	return unused;
}

static void cycle(long count, char **late)
{
	for (long i = 0; i < count; i++) {
		pthread_t other;
		atrace_begin_body("process");
		atrace_begin_body("mix");
		atrace_end_body();
		if (*late && i == strtol(*late, NULL, 10) && late++ &&
		    pthread_create(&other, NULL, hog, NULL) == 0)
			pthread_join(other, NULL);
		atrace_end_body();
		usleep(200);
	}
}

static int dump(void)
{
	int status = 0;
	atrace_begin_body("before");
	atrace_end_body();
#ifndef MARKER_ONLY
	status = -lagmap_dump(NULL);
#endif
	sleep(1);
	ATRACE_NAME("after");
	return status;
}

int main(int argc, char **argv)
{
	if (argc > 2 && strcmp(argv[1], "cycles") == 0) {
		cycle(strtol(argv[2], NULL, 10), argv + 3);
		return 0;
	}
	if (argc > 1 && strcmp(argv[1], "dump") == 0)
		return dump();
	if (argc == 1)
		plant();
	else if (strcmp(argv[1], "serve") == 0)
		serve();
	for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 0; left > 0; left--) {
		ATRACE_NAME("flood");
	}
	return 0;
}

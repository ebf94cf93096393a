/* loads.c - many threads that record as fast as they can. */
#include <sched.h>
#include <stdatomic.h>

#include "emit.h"
#include "scene.h"

#define THREADS 8

static long rounds;
static atomic_bool is_over;
static atomic_long rounds_made;

static void run_threads(void *(*run)(void *), void (*meanwhile)(char **words), char **words)
{
	pthread_t threads[THREADS];
	for (size_t i = 0; i < THREADS; i++)
		threads[i] = spawn(run, NULL);
	if (meanwhile)
		meanwhile(words);
	is_over = true;
	for (size_t i = 0; i < THREADS; i++)
		join(threads[i]);
}

/* Five events a round. */
static void *flood(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		LAGMAP_SCOPE_STATIC("load", "outer");
		ATRACE_NAME("inner");
		LAGMAP_INSTANT("load", "instant");
	}
	return unused;
}

static void stream(char **words)
{
	rounds = strtol(words[0], NULL, 10) / THREADS / 5;
	run_threads(flood, NULL, NULL);
}

static void *flood_patiently(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		lagmap_private_function_begin("function", 0);
		lagmap_private_method_begin(7);
		lagmap_private_method_end(7);
		lagmap_private_function_end(0, false);
	}
	return unused;
}

static void lossless(char **words)
{
	rounds = strtol(words[0], NULL, 10) / THREADS / 4;
	run_threads(flood_patiently, NULL, NULL);
}

/* Name and arguments all follow from one number, so a torn record shows. Their sizes vary. */
static void *write_checkably(void *unused)
{
	for (int i = 0; !is_over; i++) {
		char name[128];
		snprintf(name, sizeof(name), "%0*d", i % 100 + 1, i);
		LAGMAP_SCOPE_STATIC("load", "outer");
		LAGMAP_SCOPE("load", name, LAGMAP_INT("i", i), LAGMAP_STRING("name", name));
		if (atomic_fetch_add_explicit(&rounds_made, 1, memory_order_relaxed) % 100 == 0)
			sched_yield();
	}
	return unused;
}

static void await_rounds(long count)
{
	for (long until = rounds_made + count; rounds_made < until;)
		sched_yield();
}

static void dump_repeatedly(char **words)
{
	for (; *words; words++) {
		await_rounds(3000);
		CHECK(lagmap_dump(*words) == 0);
	}
}

static void dumps(char **words)
{
	START(.ring_kb = 32);
	run_threads(write_checkably, dump_repeatedly, words);
}

static void restart_repeatedly(char **words)
{
	for (int i = 0; words[i]; i++) {
		START(words[i], i % 2 ? LAGMAP_MODE_FLIGHT : LAGMAP_MODE_STREAM,
		      .ring_kb = 32u << i % 3);
		await_rounds(1000);
		CHECK(lagmap_stop() == 0);
	}
}

static void restarts(char **words)
{
	run_threads(write_checkably, restart_repeatedly, words);
}

int main(int argc, char **argv)
{
	(void)argc;
	static const struct scene scenes[] = {
		{ "stream", stream },
		{ "lossless", lossless },

		{ "dumps", dumps },
		{ "restarts", restarts },
	};
	return play(scenes, LM_COUNT(scenes), argv);
}

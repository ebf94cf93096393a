/* puppet - makes the calls of <lagmap/rt.h> that standard input lists, one a line, and prints the
 * result of each that has one. tests/support/puppet.py writes the lines. */
#include <lagmap/rt.h>
#include <stdio.h>
#include <stdlib.h>

#include "emit.h"

#define MOST_NUMBERS 16

static struct lagmap_rt *recorder;
static bool interrupts_next_event;

void __real_lm_emit_instant(const struct lagmap_site_ *site, const char *name,
			    const struct lagmap_arg_ *args, size_t count);
__typeof__(__real_lm_emit_instant) __wrap_lm_emit_instant;

/* In the middle of a pass, everything that needs the drain must be refused. */
void __wrap_lm_emit_instant(const struct lagmap_site_ *site, const char *name,
			    const struct lagmap_arg_ *args, size_t count)
{
	if (interrupts_next_event) {
		interrupts_next_event = false;
		printf("%d\n", lagmap_rt_drain(recorder, 0));
		printf("%d\n", lagmap_rt_recover(&recorder, INT64_MAX, 0));
		printf("%d\n", lagmap_rt_release(recorder));
	}
	__real_lm_emit_instant(site, name, args, count);
}

static int create(const int64_t *n)
{
	struct lagmap_rt_config config = { sizeof(config), n[0], n[1], n[2], n[3],  n[4],  n[5],
					   n[6],	   n[7], n[8], n[9], n[10], n[11], n[12] };
	int status = lagmap_rt_create(&config, &recorder);
	if (status)
		fprintf(stderr, "%s\n", lagmap_error());
	return status;
}

static void close_block(const int64_t *n)
{
	struct lagmap_rt_stamps stamps = { .valid_stages = n[5],
					   .gpu_elapsed_available = n[6],
					   .gpu_elapsed_ns = n[7] };
	memcpy(stamps.ns, n + 8, sizeof(stamps.ns));
	lagmap_rt_terminal(recorder, n[0], n[1], n[2], n[3], n[4], &stamps);
}

static int release(void)
{
	int status = lagmap_rt_release(recorder);
	recorder = NULL;
	return status;
}

static void call(struct lm_span name, const int64_t *n, const char *path)
{
	if (lm_span_is(name, "start"))
		printf("%d\n",
		       lagmap_start(&(struct lagmap_config){ sizeof(struct lagmap_config), path,
							     n[0], .ring_kb = n[1] }));
	else if (lm_span_is(name, "stop"))
		printf("%d\n", lagmap_stop());
	else if (lm_span_is(name, "create"))
		printf("%d\n", create(n));
	else if (lm_span_is(name, "drain"))
		printf("%d\n", lagmap_rt_drain(recorder, n[0]));
	else if (lm_span_is(name, "recover"))
		printf("%d\n", lagmap_rt_recover(&recorder, n[0], n[1]));
	else if (lm_span_is(name, "release"))
		printf("%d\n", release());
	else if (lm_span_is(name, "interrupt"))
		interrupts_next_event = true;
	else if (lm_span_is(name, "admit"))
		lagmap_rt_admit(recorder, n[0], n[1], n[2]);
	else if (lm_span_is(name, "terminal"))
		close_block(n);
	else if (lm_span_is(name, "eligible"))
		lagmap_rt_eligible(recorder, n[0], n[1]);
	else if (lm_span_is(name, "delivery"))
		lagmap_rt_delivery(recorder, n[0], n[1], n[2], n[3]);
	else if (lm_span_is(name, "add"))
		lagmap_rt_add(recorder, n[0], n[1]);
	else
		abort();
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	for (char line[512]; fgets(line, sizeof(line), stdin);) {
		struct lm_span name = { line, strcspn(line, " \n") };
		int64_t numbers[MOST_NUMBERS];
		char *rest = line + name.size;
		for (size_t i = 0; i < MOST_NUMBERS; i++)
			numbers[i] = strtoll(rest, &rest, 10);
		call(name, numbers, argv[1]);
	}
	return 0;
}

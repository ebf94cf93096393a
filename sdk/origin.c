#include "origin.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/strings.h"
#include "clock.h"
#include "system.h"

#define VARIABLE "LAGMAP_RUN_"
#define STAT_START_TIME 22

static char run[17], origin[64];

/* Ids recur in containers, and start times with each boot. */
static uint64_t hash_process(void)
{
	char boot[64];
	uint64_t parts[] = {
		lm_hash_bytes(lm_read_start("/proc/sys/kernel/random/boot_id", boot, sizeof(boot))),
		(uint64_t)getpid(),
		(uint64_t)lm_own_stat(STAT_START_TIME),
	};
	return lm_hash_bytes((struct lm_span){ (const char *)parts, sizeof(parts) });
}

static void settle(void)
{
	const char *inherited = lm_environment(VARIABLE);
	unsigned long long id = inherited ? strtoull(inherited, NULL, 16) : hash_process();
	snprintf(run, sizeof(run), "%016llx", id);
	snprintf(origin, sizeof(origin), "lagmap run %s image %016llx", run,
		 (unsigned long long)lm_boot_ns());
}

struct lm_span lm_origin(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, settle);
	return lm_span_of(origin);
}

bool lm_origin_is_kin(const char *path)
{
	char room[512];
	struct lm_span start = lm_read_start(path, room, sizeof(room));
	return !lm_span_find(start, lm_origin().at) && lm_span_find(start, run);
}

void lm_origin_hand_down(void)
{
	lm_origin();
	setenv(VARIABLE, run, true);
}

/* events.c - every kind of event, and the calls that start and stop a capture. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/prctl.h>

#include "clock.h"
#include "emit.h"
#include "scene.h"
#include "system.h"

static void *finish_download(void *unused)
{
	prctl(PR_SET_NAME, "before");
	atrace_async_end_body("download", 7);
	LAGMAP_SCOPE_STATIC("net", "unpack");
	prctl(PR_SET_NAME, "net worker");
	return unused;
}

static void kinds(char **words)
{
	(void)words;
	ATRACE_CALL();
	char name[] = "frame 1";
	{
		LAGMAP_SCOPE("gpu", name, LAGMAP_INT("int", INT64_MIN), LAGMAP_UINT("uint", 7),
			     LAGMAP_BOOL("bool", 256), LAGMAP_DOUBLE("double", 0.25),
			     LAGMAP_STRING("string", name), LAGMAP_STRING("absent", NULL));
		name[6] = '2';
		LAGMAP_SCOPE_STATIC("gpu.draw", "draw", LAGMAP_INT("int", 3));
		LAGMAP_INSTANT("dsp", "tick");
	}
	LAGMAP_BEGIN_STATIC("dsp", "mix");
	LAGMAP_BEGIN("render", name);
	LAGMAP_END("render");
	LAGMAP_END("dsp");
	LAGMAP_COUNTER("dsp", "gain", 0.5);
	atrace_int64_body("bytes", -(INT64_C(1) << 40));
	atrace_async_begin_body("download", 7);
	atrace_async_end_body("never begun", 7);
	join(spawn(finish_download, NULL));
}

static void *begin_download(void *unused)
{
	atrace_async_begin_body("download", 7);
	return unused;
}

/* The main thread's first event is the earliest, so its ring is read first. */
static void relay(char **words)
{
	LAGMAP_INSTANT("a", "first");
	for (long rounds = strtol(words[0], NULL, 10); rounds--;) {
		join(spawn(begin_download, NULL));
		atrace_async_end_body("download", 7);
	}
}

static void marker_texts(char **words)
{
	for (; *words; words++)
		lm_emit_marker_text(lm_span_of(*words));
}

static void odd_events(char **words)
{
	(void)words;
	static char long_name[5001];
	for (size_t i = 0; i + 1 < sizeof(long_name); i += 2)
		memcpy(long_name + i, (char[]){ '\xc3', '\xa9' }, 2);
	LAGMAP_INSTANT("a", long_name);
	LAGMAP_INSTANT("a", NULL);
	LAGMAP_INSTANT("a", "two\nlines|x");
	LAGMAP_COUNTER("a", "ratio", NAN);
	LAGMAP_SCOPE("a", "outer");
	LAGMAP_SCOPE("a", "too large", LAGMAP_STRING("a", long_name), LAGMAP_STRING("b", long_name),
		     LAGMAP_STRING("c", long_name), LAGMAP_STRING("d", long_name));
	LAGMAP_SCOPE("a", "inner");
}

static void deep(char **words)
{
	long depth = strtol(words[0], NULL, 10);
	for (long i = 0; i < depth; i++)
		LAGMAP_BEGIN_STATIC("a", "level");
	for (long i = 0; i < depth; i++)
		LAGMAP_END("a");
	LAGMAP_SCOPE_STATIC("a", "after");
}

static void distinct_names(char **words)
{
	static struct lagmap_site_ site = { "load" };
	for (long i = strtol(words[0], NULL, 10); i-- > 0 && lagmap_is_on_(&site);) {
		char name[24];
		snprintf(name, sizeof(name), "%ld", i);
		lagmap_private_method_begin(7);
		lm_emit_instant(&site, name, &(struct lagmap_arg_){ "i", .bits = (uint64_t)i }, 1);
		lagmap_private_method_end(7);
	}
}

/* Each instant lies between two readings of the clock: the one it carries, and the next one's. */
static void times(char **words)
{
	(void)words;
	for (int i = 0; i < 25; i++) {
		LAGMAP_INSTANT("a", "now", LAGMAP_INT("before", lm_boot_ns()));
		lm_sleep(i % 2 ? 20 * LM_MILLISECOND : 1);
	}
}

static int evaluations;

static const char *evaluated(void)
{
	evaluations++;
	return "evaluated";
}

static void record_once(const char *name)
{
	errno = EDOM;
	LAGMAP_SCOPE("gpu", name, LAGMAP_STRING("x", evaluated()));
	CHECK(errno == EDOM);
}

static void restarts(char **words)
{
	(void)words;
	record_once("before");
	LAGMAP_BEGIN("gpu", "begun before");
	START("first.pftrace", .categories = "gpu");
	LAGMAP_END("gpu");
	record_once("first");
	LAGMAP_BEGIN("gpu", "left open");
	CHECK(lagmap_stop() == 0);
	record_once("between");
	START("second.pftrace", .categories = "dsp");
	record_once("category off");
	CHECK(lagmap_stop() == 0);
	START("third.pftrace", LAGMAP_MODE_FLIGHT);
	LAGMAP_END("gpu");
	record_once("third");
	CHECK(lagmap_dump("dump-%p.txt") == 0);
	record_once("after the dump");
	CHECK(lagmap_stop() == 0);
	CHECK(evaluations == 3);
}

static void expect_failure(int rc, int error, const char *words)
{
	CHECK(rc == -error && strstr(lagmap_error(), words));
}

static void failures(char **words)
{
	(void)words;
	struct {
		struct lagmap_config config;
		int from_a_later_release;
	} later = { { sizeof(later), "no/such/folder" }, 1 };
	struct lagmap_config *config = &later.config;
	expect_failure(lagmap_stop(), ESRCH, "no capture");
	expect_failure(lagmap_dump("absent"), ESRCH, "no capture");
	expect_failure(lagmap_start(&(struct lagmap_config){ 0 }), EINVAL, "sizeof");
	expect_failure(lagmap_start(config), EINVAL, "does not know");
	config->size = sizeof(*config);
	expect_failure(lagmap_start(config), ENOENT, "no/such/folder: cannot write");
	*config = (struct lagmap_config){ sizeof(*config), .mode = LAGMAP_MODE_STREAM };
	expect_failure(lagmap_start(config), EINVAL, "needs a path");
	*config = (struct lagmap_config){ sizeof(*config), .ring_kb = 1u << 31 };
	expect_failure(lagmap_start(config), EINVAL, "limit");

	CHECK(lagmap_start(NULL) == 0);
	expect_failure(lagmap_start(NULL), EBUSY, "already running");
	expect_failure(lagmap_dump(NULL), EINVAL, "needs a path");
	expect_failure(lagmap_dump("no/such/folder"), ENOENT, "no/such/folder: cannot write");
	expect_failure(lagmap_dump("/dev/full"), ENOSPC, "/dev/full: cannot write");
	CHECK(lagmap_stop() == 0);

	START("/dev/full");
	LAGMAP_INSTANT("a", "lost");
	expect_failure(lagmap_dump("absent"), EINVAL, "stream mode");
	expect_failure(lagmap_stop(), ENOSPC, "/dev/full: cannot write");
}

int main(int argc, char **argv)
{
	(void)argc;
	static const struct scene scenes[] = {
		{ "kinds", kinds },	  { "marker-texts", marker_texts },
		{ "odd", odd_events },	  { "deep", deep },
		{ "times", times },	  { "restarts", restarts },
		{ "failures", failures }, { "distinct-names", distinct_names },
		{ "relay", relay },
	};
	return play(scenes, LM_COUNT(scenes), argv);
}

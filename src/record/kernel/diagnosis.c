#include "record/kernel/diagnosis.h"

#include "record/kernel/tracing.h"
#include "record/stacks/perf_rings.h"

struct diagnosis {
	const char *tracefs;
	lm_diagnosis_fn *report;
	void *context;
	struct lm_error err;
};

/* Returns whether it passed. */
static bool require(struct diagnosis *diagnosis, const char *check, int rc, const char *good)
{
	diagnosis->report(diagnosis->context, check, rc ? LM_HEALTH_BAD : LM_HEALTH_GOOD,
			  rc ? diagnosis->err.message : good);
	return !rc;
}

static void prefer(struct diagnosis *diagnosis, const char *check, bool is_good, const char *good,
		   const char *limited)
{
	diagnosis->report(diagnosis->context, check, is_good ? LM_HEALTH_GOOD : LM_HEALTH_LIMITED,
			  is_good ? good : limited);
}

static void check_access(struct diagnosis *diagnosis)
{
	static const char *const files[] = { "tracing_on", "trace", "buffer_size_kb" };
	int rc = 0;
	for (size_t i = 0; !rc && i < LM_COUNT(files); i++)
		rc = lm_tracefs_check_writable(diagnosis->tracefs, files[i], &diagnosis->err);
	require(diagnosis, "permissions", rc, "the settings can be changed");
	require(diagnosis, "marker",
		lm_tracefs_check_writable(diagnosis->tracefs, "trace_marker", &diagnosis->err),
		"programs can write to trace_marker");
}

static void check_clocks(struct diagnosis *diagnosis)
{
	char clocks[LM_SETTING_SIZE];
	lm_tracefs_line(diagnosis->tracefs, "trace_clock", clocks);
	prefer(diagnosis, "clocks", strstr(clocks, "boot"), clocks,
	       "no 'boot' clock, which came in Linux 4.10; programs' own events are aligned with "
	       "the kernel's by measurement, which a suspend upsets");
}

static void check_features(struct diagnosis *diagnosis)
{
	const char *tracefs = diagnosis->tracefs;
	bool is_mainline = lm_tracefs_has(tracefs, "options/record-tgid");
	prefer(diagnosis, "tgid", is_mainline || lm_tracefs_has(tracefs, "options/print-tgid"),
	       is_mainline ? "options/record-tgid" : "options/print-tgid",
	       "no option for it before Linux 4.13; /proc stands in, which misses threads that "
	       "start and end within a recording");
	prefer(diagnosis, "instances", lm_tracefs_has(tracefs, "instances"),
	       lm_tracefs_has(tracefs, LM_COPY_MARKERS)
		       ? "used by default, as they can be given all markers"
		       : "used with --instance",
	       "none before Linux 3.10, so one recording at a time");
	prefer(diagnosis, "kprobes", lm_tracefs_has(tracefs, "kprobe_events"), "--kprobe works",
	       "none; for --kprobe, build the kernel with CONFIG_KPROBE_EVENTS");
}

static void check_stacks(struct diagnosis *diagnosis)
{
	bool sees_kernel;
	int rc = lm_perf_check(&diagnosis->err, &sees_kernel);
	prefer(diagnosis, "stacks", sees_kernel, "sampled on the CPU and where threads wait",
	       rc ? diagnosis->err.message : LM_USER_STACKS_ONLY);
}

static void check_preset(struct diagnosis *diagnosis, const struct lm_preset *preset,
			 const struct lm_tracepoints *events)
{
	struct lm_buf absent = { 0 }, text = { 0 };
	size_t count = lm_preset_survey(preset, events, &absent);
	lm_buf_printf(&text, "%zu event%s%s%s", count, count == 1 ? "" : "s",
		      absent.size ? "; no " : "", lm_buf_text(&absent));
	if (!count)
		lm_buf_puts(&text, "; load or build in the drivers that have them");
	prefer(diagnosis, preset->name, count, lm_buf_text(&text), lm_buf_text(&text));
	lm_buf_deinit(&absent);
	lm_buf_deinit(&text);
}

static void check_events(struct diagnosis *diagnosis)
{
	struct lm_tracepoints events;
	int rc = lm_tracepoints_init(&events, diagnosis->tracefs, &diagnosis->err);
	bool is_listed = !rc;
	if (!rc && !lm_tracefs_has(diagnosis->tracefs, LM_COPY_MARKERS) &&
	    !lm_changes_are_left(diagnosis->tracefs))
		rc = lm_tracing_check_free(diagnosis->tracefs, &events, &diagnosis->err);
	require(diagnosis, "events", rc, "no other recording is in the way");
	for (const struct lm_preset *preset = lm_presets; is_listed && preset->name; preset++)
		check_preset(diagnosis, preset, &events);
	lm_tracepoints_deinit(&events);
}

void lm_diagnose(const char *tracefs, lm_diagnosis_fn *report, void *context)
{
	struct lm_arena arena = { 0 };
	struct diagnosis diagnosis = { NULL, report, context };
	int rc = lm_tracefs_find(tracefs, &arena, &diagnosis.err, &diagnosis.tracefs);
	if (require(&diagnosis, "mount", rc, diagnosis.tracefs)) {
		check_access(&diagnosis);
		check_clocks(&diagnosis);
		check_features(&diagnosis);
		check_events(&diagnosis);
	}
	if (rc || lm_tracefs_is_live(diagnosis.tracefs))
		check_stacks(&diagnosis);
	lm_arena_deinit(&arena);
}

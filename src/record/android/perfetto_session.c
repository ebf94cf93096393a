#include "record/android/perfetto_session.h"

#include <inttypes.h>
#include <unistd.h>

#include "record/scratch.h"
#include "wire/proto.h"

/* Without --background-wait nothing says when recording has begun. */
#define START_MS 2000
#define FINISH_SECONDS 120
#define POLL (200 * LM_MILLISECOND)
#define SAMPLES_KB 65536

static void put_string(struct lm_buf *out, const char *field, const char *text)
{
	lm_buf_printf(out, "  %s: \"", field);
	for (; *text; text++) {
		lm_buf_puts(out, strchr("\"\\\n", *text) ? "\\" : "");
		lm_buf_putc(out, *text == '\n' ? 'n' : *text);
	}
	lm_buf_puts(out, "\"\n");
}

static void put_strings(struct lm_buf *out, const char *field, const char *const *texts)
{
	for (; *texts; texts++)
		put_string(out, field, *texts);
}

static void put_ftrace(const struct lm_device_recorder *recorder, struct lm_buf *out)
{
	const struct lm_runner *runner = &recorder->settings->runner;
	const char *package = recorder->settings->package;
	lm_buf_puts(out, "data_sources { config { name: \"linux.ftrace\" ftrace_config {\n");
	put_strings(out, "ftrace_events",
		    LM_WORDS("sched/sched_switch", "sched/sched_waking", "task/task_newtask",
			     "task/task_rename", "sched/sched_process_exit",
			     "sched/sched_process_free", "ftrace/print"));
	if (runner->environment)
		put_strings(out, "ftrace_events",
			    LM_WORDS("power/cpu_frequency", "thermal/thermal_temperature",
				     "thermal/cdev_update", "sched/sched_blocked_reason"));
	put_strings(out, "atrace_categories", runner->atrace_categories);
	put_string(out, "atrace_apps", package ? package : "*");
	/* For the app's other processes. Before Android 12, perfetto records no kernel events at
	 * all if a name has a colon. */
	if (package) {
		char others[PATH_MAX];
		snprintf(others, sizeof(others), "%s%s*", package,
			 recorder->api_level >= LM_ANDROID_12 ? ":" : "");
		put_string(out, "atrace_apps", others);
	}
	/* An older perfetto refuses a config with a field that it does not know. */
	if (recorder->api_level >= LM_ANDROID_11)
		lm_buf_puts(out, "  compact_sched { enabled: true }\n");
	if (recorder->api_level >= LM_ANDROID_12 && runner->environment)
		lm_buf_puts(out, "  symbolize_ksyms: true\n");
	lm_buf_puts(out, "  buffer_size_kb: 16384\n} } }\n");
}

/* No process filter: at its first samples, a cold start still has zygote's name. */
static void put_sampling(int64_t hertz, struct lm_buf *out)
{
	lm_buf_printf(out,
		      "buffers { size_kb: %d fill_policy: DISCARD }\n"
		      "data_sources { config { name: \"linux.perf\" target_buffer: 1\n"
		      "  perf_event_config {\n"
		      "    timebase { frequency: %" PRId64 " }\n"
		      "    callstack_sampling { kernel_frames: false }\n"
		      "  }\n"
		      "} }\n",
		      SAMPLES_KB, hertz);
}

/* A full buffer keeps the beginning, which has the launch and the names of the processes. */
static void put_config(const struct lm_device_recorder *recorder, int64_t duration_ms,
		       struct lm_buf *out)
{
	const struct lm_runner *runner = &recorder->settings->runner;
	lm_buf_printf(out,
		      "duration_ms: %" PRId64 "\n"
		      "buffers { size_kb: %" PRId64 " fill_policy: DISCARD }\n",
		      duration_ms, runner->buffer_kb);
	put_ftrace(recorder, out);
	lm_buf_puts(out,
		    "data_sources { config { name: \"linux.process_stats\"\n"
		    "  process_stats_config { scan_all_processes_on_start: true }\n"
		    "} }\n"
		    "data_sources { config { name: \"android.surfaceflinger.frametimeline\" } }\n");
	if (runner->environment)
		lm_buf_puts(out,
			    "data_sources { config { name: \"linux.sys_stats\" sys_stats_config {\n"
			    "  meminfo_period_ms: 1000\n"
			    "  meminfo_counters: MEMINFO_MEM_TOTAL\n"
			    "  meminfo_counters: MEMINFO_MEM_FREE\n"
			    "  meminfo_counters: MEMINFO_MEM_AVAILABLE\n"
			    "} } }\n");
	if (runner->sampling_hz)
		put_sampling(runner->sampling_hz, out);
	if (recorder->takes_track_events)
		lm_buf_puts(out, "data_sources { config { name: \"track_event\" } }\n");
}

/* It prints the pid on a line of its own, among lines of its log. */
static void take_pid(struct lm_device_recorder *recorder)
{
	uint64_t pid;
	for (struct lm_span rest = lm_span_of(recorder->adb->reply); rest.at;)
		if (lm_span_to_uint(lm_span_trim(lm_span_split(&rest, '\n')), &pid) && pid)
			snprintf(recorder->pid, sizeof(recorder->pid), "%" PRIu64, pid);
}

static int launch(struct lm_device_recorder *recorder, bool waits, struct lm_error *err)
{
	int64_t duration_ms = recorder->settings->runner.duration_ms + (waits ? 0 : START_MS);
	struct lm_buf config = { 0 };
	put_config(recorder, duration_ms, &config);
	int rc = config.failed
			 ? lm_fail_memory(err)
			 : lm_adb_ask(recorder->adb,
				      LM_WORDS("perfetto", "--txt", "-c", "-", "-o", recorder->path,
					       waits ? "--background-wait" : "--background"),
				      lm_buf_span(&config), err);
	lm_buf_deinit(&config);
	take_pid(recorder);
	recorder->duration_ms = duration_ms;
	recorder->ends_at = lm_now() + duration_ms * LM_MILLISECOND;
	return rc;
}

/* Forgets the pid once it has exited. */
static int poll_process(struct lm_device_recorder *recorder, struct lm_error *err)
{
	char process[40];
	snprintf(process, sizeof(process), "/proc/%s", recorder->pid);
	int rc = lm_adb_ask(recorder->adb, LM_WORDS("ls", "-d", process), (struct lm_span){ 0 },
			    err);
	if (!rc && strcmp(recorder->adb->reply, process) != 0)
		*recorder->pid = '\0';
	return rc;
}

/* *ret is 0 if the device does not say. */
static int ask_size(struct lm_device_recorder *recorder, struct lm_error *err, uint64_t *ret)
{
	*ret = 0;
	int rc = lm_adb_ask(recorder->adb, LM_WORDS("stat", "-c", "%s", recorder->path),
			    (struct lm_span){ 0 }, err);
	lm_span_to_uint(lm_span_of(recorder->adb->reply), ret);
	return rc;
}

static int fail_to_start(const struct lm_adb *adb, const char *said, struct lm_error *err)
{
	return lm_fail(err, LM_EUSAGE,
		       "%s: perfetto did not start; if its service is off, try "
		       "'adb shell setprop persist.traced.enable 1'%s%s",
		       adb->serial, *said ? ". It said:\n" : "", said);
}

/* With --background it exits 0 before it connects, and its child then ends without a word. */
static int await_start(struct lm_device_recorder *recorder, struct lm_error *err)
{
	int rc = lm_adb_pause(recorder->adb, lm_now() + START_MS * LM_MILLISECOND, err);
	uint64_t size;
	if (rc || !*recorder->pid || (rc = poll_process(recorder, err)) || *recorder->pid ||
	    (rc = ask_size(recorder, err, &size)))
		return rc;
	return size ? 0 : fail_to_start(recorder->adb, "", err);
}

int lm_device_recorder_start(struct lm_device_recorder *recorder, struct lm_error *err)
{
	struct lm_adb *adb = recorder->adb;
	snprintf(recorder->path, sizeof(recorder->path),
		 "/data/misc/perfetto-traces/lagmap-%d.perfetto-trace", (int)getpid());
	/* An app that is stopped never confirms its track_event source, so waiting would time out.
	 */
	bool waits = !recorder->cannot_wait && !recorder->takes_track_events;
	int rc = launch(recorder, waits, err);
	if (!rc && waits && adb->status && strstr(adb->reply, "unrecognized option")) {
		recorder->cannot_wait = true;
		rc = launch(recorder, waits = false, err);
	}
	if (!rc && adb->status)
		return fail_to_start(adb, adb->reply, err);
	return rc || waits ? rc : await_start(recorder, err);
}

static int wait_for_exit(struct lm_device_recorder *recorder, struct lm_error *err)
{
	int64_t deadline = LM_MAX(lm_now(), recorder->ends_at) + FINISH_SECONDS * LM_SECOND;
	int rc = lm_adb_pause(recorder->adb, recorder->ends_at, err);
	while (!rc && *recorder->pid && !(rc = poll_process(recorder, err)) && *recorder->pid) {
		if (lm_now() > deadline)
			rc = lm_fail(err, LM_EUSAGE,
				     "%s: perfetto is still running %d s after its time",
				     recorder->adb->serial, FINISH_SECONDS);
		else
			rc = lm_adb_pause(recorder->adb, lm_now() + POLL, err);
	}
	return rc;
}

/* `expected` is 0 if the device did not say. */
static int check_arrival(const char *serial, const char *path, uint64_t expected,
			 struct lm_error *err)
{
	struct lm_span bytes = { 0 };
	int rc = lm_adb_map_pulled(path, err, &bytes);
	struct lm_pb packets = lm_pb_open(bytes);
	for (struct lm_pb_field packet; lm_pb_next(&packets, &packet);)
		;
	if (!rc && !bytes.size && !expected)
		rc = lm_fail(err, LM_EUSAGE,
			     "%s: perfetto wrote an empty trace; see 'adb logcat -s perfetto'",
			     serial);
	else if (!rc && (expected ? bytes.size != expected : !lm_pb_done(&packets)))
		rc = lm_fail(err, LM_EUSAGE,
			     "%s: the pull was cut short after %zu bytes; check the cable and the "
			     "free space",
			     serial, bytes.size);
	lm_scratch_unmap(bytes);
	return rc;
}

int lm_device_recorder_finish(struct lm_device_recorder *recorder, const char *path,
			      struct lm_error *err)
{
	struct lm_adb *adb = recorder->adb;
	int rc = wait_for_exit(recorder, err);
	uint64_t size;
	if (rc || (rc = ask_size(recorder, err, &size)))
		return rc;
	rc = lm_adb_copy(adb, "pull", recorder->path, path, err);
	return rc ? rc : check_arrival(adb->serial, path, size, err);
}

void lm_device_recorder_tidy(struct lm_device_recorder *recorder)
{
	if (*recorder->pid)
		lm_adb_tidy(recorder->adb, LM_WORDS("kill", "-TERM", recorder->pid));
	if (*recorder->path)
		lm_adb_tidy(recorder->adb, LM_WORDS("rm", "-f", recorder->path));
	*recorder->pid = *recorder->path = '\0';
}

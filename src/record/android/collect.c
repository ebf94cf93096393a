#include "record/android/collect.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/sort.h"
#include "record/android/app_tracer.h"
#include "record/android/compose.h"
#include "record/android/device_app.h"
#include "record/android/gradle.h"
#include "record/android/perfetto_session.h"

#define HIGHEST_USUAL_HZ 200
#define WIDEST_SPREAD 0.3

struct collector {
	const struct lm_collect_request *request;
	const struct lm_settings *settings;
	const struct lm_logger *logger;
	struct lm_signals signals;
	struct lm_adb adb;
	struct lm_device_app app;
	struct lm_device_recorder recorder;
	struct lm_compose compose;
	struct lm_app_tracer tracer;
	struct lm_scratch scratch;
	struct lm_trace_set set;
	LM_VEC(struct lm_keyed) starts; /* TotalTime, and the repeat that had it */
};

static int check_settings(const struct lm_settings *settings, struct lm_error *err)
{
	const struct lm_runner *runner = &settings->runner;
	const char *missing = NULL;
	if (runner->mode == LM_RUNNER_GRADLE)
		missing = runner->gradle_task ? NULL : "runner.gradle_task";
	else if (runner->mode == LM_RUNNER_COMMAND && !runner->command)
		missing = "runner.command";
	else if ((runner->mode == LM_RUNNER_LAUNCH || runner->compose_names) && !settings->package)
		missing = "project.package";
	if (missing)
		return lm_fail(err, LM_EUSAGE, "collect needs %s; set it in %s", missing,
			       settings->path ? settings->path : LM_CONFIG_NAME);
	return 0;
}

/* A device that does not say its level is taken for a recent one. */
static int check_device(struct collector *collector, struct lm_error *err)
{
	const struct lm_runner *runner = &collector->settings->runner;
	int64_t *level = &collector->recorder.api_level;
	int rc = lm_adb_ask(&collector->adb, LM_WORDS("getprop", "ro.build.version.sdk"),
			    (struct lm_span){ 0 }, err);
	*level = INT64_MAX;
	lm_span_to_int(lm_span_of(collector->adb.reply), level);
	const char *need = *level < LM_ANDROID_10 ? "collect needs Android 10"
			   : *level < LM_ANDROID_11 && runner->compose_names
				   ? "runner.compose_names needs Android 11"
			   : *level < LM_ANDROID_12 && runner->sampling_hz
				   ? "runner.sampling needs Android 12"
				   : NULL;
	if (!rc && need)
		return lm_fail(err, LM_EUSAGE, "%s or later, and %s has API level %" PRId64, need,
			       collector->adb.serial, *level);
	if (runner->sampling_hz > HIGHEST_USUAL_HZ)
		collector->logger->warn("sampling at %" PRId64
					" Hz slows the app and loses samples; "
					"%d is the most that a phone keeps up with",
					runner->sampling_hz, HIGHEST_USUAL_HZ);
	return rc;
}

static int run_command(struct collector *collector, struct lm_error *err)
{
	const struct lm_runner *runner = &collector->settings->runner;
	int rc = lm_adb_run_on_host(&collector->adb, "runner.command", runner->command,
				    collector->settings->directory, runner->timeout_s, err);
	int64_t late = lm_now() - collector->recorder.ends_at;
	if (!rc && late > 0)
		collector->logger->warn("runner.command outlasted the recording by %" PRId64
					" ms; raise runner.duration_ms",
					late / LM_MILLISECOND + 1);
	return rc;
}

static int record_repeat(struct collector *collector, int64_t total, struct lm_error *err)
{
	size_t repeat = collector->set.paths.count;
	int64_t start = LM_NO_START_TIME;
	collector->logger->note("repeat %zu of %" PRId64 " on %s", repeat + 1, total,
				collector->adb.serial);
	struct lm_app_tracer *tracer = &collector->tracer;
	int rc = tracer->receiver && repeat ? lm_app_tracer_start(tracer, err) : 0;
	if (!rc)
		rc = lm_app_reset(&collector->app, err);
	if (!rc)
		rc = lm_device_recorder_start(&collector->recorder, err);
	if (!rc)
		rc = collector->settings->runner.mode == LM_RUNNER_LAUNCH
			     ? lm_app_launch(&collector->app, err, &start)
			     : run_command(collector, err);
	if (!rc)
		rc = lm_device_recorder_finish(&collector->recorder, collector->set.arriving, err);
	if (!rc && tracer->receiver)
		rc = lm_app_tracer_fetch(tracer, collector->set.arriving,
					 collector->recorder.duration_ms, &collector->scratch, err);
	lm_device_recorder_tidy(&collector->recorder);
	if (rc || (rc = lm_trace_set_add(&collector->set, lm_span_of(NULL), err)) ||
	    start == LM_NO_START_TIME)
		return rc;
	return lm_vec_append(&collector->starts, (struct lm_keyed){ start, repeat })
		       ? 0
		       : lm_fail_memory(err);
}

/* Nothing tells which Compose an app has, so both ways are tried. */
static int name_composables(struct collector *collector, struct lm_error *err)
{
	int rc = lm_app_tracer_start(&collector->tracer, err);
	if (rc || (rc = lm_compose_enable(&collector->compose, &collector->scratch, err)))
		return rc;
	collector->recorder.takes_track_events = collector->compose.receiver;
	if (collector->tracer.receiver || collector->compose.receiver)
		return 0;
	return lm_fail(
		err, LM_EUSAGE,
		"runner.compose_names: %s did not answer; build it with "
		"androidx.compose.runtime:runtime-tracing, profileable or debuggable, and from "
		"Compose 1.13 on with androidx.tracing:tracing-wire",
		collector->settings->package);
}

static int record_repeats(struct collector *collector, struct lm_error *err)
{
	const struct lm_runner *runner = &collector->settings->runner;
	int64_t total = collector->request->iterations ? collector->request->iterations
						       : runner->iterations;
	int rc = check_device(collector, err);
	if (!rc)
		rc = lm_app_find(&collector->app, err);
	if (!rc && runner->compose_names)
		rc = name_composables(collector, err);
	for (int64_t done = 0; !rc && done < total; done++)
		rc = record_repeat(collector, total, err);
	lm_app_tracer_stop(&collector->tracer);
	lm_compose_disable(&collector->compose, collector->logger);
	return rc;
}

static int run_benchmark(struct collector *collector, struct lm_error *err)
{
	const struct lm_runner *runner = &collector->settings->runner;
	if (collector->request->iterations)
		collector->logger->warn(
			"-n does nothing in gradle mode: the benchmark decides the repeats");
	if (runner->recording_key)
		collector->logger->warn(
			"runner.%s and the other recording keys do nothing in gradle "
			"mode: the benchmark decides the recording",
			runner->recording_key);
	return lm_gradle_collect(runner, &collector->adb, &collector->set, err);
}

static int run(struct collector *collector, struct lm_error *err)
{
	const struct lm_collect_request *request = collector->request;
	const struct lm_settings *settings = collector->settings;
	const char *serial = getenv("ANDROID_SERIAL");
	const char *device = request->device	       ? request->device
			     : settings->runner.device ? settings->runner.device
			     : serial && *serial       ? serial
						       : NULL;
	const char *folder = request->folder ? request->folder
					     : lm_path_from(settings->state_directory, "traces",
							    &collector->adb.arena);
	int rc = folder ? check_settings(settings, err) : lm_fail_memory(err);
	if (rc || (rc = lm_adb_choose(&collector->adb, device, err)) ||
	    (rc = lm_trace_set_init(&collector->set, folder,
				    settings->scenario ? settings->scenario : "default",
				    collector->logger, err)))
		return rc;
	return settings->runner.mode == LM_RUNNER_GRADLE ? run_benchmark(collector, err)
							 : record_repeats(collector, err);
}

static void list_traces(const struct collector *collector, struct lm_buf *out)
{
	size_t timed = 0;
	for (size_t i = 0; i < collector->set.paths.count; i++) {
		lm_escape_terminal(out, lm_span_of(collector->set.paths.items[i]));
		if (timed < collector->starts.count && collector->starts.items[timed].value == i)
			lm_buf_printf(out, "\tTotalTime: %" PRId64 " ms",
				      collector->starts.items[timed++].key);
		lm_buf_putc(out, '\n');
	}
}

static void warn_of_spread(struct collector *collector)
{
	struct lm_keyed *starts = collector->starts.items;
	size_t count = collector->starts.count;
	if (!count || !lm_sort_keyed(starts, count))
		return;
	int64_t below = starts[(count - 1) / 2].key, above = starts[count / 2].key;
	double median = ((double)below + (double)above) / 2;
	double range = (double)starts[count - 1].key - (double)starts[0].key;
	if (median > 0 && range > WIDEST_SPREAD * median)
		collector->logger->warn("TotalTime runs from %" PRId64 " to %" PRId64
					" ms, a spread of "
					"%.0f%% of the median; let the device cool and settle, and "
					"collect again",
					starts[0].key, starts[count - 1].key, 100 * range / median);
}

int lm_collect(const struct lm_collect_request *request, struct lm_buf *results,
	       struct lm_error *err)
{
	struct collector collector = {
		request,
		request->settings,
		request->logger,
		.adb = { &collector.signals },
		.app = { &collector.adb, request->settings, request->logger },
		.recorder = { &collector.adb, request->settings },
		.compose = { &collector.adb, request->settings->package },
		.tracer = { &collector.adb, request->settings->package, request->logger },
	};
	lm_signals_hold(&collector.signals);
	int rc = run(&collector, err);
	list_traces(&collector, results);
	warn_of_spread(&collector);
	if (rc && collector.set.paths.count)
		request->logger->warn("the set is incomplete: it ends after repeat %zu",
				      collector.set.paths.count);
	if (rc && collector.signals.ending)
		rc = 128 + collector.signals.ending;
	lm_vec_deinit(&collector.starts);
	lm_trace_set_deinit(&collector.set);
	lm_scratch_deinit(&collector.scratch);
	lm_adb_deinit(&collector.adb);
	lm_signals_release(&collector.signals);
	return rc;
}

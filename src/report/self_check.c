#include "report/self_check.h"

#include <math.h>

#include "report/report_json.h"
#include "report/report_load.h"

#define LINE(task, pid, time, event) task " (" pid ") [000] .... " time ": " event "\n"
#define SWITCH(prev, prev_tid, state, next, next_tid) \
	"sched_switch: prev_comm=" prev " prev_pid=" prev_tid " prev_prio=120 prev_state=" state \
	" ==> next_comm=" next " next_pid=" next_tid " next_prio=120"

/* The main thread is preempted for 30 ms within an 80 ms slice. Then a thread with no slices runs
 * for 70 ms. */
/* clang-format off */
static const char planted_trace[] = "# tracer: nop\n"
	LINE("<idle>-0", "-----", "1.000000", SWITCH("swapper", "0", "R", "app", "100"))
	LINE("app-100", "100", "1.010000", "tracing_mark_write: B|100|load")
	LINE("app-100", "100", "1.030000", SWITCH("app", "100", "R", "worker", "101"))
	LINE("worker-101", "100", "1.060000", SWITCH("worker", "101", "S", "app", "100"))
	LINE("app-100", "100", "1.090000", "tracing_mark_write: E|100")
	LINE("app-100", "100", "1.100000", SWITCH("app", "100", "S", "decoder", "102"))
	LINE("decoder-102", "100", "1.170000", SWITCH("decoder", "102", "S", "swapper", "0"));
/* clang-format on */

static const struct finding {
	const char *detector, *location;
	double ms;
} known_findings[] = {
	{ "main_thread_block", "load", 80 },
	{ "runnable_starvation", "app", 30 },
	{ "uninstrumented_cpu", "decoder", 70 },
};

static int analyse(const struct lm_catalog *catalog, struct lm_error *err, json_t **ret)
{
	return lm_report_from_memory(catalog, "the built-in trace", lm_span_of(planted_trace), NULL,
				     err, ret);
}

static int expect(const json_t *report, const struct finding *known, struct lm_error *err)
{
	const json_t *rows = json_object_get(lm_report_detector(report, known->detector), "rows");
	const json_t *row = json_array_get(rows, 0);
	const char *location = lm_json_text_at(row, "location");
	double ms = json_number_value(json_object_get(row, lm_row_metric(row)));
	if (json_array_size(rows) == 1 && lm_span_is(lm_span_of(location), known->location) &&
	    fabs(ms - known->ms) < 0.005)
		return 0;
	return lm_fail(
		err, LM_ENOANSWER,
		"%s should find %.0f ms in '%s' and nothing else, but has %zu rows, the first "
		"with %.2f ms; this build of lagmap is faulty",
		known->detector, known->ms, known->location, json_array_size(rows), ms);
}

int lm_self_check(struct lm_error *err)
{
	const struct lm_settings bare = { .temp_prefix = LM_DEFAULT_TEMP_PREFIX };
	struct lm_catalog catalog;
	json_t *report = NULL;
	int rc = lm_catalog_init(&catalog, &bare, err);
	if (!rc)
		rc = analyse(&catalog, err, &report);
	for (size_t i = 0; i < LM_COUNT(known_findings) && !rc; i++)
		rc = expect(report, &known_findings[i], err);
	json_decref(report);
	lm_catalog_deinit(&catalog);
	return rc;
}

int lm_self_check_catalog(const struct lm_catalog *catalog, struct lm_error *err)
{
	/* The project's own process and code are not in this trace. */
	struct lm_settings settings = *catalog->settings;
	settings.process = settings.mapping = NULL;
	struct lm_catalog borrowed = *catalog;
	borrowed.settings = &settings;
	struct lm_lazy_checkout no_sources;
	lm_lazy_checkout_init(&no_sources, NULL);
	borrowed.checkout = &no_sources;

	json_t *report = NULL;
	int rc = analyse(&borrowed, err, &report);
	lm_lazy_checkout_deinit(&no_sources);
	json_decref(report);
	return rc;
}

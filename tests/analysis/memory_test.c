/* Whichever allocation fails, the analysis says so or gives the right answer, and leaks nothing. */
#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "report/report_json.h"
#include "report/report_load.h"
#include "report/report_markdown.h"
#include "report/survey/name_list.h"
#include "report/survey/probe.h"
#include "support/anr.h"
#include "support/unit.h"

/* Each run takes a while under the sanitizers. `make faults` tries them all. */
#define TRIALS 80

#define LINE(task, ms, body) task " (100) [000] .... 1.0" ms "000: " body "\n"
#define MARK(ms, text) LINE("app-100", ms, "tracing_mark_write: " text)
#define BUFFER(ms) \
	LINE("w-101", ms, "tracing_mark_write: B|100|queueBuffer") \
	LINE("w-101", ms, "tracing_mark_write: E|100")
#define SWITCH(task, ms, prev, state, next) \
	LINE(task, ms, \
	     "sched_switch: prev_comm=t prev_pid=" prev " prev_prio=1 prev_state=" state \
	     " ==> next_comm=t next_pid=" next " next_prio=1")

/* clang-format off */
static const char trace_text[] =
	"# tracer: nop\n"
	MARK("00", "S|100|launchingActivity#1|0")
	SWITCH("w-101", "01", "101", "R", "100")
	MARK("02", "B|100|bindApplication")
	MARK("03", "B|100|AGENTTMP_load")
	MARK("04", "B|100|com.ex.Home (Home.kt:4)")
	SWITCH("app-100", "05", "100", "D", "101")
	LINE("w-101", "60", "sched_blocked_reason: pid=100 iowait=0 caller=lock")
	LINE("w-101", "60", "sched_waking: comm=t pid=100 prio=1 target_cpu=000")
	SWITCH("w-101", "61", "101", "S", "100")
	BUFFER("61") BUFFER("62") BUFFER("63") BUFFER("64") BUFFER("65") BUFFER("80")
	MARK("62", "E|100")
	MARK("63", "E|100")
	MARK("64", "B|100|Choreographer#doFrame 1")
	MARK("65", "B|100|Background concurrent copying GC")
	MARK("90", "F|100|launchingActivity#1|0")
	MARK("90", "I|100|launchingActivity#1:completed-cold:t");
/* clang-format on */

static size_t allocations, doomed;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);

static void *refuse(void)
{
	errno = ENOMEM;
	return NULL;
}

void *__wrap_malloc(size_t size)
{
	return ++allocations == doomed ? refuse() : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return ++allocations == doomed ? refuse() : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
	return ++allocations == doomed ? refuse() : __real_realloc(block, size);
}

static int make_documents(struct lm_trace *trace, struct lm_error *err, json_t **documents)
{
	const struct lm_settings settings = { .temp_prefix = LM_DEFAULT_TEMP_PREFIX,
					      .start = "bind*" };
	const struct lm_name_filter filter = { .most = SIZE_MAX };
	struct lm_catalog catalog;
	struct lm_repeats repeats = { 0 };
	struct lm_subject subject = { 0 };
	int rc = lm_catalog_init(&catalog, &settings, err);
	if (!rc)
		rc = lm_repeats_init_loaded(&repeats, &catalog, trace, err);
	if (!rc)
		rc = lm_report_create(&repeats, err, &documents[0]);
	if (!rc)
		rc = lm_subject_init(&subject, trace, &settings, err);
	if (!rc)
		rc = lm_probe_create(&subject, &settings, err, &documents[1]);
	if (!rc)
		rc = lm_name_list_create(&subject, &catalog, &filter, err, &documents[2]);
	lm_subject_deinit(&subject);
	lm_repeats_deinit(&repeats);
	lm_catalog_deinit(&catalog);
	return rc;
}

/* Fails the allocation with this number, counted from the loaded trace on; none for 0. */
static int describe_trace(size_t failing, struct lm_buf *out)
{
	const struct lm_read_options options = { .threads = 1 };
	struct lm_error err;
	struct lm_source *source;
	struct lm_trace *trace;
	doomed = 0;
	assert_int_equal(
		lm_source_open_memory("t", lm_span_of(trace_text), &options, &err, &source), 0);
	assert_int_equal(lm_trace_create(source, &err, &trace), 0);

	allocations = 0;
	doomed = failing;
	json_t *documents[3] = { 0 };
	int rc = make_documents(trace, &err, documents);
	if (!rc)
		lm_report_render(documents[0],
				 &(struct lm_page){ .out = out, .is_markdown = true });
	for (size_t i = 0; i < LM_COUNT(documents); i++) {
		if (!rc)
			lm_json_dump(documents[i], out);
		json_decref(documents[i]);
	}
	lm_trace_destroy(trace);
	return out->failed ? LM_ENOMEM : rc;
}

static int describe_dump(size_t failing, struct lm_buf *out)
{
	struct lm_buf both = { 0 };
	struct lm_error err;
	doomed = 0;
	assert_int_equal(
		lm_file_read("tests/fuzz/cases/anr/dump-and-mapping", SIZE_MAX, &err, &both), 0);
	allocations = 0;
	doomed = failing;
	int rc = test_explain_anr(lm_buf_span(&both), lm_buf_span(&both), out);
	lm_buf_deinit(&both);
	return rc;
}

static void fail_allocations(int (*describe)(size_t failing, struct lm_buf *out))
{
	json_set_alloc_funcs(__wrap_malloc, free);
	struct lm_buf expected = { 0 };
	assert_int_equal(describe(0, &expected), 0);
	size_t total = allocations, refused = 0;
	size_t step = getenv("EVERY_FAULT") ? 1 : total / TRIALS + 1;
	for (size_t failing = 1; failing <= total; failing += step) {
		struct lm_buf text = { 0 };
		int rc = describe(failing, &text);
		if (rc ? rc != LM_ENOMEM
		       : !lm_span_equal(lm_buf_span(&text), lm_buf_span(&expected)))
			fail_msg("allocation %zu of %zu: status %d", failing, total, rc);
		refused += rc != 0;
		lm_buf_deinit(&text);
	}
	assert_true(refused > TRIALS / 2);
	lm_buf_deinit(&expected);
}

static void in_a_trace(void **state)
{
	(void)state;
	fail_allocations(describe_trace);
}

static void in_a_thread_dump(void **state)
{
	(void)state;
	fail_allocations(describe_dump);
}

/* The text is sound JSON, and only its kind is wrong. */
static void in_a_stored_report(void **state)
{
	(void)state;
	const struct lm_span text = lm_span_of("{\"kind\": \"view\", \"rows\": [1, \"a\", {}]}");
	json_set_alloc_funcs(__wrap_malloc, free);
	for (doomed = 1;; doomed++) {
		struct lm_error err;
		json_t *report;
		allocations = 0;
		int rc = lm_report_parse("r", text, &err, &report);
		assert_int_equal(rc, allocations < doomed ? LM_EINPUT : LM_ENOMEM);
		if (allocations < doomed)
			break;
	}
	doomed = 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(in_a_trace),
					    cmocka_unit_test(in_a_thread_dump),
					    cmocka_unit_test(in_a_stored_report) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The engine as a front other than the command line uses it. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/arguments.h"
#include "engine/engine.h"
#include "support/unit.h"

struct front {
	struct lm_host host;
	struct lm_cache *cache;
	struct lm_loaded *trace;
	pthread_mutex_t lock;
	struct lm_buf messages, text;
	const char *refused;
	double seconds;
	struct lm_error err;
	char folder[32];
};

static void hear(void *context, enum lm_message_kind kind, const char *text)
{
	struct front *front = context;
	pthread_mutex_lock(&front->lock);
	lm_buf_printf(&front->messages, "%s: %s\n", kind == LM_NOTE ? "note" : "warning", text);
	pthread_mutex_unlock(&front->lock);
}

static bool may_read(void *context, const char *path)
{
	struct front *front = context;
	return !front->refused || !lm_span_starts(lm_span_of(path), front->refused);
}

static void save(const char *path, const char *text)
{
	struct lm_error err;
	assert_int_equal(lm_file_write(path, lm_span_of(text), &err), 0);
}

/* One section of `ms` on each of two processes; the first is the busier. */
static void save_trace(const char *path, int ms)
{
	char text[512];
	snprintf(text, sizeof(text),
		 "app-10 (10) [000] .... 1.000000: tracing_mark_write: B|10|load\n"
		 "tool-20 (20) [001] .... 1.000000: tracing_mark_write: B|20|scan\n"
		 "tool-20 (20) [001] .... 1.001000: tracing_mark_write: E|20\n"
		 "app-10 (10) [000] .... 1.%03d000: tracing_mark_write: E|10\n",
		 ms);
	save(path, text);
}

static int set_up(void **state)
{
	struct front *front = *state = calloc(1, sizeof(*front));
	*front = (struct front){ { front, hear, NULL, may_read },
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .folder = "/tmp/lagmap-test-XXXXXX" };
	if (!mkdtemp(front->folder) || chdir(front->folder) != 0)
		return -1;
	save_trace("trace", 80);
	return 0;
}

static int tear_down(void **state)
{
	struct front *front = *state;
	lm_loaded_close(front->trace);
	lm_cache_destroy(front->cache);
	lm_buf_deinit(&front->messages);
	lm_buf_deinit(&front->text);
	char command[64];
	snprintf(command, sizeof(command), "rm -r %s", front->folder);
	free(front);
	return chdir("/") || system(command);
}

/* The arguments are JSON, with ` for a quote. Leaves what would be printed in `text`. */
static int ask(struct front *front, const struct lm_command *command, const char *arguments)
{
	char *json = strdup(arguments);
	for (char *at = json; (at = strchr(at, '`'));)
		*at = '"';
	json_t *object = json_loads(json, 0, NULL);
	assert_non_null(object);
	struct lm_arena arena = { 0 };
	struct lm_call call;
	struct lm_reply *reply = NULL;
	const struct lm_engine_request request = { &call, &front->host, front->cache, front->trace,
						   .query_seconds = front->seconds };
	front->text.size = 0;
	int rc = lm_call_init_json(&call, command, object, &arena, &front->err);
	if (!rc && !(rc = lm_engine_run(&request, &front->err, &reply))) {
		lm_reply_print(reply, 0, &front->text);
		if (lm_call_has(&call, "json"))
			assert_true(json_is_object(lm_reply_document(reply)));
	}
	lm_reply_destroy(reply);
	lm_call_deinit(&call);
	lm_arena_deinit(&arena);
	json_decref(object);
	free(json);
	return rc;
}

static void expect(struct front *front, const struct lm_command *command, const char *arguments,
		   const char *part)
{
	const char *said =
		ask(front, command, arguments) ? front->err.message : lm_buf_text(&front->text);
	if (!strstr(said, part))
		fail_msg("%s %s: no '%s' in:\n%s", command->name, arguments, part, said);
}

#define LONGEST "{`trace`: `trace`, `format`: `csv`, `sql`: `SELECT max(dur) FROM slice`}"
#define ENDLESS \
	"{`trace`: `trace`, `sql`: `WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) " \
	"SELECT count(*) FROM r`}"
#define MAKE_TABLE "{`trace`: `trace`, `sql`: `CREATE TABLE kept AS SELECT 7 AS n`}"
#define READ_TABLE_WITH_MAP \
	"{`trace`: `trace`, `method-map`: `methods.txt`, `sql`: `SELECT n FROM kept`}"
#define READ_TABLE "{`trace`: `trace`, `format`: `json`, `sql`: `SELECT n FROM kept`}"

static void test_commands_answer_without_taking_the_process(void **state)
{
	struct front *front = *state;
	struct sigaction before, after;
	sigaction(SIGBUS, NULL, &before);
	front->cache = lm_cache_create(SIZE_MAX);
	save("a.c", "void f(void) { ATrace_beginSection(\"load\"); }\n");
	expect(front, &lm_command_why, "{`trace`: `trace`, `top`: 1}", "load");
	expect(front, &lm_command_why, "{`trace`: `trace`, `json`: true}", "\"answers\"");
	expect(front, &lm_command_analyze, "{`trace`: [`trace`], `json`: true}", "\"load\"");
	expect(front, &lm_command_probe, "{`trace`: `trace`, `json`: true}", "\"tool\"");
	expect(front, &lm_command_names, "{`trace`: `trace`, `min_ms`: 0.5}", "load");
	expect(front, &lm_command_compare, "{`before`: `trace`, `after`: `trace`, `json`: true}",
	       "\"comparable\": true");
	expect(front, &lm_command_domains, "{`json`: true}", "a.c:1");
	expect(front, &lm_command_query, LONGEST, "80000000");
	expect(front, &lm_command_query,
	       "{`trace`: `trace`, `sql`: `SELECT 'all', (SELECT count(*) FROM episode), "
	       "(SELECT count(*) FROM critical_path(1, 0, 1)), (SELECT count(*) FROM "
	       "gpu_audio_blocks)`}",
	       "all");
	assert_non_null(strstr(lm_buf_text(&front->messages), "note: chose app"));
	assert_int_not_equal(access(".lagmap", F_OK), 0);
	sigaction(SIGBUS, NULL, &after);
	assert_ptr_equal(before.sa_handler, after.sa_handler);
}

static void test_a_kept_trace_follows_the_process_that_is_asked_for(void **state)
{
	struct front *front = *state;
	front->cache = lm_cache_create(SIZE_MAX);
	for (int round = 0; round < 2; round++) {
		expect(front, &lm_command_why, "{`trace`: `trace`}", "load");
		expect(front, &lm_command_why, "{`trace`: `trace`, `process`: `tool`}", "scan");
		assert_int_equal(ask(front, &lm_command_why, "{`trace`: `trace`, `process`: `x`}"),
				 LM_EUSAGE);
	}
}

static void test_the_cache_keeps_a_trace_until_it_changes_or_must_go(void **state)
{
	struct front *front = *state;
	front->cache = lm_cache_create(0);
	assert_int_equal(ask(front, &lm_command_query, MAKE_TABLE), 0);
	expect(front, &lm_command_query, READ_TABLE, "{\"n\":7}");
	save_trace("trace", 90);
	expect(front, &lm_command_query, LONGEST, "90000000");
	expect(front, &lm_command_query, READ_TABLE, "no such table");

	save("methods.txt", "1,1,a.B c ()V\n");
	assert_int_equal(ask(front, &lm_command_query, MAKE_TABLE), 0);
	expect(front, &lm_command_query, READ_TABLE_WITH_MAP, "no such table");
	assert_int_equal(ask(front, &lm_command_query,
			     "{`trace`: `trace`, `method-map`: `methods.txt`, `sql`: `CREATE TABLE "
			     "kept AS SELECT 7 AS n`}"),
			 0);
	expect(front, &lm_command_query, READ_TABLE_WITH_MAP, "7");
	save("methods.txt", "1,1,a.B changed ()V\n");
	expect(front, &lm_command_query, READ_TABLE_WITH_MAP, "no such table");

	save_trace("other", 10);
	assert_int_equal(ask(front, &lm_command_query, MAKE_TABLE), 0);
	assert_int_equal(ask(front, &lm_command_probe, "{`trace`: `other`}"), 0);
	expect(front, &lm_command_query, READ_TABLE, "no such table");
}

static void test_an_open_trace_outlives_its_file(void **state)
{
	struct front *front = *state;
	struct lm_call call = { &lm_command_query };
	assert_true(lm_vec_append(&call.operands, "trace"));
	assert_int_equal(
		lm_loaded_open(&(struct lm_engine_request){ &call }, &front->err, &front->trace),
		0);
	lm_call_deinit(&call);
	save("methods.txt", "1,1,a.B c ()V\n");
	assert_int_equal(ask(front, &lm_command_query, MAKE_TABLE), 0);
	expect(front, &lm_command_query, READ_TABLE, "{\"n\":7}");
	expect(front, &lm_command_query, READ_TABLE_WITH_MAP, "no such table");
	assert_int_equal(truncate("trace", 0), 0);
	assert_int_equal(unlink("trace"), 0);
	expect(front, &lm_command_query, LONGEST, "80000000");
	expect(front, &lm_command_analyze, "{`trace`: `trace`}", "load");
}

static void test_every_path_can_be_refused(void **state)
{
	struct front *front = *state;
	front->cache = lm_cache_create(SIZE_MAX);
	assert_int_equal(lm_make_directories("runs", &front->err), 0);
	assert_int_equal(lm_make_directories("src", &front->err), 0);
	save_trace("runs/1", 10);
	save_trace("runs/2", 20);
	save("lagmap.yml", "project:\n  process: app\n");
	save("methods.txt", "1,1,a.B c ()V\n");
	save("q.sql", "SELECT 1");
	save("src/a.c", "void f(void) { ATrace_beginSection(\"secret\"); }\n");
	static const struct {
		const struct lm_command *command;
		const char *arguments, *path;
	} cases[] = {
		{ &lm_command_probe, "{`trace`: `trace`}", "trace" },
		{ &lm_command_probe, "{`trace`: `trace`}", "lagmap.yml" },
		{ &lm_command_probe, "{`trace`: `trace`, `method-map`: `methods.txt`}",
		  "methods.txt" },
		{ &lm_command_query, "{`trace`: `trace`, `file`: `q.sql`}", "q.sql" },
		{ &lm_command_analyze, "{`trace`: `runs`}", "runs" },
		{ &lm_command_compare, "{`before`: `runs`, `after`: `trace`}", "trace" },
	};
	for (size_t i = 0; i < LM_COUNT(cases); i++) {
		front->refused = NULL;
		assert_int_equal(ask(front, cases[i].command, cases[i].arguments), 0);
		front->refused = cases[i].path;
		expect(front, cases[i].command, cases[i].arguments, "may be read");
	}
	front->refused = NULL;
	assert_int_equal(
		ask(front, &lm_command_query, "{`trace`: `trace`, `sql`: `ATTACH 'x.db' AS x`}"),
		LM_EUSAGE);
	assert_int_not_equal(access("x.db", F_OK), 0);
	front->refused = "runs/2";
	expect(front, &lm_command_analyze, "{`trace`: `runs`, `json`: true}", "\"runs\": 1");
	front->refused = "q.sql";
	expect(front, &lm_command_anr, "{`file`: `q.sql`}", "may be read");
	front->refused = NULL;
	expect(front, &lm_command_domains, "{}", "secret");
	front->refused = "src";
	expect(front, &lm_command_domains, "{}", "No instrumentation");
	front->refused = "src/a.c";
	expect(front, &lm_command_domains, "{}", "No instrumentation");
}

static void *cancel_soon(void *host)
{
	usleep(20000);
	((struct lm_host *)host)->is_cancelled = true;
	return NULL;
}

static void test_another_thread_can_cancel(void **state)
{
	struct front *front = *state;
	front->cache = lm_cache_create(SIZE_MAX);
	pthread_t thread;
	assert_int_equal(pthread_create(&thread, NULL, cancel_soon, &front->host), 0);
	assert_int_equal(ask(front, &lm_command_query, ENDLESS), LM_ECANCELLED);
	pthread_join(thread, NULL);
	assert_int_equal(ask(front, &lm_command_why, "{`trace`: `trace`}"), LM_ECANCELLED);
	front->host.is_cancelled = false;
	front->seconds = 0.02;
	expect(front, &lm_command_query, ENDLESS, "time limit");
	front->seconds = 0;
	expect(front, &lm_command_query, LONGEST, "80000000");
}

static void test_wrong_arguments_are_named(void **state)
{
	struct front *front = *state;
	expect(front, &lm_command_why, "{}", "why needs trace");
	expect(front, &lm_command_query, "{`trace`: `trace`}", "needs sql");
	expect(front, &lm_command_why, "[]", "as an object");
	expect(front, &lm_command_why, "{`trace`: `trace`, `proces`: `a`}", "--process?");
	expect(front, &lm_command_why, "{`trace`: `trace`, `launch`: 1}", "true or false");
	expect(front, &lm_command_why, "{`trace`: [`trace`]}", "trace takes a");
	expect(front, &lm_command_why, "{`trace`: `trace`, `top`: 1.5}", "whole number");
	expect(front, &lm_command_analyze, "{`trace`: `trace`, `out`: `x`}", "command line");
}

static void test_schemas_follow_the_descriptions(void **state)
{
	(void)state;
	json_t *schema = lm_command_schema(&lm_command_compare), *out = NULL;
	const char *required, *after, *floor, *set;
	assert_int_equal(json_unpack(schema, "{s[!] s{s{ss} s{ss} s{s{ss}} s?o}}", "required",
				     "properties", "after", "type", &after, "floor-ms", "type",
				     &floor, "set", "items", "type", &set, "out", &out),
			 0);
	assert_string_equal(after, "string");
	assert_string_equal(floor, "number");
	assert_string_equal(set, "string");
	assert_null(out);
	json_decref(schema);

	schema = lm_command_schema(&lm_command_why);
	assert_int_equal(json_unpack(schema, "{s[s!]}", "required", &required), 0);
	assert_string_equal(required, "trace");
	json_decref(schema);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_commands_answer_without_taking_the_process),
		TEST(test_a_kept_trace_follows_the_process_that_is_asked_for),
		TEST(test_the_cache_keeps_a_trace_until_it_changes_or_must_go),
		TEST(test_an_open_trace_outlives_its_file),
		TEST(test_every_path_can_be_refused),
		TEST(test_another_thread_can_cancel),
		TEST(test_wrong_arguments_are_named),
		cmocka_unit_test(test_schemas_follow_the_descriptions),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

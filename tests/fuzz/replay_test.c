/* Runs each input that a fuzz target once failed on. They are in cases/, a folder per target. */
#include <glob.h>

#include "base/file.h"
#include "read/ftrace/ftrace.h"
#include "read/json/json.h"
#include "read/proto/proto.h"
#include "support/load.h"
#include "support/method_map.h"
#include "support/rewrite.h"
#include "support/script.h"
#include "support/source.h"
#include "support/unit.h"

typedef void exercise_fn(lm_format_open_fn *open, struct lm_span bytes);

static void replay(const char *pattern, exercise_fn *exercise, lm_format_open_fn *open)
{
	glob_t found;
	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct lm_buf bytes = { 0 };
		struct lm_error err;
		print_message("%s\n", found.gl_pathv[i]);
		assert_int_equal(lm_file_read(found.gl_pathv[i], SIZE_MAX, &err, &bytes), 0);
		exercise(open, lm_buf_span(&bytes));
		lm_buf_deinit(&bytes);
	}
	globfree(&found);
}

static void containers(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/containers/*", test_exercise, NULL);
}

static void ftrace(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/ftrace/*", test_exercise, lm_ftrace_open);
}

static void json(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/json/*", test_exercise, lm_json_trace_open);
}

static void proto(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/proto/*", test_exercise, lm_proto_open);
}

static void exercise_script(lm_format_open_fn *open, struct lm_span bytes)
{
	(void)open;
	test_exercise_script(bytes);
}

static void sql(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/sql/*", exercise_script, NULL);
}

static void exercise_method_map(lm_format_open_fn *open, struct lm_span bytes)
{
	(void)open;
	test_exercise_method_map(bytes);
}

static void method_map(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/method_map/*", exercise_method_map, NULL);
}

static void exercise_symbols(lm_format_open_fn *open, struct lm_span bytes)
{
	(void)open;
	test_exercise_symbolize(bytes);
}

static void symbols(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/symbols/*", exercise_symbols, NULL);
}

static void exercise_source(lm_format_open_fn *open, struct lm_span bytes)
{
	(void)open;
	test_exercise_source(bytes);
}

static void source(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/source/*", exercise_source, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(containers), cmocka_unit_test(source),	 cmocka_unit_test(ftrace),
		cmocka_unit_test(json),	      cmocka_unit_test(proto),	 cmocka_unit_test(sql),
		cmocka_unit_test(method_map), cmocka_unit_test(symbols),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

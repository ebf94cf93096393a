/* Runs each input that a fuzz target once failed on. They are in cases/, a folder per target. */
#include <glob.h>

#include "base/file.h"
#include "read/ftrace/ftrace.h"
#include "read/json/json.h"
#include "read/proto/proto.h"
#include "support/load.h"
#include "support/unit.h"

static void replay(const char *pattern, lm_format_open_fn *open)
{
	glob_t found;
	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct lm_buf bytes = { 0 };
		struct lm_error err;
		print_message("%s\n", found.gl_pathv[i]);
		assert_int_equal(lm_file_read(found.gl_pathv[i], SIZE_MAX, &err, &bytes), 0);
		test_exercise(open, lm_buf_span(&bytes));
		lm_buf_deinit(&bytes);
	}
	globfree(&found);
}

static void containers(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/containers/*", NULL);
}

static void ftrace(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/ftrace/*", lm_ftrace_open);
}

static void json(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/json/*", lm_json_trace_open);
}

static void proto(void **state)
{
	(void)state;
	replay("tests/fuzz/cases/proto/*", lm_proto_open);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(containers),
		cmocka_unit_test(ftrace),
		cmocka_unit_test(json),
		cmocka_unit_test(proto),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

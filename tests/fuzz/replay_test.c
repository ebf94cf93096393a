/* Runs each input that a fuzz target once failed on. They are in cases/, a folder per target. */
#include <glob.h>

#include "base/file.h"
#include "read/formats.h"
#include "support/anr.h"
#include "support/load.h"
#include "support/messages.h"
#include "support/method_map.h"
#include "support/rewrite.h"
#include "support/ring.h"
#include "support/script.h"
#include "support/source.h"
#include "support/unit.h"

struct target {
	const char *name;
	void (*exercise)(struct lm_span bytes); /* NULL for a kind of trace */
	lm_format_open_fn *open;
};

static struct target targets[] = {
	{ "containers" },
	{ "ftrace", .open = lm_ftrace_open },
	{ "json", .open = lm_json_trace_open },
	{ "proto", .open = lm_proto_open },
	{ "tracedat", .open = lm_tracedat_open },
	{ "simpleperf", .open = lm_simpleperf_open },
	{ "art", .open = lm_art_open },
	{ "folded", .open = lm_folded_open },
	{ "funcgraph", .open = lm_funcgraph_open },
	{ "v8", .open = lm_v8_open },
	{ "perf_data", .open = lm_perf_data_open },
	{ "perf_script", .open = lm_perf_script_open },
	{ "sql", test_exercise_script },
	{ "method_map", test_exercise_method_map },
	{ "symbols", test_exercise_symbolize },
	{ "source", test_exercise_source },
	{ "anr", test_exercise_anr },
	{ "ring", test_exercise_ring },
	{ "mcp", test_exercise_messages },
};

static void replay(void **state)
{
	const struct target *target = *state;
	char pattern[64];
	snprintf(pattern, sizeof(pattern), "tests/fuzz/cases/%s/*", target->name);
	glob_t found;
	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct lm_buf bytes = { 0 };
		struct lm_error err;
		print_message("%s\n", found.gl_pathv[i]);
		assert_int_equal(lm_file_read(found.gl_pathv[i], SIZE_MAX, &err, &bytes), 0);
		if (target->exercise)
			target->exercise(lm_buf_span(&bytes));
		else
			test_exercise(target->open, lm_buf_span(&bytes));
		lm_buf_deinit(&bytes);
	}
	globfree(&found);
}

int main(void)
{
	struct CMUnitTest tests[LM_COUNT(targets)];
	for (size_t i = 0; i < LM_COUNT(targets); i++)
		tests[i] = (struct CMUnitTest){ targets[i].name, replay,
						.initial_state = &targets[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

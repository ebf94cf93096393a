#include "base/escape.h"
#include "base/grid.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "support/unit.h"

static void check(void (*escape)(struct lm_buf *, struct lm_span), const char *text,
		  const char *expected)
{
	struct lm_buf out = { 0 };
	escape(&out, lm_span_of(text));
	assert_string_equal(lm_buf_text(&out), expected);
	lm_buf_deinit(&out);
}

static void text_stays_text(void **state)
{
	(void)state;
	check(lm_escape_json, "a\"\\\n\x01é\xff", "\"a\\\"\\\\\\n\\u0001é\xef\xbf\xbd\"");
	check(lm_escape_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
	check(lm_escape_csv, "=1+1", "'=1+1");
	check(lm_escape_csv, " @SUM(A1)", "' @SUM(A1)");
	check(lm_escape_csv, "-1.5", "-1.5");
	check(lm_escape_markdown, "a|`b`<i>_c_ d_e\n", "a\\|\\`b\\`\\<i\\>\\_c\\_ d_e\\n");
	check(lm_escape_terminal, "\033[2J\xc2\x9b", "\\x1b[2J\\u009b");
}

static void grids_fit_only_when_asked(void **state)
{
	(void)state;
	struct lm_grid grid = { 0 };
	lm_grid_column(&grid, "Name", LM_ALIGN_LEFT, 0);
	lm_grid_column(&grid, "ms", LM_ALIGN_RIGHT, 0);
	lm_grid_cell(&grid, "a long name | 加载");
	lm_grid_printf(&grid, "%d", 125);

	struct lm_buf out = { 0 };
	lm_grid_render_text(&grid, 0, &out);
	lm_grid_render_text(&grid, 17, &out);
	lm_grid_render_markdown(&grid, &out);
	assert_string_equal(lm_buf_text(&out), "Name                 ms\n"
					       "------------------  ---\n"
					       "a long name | 加载  125\n"
					       "Name           ms\n"
					       "------------  ---\n"
					       "a long name…  125\n"
					       "| Name                |  ms |\n"
					       "| ------------------- | --: |\n"
					       "| a long name \\| 加载 | 125 |\n");
	lm_buf_deinit(&out);
	lm_grid_deinit(&grid);
}

#define NAMES 20000

struct race {
	struct lm_interner interners[4];
	lm_str ids[4][NAMES];
};

static void intern_all(void *context, size_t job, unsigned worker)
{
	(void)worker;
	struct race *race = context;
	struct lm_buf name = { 0 };
	for (size_t i = 0; i < 2 * NAMES; i++) {
		name.size = 0;
		lm_buf_printf(&name, "%0*zu", (int)(i % NAMES % 20), i % NAMES);
		race->ids[job][i % NAMES] =
			lm_interner_get(&race->interners[job], lm_buf_span(&name));
	}
	lm_buf_deinit(&name);
}

static void threads_agree_on_each_string(void **state)
{
	(void)state;
	static struct race race;
	struct lm_strings *strings = lm_strings_create();
	for (size_t job = 0; job < 4; job++)
		lm_interner_init(&race.interners[job], strings);
	lm_parallel_for(4, 4, intern_all, &race);

	assert_int_equal(lm_strings_count(strings), NAMES + 1);
	for (size_t job = 1; job < 4; job++)
		assert_memory_equal(race.ids[job], race.ids[0], sizeof(race.ids[0]));
	assert_string_equal(lm_str_text(strings, race.ids[0][12345]), "12345");
	assert_int_not_equal(lm_intern_text(strings, ""), LM_STR_NULL);
	lm_strings_destroy(strings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_stays_text),
		cmocka_unit_test(grids_fit_only_when_asked),
		cmocka_unit_test(threads_agree_on_each_string),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

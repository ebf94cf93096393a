/* A trace past the limit takes too long to make, so this one only claims its rows. */
#include "page/timeline.h"
#include "support/unit.h"

static void the_limit_counts_every_table_and_points_to_cut(void **state)
{
	(void)state;
	char name[] = "huge.pftrace";
	struct lm_source source = { .name = name };
	struct lm_trace trace = { .source = &source };
	struct lm_table *tables[] = { &trace.slices.table, &trace.thread_states.table,
				      &trace.counters.table, &trace.flows.table,
				      &trace.samples.table };
	for (size_t i = 0; i < LM_COUNT(tables); i++)
		tables[i]->count = 4000000;
	struct lm_error err;
	assert_int_equal(lm_timeline_check(&trace, &err), 0);

	trace.samples.table.count++;
	struct lm_timeline_body *body;
	assert_int_equal(lm_timeline_body_create(&trace, &err, &body), LM_EINPUT);
	assert_non_null(strstr(err.message, "huge.pftrace: too large for a page"));
	assert_non_null(strstr(err.message, "over 20 million events"));
	assert_non_null(strstr(err.message, "lagmap cut"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_limit_counts_every_table_and_points_to_cut),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "clock.h"

#include <stdlib.h>

#include "support/unit.h"

#define SECOND (1000 * LM_MILLISECOND)

static int create(void **state)
{
	*state = calloc(1, sizeof(struct lm_timescale));
	return !*state;
}

static int destroy(void **state)
{
	free(*state);
	return 0;
}

static void times_lie_between_their_readings(void **state)
{
	struct lm_timescale *scale = *state;
	lm_timescale_add(scale, (struct lm_reading){ 1000, SECOND });
	lm_timescale_add(scale, (struct lm_reading){ 3000, 2 * SECOND });
	lm_timescale_add(scale, (struct lm_reading){ 4000, 3 * SECOND });
	assert_int_equal(lm_timescale_ns(scale, 3500), 5 * SECOND / 2);
	assert_int_equal(lm_timescale_ns(scale, 2000), 3 * SECOND / 2);
	assert_int_equal(lm_timescale_ns(scale, 0), SECOND);
	assert_int_equal(lm_timescale_ns(scale, UINT64_MAX), 3 * SECOND);
}

/* Three ticks a nanosecond, and a clock that is steered by up to 100 parts in a million. */
static void a_long_capture_stays_exact_near_its_end(void **state)
{
	struct lm_timescale *scale = *state;
	static struct lm_reading readings[100000];
	uint64_t seed = 1;
	int64_t drift = 0;
	for (size_t i = 1; i < LM_COUNT(readings); i++) {
		if (i % 100 == 0)
			drift = (int64_t)test_below(&seed, 2001) - 1000;
		readings[i] =
			(struct lm_reading){ readings[i - 1].ticks + 30 * LM_MILLISECOND,
					     readings[i - 1].ns + 10 * LM_MILLISECOND + drift };
		lm_timescale_add(scale, readings[i]);
	}
	int64_t previous = 0;
	for (size_t i = 1; i < LM_COUNT(readings); i++) {
		int64_t ns = lm_timescale_ns(scale, readings[i].ticks);
		int64_t allowed = i > LM_COUNT(readings) - 6000 ? 6000 : 20 * LM_MILLISECOND;
		assert_true(ns > previous && llabs(ns - readings[i].ns) <= allowed);
		previous = ns;
	}
}

static void a_counter_may_start_again(void **state)
{
	struct lm_timescale *scale = *state;
	lm_timescale_add(scale, (struct lm_reading){ 5000, SECOND });
	lm_timescale_add(scale, (struct lm_reading){ 6000, 2 * SECOND });
	lm_timescale_add(scale, (struct lm_reading){ 0, 10 * SECOND });
	lm_timescale_add(scale, (struct lm_reading){ 1000, 11 * SECOND });
	assert_int_equal(lm_timescale_ns(scale, 500), 21 * SECOND / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(times_lie_between_their_readings, create, destroy),
		cmocka_unit_test_setup_teardown(a_long_capture_stays_exact_near_its_end, create,
						destroy),
		cmocka_unit_test_setup_teardown(a_counter_may_start_again, create, destroy),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

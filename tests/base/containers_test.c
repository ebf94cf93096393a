#include "base/map.h"
#include "base/memo.h"
#include "base/sort.h"
#include "support/unit.h"

static void map_agrees_with_an_array(void **state)
{
	(void)state;
	enum {
		KEYS = 500
	};
	uint32_t model[KEYS];
	for (size_t i = 0; i < KEYS; i++)
		model[i] = LM_NONE;
	struct lm_map map = { 0 };
	uint64_t seed = 1;
	for (uint32_t step = 0; step < 100000; step++) {
		uint32_t key = test_below(&seed, KEYS);
		assert_int_equal(lm_map_get(&map, key / 7, key % 7), model[key]);
		if (test_below(&seed, 2)) {
			assert_true(lm_map_put(&map, key / 7, key % 7, step));
			model[key] = step;
		} else {
			assert_int_equal(lm_map_take(&map, key / 7, key % 7), model[key]);
			model[key] = LM_NONE;
		}
	}
	lm_map_deinit(&map);
}

/* Keys outnumber the slots, differ in one byte or only in their tag, and some are too long. */
static void memo_never_confuses_two_keys(void **state)
{
	(void)state;
	static struct lm_memo memo;
	char bytes[200];
	uint64_t seed = 1;
	size_t hits = 0;
	for (int step = 0; step < 100000; step++) {
		uint32_t size = 1 + test_below(&seed, sizeof(bytes)), tag = test_below(&seed, 2);
		uint32_t odd = test_below(&seed, 8) * size / 8, value = size << 16 | odd << 8 | tag;
		memset(bytes, 'a', size);
		bytes[odd] = 'b';
		struct lm_memo_key key = lm_memo_key(tag, (struct lm_span){ bytes, size });
		uint32_t found = value;
		if (lm_memo_find(&memo, &key, &found, sizeof(found)))
			hits++;
		else
			lm_memo_keep(&memo, &key, &value, sizeof(value));
		assert_int_equal(found, value);
	}
	assert_in_range(hits, 25000, 75000);
}

static void sort_is_stable_and_loses_nothing(void **state)
{
	(void)state;
	static struct lm_keyed items[3000];
	uint64_t seed = 2;
	for (int round = 0; round < 200; round++) {
		size_t count = test_below(&seed, 3000);
		uint32_t run = 1 + test_below(&seed, 400);
		for (size_t i = 0; i < count; i++) {
			int64_t before = i % run ? items[i - 1].key : test_below(&seed, 50);
			items[i] = (struct lm_keyed){ before + test_below(&seed, 2), i };
		}
		assert_true(lm_sort_keyed(items, count));
		uint64_t sum = 0;
		for (size_t i = 0; i < count; i++) {
			sum += items[i].value;
			assert_true(!i || items[i - 1].key < items[i].key ||
				    (items[i - 1].key == items[i].key &&
				     items[i - 1].value < items[i].value));
		}
		assert_int_equal(sum, count * (count - 1) / 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(memo_never_confuses_two_keys),
		cmocka_unit_test(sort_is_stable_and_loses_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

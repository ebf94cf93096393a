#include "support/method_map.h"

#include <stdlib.h>

#include "read/methods/method_map.h"

static bool respell(struct lm_span text, struct lm_buf *out)
{
	struct lm_method_map map = { 0 };
	struct lm_error err;
	int rc = lm_method_map_parse(&map, "exercised", text, &err);
	if (!rc)
		lm_method_map_put(&map, out);
	else if (rc != LM_EINPUT || !strstr(err.message, "exercised"))
		abort();
	lm_method_map_deinit(&map);
	return !rc;
}

void test_exercise_method_map(struct lm_span bytes)
{
	struct lm_buf once = { 0 }, twice = { 0 };
	if (respell(bytes, &once) && !(respell(lm_buf_span(&once), &twice) &&
				       lm_span_equal(lm_buf_span(&once), lm_buf_span(&twice))))
		abort();
	lm_buf_deinit(&once);
	lm_buf_deinit(&twice);
}

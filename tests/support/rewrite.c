#include "support/rewrite.h"

#include <stdlib.h>

#include "symbols/symbolize.h"

void test_exercise_symbolize(struct lm_span bytes)
{
	char *copy = NULL;
	size_t size = 0;
	struct lm_error err;
	struct lm_symbolize_job job = { open_memstream(&copy, &size) };
	if (!job.stream || lm_symbolize(bytes, &job, &err) != 0 || fclose(job.stream) != 0)
		abort();
	if (lm_span_starts(bytes, "#") && !job.named &&
	    !lm_span_equal(bytes, (struct lm_span){ copy, size }))
		abort();
	lm_buf_deinit(&job.warnings);
	free(copy);
}

/* anr.h - the ANR reader and the retracer, run on bytes in memory. */
#ifndef LM_TEST_ANR_H
#define LM_TEST_ANR_H

#include "base/error.h"
#include "wire/buf.h"

/* Appends the report as JSON and as text. The checkout has no sources. `mapping` may be absent. */
int test_explain_anr(struct lm_span dump, struct lm_span mapping, struct lm_buf *out);

/* For fuzzing: the bytes are a dump and its mapping at once, since each skips the other's lines. */
void test_exercise_anr(struct lm_span bytes);

#endif

/* rewrite.h - symbolizing any bytes, for the fuzzer and for the replay of its cases. */
#ifndef LM_TEST_REWRITE_H
#define LM_TEST_REWRITE_H

#include "wire/span.h"

/* Aborts if that fails, or if a text without addresses does not come out as it went in. */
void test_exercise_symbolize(struct lm_span bytes);

#endif

/* method_map.h - any bytes as a method map, for tests and the fuzz target. */
#ifndef LM_TEST_METHOD_MAP_H
#define LM_TEST_METHOD_MAP_H

#include "wire/span.h"

/* Aborts unless the bytes are refused with a reason, or are written back in a form that lasts. */
void test_exercise_method_map(struct lm_span bytes);

#endif

/* source.h - any bytes as a source file and as a name of code, for tests and the fuzz target. */
#ifndef LM_TEST_SOURCE_H
#define LM_TEST_SOURCE_H

#include "wire/span.h"

/* Reads the bytes in each language. Aborts unless brackets pair up and declarations lie in order
 * within the file. */
void test_exercise_source(struct lm_span bytes);

#endif

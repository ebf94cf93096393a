/* ring.h - decoding any bytes as the kernel's, for the fuzzer and for the replay of its cases. */
#ifndef LM_TEST_RING_H
#define LM_TEST_RING_H

#include "wire/span.h"

/* The bytes are an event's format, a NUL and a page. They also pass for a program's own file. */
void test_exercise_ring(struct lm_span bytes);

#endif

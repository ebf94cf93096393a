/* unit.h - cmocka, with the headers it needs first, and seeded random numbers. */
#ifndef LM_TEST_UNIT_H
#define LM_TEST_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's assertions do not return on failure, but the analyzer cannot know that. */
#ifdef __clang_analyzer__
#include <stdlib.h>
#undef assert_true
#undef assert_non_null
#undef assert_int_equal
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#endif

/* The next number of the sequence that *seed stands at. */
uint64_t test_random(uint64_t *seed);

/* A number from 0 to bound - 1. */
uint32_t test_below(uint64_t *seed, uint32_t bound);

#endif

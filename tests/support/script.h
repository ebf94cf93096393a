/* script.h - any bytes run as SQL over a small trace, for fuzzing and for replaying its finds. */
#ifndef LM_TEST_SCRIPT_H
#define LM_TEST_SCRIPT_H

#include "wire/span.h"

/* Aborts if the script fails without a message. It can touch no file, and is stopped early. */
void test_exercise_script(struct lm_span script);

#endif

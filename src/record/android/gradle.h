/* gradle.h - repeats that a macrobenchmark records. */
#ifndef LM_GRADLE_H
#define LM_GRADLE_H

#include "config/runner.h"
#include "record/android/adb.h"
#include "record/android/trace_set.h"

/* Runs the task and adds the traces that it wrote to the set. One that fails adds none. */
int lm_gradle_collect(const struct lm_runner *runner, struct lm_adb *adb, struct lm_trace_set *set,
		      struct lm_error *err);

#endif

/* advice.h - the sites of a startup that are worth a marker which only a person can place. */
#ifndef LM_MARK_ADVICE_H
#define LM_MARK_ADVICE_H

#include "mark/app_module.h"

/* Calls of the APIs that are known to slow a start, anywhere but in tests and in other apps. */
void lm_advise_on_apis(struct lm_planner *planner, const struct lm_apps *apps);

/* The checkout's composables that are called in a block of the open file. */
void lm_advise_on_composables(struct lm_planner *planner, const struct lm_code_file *file,
			      const struct lm_lexeme *brace);

/* A note, unless some Gradle script brings in the library that names composables. */
void lm_advise_on_runtime_tracing(struct lm_planner *planner);

#endif

/* cmd_anr.h - reading a thread dump, for the commands that take one. */
#ifndef LM_ENGINE_ANR_H
#define LM_ENGINE_ANR_H

#include "anr/anr.h"
#include "engine/settings.h"

/* For the option table: which of a file's ANRs. */
/* clang-format off */
#define LM_ANR_OPTIONS \
	{ "process", 0, "GLOB", "whose ANR, by name or pid; default the config's, else any" }, \
	{ "entry", 0, "N", "which of the file's ANRs, as they are listed; default the newest" }
/* clang-format on */

/* Tells the host the warnings. Call lm_anr_deinit whatever the result. */
int lm_anr_from_call(struct lm_anr *anr, const char *path, const struct lm_call *call,
		     const struct lm_settings *settings, struct lm_lazy_checkout *checkout,
		     struct lm_error *err);

#endif

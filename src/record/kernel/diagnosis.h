/* diagnosis.h - whether this machine can record, found out without changing anything. */
#ifndef LM_DIAGNOSIS_H
#define LM_DIAGNOSIS_H

#include "base/error.h"

enum lm_health {
	LM_HEALTH_GOOD,
	LM_HEALTH_LIMITED, /* recording works, but not all of it */
	LM_HEALTH_BAD,
};

/* Unless all is good, `text` includes the remedy. */
typedef void lm_diagnosis_fn(void *context, const char *check, enum lm_health health,
			     const char *text);

/* Calls `report` once for each check. `tracefs` is as for lm_tracefs_find. */
void lm_diagnose(const char *tracefs, lm_diagnosis_fn *report, void *context);

#endif

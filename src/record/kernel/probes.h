/* probes.h - kprobes that last for one recording. */
#ifndef LM_PROBES_H
#define LM_PROBES_H

#include "record/kernel/changes.h"

#define LM_PROBE_GROUP "lagmap"

/* Checks that a definition is "NAME SYMBOL [ARGUMENT...]", and gives the name. */
int lm_probe_name(const char *definition, struct lm_error *err, struct lm_span *ret);

/* Makes the event lagmap/NAME. If the kernel refuses, the message holds its reason. */
int lm_probe_add(struct lm_changes *changes, const char *tracefs, const char *definition,
		 struct lm_error *err);

#endif

/* retraced.h - the member `retraced`, which reports on traces and on dumps share. */
#ifndef LM_RETRACED_H
#define LM_RETRACED_H

#include "render/document.h"
#include "retrace/retrace.h"

/* What the mapping did to a batch; null if it changed nothing. */
json_t *lm_report_retraced(const struct lm_retrace *batch, const char *mapping);

#endif

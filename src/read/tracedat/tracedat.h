/* tracedat.h - the reader of trace-cmd's trace.dat, versions 6 and 7. */
#ifndef LM_READ_TRACEDAT_H
#define LM_READ_TRACEDAT_H

#include "read/source.h"

bool lm_tracedat_detect(struct lm_span bytes);

lm_format_open_fn lm_tracedat_open;

#endif

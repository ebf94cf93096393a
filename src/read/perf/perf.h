/* perf.h - the files of Linux's perf and Android's simpleperf: perf.data, and the text of
 * `perf script`. */
#ifndef LM_PERF_H
#define LM_PERF_H

#include "read/source.h"

bool lm_perf_data_detect(struct lm_span bytes);
lm_format_open_fn lm_perf_data_open;

bool lm_perf_script_detect(struct lm_span bytes);
lm_format_open_fn lm_perf_script_open;

#endif

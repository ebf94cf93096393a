/* formats.h - the profiles that are read. Each has a file of its name. */
#ifndef LM_PROFILE_FORMATS_H
#define LM_PROFILE_FORMATS_H

#include "read/source.h"

bool lm_simpleperf_detect(struct lm_span bytes);
lm_format_open_fn lm_simpleperf_open;

bool lm_art_detect(struct lm_span bytes);
lm_format_open_fn lm_art_open;

bool lm_folded_detect(struct lm_span bytes);
lm_format_open_fn lm_folded_open;

bool lm_funcgraph_detect(struct lm_span bytes);
lm_format_open_fn lm_funcgraph_open;

/* A .cpuprofile. Opening also takes Chrome JSON, of which it reads only the profiles. */
bool lm_v8_detect(struct lm_span bytes);
lm_format_open_fn lm_v8_open;

#endif

/* json.h - the reader of Chrome's JSON traces: an array of events, an object that holds one, or
 * one event per line. */
#ifndef LM_READ_JSON_H
#define LM_READ_JSON_H

#include "read/source.h"

/* Whether the bytes begin as an object or an array does. */
bool lm_json_starts(struct lm_span bytes);

/* Whether they are also a trace, as far as that can be told without parsing them. */
bool lm_json_detect(struct lm_span bytes);

lm_format_open_fn lm_json_trace_open;

#endif

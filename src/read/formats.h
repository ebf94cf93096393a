/* formats.h - the two functions of each format in formats.def. */
#ifndef LM_READ_FORMATS_H
#define LM_READ_FORMATS_H

#include "read/source.h"

#define LM_FORMAT(name, detect, open, ...) \
	bool detect(struct lm_span bytes); \
	lm_format_open_fn open;
#include "read/formats.def"

/* Whether the bytes begin as an object or an array of JSON does. */
bool lm_json_starts(struct lm_span bytes);

#endif

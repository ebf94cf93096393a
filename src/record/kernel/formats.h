/* formats.h - the formats of the events that a recording may meet. A zeroed struct has none. */
#ifndef LM_FORMATS_H
#define LM_FORMATS_H

#include "base/map.h"
#include "base/vec.h"
#include "record/kernel/format.h"

struct lm_formats {
	LM_VEC(struct lm_format) list;
	struct lm_map positions; /* by id */
	struct lm_arena arena;
};

void lm_formats_deinit(struct lm_formats *formats);

/* Reads the format of "group/name". *ret lasts until the next is added. */
int lm_formats_add(struct lm_formats *formats, const char *folder, const char *event,
		   size_t word_size, struct lm_error *err, struct lm_format **ret);

/* NULL for an event that was not added. */
const struct lm_format *lm_formats_of_record(const struct lm_formats *formats,
					     struct lm_span record);

#endif

/* format_table.h - the formats of the events in a recording, by ID. A zeroed struct has none. */
#ifndef LM_FORMAT_TABLE_H
#define LM_FORMAT_TABLE_H

#include "base/map.h"
#include "base/vec.h"
#include "ring/event_format.h"

struct lm_formats {
	LM_VEC(struct lm_event_format) list;
	struct lm_map positions; /* by id */
	struct lm_arena arena;
};

void lm_formats_deinit(struct lm_formats *formats);

/* Parses a `format` file and compiles its print format. It becomes the last of the list. */
int lm_formats_add(struct lm_formats *formats, struct lm_span text,
		   const struct lm_ring_layout *layout, struct lm_error *err);

/* The ID that a record has. There must be a format, as all of a kernel's agree on where it is. */
uint64_t lm_formats_id_of(const struct lm_formats *formats, struct lm_span record);

/* NULL for an event that was not added. Lasts until the next is. */
const struct lm_event_format *lm_formats_of_record(const struct lm_formats *formats,
						   struct lm_span record);

#endif

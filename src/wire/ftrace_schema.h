/* ftrace_schema.h - the field numbers that kernel events have in Perfetto's protobuf. */
#ifndef LM_FTRACE_SCHEMA_H
#define LM_FTRACE_SCHEMA_H

#include "wire/span.h"

/* Stands in for the number of an event that has no schema. Its fields go by name. */
#define LM_GENERIC_EVENT 327

/* Where a field that goes by name is in its event's message: in an LM_GENERIC_EVENT, and in one
 * whose schema lacks it. Perfetto passes over the second, as it does any number that high. */
enum lm_named_place {
	LM_GENERIC_FIELD = 2,
	LM_EXTRA_FIELD = 2047,
};

struct lm_ftrace_schema {
	uint32_t number; /* of the event's field in FtraceEvent */
	const char *name;
	const char *fields; /* read with lm_ftrace_schema_next */
};

struct lm_ftrace_field {
	uint32_t number;
	char type; /* 'i' signed, 'u' unsigned, 's' string, 'k' an interned kernel symbol */
	struct lm_span name;
};

/* These return NULL for an event without a number of its own. */
const struct lm_ftrace_schema *lm_ftrace_schema_by_number(uint32_t number);
const struct lm_ftrace_schema *lm_ftrace_schema_by_name(struct lm_span name);

/* Steps through a schema's fields: *cursor starts as `fields`, and *field zeroed. */
bool lm_ftrace_schema_next(const char **cursor, struct lm_ftrace_field *field);

#endif

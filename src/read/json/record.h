/* record.h - one JSON event as it is written: the members that matter, not yet interpreted. */
#ifndef LM_JSON_RECORD_H
#define LM_JSON_RECORD_H

#include "read/json/json_scan.h"

enum lm_json_field {
	LM_JSON_PH,
	LM_JSON_TS,
	LM_JSON_PID,
	LM_JSON_TID,
	LM_JSON_CAT,
	LM_JSON_DUR,
	LM_JSON_NAME,
	LM_JSON_ARGS,
	LM_JSON_TTS,
	LM_JSON_TDUR,
	LM_JSON_ID,
	LM_JSON_ID2,
	LM_JSON_SCOPE, /* "s" */
	LM_JSON_BP,
	LM_JSON_BIND_ID,
	LM_JSON_FLOW_IN,
	LM_JSON_FLOW_OUT,
	LM_JSON_OTHER_FIELD,
	LM_JSON_FIELDS,
};

struct lm_json_record {
	uint32_t present; /* one bit per field; 0 only for "{}" */
	struct lm_json_value fields[LM_JSON_FIELDS];
};

/* Takes the value at the cursor. Anything but an object gives a record with no known field. */
bool lm_json_record_read(struct lm_json *json, struct lm_json_record *ret);

/* Never NULL: a missing field is of type LM_JSON_ABSENT. */
static inline const struct lm_json_value *lm_json_field(const struct lm_json_record *record,
							enum lm_json_field field)
{
	static const struct lm_json_value absent;
	return record->present >> field & 1 ? &record->fields[field] : &absent;
}

/* For lm_json_time. */
bool lm_json_fractional_time(const struct lm_json_value *value, int64_t *ret);

/* Microseconds, as a number or in a string, to nanoseconds. What overflows is clamped. */
static inline bool lm_json_time(const struct lm_json_value *value, int64_t *ret)
{
	if (LM_LIKELY(value->type == LM_JSON_INTEGER) &&
	    !__builtin_mul_overflow(value->integer, 1000, ret))
		return true;
	return value->type != LM_JSON_ABSENT && lm_json_fractional_time(value, ret);
}

#endif

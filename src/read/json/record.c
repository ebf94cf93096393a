#include "read/json/record.h"

#include <math.h>

/* Written out, not looked up in a table, so that each comparison is one of integers. */
LM_JSON_INLINE enum lm_json_field field_of(struct lm_span key)
{
#define FIELD(name, field) \
	if (lm_span_is(key, name)) \
	return LM_JSON_##field
	FIELD("ph", PH);
	FIELD("ts", TS);
	FIELD("pid", PID);
	FIELD("tid", TID);
	FIELD("cat", CAT);
	FIELD("dur", DUR);
	FIELD("name", NAME);
	FIELD("args", ARGS);
	FIELD("tts", TTS);
	FIELD("tdur", TDUR);
	FIELD("id", ID);
	FIELD("id2", ID2);
	FIELD("s", SCOPE);
	FIELD("bp", BP);
	FIELD("bind_id", BIND_ID);
	FIELD("flow_in", FLOW_IN);
	FIELD("flow_out", FLOW_OUT);
#undef FIELD
	return LM_JSON_OTHER_FIELD;
}

bool lm_json_record_read(struct lm_json *cursor, struct lm_json_record *ret)
{
	struct lm_json json = *cursor;
	uint32_t present = 0;
	if (LM_LIKELY(lm_json_take(&json, '{'))) {
		for (struct lm_json_value key; lm_json_key(&json, &key);) {
			enum lm_json_field field = field_of(key.text);
			if (!lm_json_value(&json, &ret->fields[field]))
				break;
			present |= 1u << field;
		}
	} else if (lm_json_value(&json, &ret->fields[LM_JSON_OTHER_FIELD])) {
		present = 1u << LM_JSON_OTHER_FIELD;
	}
	ret->present = present;
	*cursor = json;
	return !json.fault;
}

/* "123.456" digit by digit. Times since 1970 have more digits than a double holds. */
static bool parse_exactly(struct lm_span text, int64_t *ret)
{
	/* Below this a double is finer than a nanosecond, and rounds as Perfetto does. */
	const int64_t roomy = (int64_t)1 << 42;

	int64_t micros, nanos = 0;
	if (lm_span_starts(text, "-") || !lm_span_to_int(lm_span_split(&text, '.'), &micros) ||
	    micros >= INT64_MAX / 1000 || (text.size > 3 && micros < roomy))
		return false;
	for (size_t i = 0; i < LM_MAX(text.size, 3); i++) {
		int digit = i < text.size ? text.at[i] - '0' : 0;
		if (digit < 0 || digit > 9)
			return false;
		nanos = i < 3 ? nanos * 10 + digit : nanos + (i == 3 && digit >= 5);
	}
	*ret = micros * 1000 + nanos;
	return true;
}

bool lm_json_fractional_time(const struct lm_json_value *value, int64_t *ret)
{
	double micros;
	if (parse_exactly(value->text, ret))
		return true;
	if (!lm_json_to_double(value, &micros))
		return false;
	if (fabs(micros) >= 9e15)
		*ret = micros < 0 ? -INT64_MAX : INT64_MAX;
	else
		*ret = micros == trunc(micros) ? (int64_t)micros * 1000 : llround(micros * 1000);
	return true;
}

#include "read/json/record.h"

#include <math.h>

/* Each key as writers put it, with its quotes and its colon. */
static const struct lm_span keys[LM_JSON_OTHER_FIELD] = {
#define KEY(field, name) [LM_JSON_##field] = { "\"" name "\":", sizeof(name) + 2 }
	KEY(PH, "ph"),
	KEY(TS, "ts"),
	KEY(PID, "pid"),
	KEY(TID, "tid"),
	KEY(CAT, "cat"),
	KEY(DUR, "dur"),
	KEY(NAME, "name"),
	KEY(ARGS, "args"),
	KEY(TTS, "tts"),
	KEY(TDUR, "tdur"),
	KEY(ID, "id"),
	KEY(ID2, "id2"),
	KEY(SCOPE, "s"),
	KEY(BP, "bp"),
	KEY(BIND_ID, "bind_id"),
	KEY(FLOW_IN, "flow_in"),
	KEY(FLOW_OUT, "flow_out"),
#undef KEY
};

#define LONGEST_KEY 16

static enum lm_json_field field_of(struct lm_span key)
{
	enum lm_json_field field = 0;
	while (field < LM_JSON_OTHER_FIELD &&
	       !lm_span_equal(key, (struct lm_span){ keys[field].at + 1, keys[field].size - 3 }))
		field++;
	return field;
}

/* Like lm_json_key. Unrolled, the loop is a few comparisons of integers whose outcome the
 * processor predicts, so it can start on the value without waiting to learn where the key ends. */
LM_JSON_INLINE bool take_key(struct lm_json *json, enum lm_json_field *ret)
{
	lm_json_take(json, ',');
	if (LM_LIKELY(lm_json_peek(json) == '"' && json->end - json->at >= LONGEST_KEY)) {
#pragma GCC unroll 32
		for (unsigned field = 0; field < LM_JSON_OTHER_FIELD; field++) {
			if (memcmp(json->at, keys[field].at, keys[field].size) == 0) {
				json->at += keys[field].size;
				*ret = field;
				return true;
			}
		}
	}
	struct lm_json_value key;
	if (!lm_json_key(json, &key))
		return false;
	*ret = field_of(key.text);
	return true;
}

bool lm_json_record_read(struct lm_json *cursor, struct lm_json_record *ret)
{
	struct lm_json json = { cursor->at, cursor->end };
	uint32_t present = 0;
	if (LM_LIKELY(lm_json_take(&json, '{'))) {
		for (enum lm_json_field field;
		     take_key(&json, &field) && lm_json_value(&json, &ret->fields[field]);)
			present |= 1u << field;
	} else if (lm_json_value(&json, &ret->fields[LM_JSON_OTHER_FIELD])) {
		present = 1u << LM_JSON_OTHER_FIELD;
	}
	ret->present = present;
	cursor->at = json.at;
	cursor->fault = json.fault;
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

/* json_scan.h - reading JSON in place.
 *
 * A cursor steps through members and elements and never reads outside its bytes. Values are spans
 * into those bytes; a nested one is checked and passed over, and may be entered afterwards. Every
 * function returns false at the first fault, which stays in the cursor along with its place.
 *
 * It accepts what real writers leave: missing and trailing commas, raw control characters and
 * unknown escapes in strings, and Python's NaN and Infinity.
 *
 *	struct lm_json_value key, value;
 *	for (struct lm_json json = lm_json_enter(&object); lm_json_member(&json, &key, &value);)
 */
#ifndef LM_JSON_SCAN_H
#define LM_JSON_SCAN_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "wire/buf.h"
#include "wire/load.h"

#define LM_JSON_MOST_DEPTH 512

#define LM_JSON_INLINE static inline __attribute__((always_inline))

enum lm_json_fault {
	LM_JSON_FINE,
	LM_JSON_CUT,
	LM_JSON_TOO_DEEP,
	LM_JSON_WANTS_KEY,
	LM_JSON_WANTS_COLON,
	LM_JSON_WANTS_VALUE,
};

struct lm_json {
	const char *at, *end;
	enum lm_json_fault fault;
};

enum lm_json_type {
	LM_JSON_ABSENT,
	LM_JSON_NULL,
	LM_JSON_BOOL,
	LM_JSON_INTEGER, /* whole, and within int64_t */
	LM_JSON_REAL,	 /* any other number */
	LM_JSON_STRING,
	LM_JSON_OBJECT,
	LM_JSON_ARRAY,
};

struct lm_json_value {
	struct lm_span text; /* as written; a string's is without its quotes */
	int64_t integer;     /* of an integer or a bool */
	enum lm_json_type type;
	bool has_escapes;
};

static inline struct lm_json lm_json_open(struct lm_span bytes)
{
	const char *at = bytes.at ? bytes.at : "";
	return (struct lm_json){ at, at + bytes.size, LM_JSON_FINE };
}

/* A cursor at the first member or element of an object or an array. */
static inline struct lm_json lm_json_enter(const struct lm_json_value *nested)
{
	return lm_json_open(lm_span_after(nested->text, 1));
}

/* Always false. At the end of the bytes, whatever was wanted, the fault is the cut. */
LM_JSON_INLINE bool lm_json_fail(struct lm_json *json, enum lm_json_fault fault)
{
	json->fault = json->at == json->end ? LM_JSON_CUT : fault;
	return false;
}

/* Moves past white space and returns the next character, or NUL at the end. */
LM_JSON_INLINE char lm_json_peek(struct lm_json *json)
{
	for (; LM_LIKELY(json->at < json->end); json->at++) {
		char c = *json->at;
		if (LM_LIKELY(c > ' ') || (c != ' ' && c != '\n' && c != '\r' && c != '\t'))
			return c;
	}
	return '\0';
}

/* Moves past `c` if it comes next. */
LM_JSON_INLINE bool lm_json_take(struct lm_json *json, char c)
{
	if (LM_UNLIKELY(json->at == json->end || *json->at != c) && lm_json_peek(json) != c)
		return false;
	json->at++;
	return true;
}

/* The first quote or backslash, or `end`. */
LM_JSON_INLINE const char *lm_json_find_special(const char *at, const char *end)
{
#ifdef __SSE2__
	for (; LM_LIKELY(end - at >= 16); at += 16) {
		__m128i block = _mm_loadu_si128((const __m128i *)at);
		int hits =
			_mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(block, _mm_set1_epi8('"')),
						       _mm_cmpeq_epi8(block, _mm_set1_epi8('\\'))));
		if (hits)
			return at + __builtin_ctz((unsigned)hits);
	}
#endif
	while (at < end && *at != '"' && *at != '\\')
		at++;
	return at;
}

/* At the opening quote. A string that is cut off fails, with as much text as there is. */
LM_JSON_INLINE bool lm_json_string(struct lm_json *json, struct lm_json_value *value)
{
	const char *begin = json->at + 1, *at = lm_json_find_special(begin, json->end);
	value->type = LM_JSON_STRING;
	value->has_escapes = false;
	while (LM_UNLIKELY(at < json->end && *at == '\\')) {
		value->has_escapes = true;
		at = lm_json_find_special(at + LM_MIN(2, json->end - at), json->end);
	}
	value->text = lm_span_between(begin, at);
	json->at = at;
	if (LM_UNLIKELY(at == json->end))
		return lm_json_fail(json, LM_JSON_CUT);
	json->at++;
	return true;
}

/* The number, if every byte of the word is a digit. Times have ten to sixteen. */
LM_JSON_INLINE bool lm_json_eight_digits(uint64_t word, uint64_t *ret)
{
	word ^= 0x3030303030303030u;
	if ((word | (word + 0x0606060606060606u)) & 0xf0f0f0f0f0f0f0f0u)
		return false;
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
	*ret = (word * 10000 + (word >> 32)) & 0xffffffffu;
	return true;
}

/* For lm_json_value: all but strings and plain integers. The value's text ends where the cursor
 * is to go. Not taking the cursor lets the caller's stay in registers. */
enum lm_json_fault lm_json_rare_value(struct lm_span rest, struct lm_json_value *value,
				      unsigned depth);

/* `depth` counts the objects and arrays that this call is already inside. */
LM_JSON_INLINE bool lm_json_value_at(struct lm_json *json, struct lm_json_value *value,
				     unsigned depth)
{
	enum {
		SAFE_DIGITS = 18
	};
	if (lm_json_peek(json) == '"')
		return lm_json_string(json, value);

	const char *at = json->at;
	uint64_t number = 0;
	if (json->end - at >= 8 && lm_json_eight_digits(lm_load64(at), &number))
		at += 8;
	for (; at < json->end && (unsigned)(*at - '0') < 10; at++)
		number = number * 10 + (unsigned)(*at - '0');
	if ((size_t)(at - json->at) - 1 < SAFE_DIGITS && at < json->end && *at != '.' &&
	    (*at | 0x20) != 'e') {
		value->text = lm_span_between(json->at, at);
		value->integer = (int64_t)number;
		value->type = LM_JSON_INTEGER;
		json->at = at;
		return true;
	}
	if (json->end - json->at >= 2 && !memcmp(json->at, "{}", 2) && depth < LM_JSON_MOST_DEPTH) {
		value->text = (struct lm_span){ json->at, 2 };
		value->type = LM_JSON_OBJECT;
		json->at += 2;
		return true;
	}
	json->fault = lm_json_rare_value(lm_span_between(json->at, json->end), value, depth);
	json->at = lm_span_end(value->text);
	return !json->fault;
}

LM_JSON_INLINE bool lm_json_value(struct lm_json *json, struct lm_json_value *value)
{
	return lm_json_value_at(json, value, 0);
}

/* Inside an object: moves to the next member's value. False, with no fault, past the last. */
LM_JSON_INLINE bool lm_json_key(struct lm_json *json, struct lm_json_value *key)
{
	lm_json_take(json, ',');
	if (lm_json_peek(json) != '"') {
		if (!lm_json_take(json, '}'))
			lm_json_fail(json, LM_JSON_WANTS_KEY);
		return false;
	}
	return lm_json_string(json, key) &&
	       (lm_json_take(json, ':') || lm_json_fail(json, LM_JSON_WANTS_COLON));
}

LM_JSON_INLINE bool lm_json_member(struct lm_json *json, struct lm_json_value *key,
				   struct lm_json_value *value)
{
	return lm_json_key(json, key) && lm_json_value(json, value);
}

/* Inside an array: moves to the next element. False, with no fault, past the last. */
LM_JSON_INLINE bool lm_json_element(struct lm_json *json)
{
	lm_json_take(json, ',');
	return !lm_json_take(json, ']');
}

/* The member of an object with this key; absent if there is none, or it is no object. */
struct lm_json_value lm_json_find(const struct lm_json_value *object, const char *key);

/* Appends what the text of a string stands for, and moves *text past what it took: all of it,
 * unless *out reaches `enough` bytes first. */
void lm_json_unescape(struct lm_span *text, size_t enough, struct lm_buf *out);

/* What a string stands for, in *scratch if it had escapes. Other values are as written. */
LM_JSON_INLINE struct lm_span lm_json_text(const struct lm_json_value *value,
					   struct lm_buf *scratch)
{
	if (LM_LIKELY(value->type != LM_JSON_STRING || !value->has_escapes))
		return value->text;
	struct lm_span text = value->text;
	scratch->size = 0;
	lm_json_unescape(&text, SIZE_MAX, scratch);
	return lm_buf_span(scratch);
}

/* A finite number, or a string that holds one. */
bool lm_json_to_double(const struct lm_json_value *value, double *ret);

#endif

#include "read/json/json_scan.h"

#include "base/text.h"

#define REPLACEMENT_CHARACTER 0xfffd

static bool skip_digits(struct lm_json *json)
{
	const char *begin = json->at;
	while (json->at < json->end && (unsigned)(*json->at - '0') < 10)
		json->at++;
	return json->at > begin;
}

static bool skip_either(struct lm_json *json, char one, char other)
{
	bool is_next = json->at < json->end && (*json->at == one || *json->at == other);
	json->at += is_next;
	return is_next;
}

static void scan_number(struct lm_json *json, struct lm_json_value *value)
{
	const char *begin = json->at;
	skip_either(json, '-', '+');
	bool is_valid = skip_digits(json);
	bool has_fraction = skip_either(json, '.', '.');
	if (has_fraction)
		is_valid |= skip_digits(json);
	if (is_valid && skip_either(json, 'e', 'E')) {
		skip_either(json, '-', '+');
		is_valid = skip_digits(json);
	}
	bool is_integer =
		!has_fraction && lm_span_to_int(lm_span_between(begin, json->at), &value->integer);
	value->type = is_integer ? LM_JSON_INTEGER : LM_JSON_REAL;
	if (!is_valid)
		lm_json_fail(json, LM_JSON_WANTS_VALUE);
}

/* False if no word starts here. */
static bool scan_word(struct lm_json *json, struct lm_json_value *value)
{
	static const struct {
		const char *text;
		enum lm_json_type type;
	} words[] = {
		{ "true", LM_JSON_BOOL },     { "false", LM_JSON_BOOL },
		{ "null", LM_JSON_NULL },     { "NaN", LM_JSON_REAL },
		{ "Infinity", LM_JSON_REAL }, { "-Infinity", LM_JSON_REAL },
		{ "nan", LM_JSON_REAL },      { "-nan", LM_JSON_REAL },
		{ "inf", LM_JSON_REAL },      { "-inf", LM_JSON_REAL },
	};
	for (size_t i = 0; i < LM_COUNT(words) && json->at < json->end; i++) {
		if (*json->at != *words[i].text)
			continue;
		size_t size = strlen(words[i].text);
		size_t present = LM_MIN(size, (size_t)(json->end - json->at));
		if (memcmp(json->at, words[i].text, present) != 0)
			continue;
		value->type = words[i].type;
		value->integer = *json->at == 't';
		json->at += present;
		if (present < size)
			lm_json_fail(json, LM_JSON_CUT);
		return true;
	}
	return false;
}

enum lm_json_fault lm_json_rare_value(struct lm_span rest, struct lm_json_value *value,
				      unsigned depth)
{
	struct lm_json json = lm_json_open(rest);
	struct lm_json_value key, inner;
	char first = lm_json_peek(&json);
	const char *begin = json.at;
	if ((first == '{' || first == '[') && depth == LM_JSON_MOST_DEPTH) {
		lm_json_fail(&json, LM_JSON_TOO_DEEP);
	} else if (first == '{') {
		value->type = LM_JSON_OBJECT;
		for (json.at++;
		     lm_json_key(&json, &key) && lm_json_value_at(&json, &inner, depth + 1);)
			;
	} else if (first == '[') {
		value->type = LM_JSON_ARRAY;
		for (json.at++;
		     lm_json_element(&json) && lm_json_value_at(&json, &inner, depth + 1);)
			;
	} else {
		struct lm_json scalar = lm_json_open(rest);
		if ((unsigned)(first - '0') < 10 || !scan_word(&scalar, value))
			scan_number(&scalar, value);
		json.at = scalar.at;
		json.fault = scalar.fault;
	}
	value->text = lm_span_between(begin, json.at);
	return json.fault;
}

struct lm_json_value lm_json_find(const struct lm_json_value *object, const char *key)
{
	struct lm_json_value name, value;
	if (object->type == LM_JSON_OBJECT)
		for (struct lm_json json = lm_json_enter(object);
		     lm_json_member(&json, &name, &value);)
			if (lm_span_is(name.text, key))
				return value;
	return (struct lm_json_value){ 0 };
}

/* Takes "\uXXXX". */
static bool take_code_unit(struct lm_span *text, uint32_t *ret)
{
	uint64_t unit;
	if (text->size < 6 || !lm_span_starts(*text, "\\u") ||
	    !lm_span_to_hex((struct lm_span){ text->at + 2, 4 }, &unit))
		return false;
	*text = lm_span_after(*text, 6);
	*ret = (uint32_t)unit;
	return true;
}

/* An unknown escape keeps its backslash: it is most often a Windows path. */
static void take_escape(struct lm_span *text, struct lm_buf *out)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	uint32_t code, low;
	if (take_code_unit(text, &code)) {
		struct lm_span rest = *text;
		if (code >> 10 == 0xd800 >> 10 && take_code_unit(&rest, &low) &&
		    low >> 10 == 0xdc00 >> 10) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
			*text = rest;
		}
		lm_utf8_put(out, code >> 11 == 0xd800 >> 11 ? REPLACEMENT_CHARACTER : code);
		return;
	}
	const char *letter = text->size > 1 && text->at[1] ? strchr(letters, text->at[1]) : NULL;
	lm_buf_putc(out, letter ? meanings[letter - letters] : '\\');
	*text = lm_span_after(*text, letter ? 2 : 1);
}

void lm_json_unescape(struct lm_span *text, size_t enough, struct lm_buf *out)
{
	while (text->size && out->size < enough) {
		struct lm_span plain = { text->at, LM_MIN(text->size, enough - out->size) };
		const char *escape = memchr(plain.at, '\\', plain.size);
		if (escape)
			plain = lm_span_between(plain.at, escape);
		lm_buf_append(out, plain);
		*text = lm_span_after(*text, plain.size);
		if (escape)
			take_escape(text, out);
	}
}

bool lm_json_to_double(const struct lm_json_value *value, double *ret)
{
	bool is_scalar = value->type == LM_JSON_INTEGER || value->type == LM_JSON_REAL ||
			 value->type == LM_JSON_STRING;
	return is_scalar && lm_span_to_double(value->text, ret);
}

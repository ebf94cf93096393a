/* text_functions.c - the SQL functions that take text apart or respell it. */
#include <libiberty/demangle.h>
#include <stdlib.h>

#include "base/base64.h"
#include "sql/functions.h"

/* Takes the buffer. */
static void give(sqlite3_context *context, struct lm_buf *result, int type)
{
	const char *bytes = lm_buf_text(result);
	if (result->failed)
		sqlite3_result_error_nomem(context);
	else if (type == SQLITE_TEXT)
		sqlite3_result_text64(context, bytes, result->size, SQLITE_TRANSIENT, SQLITE_UTF8);
	else
		sqlite3_result_blob64(context, bytes, result->size, SQLITE_TRANSIENT);
	lm_buf_deinit(result);
}

static void str_split(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	const char *text = (const char *)sqlite3_value_text(arguments[0]);
	const char *separator = (const char *)sqlite3_value_text(arguments[1]);
	int64_t piece = sqlite3_value_int64(arguments[2]);
	if (!separator || !*separator) {
		sqlite3_result_error(context, "the separator is empty or NULL in: str_split", -1);
		return;
	}
	if (sqlite3_value_type(arguments[2]) != SQLITE_INTEGER || piece < 0) {
		sqlite3_result_error(context,
				     "the piece must be an integer from 0 up in: str_split", -1);
		return;
	}
	for (; text && piece; piece--) {
		text = strstr(text, separator);
		text = text ? text + strlen(separator) : NULL;
	}
	if (!text)
		return;
	const char *end = strstr(text, separator);
	sqlite3_result_text(context, text, end ? (int)(end - text) : -1, SQLITE_TRANSIENT);
}

/* Perfetto's, which gives a number, and not that of newer SQLite, which gives bytes. */
static void unhex(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	const char *text = (const char *)sqlite3_value_text(arguments[0]), *spaces = " \t\n\v\f\r";
	if (!text)
		return;
	text += strspn(text, spaces);
	const char *end = text + strcspn(text, spaces);
	uint64_t value;
	if (!end[strspn(end, spaces)] && lm_span_to_hex(lm_span_between(text, end), &value))
		sqlite3_result_int64(context, (int64_t)value);
}

/* By characters, so that the result is UTF-8 too. */
static void reverse(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct lm_span text = lm_sql_value_span(arguments[0]);
	struct lm_buf result = { 0 };
	for (size_t at = text.size, end = at; at--;) {
		if (at && (text.at[at] & 0xc0) == 0x80)
			continue;
		lm_buf_append(&result, (struct lm_span){ text.at + at, end - at });
		end = at;
	}
	if (text.at)
		give(context, &result, SQLITE_TEXT);
}

static void base64_encode(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
		return;
	struct lm_buf result = { 0 };
	const unsigned char *bytes = sqlite3_value_blob(arguments[0]);
	lm_base64_encode(&result, bytes, bytes ? (size_t)sqlite3_value_bytes(arguments[0]) : 0);
	give(context, &result, SQLITE_TEXT);
}

static void base64_decode(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct lm_span text = lm_sql_value_span(arguments[0]);
	struct lm_buf result = { 0 };
	if (text.at && lm_base64_decode(&result, text))
		give(context, &result, SQLITE_BLOB);
	lm_buf_deinit(&result);
}

/* NULL for a name that is not mangled. */
static void demangle(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	const char *symbol = (const char *)sqlite3_value_text(arguments[0]);
	char *name = symbol ? cplus_demangle(symbol, DMGL_AUTO | DMGL_ANSI | DMGL_PARAMS) : NULL;
	if (name)
		sqlite3_result_text(context, name, -1, free);
}

/* Of two texts, either of which may be NULL. It has 53 bits, so that a real holds it. */
static void text_hash(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	uint64_t hash = 0;
	for (int i = 0; i < count; i++) {
		struct lm_span text = lm_sql_value_span(arguments[i]);
		hash = hash * 0x9e3779b97f4a7c15u + (text.at ? lm_hash_bytes(text) : 1);
	}
	sqlite3_result_int64(context, (int64_t)((hash ^ hash << 32) >> 11));
}

const struct lm_scalar_function lm_text_functions[] = {
	{ "str_split", 3, str_split },
	{ "unhex", 1, unhex },
	{ "reverse", 1, reverse },
	{ "base64_encode", 1, base64_encode },
	{ "base64_decode", 1, base64_decode },
	{ "demangle", 1, demangle },
	{ "_text_hash", 2, text_hash },
	{ 0 },
};

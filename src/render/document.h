/* document.h - making, reading and writing the JSON documents that commands put out.
 *
 * A maker returns NULL when out of memory. Whatever is given a NULL value, json_pack's "o"
 * included, fails in turn, so a failure needs checking only once, at the top.
 */
#ifndef LM_DOCUMENT_H
#define LM_DOCUMENT_H

#include <jansson.h>

#include "base/error.h"
#include "wire/buf.h"

/* A string, with stray bytes repaired; null for NULL. */
json_t *lm_json_text(const char *text);

/* The same for what a buffer holds; NULL if building that failed. */
json_t *lm_json_buf(struct lm_buf *text);

/* The same, and frees the buffer. */
json_t *lm_json_from(struct lm_buf *text);

/* An array of strings. */
json_t *lm_json_texts(const char *const *texts, size_t count);

/* With two decimals; null for NaN. */
json_t *lm_json_number(double value);

/* The same, for nanoseconds that are to be milliseconds. */
json_t *lm_json_ms(int64_t ns);

/* An integer if it is whole, as the median of counts need not be. */
json_t *lm_json_count(double value);

/* An entry of a `warnings` array. Takes the text. */
json_t *lm_json_warning(const char *id, json_t *text);

/* Gives the caller a document, or fails for want of memory if it is NULL. */
int lm_json_return(json_t *document, struct lm_error *err, json_t **ret);

/* These take the value. On failure they release the container and set it to NULL. */
void lm_json_push(json_t **array, json_t *value);
void lm_json_set(json_t **object, const char *key, json_t *value);

/* An object that shares the members of another. json_copy() drops those that it has no room for. */
json_t *lm_json_copy(const json_t *object);

/* A member of an object, or NULL, or NaN, if there is none of that type. */
const char *lm_json_text_at(const json_t *object, const char *key);
double lm_json_number_at(const json_t *object, const char *key);

/* Whether a member is true, and whether it is this text. */
#define lm_json_flag_at(object, key) json_is_true(json_object_get(object, key))
#define lm_json_is(object, key, text) lm_span_is(lm_span_of(lm_json_text_at(object, key)), text)

/* Declares `item` as each element in turn. What is no array has none. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared
#define lm_json_for_each(item, array) \
	for (size_t item##_at = 0, item##_once = 1; item##_once; item##_once = 0) \
		for (json_t * item; (item = json_array_get(array, item##_at)); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* Appends a document as lagmap writes them all: indented, keys in the order they were set,
 * numbers in their shortest form, and a final line end. */
void lm_json_dump(const json_t *document, struct lm_buf *out);

#endif

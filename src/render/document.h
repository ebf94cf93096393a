/* document.h - making, reading and writing the JSON documents that commands put out.
 *
 * A maker returns NULL when out of memory. Whatever is given a NULL value, json_pack's "o"
 * included, fails in turn, so a failure needs checking only once, at the top.
 */
#ifndef LM_DOCUMENT_H
#define LM_DOCUMENT_H

#include <jansson.h>

#include "wire/buf.h"

/* A string, with stray bytes repaired; null for NULL. */
json_t *lm_json_text(const char *text);

/* The same for what a buffer holds; NULL if building that failed. */
json_t *lm_json_buf(struct lm_buf *text);

/* With two decimals; null for NaN. */
json_t *lm_json_number(double value);

/* The same, for nanoseconds that are to be milliseconds. */
json_t *lm_json_ms(int64_t ns);

/* An integer if it is whole, as the median of counts need not be. */
json_t *lm_json_count(double value);

/* An entry of a `warnings` array. Takes the text. */
json_t *lm_json_warning(const char *id, json_t *text);

/* These take the value. On failure they release the container and set it to NULL. */
void lm_json_push(json_t **array, json_t *value);
void lm_json_set(json_t **object, const char *key, json_t *value);

/* An object that shares the members of another. json_copy() drops those that it has no room for. */
json_t *lm_json_copy(const json_t *object);

/* A member of an object, or NULL, or NaN, if there is none of that type. */
const char *lm_json_text_at(const json_t *object, const char *key);
double lm_json_number_at(const json_t *object, const char *key);

/* Appends a document as lagmap writes them all: indented, keys in the order they were set,
 * numbers in their shortest form, and a final line end. */
void lm_json_dump(const json_t *document, struct lm_buf *out);

#endif

/* fitting.h - a JSON object as text within a size, which says what it lacks. */
#ifndef LM_MCP_FITTING_H
#define LM_MCP_FITTING_H

#include <jansson.h>

#include "wire/buf.h"

/* Replaces *out by text that takes at most `limit` bytes even as a JSON string. Long strings lose
 * their ends first, then inner arrays, and then the object's own. If any did, the text ends with
 * the member `cut`, which counts what is missing at each path and holds the advice. The limit must
 * leave room for that. */
void lm_json_fit(const json_t *object, size_t limit, const char *advice, struct lm_buf *out);

#endif

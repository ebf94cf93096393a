/* json_members.h - the members of an event in Chrome's JSON. Each starts with its comma. */
#ifndef LM_JSON_MEMBERS_H
#define LM_JSON_MEMBERS_H

#include "export/arg_tree.h"
#include "wire/buf.h"

/* `key` must need no escaping. The caller adds the value. */
void lm_json_put_key(struct lm_buf *out, const char *key);

void lm_json_put_number(struct lm_buf *out, const char *key, int64_t value);

/* In microseconds, to the nanosecond. LM_NO_THREAD_TIME is left out. */
void lm_json_put_time(struct lm_buf *out, const char *key, int64_t ns);

/* The member "args". A pointer, and a number that JSON lacks, become strings. */
void lm_json_put_args(struct lm_buf *out, const struct lm_arg_node *nodes);

#endif

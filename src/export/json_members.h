/* json_members.h - the members of an event in Chrome's JSON. Each starts with its comma. */
#ifndef LM_JSON_MEMBERS_H
#define LM_JSON_MEMBERS_H

#include "export/arg_tree.h"
#include "read/event.h"
#include "wire/buf.h"

/* `key` is a constant that needs no escaping. The caller adds the value. */
LM_ALWAYS_INLINE void lm_json_put_key(struct lm_buf *out, const char *key)
{
	size_t size = strlen(key);
	char *room = lm_buf_room(out, size + 4);
	if (!room)
		return;
	room[0] = ',';
	room[1] = room[size + 2] = '"';
	memcpy(room + 2, key, size); // NOLINT(bugprone-not-null-terminated-result)
	room[size + 3] = ':';
	out->size += size + 4;
}

LM_ALWAYS_INLINE void lm_json_put_number(struct lm_buf *out, const char *key, int64_t value)
{
	lm_json_put_key(out, key);
	lm_buf_put_int(out, value);
}

/* For the function below. */
void lm_json_put_microseconds(struct lm_buf *out, int64_t ns);

/* In microseconds, to the nanosecond. Writes nothing for LM_NO_THREAD_TIME. */
LM_ALWAYS_INLINE void lm_json_put_time(struct lm_buf *out, const char *key, int64_t ns)
{
	if (ns == LM_NO_THREAD_TIME)
		return;
	lm_json_put_key(out, key);
	lm_json_put_microseconds(out, ns);
}

/* The member "args". A pointer, and a number that JSON lacks, become strings. */
void lm_json_put_args(struct lm_buf *out, const struct lm_arg_node *nodes);

#endif

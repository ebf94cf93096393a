/* json_members.h - the members of an event in Chrome's JSON. Each starts with its comma. */
#ifndef LM_JSON_MEMBERS_H
#define LM_JSON_MEMBERS_H

#include "base/escape.h"
#include "export/arg_tree.h"
#include "read/event.h"
#include "wire/digits.h"

#define LM_JSON_TIME_ROOM 32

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

/* Writes nothing for an absent text. */
LM_ALWAYS_INLINE void lm_json_put_text(struct lm_buf *out, const char *key, struct lm_span text)
{
	if (!text.at)
		return;
	lm_json_put_key(out, key);
	lm_escape_json(out, text);
}

/* Stores them to the nanosecond, within LM_JSON_TIME_ROOM, and returns their end. */
static inline char *lm_json_microseconds(char *at, int64_t ns)
{
	uint64_t size = ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns;
	*at = '-';
	at = lm_put_decimal(at + (ns < 0), size / 1000);
	*at = '.';
	return size % 1000 ? lm_put_few_digits(at + 1, (uint32_t)(size % 1000), 3) : at;
}

/* Writes nothing for LM_NO_THREAD_TIME. */
LM_ALWAYS_INLINE void lm_json_put_time(struct lm_buf *out, const char *key, int64_t ns)
{
	if (ns == LM_NO_THREAD_TIME)
		return;
	lm_json_put_key(out, key);
	char *room = lm_buf_room(out, LM_JSON_TIME_ROOM);
	if (room)
		out->size += (size_t)(lm_json_microseconds(room, ns) - room);
}

/* The member "args". A pointer, and a number that JSON lacks, become strings. */
void lm_json_put_args(struct lm_buf *out, const struct lm_arg_node *nodes);

#endif

/* notes.h - a few arguments that are nowhere in the input as such, kept as one string of the pool.
 *
 * Equal notes are one lm_str, so they also serve to tell apart tracks that are otherwise alike.
 */
#ifndef LM_NOTES_H
#define LM_NOTES_H

#include "read/source.h"

/* One without a key, or a string without a text, is left out. */
struct lm_note {
	const char *key;
	enum lm_arg_type type; /* LM_ARG_STRING, or one of the integers */
	int64_t number;
	struct lm_span text;
};

#define LM_NOTE_INT(key, number) \
	{ \
		key, LM_ARG_INT, (int64_t)(number) \
	}
#define LM_NOTE_TEXT(key, span) \
	{ \
		key, LM_ARG_STRING, 0, span \
	}

/* LM_STR_NULL if there are none. Any thread may call it. */
lm_str lm_notes_intern(struct lm_source *source, const struct lm_note *notes, size_t count);

#define LM_NOTES(source, ...) \
	lm_notes_intern(source, (const struct lm_note[]){ __VA_ARGS__ }, \
			LM_COUNT(((const struct lm_note[]){ __VA_ARGS__ })))

/* The dimensions of the tracks of one GPU. */
#define LM_GPU_NOTES(source, id) LM_NOTES(source, LM_NOTE_INT("ugpu", id), LM_NOTE_INT("gpu", id))

void lm_notes_put(const struct lm_strings *strings, lm_str notes, struct lm_arg_list *out);

#endif

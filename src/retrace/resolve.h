/* resolve.h - one recorded frame, looked up among the loaded lines of a mapping. */
#ifndef LM_RETRACE_RESOLVE_H
#define LM_RETRACE_RESOLVE_H

#include "retrace/renames.h"
#include "retrace/retrace.h"

struct lm_lookup {
	uint32_t method; /* a place in the renames, of a class that the mapping lists */
	const struct lm_java_frame *recorded;
	int32_t outline_line; /* that of its callee if that is an outline, else negative */
};

/* Whether the recorded name is one that the mapping made up: no method of the class kept it. */
bool lm_is_renamed(const struct lm_renames *renames, const struct lm_lookup *lookup);

enum lm_numbering {
	LM_NUMBERING_SOURCE = -1, /* no range of the mapping covers the line */
	LM_NUMBERING_EITHER,
	LM_NUMBERING_MAPPED, /* one does, and the method begins further down in the source */
};

/* Whose line a frame bears. In a class that kept its name, nothing else tells the build. */
enum lm_numbering lm_numbering_of(const struct lm_renames *renames, const struct lm_lookup *lookup);

/* The result's text is copied into the arena. False when out of memory. */
bool lm_resolve(const struct lm_renames *renames, const struct lm_lookup *lookup,
		struct lm_arena *arena, struct lm_retraced *ret);

#endif

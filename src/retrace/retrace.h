/* retrace.h - the frames of a minified app, given their real names by R8's or ProGuard's mapping.
 *
 * The frames of one report are added first and then retraced together: the mapping is read once,
 * keeping only their classes, and whether it fits the build is judged over all of them. Without a
 * mapping every frame stays as it was, so callers need no second path.
 */
#ifndef LM_RETRACE_H
#define LM_RETRACE_H

#include "base/map.h"
#include "base/vec.h"
#include "source/java_frame.h"

enum lm_retrace_outcome {
	LM_RETRACE_UNCHANGED, /* one frame: the recorded one */
	LM_RETRACE_FOUND,     /* a method, then those that it was inlined into */
	LM_RETRACE_AMBIGUOUS, /* any one of several methods, none with a line */
	LM_RETRACE_UNPLACED,  /* one frame: the real class, the recorded method and no line */
};

struct lm_retraced {
	enum lm_retrace_outcome outcome;
	/* At least one. The first is the place. A file that the mapping does not name is guessed as
	 * "Outer.java", and may really be "Outer.kt". */
	const struct lm_java_frame *frames;
	size_t count;
	const char *symbol; /* the first frame's; if ambiguous, all of them joined by " | " */
	bool is_outline;    /* shared code that R8 cut out of its caller; a stack leaves it out */
};

/* Such a frame has no line, and its declaration would only be a guess. */
static inline bool lm_retraced_is_in_doubt(const struct lm_retraced *retraced)
{
	return retraced->outcome == LM_RETRACE_AMBIGUOUS ||
	       retraced->outcome == LM_RETRACE_UNPLACED;
}

enum lm_request_kind {
	LM_REQUEST_LONE_FRAME,
	LM_REQUEST_STACK_FRAME,
	LM_REQUEST_CLASS,
};

struct lm_retrace_request {
	struct lm_java_frame recorded;
	enum lm_request_kind kind;
	uint32_t callee;
	struct lm_retraced result;
};

/* A zeroed struct is an empty batch. */
struct lm_retrace {
	LM_VEC(struct lm_retrace_request) requests;
	size_t changed;	 /* how many frames the mapping applied to */
	size_t unplaced; /* of those */
	LM_VEC(struct lm_warning) warnings;
	struct lm_arena arena;
};

void lm_retrace_deinit(struct lm_retrace *retrace);

/* Adds a frame that stands alone, as a lock's owner does. Its text must outlive the batch. Returns
 * its number, counting from 0, or LM_NONE when out of memory. */
uint32_t lm_retrace_add(struct lm_retrace *retrace, const struct lm_java_frame *frame);

/* The same for a frame of a stack. `callee` is the number of the frame above it, or LM_NONE. */
uint32_t lm_retrace_add_caller(struct lm_retrace *retrace, const struct lm_java_frame *frame,
			       uint32_t callee);

/* The same for the name of a class. The real one is lm_java_class() of the result's symbol. */
uint32_t lm_retrace_add_class(struct lm_retrace *retrace, struct lm_span name);

/* Retraces the batch, once, and fills `warnings`. `mapping` is a path and `app` the application id;
 * either may be NULL. A file that is no mapping is LM_EINPUT. An empty batch reads nothing. */
int lm_retrace_run(struct lm_retrace *retrace, const char *mapping, const char *app,
		   struct lm_error *err);

static inline const struct lm_retraced *lm_retrace_result(const struct lm_retrace *retrace,
							  uint32_t number)
{
	return &retrace->requests.items[number].result;
}

#endif

/* framer.h - a stream of bytes cut into messages, one a line, in bounded memory. */
#ifndef LM_MCP_FRAMER_H
#define LM_MCP_FRAMER_H

#include "wire/buf.h"

#define LM_LONGEST_MESSAGE (1 << 20)

/* A zeroed struct is ready. */
struct lm_framer {
	struct lm_buf line; /* at most LM_LONGEST_MESSAGE bytes of it */
	/* The line without what its members hold. A message that is too long or too deep to parse
	 * still has its id here, so that its sender can be told and need not wait. */
	struct lm_buf outline;
	bool is_too_long, is_in_string, is_escaped;
	size_t depth;
};

/* Takes bytes up to the end of a line, and tells whether it reached one. */
bool lm_framer_take(struct lm_framer *framer, struct lm_span *bytes);

/* Frees the line, and is ready for the next. */
void lm_framer_reset(struct lm_framer *framer);

#endif

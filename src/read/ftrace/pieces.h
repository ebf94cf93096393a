/* pieces.h - ftrace text cut into pieces at line ends, and the pieces decoded side by side.
 *
 * The kernel prints events in time order, so a sink that may be restarted gets each small piece as
 * soon as it is decoded. Text that turns out otherwise, and any other sink, takes a few large
 * pieces that are all decoded and then sorted.
 */
#ifndef LM_FTRACE_PIECES_H
#define LM_FTRACE_PIECES_H

#include "read/source.h"

struct lm_ftrace_reader {
	struct lm_reader base;
	struct lm_source *source;
	const struct lm_input *input;
	LM_VEC(struct lm_span) texts;
	struct lm_span process_dump;
	struct lm_span doubtful; /* a last line that may be cut short */
	bool was_streamed;	 /* to its end, so that it can be again for any sink */
};

int lm_ftrace_read(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err);

#endif

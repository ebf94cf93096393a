/* decode.h - event lines turned into events. Each thread has a decoder of its own. */
#ifndef LM_FTRACE_DECODE_H
#define LM_FTRACE_DECODE_H

#include "read/kernel.h"
#include "wire/systrace.h"

struct lm_ftrace_decoder;

/* NULL when out of memory. */
struct lm_ftrace_decoder *lm_ftrace_decoder_create(struct lm_source *source,
						   struct lm_emitter *emitter);
void lm_ftrace_decoder_destroy(struct lm_ftrace_decoder *decoder);

/* Emits the line's event. Returns false if the line lacks the fields that its event must have;
 * it is then only listed. `is_doubtful` is for a line that may have lost its end. */
bool lm_ftrace_decode(struct lm_ftrace_decoder *decoder, const struct lm_ftrace_line *line,
		      lm_args_ref args, bool is_doubtful);

#endif

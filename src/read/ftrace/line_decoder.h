/* line_decoder.h - event lines turned into events. Each thread has a decoder of its own. */
#ifndef LM_FTRACE_DECODE_H
#define LM_FTRACE_DECODE_H

#include "read/kernel.h"
#include "wire/systrace.h"

struct lm_ftrace_decoder;

/* NULL when out of memory. */
struct lm_ftrace_decoder *lm_ftrace_decoder_create(struct lm_source *source);
void lm_ftrace_decoder_destroy(struct lm_ftrace_decoder *decoder);

/* Says where events go, and up to where a line's stack may follow it. It must be called before any
 * line, and before the decoder's end. */
void lm_ftrace_decoder_aim(struct lm_ftrace_decoder *decoder, struct lm_emitter *emitter,
			   const char *end);

enum lm_line_result {
	LM_LINE_READ,
	LM_LINE_LACKS_FIELDS, /* that its event must have; it is only listed */
	LM_LINE_NO_EVENT,
};

/* Emits the line's event. `is_doubtful` is for a line that may have lost its end. */
enum lm_line_result lm_ftrace_decode(struct lm_ftrace_decoder *decoder, struct lm_span text,
				     lm_args_ref args, bool is_doubtful);

#endif

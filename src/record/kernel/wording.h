/* wording.h - the body of an event's line, worded as the kernel would word it.
 *
 * Viewers parse some events by their wording, and only the format knows, say, which letter a
 * thread state has on this kernel. An event whose "print fmt" calls into the kernel is written as
 * "field=value" instead, which loses nothing.
 */
#ifndef LM_WORDING_H
#define LM_WORDING_H

#include "record/kernel/expression.h"

/* Sets format->compiled, or leaves it NULL if the wording is beyond us. `word_size` is that of
 * the kernel's long. */
void lm_wording_compile(struct lm_format *format, size_t word_size, struct lm_arena *arena);

/* Appends the body, which may hold line ends. */
void lm_wording_put(const struct lm_format *format, struct lm_span record,
		    struct lm_addresses *addresses, struct lm_buf *out);

/* Appends "caller: message" for a record of lm_format_is_printk(), or returns false if its pattern
 * is unknown or beyond us. `kernel` is from lm_kernel_version(). The arena is scratch room. */
bool lm_wording_put_printk(const struct lm_format *format, struct lm_span record, unsigned kernel,
			   struct lm_addresses *addresses, struct lm_arena *arena,
			   struct lm_buf *out);

#endif

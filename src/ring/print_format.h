/* print_format.h - the body of an event's line, as the kernel would print it.
 *
 * Viewers parse some events by their text, and only the format knows, say, which letter a
 * thread state has on this kernel. An event whose "print fmt" calls into the kernel is written as
 * "field=value" instead, which loses nothing.
 */
#ifndef LM_PRINT_FORMAT_H
#define LM_PRINT_FORMAT_H

#include "ring/print_argument.h"

/* Sets format->compiled, or leaves it NULL if the print format is beyond us. `word_size` is that of
 * the kernel's long. */
void lm_print_compile(struct lm_event_format *format, size_t word_size, struct lm_arena *arena);

/* Appends the body, which may hold line ends. */
void lm_print_event(const struct lm_event_format *format, struct lm_span record,
		    struct lm_addresses *addresses, struct lm_buf *out);

/* Appends the message of a record of lm_format_is_printk(), or returns false if its pattern
 * is unknown or beyond us. `kernel` is from lm_kernel_version(). The arena is scratch room. */
bool lm_print_printk(const struct lm_event_format *format, struct lm_span record, unsigned kernel,
		     struct lm_addresses *addresses, struct lm_arena *arena, struct lm_buf *out);

#endif

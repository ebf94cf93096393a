/* marker_writer.h - writing the markers that wire/marker.h parses.
 *
 * The grammar has no escapes. In a name a line end or NUL becomes a space, and a bar becomes '_'
 * except after B. An absent name, or an empty one where the grammar needs one, is "(null)".
 */
#ifndef LM_MARKER_WRITER_H
#define LM_MARKER_WRITER_H

#include "wire/buf.h"
#include "wire/marker.h"

/* Appends the marker without a newline. A counter's value is `number`, unless `value` differs
 * from it. Returns false if a name had to change. */
bool lm_marker_put(struct lm_buf *out, const struct lm_marker *marker);

/* Sets both forms of a counter's value, which must be finite. */
void lm_marker_set_value(struct lm_marker *marker, double value);

/* Whether the word may hold a byte that is not above a carriage return. */
static inline bool lm_has_control(uint64_t word)
{
	return (word - 0x0e0e0e0e0e0e0e0eu) & ~word & 0x8080808080808080u;
}

#endif

/* marker.h - the grammar of what programs write to trace_marker.
 *
 *	B|pid|name		begin a section; the name runs to the end, bars included
 *	E, E|pid		end the thread's innermost section
 *	E|pid|name		the same; only a method map gives the name a meaning
 *	I|pid|name		an instant
 *	S|pid|name|cookie	begin an async section, which F|pid|name|cookie ends
 *	G|pid|track|name|cookie	the same on a named track, ended by H|pid|track|cookie
 *	N|pid|track|name	an instant on a named track
 *	C|pid|name|value	a counter
 */
#ifndef LM_MARKER_H
#define LM_MARKER_H

#include "wire/span.h"

struct lm_marker {
	char phase;
	int32_t pid; /* 0 in a bare E */
	struct lm_span name, track;
	int64_t number; /* the cookie, or a counter's value if it is whole */
	double value;	/* a counter's value, once parsed */
};

/* Ignores trailing newlines and NULs, and fields past the last one above. */
bool lm_marker_parse(struct lm_span text, struct lm_marker *ret);

#endif

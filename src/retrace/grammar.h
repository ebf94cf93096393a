/* grammar.h - the three kinds of line in mapping.txt that retracing needs.
 *
 *	com.ex.Store -> a.b:
 *	# {"id":"sourceFile","fileName":"Store.kt"}
 *	    5:6:int com.ex.Util.hash():70:71 -> c
 *
 * Lines come trimmed, and are told apart without their indentation, which pasting may lose.
 */
#ifndef LM_RETRACE_GRAMMAR_H
#define LM_RETRACE_GRAMMAR_H

#include "wire/span.h"

struct lm_class_line {
	struct lm_span real, minified;
};

/* -1 for a number that the line leaves out. */
struct lm_line_range {
	int32_t first, last;
};

struct lm_method_line {
	struct lm_span real; /* with its class only if that is another one */
	struct lm_span signature, minified;
	struct lm_line_range runtime, original;
};

/* False for any other kind of line. */
bool lm_parse_class_line(struct lm_span line, struct lm_class_line *ret);
bool lm_parse_method_line(struct lm_span line, struct lm_method_line *ret);

/* Comments hold JSON, in which R8 also allows single quotes and bare words. This gives the text
 * after `key` and its colon, or an absent span. */
struct lm_span lm_comment_after(struct lm_span comment, const char *key);

/* Takes the next string, word or number. Absent at the end of the object. */
struct lm_span lm_comment_next(struct lm_span *rest);

/* The first of those after the key. */
struct lm_span lm_comment_value(struct lm_span comment, const char *key);

/* False unless it is a number from 0 to INT32_MAX. */
bool lm_parse_line_number(struct lm_span text, int32_t *ret);

#endif

/* print_fmt.h - how a kernel event's fields stand in a line of text, for readers and writers alike.
 *
 * A rule without a print format prints "field=value" for each field. A format is words, each with
 * at most one {field}:
 *
 *	"transaction={debug_id} flags={flags:#}"	text calls the field by another name
 *	"i2c-{adapter_nr} #{msg_nr} ..."		by position, and then the other fields
 *	"{action}[{val}]"				two words with no space between
 *
 * A word with a '=' is left out if its field is missing; if another last word's is, the line ends
 * with the value before. After the colon, d is decimal (text may
 * add a unit), 3 is padded to three digits, x is hexadecimal, # the same after "0x", D a device's
 * "major,minor", and s one of the rule's symbols.
 */
#ifndef LM_PRINT_FMT_H
#define LM_PRINT_FMT_H

#include "read/kernel.h"

#define LM_MOST_FMT_WORDS 16

struct lm_fmt_word {
	struct lm_span before, field, after;
	struct lm_span key; /* what text calls the field, if the word says */
	char style;
	bool is_joined; /* to the next, with no space between */
};

/* Takes the next word off a format. */
bool lm_print_fmt_next(struct lm_span *rest, struct lm_fmt_word *ret);

/* A rule's format, taken apart. */
struct lm_print_fmt {
	const struct lm_kernel_rule *rule;
	struct lm_fmt_word words[LM_MOST_FMT_WORDS];
	size_t count;
	bool prints_others;
};

/* `rule` may be NULL. */
void lm_print_fmt_init(struct lm_print_fmt *format, const struct lm_kernel_rule *rule);

/* Appends a body that is printed by position as "field=value". False if it is not of this form. */
bool lm_print_fmt_scan(const struct lm_kernel_rule *rule, struct lm_span body, struct lm_buf *out);

/* Gives fields that were read from text the names and the numbers that they have in the kernel. */
void lm_print_fmt_restore(const struct lm_print_fmt *format, struct lm_arg_list *fields);

/* Appends the body of a line, with a space after every word. */
void lm_print_fmt_put(const struct lm_print_fmt *format, const struct lm_arg_list *fields,
		      struct lm_buf *out);

#endif

/* escape.h - users' text written into another language, where it must stay text.
 *
 * Each function appends valid UTF-8 whatever it is given: a stray byte becomes U+FFFD.
 */
#ifndef LM_ESCAPE_H
#define LM_ESCAPE_H

#include "wire/buf.h"

/* Only the repair of stray bytes. */
void lm_escape_utf8(struct lm_buf *out, struct lm_span text);

/* A JSON string, with its quotes. */
void lm_escape_json(struct lm_buf *out, struct lm_span text);

/* An RFC 4180 field. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void lm_escape_csv(struct lm_buf *out, struct lm_span text);

/* Inline Markdown on one line, safe in a table cell and in a pull-request comment. */
void lm_escape_markdown(struct lm_buf *out, struct lm_span text);

/* One line with no control characters, so no escape sequence reaches a terminal. */
void lm_escape_terminal(struct lm_buf *out, struct lm_span text);

#endif

/* escape.h - users' text written into another language, where it must stay text.
 *
 * Each function appends valid UTF-8 whatever it is given: a stray byte becomes U+FFFD.
 * JSON, Markdown and a terminal's text may all end up on a screen or in the log of a CI job, so
 * they hold no control or direction character, and nothing that a CI system takes for a command.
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

/* One line of an HTML element's text, or of an attribute in double quotes. */
void lm_escape_html(struct lm_buf *out, struct lm_span text);

/* One line with no control characters, so no escape sequence reaches a terminal. */
void lm_escape_terminal(struct lm_buf *out, struct lm_span text);

/* The same for lines that are laid out already, which keep their tabs and line ends. JSON keeps
 * its meaning. */
void lm_escape_lines(struct lm_buf *out, struct lm_span text);

/* Lines without commands to a CI system, and otherwise as they are. */
void lm_escape_commands(struct lm_buf *out, struct lm_span text);

/* Appends a space and the word, quoted for a shell if it needs that. Its bytes stay as they are. */
void lm_shell_put_word(struct lm_buf *line, struct lm_span word);

#endif

/* console.h - results go to standard output; notes, warnings and progress to standard error. */
#ifndef LM_CONSOLE_H
#define LM_CONSOLE_H

#include <stdio.h>

#include "base/host.h"
#include "cli/cli.h"

/* Writes a result, through lm_escape_lines. Fails if building it ran out of memory or if it cannot
 * be written, but goes on if a pipe's reader has left. Frees the text. */
int lm_console_print(struct lm_buf *text, struct lm_error *err);

/* Writes whole lines of a result that may never end, so SIGPIPE ends the program. They are escaped
 * already, unless `is_raw`: then a file or a pipe gets them exactly, what may be a CI system's log
 * without commands to it, and a terminal without controls as well. */
int lm_console_stream(const struct lm_buf *text, bool is_raw, struct lm_error *err);

/* If *stream is a terminal, swaps it for one that writes through lm_escape_lines and closes it.
 * False when out of memory. */
bool lm_console_guard(FILE **stream);

/* The width to fit tables to: the terminal's, or 0 for a pipe and under --wide. */
size_t lm_console_width(const struct lm_call *call);

/* Shows lm_note and lm_warn, with control characters escaped, and lm_progress. */
extern const struct lm_host lm_console_host;

/* A warning for each line. */
void lm_console_warn_lines(struct lm_span lines);

/* May run to several lines. */
void lm_console_error(const struct lm_error *err);

/* Draws a bar once the program has run for a second, if standard error is a terminal. It is wiped
 * before anything else is printed. `label` is a C string; the type suits lm_read_options. */
void lm_console_progress(void *label, double share);
void lm_console_progress_end(void);

#endif

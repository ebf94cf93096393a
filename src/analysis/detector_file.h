/* detector_file.h - the header of a detector's file.
 *
 * The header is the comments before the SQL. A comment that begins with a lower-case word and a
 * colon is a setting; any other is prose.
 */
#ifndef LM_DETECTOR_FILE_H
#define LM_DETECTOR_FILE_H

#include "analysis/catalog.h"

/* Reads `source` into a detector that holds only `path` and `source` so far. Its text goes into
 * the arena. Call deinit whatever the result. */
int lm_detector_parse(struct lm_detector *detector, struct lm_arena *arena, struct lm_error *err);
void lm_detector_deinit(struct lm_detector *detector);

/* Fails with LM_EUSAGE and a message that opens with the file and the line. */
int lm_detector_fail(const struct lm_detector *detector, unsigned line, struct lm_error *err,
		     const char *format, ...) LM_PRINTF(4);

/* The line on which `text` first occurs in the file; 1 if it does not. */
unsigned lm_detector_line_of(const struct lm_detector *detector, const char *text);

#endif

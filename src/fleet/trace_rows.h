/* trace_rows.h - what a worker makes of one trace, as a message of values that SQLite can take. */
#ifndef LM_FLEET_TRACE_ROWS_H
#define LM_FLEET_TRACE_ROWS_H

#include "fleet/fleet.h"

/* A message's first byte. */
enum lm_outcome {
	LM_OUTCOME_READ,      /* the columns of `reading` from `process` on, then rows of `fact` */
	LM_OUTCOME_ARCHIVE,   /* for each run in it, what follows the archive's path */
	LM_OUTCOME_BAD,	      /* the reason, as for the next two */
	LM_OUTCOME_BAD_QUERY, /* the SQL failed on it */
	LM_OUTCOME_UNLUCKY,   /* another try may succeed */
};

/* Then the same follows for another process that the trace could have chosen. */
#define LM_NEXT_CHOICE "+"

#define LM_READING_VALUES 8
#define LM_FACT_VALUES 6

/* Replaces what *out holds. */
void lm_trace_rows(const struct lm_fleet *fleet, const char *path, unsigned threads,
		   struct lm_buf *out);

/* Takes the next value as a parameter, which lasts as long as the message. False if there is none.
 */
bool lm_message_bind(struct lm_span *message, sqlite3_stmt *statement, int parameter);

/* Takes the next value, which is text. */
const char *lm_message_text(struct lm_span *message);

#endif

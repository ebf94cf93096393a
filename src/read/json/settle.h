/* settle.h - what JSON events can only be told once all are read, in the order of the file.
 *
 * The backlogs must be closed. Both functions return false when out of memory.
 */
#ifndef LM_JSON_SETTLE_H
#define LM_JSON_SETTLE_H

#include "read/emit.h"

/* Gives a number to each pid and tid that was written as text, and emits the events that make
 * that text the name of its process or thread. */
bool lm_json_number_tasks(struct lm_backlog *backlogs, size_t count, struct lm_strings *strings,
			  struct lm_emitter *names);

/* Sets LM_EVENT_ENDS_AT_ONCE on each end that closes a begin of the same time. */
bool lm_json_mark_empty_slices(struct lm_backlog *backlogs, size_t count);

#endif

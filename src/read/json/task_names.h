/* task_names.h - processes and threads that a JSON trace knows by a name and not by a number. */
#ifndef LM_JSON_TASK_NAMES_H
#define LM_JSON_TASK_NAMES_H

#include "read/emit.h"

/* Numbers them in the order of the file, and emits the events that name them. The backlogs must
 * be closed. False when out of memory. */
bool lm_json_number_tasks(struct lm_backlog *backlogs, size_t count, struct lm_strings *strings,
			  struct lm_emitter *names);

#endif

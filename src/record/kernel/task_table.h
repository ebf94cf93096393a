/* task_table.h - the names of threads and the processes they belong to, which events do not carry.
 *
 * The kernel remembers both for threads that have exited, but only /proc has a process's full
 * name, and old kernels remember no process at all. All is best effort: a task that cannot be
 * learnt of stays unnamed. A zeroed struct knows none.
 */
#ifndef LM_TASKS_H
#define LM_TASKS_H

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

struct lm_task {
	int32_t pid;		/* 0 if unknown */
	struct lm_span name;	/* absent if unknown */
	struct lm_span program; /* of a main thread: argv[0] without its directory; or absent */
	struct lm_span command; /* the same, with the arguments */
};

struct lm_tasks {
	LM_VEC(struct lm_task) list;
	struct lm_map positions;
	struct lm_arena arena;
};

void lm_tasks_deinit(struct lm_tasks *tasks);

/* Later knowledge replaces earlier. */
void lm_tasks_scan_proc(struct lm_tasks *tasks);
void lm_tasks_read_saved(struct lm_tasks *tasks, const char *tracefs);

/* Zeroed for a thread that is unknown. */
struct lm_task lm_tasks_get(const struct lm_tasks *tasks, int32_t tid);

#endif

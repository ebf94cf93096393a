/* dump.h - one process of a thread dump, as it was written.
 *
 * A file may hold several drop box entries, and an entry several processes. The first entry that
 * has threads is read, and of it the process that its header names. The rest is counted.
 */
#ifndef LM_ANR_DUMP_H
#define LM_ANR_DUMP_H

#include "base/vec.h"
#include "source/anr/syntax.h"
#include "source/retrace/frame.h"

#define LM_DUMP_LIMIT (256u << 20)

/* Either `java.symbol` or `library` is set. */
struct lm_dump_frame {
	struct lm_java_frame java;
	const char *library, *function; /* of native code; the second may be NULL */
};

struct lm_held_lock {
	uint64_t address;
	size_t depth; /* how many frames stand above its note: the last of them took it */
};

struct lm_dump_thread {
	const char *name;
	const char *state; /* in lower case, with spaces: "timed waiting"; NULL if it has none */
	int64_t tid, sys_tid;
	LM_VEC(struct lm_dump_frame) frames; /* the innermost first */
	struct lm_lock_note wanted;	     /* its class name is the arena's */
	uint64_t waits_on;		     /* a monitor that it entered and has let go of */
	LM_VEC(struct lm_held_lock) held;
};

struct lm_cpu_row {
	double percent;
	int64_t pid;
	const char *name, *detail;
};

/* Text is NULL and numbers are LM_NO_ID where the file is silent. */
struct lm_dump {
	enum lm_dump_format format;
	const char *reason, *process;
	const char
		*absent_process; /* the header's, if the file has only other processes' threads */
	int64_t pid;
	int64_t announced_threads;
	LM_VEC(struct lm_cpu_row) cpu;
	LM_VEC(struct lm_dump_thread) threads; /* never empty */
	bool has_lock_notes;
	size_t other_entries, other_processes, unread_lines;
	struct lm_arena arena;
};

/* "-" is standard input. A file without threads is LM_EINPUT. Call deinit whatever the result. */
int lm_dump_init(struct lm_dump *dump, const char *path, struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_dump_deinit(struct lm_dump *dump);

/* NULL if the dump leaves it out. */
const struct lm_dump_thread *lm_dump_main(const struct lm_dump *dump);

bool lm_thread_is_blocked(const struct lm_dump_thread *thread);

struct lm_lines {
	const struct lm_span *begin, *end;
};

/* For lm_dump_init: reads the lines of one process. False when out of memory. */
bool lm_dump_read_threads(struct lm_dump *dump, struct lm_lines lines);

#endif

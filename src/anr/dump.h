/* dump.h - one process of a thread dump, as it was written.
 *
 * A file may hold several ANRs, and each the threads of several processes. The one that was asked
 * about is read, and the rest are named.
 */
#ifndef LM_ANR_DUMP_H
#define LM_ANR_DUMP_H

#include "anr/entries.h"
#include "source/java_frame.h"

/* The library of a wait channel. */
#define LM_KERNEL_LIBRARY "kernel"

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
	bool is_blocked; /* on a monitor */
};

struct lm_cpu_row {
	double percent;
	int64_t pid;
	const char *name, *detail;
};

/* A process at a moment. Text is NULL and numbers are LM_NO_ID where the file is silent. */
struct lm_anr_identity {
	uint32_t number; /* as in lm_dump_entry */
	int64_t pid;
	const char *process, *time, *reason;
};

struct lm_dump {
	enum lm_dump_format format;
	struct lm_anr_identity shown;
	struct lm_warning mismatch; /* has text if that is not the ANR that was asked about */
	LM_VEC(struct lm_anr_identity) others;		/* the file's other ANRs */
	LM_VEC(struct lm_anr_identity) other_processes; /* dumped with this one */
	int64_t announced_threads;
	LM_VEC(struct lm_cpu_row) cpu;
	LM_VEC(struct lm_dump_thread) threads; /* never empty */
	bool has_lock_notes;
	size_t other_entries; /* `others`, and reports that were pasted on with no header */
	size_t unread_lines;
	struct lm_arena arena;
};

/* "-" is standard input. A file without threads is LM_EINPUT, and a request that it cannot meet
 * LM_EUSAGE. Call deinit whatever the result. */
int lm_dump_init(struct lm_dump *dump, const char *path, const struct lm_dump_request *request,
		 struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_dump_deinit(struct lm_dump *dump);

/* NULL if the dump leaves it out. */
const struct lm_dump_thread *lm_dump_main(const struct lm_dump *dump);

/* For lm_dump_init: reads the lines of one process. False when out of memory. */
bool lm_dump_read_threads(struct lm_dump *dump, struct lm_dump_lines lines);

#endif

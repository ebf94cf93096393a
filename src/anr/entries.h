/* entries.h - the reports that a file holds, and the one that was asked about.
 *
 * An entry is one occasion on which threads were dumped: a drop box record, a file of /data/anr, a
 * section of a bug report. It is about one process, its subject, and may hold the threads of
 * others. Everything here borrows from the file's lines.
 */
#ifndef LM_ANR_ENTRIES_H
#define LM_ANR_ENTRIES_H

#include "anr/dump_text.h"
#include "anr/syntax.h"

enum lm_dump_entry_kind {
	LM_ENTRY_SNAPSHOT, /* every process, as a bug report found it */
	LM_ENTRY_OTHER,	   /* a watchdog's, an abort's, or a part with no threads */
	LM_ENTRY_ANR,
};

/* The lines of one process. Spans are absent and `pid` is LM_NO_ID where the file is silent. */
struct lm_dumped_process {
	struct lm_dump_lines lines;
	struct lm_span name, time;
	int64_t pid;
	size_t threads;
	enum lm_dump_format format; /* of most of its threads */
	bool has_runtime;	    /* ART answered, so there are more than native stacks */
	bool is_subject;
	uint32_t entry;
};

struct lm_dump_entry {
	enum lm_dump_entry_kind kind;
	struct lm_dump_lines header; /* all that precedes its first thread */
	struct lm_span name, time, reason;
	struct lm_span filed; /* when the drop box took it */
	int64_t pid;
	bool is_logged; /* logcat's "ANR in" */
	bool has_threads, has_subjects_threads;
	/* ANRs count from 1, in the file's order, and the copies of one share its number. Else 0.
	 */
	uint32_t number;
};

struct lm_entries {
	LM_VEC(struct lm_dump_entry) entries;
	LM_VEC(struct lm_dumped_process) processes; /* those with threads, by entry */
};

struct lm_dump_request {
	const char *process; /* a glob, a package or a pid; may be NULL */
	bool insists;	     /* no other process will do */
	int64_t entry;	     /* its number; 0 for any */
};

/* False when out of memory. Call deinit whatever the result. */
bool lm_entries_init(struct lm_entries *entries, struct lm_dump_lines lines);

void lm_entries_deinit(struct lm_entries *entries);

/* The newest ANR of the process that was asked for, else its threads at another moment, else the
 * newest ANR of any. NULL if no process has threads, or none in that entry. */
const struct lm_dumped_process *lm_entries_choose(const struct lm_entries *entries,
						  const struct lm_dump_request *request);

/* False only if the request names a process, and this is known to be another. */
bool lm_request_admits(const struct lm_dump_request *request,
		       const struct lm_dumped_process *process);

#endif

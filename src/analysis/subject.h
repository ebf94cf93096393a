/* subject.h - what a trace holds at first sight, and the process that is to be analysed.
 *
 * Everything here is about the whole trace; the window comes later. Strings are the trace's.
 */
#ifndef LM_SUBJECT_H
#define LM_SUBJECT_H

#include "analysis/frames.h"
#include "analysis/why/why_tables.h"
#include "config/config.h"
#include "realtime/views.h"
#include "sql/sql.h"

#define LM_UNNAMED "(unnamed)"
#define LM_ASYNC_THREAD "(async)"

struct lm_thread_load {
	int64_t running; /* time on a CPU */
	uint32_t slices;
	uint32_t process; /* its place in `processes` */
	bool is_tracer;	  /* one that liblagmap added to the process, and so no part of it */
};

/* A thread whose process the trace does not tell stands as a process of its own, with no upid. */
struct lm_process_load {
	const char *name; /* the process's, else its main thread's; NULL if neither has one */
	int32_t pid;
	uint32_t upid, main_utid; /* either may be LM_NONE */
	int64_t running;
	uint32_t slices, async_slices;
	bool is_system, is_tracer; /* the second: lagmap itself, which is the system's too */
};

static inline bool lm_process_is_active(const struct lm_process_load *process)
{
	return process->running || process->slices || process->async_slices;
}

/* A row of android_startups. */
struct lm_launch {
	int64_t id, ts, dur;
	const char *package, *type;	       /* may be NULL */
	const struct lm_process_load *process; /* NULL if the trace does not hold it */
};

/* A row of android_anrs whose process the trace holds. */
struct lm_declared_anr {
	int64_t ts, timeout; /* when it was declared, and after how long */
	const struct lm_process_load *process;
};

/* The first that holds for any process decides. */
enum lm_chosen_by {
	LM_CHOSEN_BY_FLAG,
	LM_CHOSEN_BY_CONFIG,
	LM_CHOSEN_BY_LAUNCH,
	LM_CHOSEN_BY_FREEZE,
	LM_CHOSEN_BY_LATE_FRAMES,
	LM_CHOSEN_BY_FRAMES,
	LM_CHOSEN_BY_PAGE,
	LM_CHOSEN_BY_BUSIEST,
	LM_CHOICES,
};

struct lm_choice_words {
	const char *key; /* as report.json spells it */
	const char *phrase;
};

extern const struct lm_choice_words lm_choice_words[LM_CHOICES];

/* A process that could have been chosen unasked. The name may be NULL. */
struct lm_runner_up {
	const char *name;
	int32_t pid;
	enum lm_chosen_by by;
};

struct lm_runners_up {
	struct lm_runner_up items[3];
	size_t count;
};

struct lm_subject {
	struct lm_trace *trace;
	struct lm_sql *sql;
	struct lm_rt_views *block_views;
	struct lm_why_tables *why_tables;
	int64_t start_ts; /* the trace's, less the empty hours after a line dated 0 */
	LM_VEC(struct lm_thread_load) threads;	  /* by utid */
	LM_VEC(struct lm_process_load) processes; /* the busiest first */
	LM_VEC(struct lm_launch) launches;	  /* in order of time */
	LM_VEC(struct lm_declared_anr) anrs;
	struct lm_drawn_frames frames; /* of every process */

	const struct lm_process_load *process; /* NULL if the trace has none */
	enum lm_chosen_by chosen_by;
	struct lm_runners_up runners_up;
	LM_VEC(uint32_t) slices; /* its slices, on threads and async, in order of time */
	struct lm_buf choice;	 /* a sentence for standard error; empty if nothing was guessed */
};

/* Chooses the process. Fails with LM_EUSAGE, listing the busiest, if the settings name one that is
 * not there. The trace must outlive the subject. Call deinit whatever the result. */
int lm_subject_init(struct lm_subject *subject, struct lm_trace *trace,
		    const struct lm_settings *settings, struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_subject_deinit(struct lm_subject *subject);

/* The thread that a slice is on; LM_NONE for an async section. */
static inline uint32_t lm_slice_utid(const struct lm_trace *trace, uint32_t slice)
{
	return trace->tracks.utid[trace->slices.track_id[slice]];
}

/* Never LM_STR_NULL: a thread without a name goes by its process's, or by its tid. */
lm_str lm_subject_thread_name(const struct lm_subject *subject, uint32_t utid);

static inline const struct lm_process_load *lm_process_of(const struct lm_subject *subject,
							  uint32_t utid)
{
	return &subject->processes.items[subject->threads.items[utid].process];
}

/* The name of a thread's process, else of its main thread; LM_STR_NULL if the trace has neither. */
lm_str lm_process_name_of(const struct lm_subject *subject, uint32_t utid);

/* Whether the thread is one of the chosen process's. */
static inline bool lm_subject_has_thread(const struct lm_subject *subject, uint32_t utid)
{
	const struct lm_thread_load *thread = &subject->threads.items[utid];
	return &subject->processes.items[thread->process] == subject->process && !thread->is_tracer;
}

/* The chosen process's launch that overlaps the range most, else its first, else NULL. */
const struct lm_launch *lm_subject_launch(const struct lm_subject *subject, int64_t from,
					  int64_t to);

/* A slice that could open or close the window. */
struct lm_anchor_candidate {
	const char *name;
	const char *thread; /* NULL for an async section */
	int64_t ts, dur;
	bool is_unfinished;
};

struct lm_anchor_candidates {
	struct lm_anchor_candidate items[15];
	size_t count;
};

/* The chosen process's longest slices, longest first, one of each family of names. */
int lm_anchor_candidates(const struct lm_subject *subject, const struct lm_settings *settings,
			 struct lm_error *err, struct lm_anchor_candidates *ret);

#endif

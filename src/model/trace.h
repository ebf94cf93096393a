/* trace.h - a trace in memory, as tables.
 *
 * Once loaded the tables do not change, and any thread may read them. What decodes on demand
 * (arguments, kernel events, logs) takes turns, by `decoding`.
 */
#ifndef LM_TRACE_H
#define LM_TRACE_H

#include "model/tables.h"
#include "read/source.h"

struct lm_trace {
	struct lm_source *source;   /* stats, metadata, packages and stacks are there */
	struct lm_strings *strings; /* the source's */
	int64_t start_ts, end_ts;
	/* Where only samples tell who ran: the CPU time that each stands for. Else 0. */
	int64_t sample_period;

#define LM_TABLE(tag, member, ...) struct tag member;
#define LM_TABLE_LIKE LM_TABLE
#include "model/tables.def"

	uint64_t event_counts[LM_EVENT_KINDS]; /* tells which data sources were recorded */
	uint64_t kernel_event_count;	       /* the rows that kernel_events has or will have */

	pthread_mutex_t decoding;
	struct lm_arg_sets *arg_sets;
	struct lm_emitter_log *emitters;
};

/* "-" is standard input. `options` may be NULL; what it points to must outlive the trace. */
int lm_trace_load(const char *path, const struct lm_read_options *options, struct lm_error *err,
		  struct lm_trace **ret);

/* Takes the source, even when it fails. */
int lm_trace_create(struct lm_source *source, struct lm_error *err, struct lm_trace **ret);

/* Tables without rows, for a model to fill. Takes the source, unless memory runs out: NULL. */
struct lm_trace *lm_trace_create_empty(struct lm_source *source);

/* For the model, once the tables are full. False when out of memory. */
bool lm_trace_find_sample_period(struct lm_trace *trace);

/* Accepts NULL. */
void lm_trace_destroy(struct lm_trace *trace);

/* Asked many times a second during long work, whose failure it becomes. Zeroed, nobody is asked. */
struct lm_trace_check {
	int (*ask)(void *context, struct lm_error *err);
	void *context;
};

/* Fills `kernel_events` by reading the source again, unless that was done. Few queries want the
 * table, and it is as large as all the others together. */
int lm_trace_list_kernel_events(struct lm_trace *trace, struct lm_trace_check check,
				struct lm_error *err);

/* Fills in the tags and texts of `logs`. */
int lm_trace_read_logs(struct lm_trace *trace, struct lm_error *err);

/* Arg sets are numbered from 0 up to this. Those of kernel events come last, and only count once
 * they are listed. */
uint32_t lm_trace_arg_set_count(const struct lm_trace *trace);

/* Replaces *out with the arguments of a set; with none for a number that is no set's. */
int lm_trace_args(struct lm_trace *trace, uint32_t arg_set_id, struct lm_error *err,
		  struct lm_arg_list *out);

/* The same for many sets, since checking costs a system call. True if it read the input: then no
 * result counts until lm_source_check() has passed. A lack of memory shows in *out. */
bool lm_trace_unchecked_args(struct lm_trace *trace, uint32_t arg_set_id, struct lm_arg_list *out);

/* Picks from a set, on any thread. False where only lm_trace_args can tell. */
bool lm_trace_pick(const struct lm_trace *trace, uint32_t arg_set_id, struct lm_picker *picker);

#endif

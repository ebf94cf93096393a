/* tracing.h - the kernel's side of one recording, from setting it up to putting all back.
 *
 *	init, start, (drain or snapshot)..., stop, restore, deinit
 *
 * After stop, the spool, the formats and the tasks hold all that writing the output needs.
 */
#ifndef LM_TRACING_H
#define LM_TRACING_H

#include "record/kernel/changes.h"
#include "record/kernel/spool.h"
#include "record/kernel/task_table.h"
#include "record/kernel/tracepoints.h"
#include "record/scratch.h"
#include "ring/format_table.h"

#define LM_DEFAULT_BUFFER_KB 4096
#define LM_COPY_MARKERS "options/copy_trace_marker"

struct lm_words {
	const char *const *items;
	size_t count;
};

struct lm_tracing_request {
	struct lm_words events; /* each a list with commas */
	struct lm_words probes;
	struct lm_words counters; /* "group/event:field" */
	int64_t buffer_kb;
	const char *clock; /* NULL for the best */
	bool is_flight, is_text, wants_instance, force, keeps_filters;
};

/* What one --counter names. */
struct lm_counted_field {
	const struct lm_tracepoint *event;
	struct lm_span field;
	const char *name; /* "EVENT.FIELD" */
};

struct lm_tracing {
	const struct lm_tracing_request *request;
	const struct lm_logger *logger;
	const char *top, *folder; /* the folder is the top level or an instance in it */
	const char *clock;
	bool overwrites; /* a full buffer loses its oldest events, and not the newest */
	struct lm_changes changes;
	struct lm_tracepoints events;
	size_t enabled;
	LM_VEC(struct lm_counted_field) counters;
	struct lm_formats formats;
	struct lm_tasks tasks;
	struct lm_spool spool;
	struct lm_clock_pair first_clocks, last_clocks;
};

/* Sets all up, and leaves tracing off. The arguments are borrowed. Call deinit whatever the result;
 * it restores the kernel if that has not been done, and accepts a zeroed struct. */
int lm_tracing_init(struct lm_tracing *tracing, const char *tracefs,
		    const struct lm_tracing_request *request, const struct lm_scratch *scratch,
		    const struct lm_logger *logger, struct lm_error *err);
void lm_tracing_deinit(struct lm_tracing *tracing);

int lm_tracing_start(struct lm_tracing *tracing, struct lm_error *err);

/* About what moves the kernel's times onto CLOCK_BOOTTIME. */
static inline int64_t lm_tracing_boot_offset(const struct lm_tracing *tracing)
{
	struct lm_clock_pair clocks = tracing->first_clocks;
	return strcmp(tracing->clock, "boot") == 0 ? 0 : clocks.boot - clocks.kernel;
}

/* Takes all that a flight recording holds, and lets it go on. */
int lm_tracing_snapshot(struct lm_tracing *tracing, struct lm_error *err);

int lm_tracing_stop(struct lm_tracing *tracing, struct lm_error *err);

void lm_tracing_restore(struct lm_tracing *tracing);

/* Fails if another recording seems to be using the top level, saying how that shows. */
int lm_tracing_check_free(const char *tracefs, const struct lm_tracepoints *events,
			  struct lm_error *err);

#endif

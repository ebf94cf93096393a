/* replay.h - the events of a spool, one at a time and in time order, whichever mode filled it. */
#ifndef LM_REPLAY_H
#define LM_REPLAY_H

#include "base/sort.h"
#include "record/kernel/tracing.h"
#include "ring/kernel_addresses.h"
#include "wire/marker.h"
#include "wire/systrace_writer.h"

/* A page being read. */
struct lm_replay_cpu {
	const struct lm_spooled_cpu *spooled;
	size_t next_page;
	char *bytes;
	struct lm_ring_page page;
	struct lm_span record; /* the next one, whose time is the page's */
};

struct lm_replay {
	/* The current item: a gap, a line of text that is no event (`line.event` is absent), or an
	 * event. `line.ts` is always set. */
	const struct lm_gap *gap;
	struct lm_systrace_line line;
	const struct lm_event_format *format; /* NULL in text mode */
	struct lm_span record;		      /* absent in text mode */

	uint64_t events, markers; /* so far; markers are among the events */
	struct lm_addresses addresses;

	const struct lm_tracing *tracing;
	bool is_on_boot_clock;
	struct lm_span body; /* absent until it has been printed */
	struct lm_buf printed;
	struct lm_arena arena;			  /* for printing one event */
	unsigned kernel;			  /* its version */
	const struct lm_counted_field *unprinted; /* one that an event did not show */
	LM_VEC(struct lm_keyed) gaps;		  /* by time */
	size_t next_gap;
	uint64_t unreadable;	      /* pages that were damaged, and records of no known format */
	struct lm_gap unreadable_gap; /* stands for them all, at the end */
	struct lm_replay_cpu *cpus;
	LM_VEC(struct lm_replay_cpu *) heap; /* those that have a record, the earliest on top */
	bool top_is_used;
	struct lm_span text, rest;
	uint64_t bytes_read;
	bool has_event; /* one has been read, and waits behind a gap */
	struct lm_systrace_line waiting;
};

/* With `is_on_boot_clock`, times move onto CLOCK_BOOTTIME. Call deinit whatever the result. */
int lm_replay_init(struct lm_replay *replay, const struct lm_tracing *tracing,
		   bool is_on_boot_clock, struct lm_error *err);
void lm_replay_deinit(struct lm_replay *replay);

bool lm_replay_next(struct lm_replay *replay);

/* What follows the current event's name on its line. A probe's address is left out if it has
 * arguments, so that a probe of one `state` reads as a counter. */
struct lm_span lm_replay_body(struct lm_replay *replay);

/* Whether that body is just "state=<integer>". */
bool lm_replay_state(struct lm_replay *replay, double *ret);

/* The next field of the current event that --counter names, as a marker. *cursor starts at 0. */
bool lm_replay_next_counter(struct lm_replay *replay, size_t *cursor, struct lm_marker *ret);

/* The marker that shows viewers other than ours a value of the current event as a counter. */
struct lm_marker lm_replay_counter(struct lm_span name, double value);

/* Tells the user how far the replay is, now and then. */
void lm_replay_show_progress(const struct lm_replay *replay);

/* Warns of what could not be decoded, and fails if memory ran out on the way. */
int lm_replay_finish(const struct lm_replay *replay, struct lm_error *err);

#endif

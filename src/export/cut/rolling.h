/* rolling.h - the model run over a trace of any length, in memory for what is open.
 *
 * Rows are forgotten as the trace goes on. Each slice is reported once before that, in no order,
 * together with the events that made it.
 */
#ifndef LM_ROLLING_H
#define LM_ROLLING_H

#include "export/export.h"
#include "export/listener.h"

#define LM_NEVER INT64_MAX

struct lm_found_slice {
	struct lm_numbered_event begin, end;	  /* no end if no event of its own ended it */
	LM_VEC(struct lm_numbered_event) details; /* the events that add to it */
	int64_t end_ts;				  /* or LM_NEVER */
	lm_str name, category;
	struct lm_owner owner;
	bool is_whole; /* its one event gives its length */
};

/* What the model made of an event. */
struct lm_effect {
	struct lm_owner owner;
	bool is_in_slice, ends_slice;
	uint32_t sample; /* its row of `counters`, or LM_NONE */
};

/* The times of a trace. `start` is what users count from: LM_UNKNOWN_TIME before the first event,
 * and a guess until the end of the first read, which sets `was_revised` if that was wrong. */
struct lm_trace_times {
	int64_t start, end;
	bool was_revised;
};

/* Set the first three members, of which the callbacks may be NULL. */
struct lm_rolling {
	void (*on_event)(struct lm_rolling *rolling, const struct lm_event *event,
			 struct lm_effect effect);
	void (*on_slice)(struct lm_rolling *rolling, const struct lm_found_slice *slice);
	struct lm_trace_times *times;

	struct lm_sink sink;
	struct lm_listener listener;
	LM_VEC(struct lm_found_slice) slices; /* by row */
	int64_t first_row_ts;
	uint64_t forget_at; /* the number of an event */
};

/* Deinit is safe whatever the result. */
int lm_rolling_read(struct lm_rolling *rolling, struct lm_source *source, struct lm_error *err);
void lm_rolling_deinit(struct lm_rolling *rolling);

/* After the read, reports the slices that are left, among them all that never ended. */
void lm_rolling_finish(struct lm_rolling *rolling);

/* For one of those: when its owner ended, or LM_NEVER. */
int64_t lm_rolling_owner_end(const struct lm_rolling *rolling, const struct lm_found_slice *slice);

/* The range that the request gives, on the trace's clock. */
struct lm_cut_range lm_place_range(const struct lm_trace_times *times,
				   const struct lm_cut_request *request);

/* A position in the source's described tracks plus one, or 0. */
uint32_t lm_event_described_track(const struct lm_event *event);

#endif

/* writer.h - what the parts of the Perfetto writer share. */
#ifndef LM_PERFETTO_WRITER_H
#define LM_PERFETTO_WRITER_H

#include "export/kernel_record.h"
#include "export/perfetto/tie_order.h"
#include "wire/bundle_writer.h"

#define LM_MOST_HELD 16
#define LM_OWN_SEQUENCE 2 /* 1 is the tracing service's own */

struct lm_perfetto_cpu {
	struct lm_bundle_writer bundle;
	struct lm_map comms; /* positions in the bundle's table */
};

struct lm_perfetto {
	struct lm_player player;
	struct lm_plan *plan;
	struct lm_packet_writer packets;
	struct lm_map written; /* by lm_interned_kind or lm_perfetto_item, and then a number */
	uint32_t last_iid;
	struct lm_ties ties;

	/* ftrace_packets.c */
	unsigned kernel_version;
	struct lm_perfetto_cpu cpus[LM_MOST_CPUS];
	bool has_bundles;
	LM_VEC(struct lm_keyed)
	gaps; /* by when to write them: the CPU, and whether it is endless */
	size_t next_gap;
	struct lm_event held[LM_MOST_HELD]; /* wakings of one time, not yet written */
	size_t held_count;
	struct lm_kernel_record record;
	struct lm_map last_comms; /* by utid, for threads without a process */

	/* track_packets.c */
	size_t next_flow;
	struct lm_map thread_clocks; /* by utid: the track of its CPU time */
	struct lm_map clock_values;  /* by time and value: how many the slices' events will carry */

	/* sample_packets.c */
	LM_VEC(struct lm_event) counts; /* of the sample to come */
	LM_VEC(uint64_t) defaults;	/* a hash of each that was written */
	uint32_t sessions;
};

/* Things that are written once, when first needed. Their numbers follow lm_interned_kind's. */
enum lm_perfetto_item {
	LM_ITEM_TRACK = 100,
	LM_ITEM_THREAD_TRACK,
	LM_ITEM_PROCESS_TRACK,
	LM_ITEM_METER,	 /* by track: its place among the machine's */
	LM_ITEM_READING, /* by track: the latest row */
	LM_ITEM_STACK_FRAME,
	LM_ITEM_SESSION,  /* by event: its sequence */
	LM_ITEM_DEFAULTS, /* by sequence: the place of its latest */
};

/* writer.c */

/* True the first time that it is asked about an item on the current sequence. */
bool lm_perfetto_is_new(struct lm_perfetto *writer, unsigned kind, uint32_t id);

/* The iid of a text; 0 for an absent one. No packet may be open. */
uint64_t lm_perfetto_iid(struct lm_perfetto *writer, enum lm_interned_kind kind, lm_str text);
uint64_t lm_perfetto_intern(struct lm_perfetto *writer, enum lm_interned_kind kind,
			    struct lm_span text);

/* The position of a text among `count` names, some of which may be NULL; or -1. */
int lm_perfetto_position(const struct lm_perfetto *writer, lm_str text, const char *const *names,
			 size_t count);

/* ftrace_packets.c */

void lm_perfetto_put_kernel_event(struct lm_perfetto *writer, const struct lm_event *event);

/* Has a bundle of the gap's CPU say, at the right place, that events were lost before it. */
void lm_perfetto_plan_gap(struct lm_perfetto *writer, const struct lm_stat_count *gap);

/* Writes `record` as an event of the idle task on CPU 0. */
void lm_perfetto_put_record(struct lm_perfetto *writer, int64_t ts);

/* Names the threads that nothing else has named, and flushes all bundles. */
void lm_perfetto_finish_kernel(struct lm_perfetto *writer);

/* track_packets.c */

void lm_perfetto_find_thread_clocks(struct lm_perfetto *writer);
bool lm_perfetto_is_complete(const struct lm_player *player, uint32_t slice);
void lm_perfetto_put_details(struct lm_slice_details *details, uint32_t slice);
void lm_perfetto_put_begin(struct lm_player *player, uint32_t slice, struct lm_span details);
void lm_perfetto_put_end(struct lm_player *player, uint32_t slice, int64_t ts,
			 unsigned open_inside);
void lm_perfetto_put_counter(struct lm_player *player, uint32_t row);

/* sample_packets.c */

/* Whether the event is a count that a sample carries. It then comes just before that sample. */
bool lm_perfetto_is_sample_count(const struct lm_plan *plan, const struct lm_event *event);

/* For a sample, or one of its counts. */
void lm_perfetto_put_sample(struct lm_perfetto *writer, const struct lm_event *event);

/* The source lines and real names of the frames that were written. */
void lm_perfetto_finish_samples(struct lm_perfetto *writer);

/* frame_packets.c */

void lm_perfetto_put_frame(struct lm_perfetto *writer, const struct lm_event *event);

/* clock_packets.c */

/* With the lines of the log. Comes after all bundles. */
int lm_perfetto_put_clocks(struct lm_perfetto *writer, struct lm_error *err);

/* polled_packets.c */

/* Describes the power rails and the GPU's counters. */
void lm_perfetto_put_meters(struct lm_perfetto *writer);

/* Writes a counter's value as the recorder polls it, if it is one of those. */
bool lm_perfetto_put_polled(struct lm_perfetto *writer, uint32_t row);

/* system_packets.c */

/* The device, its packages, what was recorded and what was lost. Sets `kernel_version`. */
void lm_perfetto_put_facts(struct lm_perfetto *writer);

#endif

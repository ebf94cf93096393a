/* source.h - an opened trace: its containers undone, its format known, ready to be read.
 *
 * A source gives its events to a sink, as often as asked and the same each time. It also owns
 * what events refer to (strings, described tracks, stacks, the bytes behind arguments) and what
 * the trace says about itself, so it must outlive whatever keeps events. Those facts are
 * complete once the first read has ended; `tracks` already is when the source is opened.
 */
#ifndef LM_SOURCE_H
#define LM_SOURCE_H

#include "read/arg_list.h"
#include "read/event.h"
#include "read/input.h"
#include "read/machine.h"
#include "read/methods/method_map.h"
#include "read/picker.h"
#include "read/stacks.h"
#include "read/stats.h"

#define LM_DEFAULT_MAX_SIZE ((uint64_t)16 << 30)

/* Zero means the default, in every field. */
struct lm_read_options {
	unsigned threads;
	uint64_t max_size; /* of what a pipe or a container may unpack to */
	const char *const
		*counters; /* "group/event:field": kernel event fields to keep as counters */
	size_t counter_count;
	const char *method_map;	    /* its path; see read/methods/method_filter.h */
	const char *const *symbols; /* binaries, or folders of them, that name sampled addresses */
	size_t symbol_count;
	/* Called from any thread, but never from two at once, with the share that is done. */
	void (*progress)(void *context, double share);
	void *progress_context;
};

enum lm_sibling_merge {
	LM_MERGE_BY_NAME,
	LM_MERGE_NEVER,
	LM_MERGE_BY_KEY,
};

/* A track of track events, from its descriptor. */
struct lm_described_track {
	uint64_t uuid;
	uint32_t parent; /* position plus one, or 0; following parents always ends */
	lm_str name, merge_key, unit, description;
	/* Only of one that the reader made up, or that `convert` made of a typed counter. */
	lm_str type, dimensions;
	uint16_t cpu; /* plus one, or 0 */
	int32_t tid, pid;
	int32_t writer; /* the pid of the process that described it; 0 if unknown */
	/* LM_SCOPE_THREAD or LM_SCOPE_PROCESS for the track of a thread or process itself,
	 * LM_SCOPE_GLOBAL for any other, which belongs to whatever its parent belongs to. */
	uint8_t scope;
	uint8_t merge; /* enum lm_sibling_merge */
	bool is_counter, is_state;
	bool has_start;	  /* the trace has its writer's first packet */
	bool is_separate; /* a thread's track that must not merge with its atrace track */
};

struct lm_metadata {
	struct lm_table table;
	lm_str *name, *key_type;
	int64_t *int_value;
	lm_str *str_value;
};

struct lm_packages {
	struct lm_table table;
	lm_str *package_name;
	int64_t *uid;
	int8_t *debuggable, *profileable_from_shell;
	int64_t *version_code;
};

/* What the recorder was asked for, where the trace says. */
enum lm_request {
	LM_REQUEST_DATA_SOURCE,	    /* "linux.perf" */
	LM_REQUEST_KERNEL_EVENT,    /* "sched/sched_switch" */
	LM_REQUEST_ATRACE_CATEGORY, /* "dalvik" */
	LM_REQUEST_ATRACE_APP,
	LM_REQUESTS,
};

struct lm_clock_offsets;

/* One format's state for one input. Formats embed this at the start of their own struct. */
struct lm_reader {
	const char *format; /* "perfetto", "ftrace", "json", "trace.dat" */
	int (*read)(struct lm_reader *reader, struct lm_sink *sink, struct lm_error *err);
	/* Adds the arguments at `place`, a number below 2^48 that the reader chose. */
	void (*args)(struct lm_reader *reader, uint64_t place, struct lm_arg_list *out);
	void (*destroy)(struct lm_reader *reader);
	lm_args_ref first_ref; /* an event's `args` is this plus the place */
	/* As lm_source_pick. May be NULL. */
	bool (*pick)(const struct lm_reader *reader, uint64_t place, struct lm_picker *picker);
	/* The `fields` of lm_source_layout, or 0 if only decoding can tell. May be NULL. */
	uint64_t (*layout)(const struct lm_reader *reader, uint64_t place);
	/* As lm_source_field_bytes. May be NULL. */
	struct lm_span (*field_bytes)(const struct lm_reader *reader, uint64_t place);
	/* Adds what the input says of its clock; see read/align.h. May be NULL. */
	void (*clocks)(struct lm_reader *reader, struct lm_clock_offsets *out);
	unsigned file;		 /* readers of one file share this number */
	bool has_only_clocks;	 /* and is never read */
	bool has_negative_times; /* which the source moves to 0 and later */
};

struct lm_source {
	char *name; /* for messages: the path, or "standard input" */
	struct lm_read_options options;
	struct lm_strings *strings;
	struct lm_stats stats;
	struct lm_stacks stacks;
	struct lm_metadata metadata;
	struct lm_packages packages;
	struct lm_machine machine;
	struct lm_method_map methods; /* empty unless the options name one */
	LM_VEC(struct lm_described_track) tracks;
	LM_VEC(lm_str) requests[LM_REQUESTS];
	LM_VEC(struct lm_input *) inputs;
	LM_VEC(struct lm_reader *) readers;
	LM_VEC(const char *) containers; /* such as "gzip", outermost first */
	/* The first and last time of data that gives no events but is part of the trace: logs. */
	int64_t unread_times[2];
	bool has_unread_times;
	bool was_read;
	bool failed; /* memory ran out while a fact was being noted */
};

/* "-" is standard input, and "runs.zip/a.txt" a file in an archive. `options` may be NULL; what it
 * points to must outlive the source. */
int lm_source_open(const char *path, const struct lm_read_options *options, struct lm_error *err,
		   struct lm_source **ret);
int lm_source_open_memory(const char *name, struct lm_span bytes,
			  const struct lm_read_options *options, struct lm_error *err,
			  struct lm_source **ret);

/* Accepts NULL. */
void lm_source_destroy(struct lm_source *source);

int lm_source_read(struct lm_source *source, struct lm_sink *sink, struct lm_error *err);

/* Fails if an input has shrunk since it was opened, so that what was read from it is wrong. */
int lm_source_check(const struct lm_source *source, struct lm_error *err);

/* Adds an event's arguments to *out. On any thread; during a read, only in the sink. */
void lm_source_args(struct lm_source *source, lm_args_ref ref, struct lm_arg_list *out);

/* Arguments with equal layouts have the same keys in the same order, unless the family is 0. */
struct lm_layout {
	uint32_t family;
	uint64_t fields;
};

struct lm_layout lm_source_layout(const struct lm_source *source, lm_args_ref ref);

/* The input's bytes for a kernel event's fields; absent where the reader cannot tell. Events with
 * one name and equal bytes have equal arguments, but for kernel symbols that a trace interns. */
struct lm_span lm_source_field_bytes(const struct lm_source *source, lm_args_ref ref);

/* Picks from them, on any thread. False where only lm_source_args can tell. */
bool lm_source_pick(const struct lm_source *source, lm_args_ref ref, struct lm_picker *picker);

/* The row of `metadata` with this name, or LM_NONE. */
uint32_t lm_source_metadata(const struct lm_source *source, const char *name);

/* The text of that row; absent without one. */
struct lm_span lm_source_text(const struct lm_source *source, const char *name);

bool lm_source_requested(const struct lm_source *source, enum lm_request kind, const char *name);

/* A source with no reader yet, for lm_source_open to fill. */
int lm_source_create(const char *name, const struct lm_read_options *options, struct lm_error *err,
		     struct lm_source **ret);

/* For readers. Each format has a function of this type, which adds one reader to the source and
 * may already go over the bytes once. `bytes` is all or part of `input`. */
typedef int lm_format_open_fn(struct lm_source *source, const struct lm_input *input,
			      struct lm_span bytes, struct lm_error *err);

/* These two take ownership, even when they fail. */
int lm_source_add_input(struct lm_source *source, struct lm_input *input, struct lm_error *err);
int lm_source_add_reader(struct lm_source *source, struct lm_reader *reader, struct lm_error *err);

/* Ends `staging` as lm_staging_end does, and keeps the input that it becomes. */
int lm_source_add_staging(struct lm_source *source, struct lm_staging *staging, int rc,
			  struct lm_error *err, const struct lm_input **ret);

/* A later value replaces an earlier one. */
void lm_source_set_int(struct lm_source *source, const char *name, int64_t value);
void lm_source_set_text(struct lm_source *source, const char *name, struct lm_span value);

void lm_source_progress(struct lm_source *source, double share);

#endif

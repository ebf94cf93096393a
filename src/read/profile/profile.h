/* profile.h - what the readers of profiles share.
 *
 * A format is one function that goes over its bytes and emits events in any order. It runs at each
 * read of the source, and finds the stacks that it made before. Running out of memory is sticky.
 */
#ifndef LM_PROFILE_H
#define LM_PROFILE_H

#include "read/kernel.h"

/* One pass over a profile. */
struct lm_profile {
	struct lm_source *source;
	const char *name; /* of the file, for messages */
	struct lm_span bytes;
	struct lm_reader *reader;
	struct lm_backlog backlog;
	struct lm_kernel_decoder kernel; /* emits into the backlog */
	LM_VEC(uint32_t) frames;	 /* of the stack being read, the innermost first */
	LM_VEC(struct lm_event *) states;
	struct lm_map latest_states; /* by tid */
	bool failed;
};

typedef int lm_profile_parse_fn(struct lm_profile *profile, struct lm_error *err);

/* A format that keeps something between passes embeds this at the start of its own struct. */
struct lm_profile_reader {
	struct lm_reader base;
	struct lm_source *source;
	const struct lm_input *input;
	struct lm_span bytes;
	lm_profile_parse_fn *parse;
};

void lm_profile_reader_init(struct lm_profile_reader *reader, const char *format,
			    lm_profile_parse_fn *parse, struct lm_source *source,
			    const struct lm_input *input, struct lm_span bytes);

/* Adds a reader that keeps nothing. */
int lm_profile_open(const char *format, lm_profile_parse_fn *parse, struct lm_source *source,
		    const struct lm_input *input, struct lm_span bytes, struct lm_error *err);

static inline lm_str lm_profile_intern(struct lm_profile *profile, struct lm_span text)
{
	return lm_interner_get(&profile->kernel.interner, text);
}

static inline void lm_profile_count(struct lm_profile *profile, enum lm_stat stat)
{
	lm_stats_count(&profile->source->stats, stat);
}

/* The event lasts as long as the pass. One with an impossible time is counted and goes nowhere. */
struct lm_event *lm_profile_emit(struct lm_profile *profile, enum lm_event_kind kind, uint64_t ts,
				 int32_t tid, int32_t pid);

/* A main thread names its process too. */
void lm_profile_name_thread(struct lm_profile *profile, uint64_t ts, int32_t tid, int32_t pid,
			    lm_str name);

/* A thread is in `state` until the next call for it. Returns the event, or NULL. */
struct lm_event *lm_profile_enter_state(struct lm_profile *profile, uint64_t ts, int32_t tid,
					int32_t pid, uint16_t cpu, const char *state);

/* The row of a mapping of which only the name is known. */
uint32_t lm_profile_module(struct lm_profile *profile, struct lm_span name);

/* Adds the caller of the frames so far. */
static inline void lm_profile_push(struct lm_profile *profile, uint32_t frame)
{
	profile->failed |= !lm_vec_append(&profile->frames, frame);
}

/* The callsite of the frames that were pushed, which it takes. LM_NONE without any. */
uint32_t lm_profile_take_stack(struct lm_profile *profile);

/* Emits a sample with the frames that were pushed. `event` may be LM_STR_NULL, and `weight` 0. */
struct lm_event *lm_profile_sample(struct lm_profile *profile, uint64_t ts, int32_t tid,
				   int32_t pid, lm_str event, uint64_t weight);

/* Of "group:name", the name. Absent for an event that is no tracepoint. */
struct lm_span lm_profile_tracepoint(struct lm_span event);

/* Whether an event's samples can stand for CPU time. */
bool lm_profile_measures_time(struct lm_span event);

/* Takes a line without its end or trailing blanks. One that has no end, and does not close with
 * '}' or ';', is counted as a cut, and false, like the end of the text. */
bool lm_profile_take_line(struct lm_profile *profile, struct lm_span *text, struct lm_span *ret);

/* Counts a line that makes no sense, under the number of the first such. */
struct lm_bad_lines {
	const char *first;
	int64_t count;
};

static inline void lm_bad_lines_add(struct lm_bad_lines *bad, struct lm_span line)
{
	if (!bad->count++)
		bad->first = line.at;
}

void lm_profile_report_lines(struct lm_profile *profile, const struct lm_bad_lines *bad);

/* "12.000345", in nanoseconds, where a whole one is `unit` of them. */
bool lm_profile_time(struct lm_span text, uint64_t unit, uint64_t *ret);

#endif

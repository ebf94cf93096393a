/* reading.h - what every command that reads a trace shares: its flags and its warnings. */
#ifndef LM_ENGINE_READING_H
#define LM_ENGINE_READING_H

#include "base/arena.h"
#include "engine/call.h"
#include "model/trace.h"

/* An option group for lm_command.options. */
extern const struct lm_option lm_reading_options[];

#define LM_MOST_COUNTER_FLAGS 64
#define LM_MOST_SYMBOL_FLAGS 256

/* Must outlive the sources opened with it, and must not move. */
struct lm_reading {
	struct lm_read_options options;
	const char *counters[LM_MOST_COUNTER_FLAGS], *symbols[LM_MOST_SYMBOL_FLAGS];
};

int lm_reading_init(struct lm_reading *reading, const struct lm_call *call, struct lm_error *err);

/* The values of --symbols, of which `places` has room for the most. Adds to *count. */
int lm_reading_symbols(const struct lm_call *call, const char **places, size_t *count,
		       struct lm_error *err);

/* With its text in the arena. False when out of memory. */
bool lm_reading_copy(struct lm_reading *reading, const struct lm_read_options *options,
		     struct lm_arena *arena);

/* Whether a trace read with these options would have the same rows. */
bool lm_reading_is(const struct lm_reading *reading, const struct lm_read_options *options);

/* A number that changes with the files that give names: the method map, and the symbols. */
uint64_t lm_reading_stamp(const struct lm_read_options *options);

/* Tells the host what a source that has been read has lost. */
void lm_reading_warn(const struct lm_source *source);

/* Either may be NULL. */
static inline bool lm_same_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

#endif

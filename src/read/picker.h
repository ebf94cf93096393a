/* picker.h - chosen debug annotations of an event, for code that reads millions of events.
 *
 * Listing an event's arguments spells out every key and copies every text. A picker is told the
 * names once, and gives their values by position. Each thread needs its own.
 */
#ifndef LM_PICKER_H
#define LM_PICKER_H

#include "base/strings.h"
#include "read/arg_list.h"

#define LM_MOST_PICKS 64
#define LM_PICKER_MEMOS 512

/* What an id that the trace interned stands for. */
struct lm_picker_memo {
	uint64_t scope, id; /* scope 0 is unused */
	uint32_t meaning;
};

struct lm_picker {
	/* Of the latest event, with a bit per position. Booleans are numbers, a text's value is its
	 * lm_str, and an annotation of any other type counts as absent. */
	uint64_t numbers, texts;
	int64_t values[LM_MOST_PICKS];

	struct lm_map positions; /* by the name's lm_str */
	struct lm_interner interner;
	struct lm_picker_memo names[LM_PICKER_MEMOS], labels[LM_PICKER_MEMOS];
	uint64_t unreleased; /* the offset from which it has mapped the input's pages */
};

/* The names lack "debug.". NULL when out of memory. */
struct lm_picker *lm_picker_create(struct lm_strings *strings, const char *const *names,
				   size_t count);

/* Accepts NULL. */
void lm_picker_destroy(struct lm_picker *picker);

/* Picks from arguments that were listed. */
void lm_picker_take(struct lm_picker *picker, const struct lm_arg_list *list);

/* LM_NONE for a name that was not chosen. */
static inline uint32_t lm_picker_position(struct lm_picker *picker, struct lm_span name)
{
	return lm_map_get(&picker->positions, lm_interner_get(&picker->interner, name), 0);
}

static inline void lm_picker_put(struct lm_picker *picker, uint32_t position, bool is_text,
				 int64_t value)
{
	uint64_t bit = (uint64_t)1 << position;
	picker->numbers = is_text ? picker->numbers & ~bit : picker->numbers | bit;
	picker->texts = is_text ? picker->texts | bit : picker->texts & ~bit;
	picker->values[position] = value;
}

static inline int64_t lm_picked_number(const struct lm_picker *picker, uint32_t position,
				       int64_t otherwise)
{
	return picker->numbers >> position & 1 ? picker->values[position] : otherwise;
}

static inline lm_str lm_picked_text(const struct lm_picker *picker, uint32_t position)
{
	return picker->texts >> position & 1 ? (lm_str)picker->values[position] : LM_STR_NULL;
}

#endif

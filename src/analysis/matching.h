/* matching.h - which entries of several lists are about the same thing.
 *
 * The lists are the rows of each repeat, or of each side of a comparison. Entries match by their
 * identity; those of one list that share it match the others' in order. Names carry numbers that
 * differ from run to run ("binder:812_3"), so what some list still lacks then matches by family,
 * unless a list has two candidates.
 */
#ifndef LM_MATCHING_H
#define LM_MATCHING_H

#include "base/strings.h"
#include "base/vec.h"
#include "wire/buf.h"

struct lm_matched {
	lm_str identity, family;
	uint32_t list;
	bool is_minor;	/* does not stand in the way of a match by family between others */
	uint32_t match; /* the place of the first entry that is about the same thing */
};

/* Zero it but for `temp_prefix`. Running out of memory shows in lm_matching_run(). */
struct lm_matching {
	const char *temp_prefix; /* see family.h */
	LM_VEC(struct lm_matched) entries;
	struct lm_strings *keys;
	struct lm_buf identity, family;
	bool failed;
};

void lm_matching_deinit(struct lm_matching *matching);

/* Each of these gives one more part of the next entry's identity. The family is that of `name`, or
 * with NULL the text itself. NaN is an absent value. */
void lm_matching_text(struct lm_matching *matching, const char *text, const char *name);
void lm_matching_number(struct lm_matching *matching, double number);

/* Ends the entry. Lists are numbered from 0. */
void lm_matching_add(struct lm_matching *matching, size_t list, bool is_minor);

/* Sets each entry's `match`. False when out of memory. */
bool lm_matching_run(struct lm_matching *matching, size_t lists);

#endif

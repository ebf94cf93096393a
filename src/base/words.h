/* words.h - short lists of names, written where they are used. */
#ifndef LM_WORDS_H
#define LM_WORDS_H

#include "wire/span.h"

/* A list that ends with NULL. */
#define LM_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static inline bool lm_span_fits_any(struct lm_span text, const char *const *words,
				    bool (*fits)(struct lm_span text, const char *word))
{
	while (*words && !fits(text, *words))
		words++;
	return *words;
}

static inline bool lm_span_holds(struct lm_span text, const char *word)
{
	return lm_span_find(text, word);
}

/* Each takes a span and a list. */
#define lm_span_is_any(...) lm_span_fits_any(__VA_ARGS__, lm_span_is)
#define lm_span_starts_any(...) lm_span_fits_any(__VA_ARGS__, lm_span_starts)
#define lm_span_ends_any(...) lm_span_fits_any(__VA_ARGS__, lm_span_ends)
#define lm_span_holds_any(...) lm_span_fits_any(__VA_ARGS__, lm_span_holds)

/* The ending of a regular noun. */
static inline const char *lm_plural(double count)
{
	return count == 1 ? "" : "s";
}

#endif

/* words.h - short lists of names, written where they are used. */
#ifndef LM_SOURCE_WORDS_H
#define LM_SOURCE_WORDS_H

#include "wire/span.h"

/* A list that ends with NULL. */
#define LM_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static inline bool lm_span_starts_any(struct lm_span text, const char *const *words)
{
	while (*words && !lm_span_starts(text, *words))
		words++;
	return *words;
}

static inline bool lm_span_holds_any(struct lm_span text, const char *const *words)
{
	while (*words && !lm_span_find(text, *words))
		words++;
	return *words;
}

#endif

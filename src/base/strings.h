/* strings.h - every distinct string once, known by a small number.
 *
 * Any thread may intern and look up at any time; text never moves. Because threads race, the
 * numbers differ between runs: compare them for equality, and never let their order reach output.
 *
 * Running out of memory is sticky. Interning then returns LM_STR_NULL, and whoever drives the
 * work asks lm_strings_failed() at its end.
 */
#ifndef LM_STRINGS_H
#define LM_STRINGS_H

#include "base/error.h"
#include "wire/load.h"

typedef uint32_t lm_str;

/* SQL's NULL, which differs from the empty string. */
#define LM_STR_NULL 0u

struct lm_strings;

/* NULL when out of memory. */
struct lm_strings *lm_strings_create(void);
void lm_strings_destroy(struct lm_strings *strings);

/* An absent span gives LM_STR_NULL. */
lm_str lm_intern(struct lm_strings *strings, struct lm_span text);
lm_str lm_intern_text(struct lm_strings *strings, const char *text);
lm_str lm_intern_printf(struct lm_strings *strings, const char *format, ...) LM_PRINTF(2);

/* The number of a string that was interned, or LM_STR_NULL. */
lm_str lm_strings_find(struct lm_strings *strings, struct lm_span text);

/* The text is followed by a NUL. LM_STR_NULL gives an absent span, or NULL. */
struct lm_span lm_str_span(const struct lm_strings *strings, lm_str id);
const char *lm_str_text(const struct lm_strings *strings, lm_str id);

/* One more than the largest number so far, for arrays indexed by lm_str. */
uint32_t lm_strings_count(struct lm_strings *strings);

bool lm_strings_failed(struct lm_strings *strings);

/* One thread's memory of recent strings, which answers most calls without the pool's lock. */
struct lm_interner {
	struct lm_strings *strings;
	struct lm_interner_slot {
		/* Up to 16 bytes, the two words hold the text; else its hash and its address. */
		uint64_t first;
		union {
			uint64_t last;
			const char *at;
		};
		uint32_t size;
		lm_str id;
	} slots[4096];
};

void lm_interner_init(struct lm_interner *interner, struct lm_strings *strings);
lm_str lm_interner_get(struct lm_interner *interner, struct lm_span text);

uint64_t lm_hash_bytes(struct lm_span bytes);

#endif

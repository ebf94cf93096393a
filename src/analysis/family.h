/* family.h - names that differ only in their numbers, taken as one.
 *
 * "0x" and the hexadecimal digits after it become "0x#", and any other run of digits "#". Two
 * kinds of name stay whole, because their numbers tell them apart: temporary markers and
 * composables.
 */
#ifndef LM_FAMILY_H
#define LM_FAMILY_H

#include "wire/buf.h"

/* Appends the family of a name. `temp_prefix` opens the names of temporary markers. */
void lm_family(struct lm_buf *out, struct lm_span name, const char *temp_prefix);

/* Whether the name has the form "com.ex.Home (Home.kt:41)". */
bool lm_is_composable(struct lm_span name);

#endif

/* packed.h - reading Android's packed relocations, the format that begins "APS2".
 *
 * All numbers are signed LEB128. Relocations come in groups, whose header holds whatever their
 * members share. Addends are skipped, as no GOT slot needs one.
 */
#ifndef LM_SDK_PACKED_H
#define LM_SDK_PACKED_H

#include "wire/span.h"

struct lm_packed {
	uintptr_t offset, info; /* of the latest relocation */

	struct lm_span rest; /* absent once it has run out */
	uintptr_t left, left_in_group, group_flags, group_step;
};

struct lm_packed lm_packed_open(struct lm_span table);

/* False after the last relocation, and where the table is malformed or cut off. */
bool lm_packed_next(struct lm_packed *packed);

#endif

/* addresses.h - what the kernel's addresses in events stand for: functions and constant strings.
 *
 * Each table is read when it is first needed, as kallsyms is megabytes and most recordings have no
 * use for it. What cannot be read leaves addresses as numbers. A zeroed struct knows none.
 */
#ifndef LM_ADDRESSES_H
#define LM_ADDRESSES_H

#include "base/sort.h"
#include "base/vec.h"
#include "wire/buf.h"

struct lm_address_table {
	const char *folder, *name; /* of the file that is yet to be read; borrowed */
	struct lm_buf text;
	LM_VEC(struct lm_keyed) entries; /* by address; each value is an offset in `text` */
};

struct lm_addresses {
	struct lm_address_table functions, strings;
};

void lm_addresses_init(struct lm_addresses *addresses, const char *tracefs);
void lm_addresses_deinit(struct lm_addresses *addresses);

/* Both are absent if unknown, and otherwise last as long as the tables. */
struct lm_span lm_addresses_function(struct lm_addresses *addresses, uint64_t address);
struct lm_span lm_addresses_string(struct lm_addresses *addresses, uint64_t address);

#endif

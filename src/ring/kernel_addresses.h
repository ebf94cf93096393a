/* addresses.h - what the kernel's addresses in events stand for: functions and constant strings.
 *
 * Each table is indexed when it is first needed, as kallsyms is megabytes and most recordings have
 * no use for it. What cannot be read leaves addresses as numbers. A zeroed struct knows none.
 */
#ifndef LM_ADDRESSES_H
#define LM_ADDRESSES_H

#include <limits.h>

#include "base/sort.h"
#include "base/vec.h"
#include "wire/buf.h"

/* Give it either a path or a text, which is borrowed. */
struct lm_address_table {
	char path[PATH_MAX];
	struct lm_span text;

	bool is_indexed, failed; /* for lack of memory */
	struct lm_buf file;
	LM_VEC(struct lm_keyed) entries; /* by address; each value is an offset in `text` */
};

struct lm_addresses {
	struct lm_address_table functions, strings; /* kallsyms and printk_formats */
};

void lm_addresses_deinit(struct lm_addresses *addresses);

/* Both are absent if unknown, and otherwise last as long as the tables. */
struct lm_span lm_addresses_function(struct lm_addresses *addresses, uint64_t address);
struct lm_span lm_addresses_string(struct lm_addresses *addresses, uint64_t address);

#endif

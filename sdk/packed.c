#include "packed.h"

#include <limits.h>

enum {
	SHARES_INFO = 1,
	SHARES_STEP = 2,
	SHARES_ADDEND = 4,
	HAS_ADDENDS = 8,
};

static uintptr_t take_number(struct lm_packed *packed)
{
	const size_t width = sizeof(uintptr_t) * CHAR_BIT;
	uintptr_t value = 0;
	for (size_t shift = 0; packed->rest.size;) {
		unsigned char byte = (unsigned char)*packed->rest.at;
		packed->rest = lm_span_after(packed->rest, 1);
		if (shift < width)
			value |= (uintptr_t)(byte & 0x7f) << shift;
		shift += 7;
		if (!(byte & 0x80))
			return byte & 0x40 && shift < width ? value | UINTPTR_MAX << shift : value;
	}
	packed->rest.at = NULL;
	return 0;
}

struct lm_packed lm_packed_open(struct lm_span table)
{
	struct lm_packed packed = { 0 };
	if (lm_span_skip(&table, "APS2")) {
		packed.rest = table;
		packed.left = take_number(&packed);
		packed.offset = take_number(&packed);
	}
	return packed;
}

static void begin_group(struct lm_packed *packed)
{
	packed->left_in_group = take_number(packed);
	packed->group_flags = take_number(packed);
	if (packed->group_flags & SHARES_STEP)
		packed->group_step = take_number(packed);
	if (packed->group_flags & SHARES_INFO)
		packed->info = take_number(packed);
	if (packed->group_flags & HAS_ADDENDS && packed->group_flags & SHARES_ADDEND)
		take_number(packed);
}

bool lm_packed_next(struct lm_packed *packed)
{
	while (packed->left && !packed->left_in_group && packed->rest.at)
		begin_group(packed);
	if (!packed->left || !packed->rest.at)
		return false;
	packed->left--;
	packed->left_in_group--;
	uintptr_t flags = packed->group_flags;
	packed->offset += flags & SHARES_STEP ? packed->group_step : take_number(packed);
	if (!(flags & SHARES_INFO))
		packed->info = take_number(packed);
	if (flags & HAS_ADDENDS && !(flags & SHARES_ADDEND))
		take_number(packed);
	return packed->rest.at;
}

/* code_address.h - the name that a traced function has until it is symbolized.
 *
 *	libgame.so+0x1139 (/data/app/lib/libgame.so, BuildId: 6f3a09c1)
 *
 * The offset is the address in the module's file: that in memory less the load bias. The name
 * says all that a symbolizer needs, so it survives any format, cut, merge and flight recorder.
 */
#ifndef LM_CODE_ADDRESS_H
#define LM_CODE_ADDRESS_H

#include "wire/span.h"

#define LM_BUILD_ID_LABEL ", BuildId: "
#define LM_NO_BUILD_ID "none"

/* Takes the file's name, the offset as an unsigned long long, the path and the build id. */
#define LM_CODE_ADDRESS_FORMAT "%s+0x%llx (%s" LM_BUILD_ID_LABEL "%s)"

/* Longer ids are compared by this many bytes. */
#define LM_LONGEST_BUILD_ID 32

struct lm_build_id {
	char text[2 * LM_LONGEST_BUILD_ID + 1];
};

/* Hexadecimal, or LM_NO_BUILD_ID for no bytes. */
static inline struct lm_build_id lm_build_id_of(struct lm_span bytes)
{
	static const char digits[] = "0123456789abcdef";
	if (!bytes.size)
		return (struct lm_build_id){ LM_NO_BUILD_ID };
	struct lm_build_id id = { { 0 } };
	for (size_t i = 0; i < bytes.size && i < LM_LONGEST_BUILD_ID; i++) {
		id.text[2 * i] = digits[(unsigned char)bytes.at[i] >> 4];
		id.text[2 * i + 1] = digits[bytes.at[i] & 0xf];
	}
	return id;
}

struct lm_code_address {
	struct lm_span short_name; /* libgame.so+0x1139 */
	struct lm_span path, build_id;
	uint64_t offset;
};

bool lm_code_address_parse(struct lm_span name, struct lm_code_address *ret);

#endif

/* unpack.h - what the containers share: writing a file out within the limits. */
#ifndef LM_UNPACK_H
#define LM_UNPACK_H

#include "read/container/container.h"
#include "read/container/inflate.h"

/* A file being unpacked. */
struct lm_unpacking {
	struct lm_unpacker *unpacker;
	const char *name;
	struct lm_staging *staging;
	uint64_t size;
	bool is_cut;
};

int lm_unpacking_begin(struct lm_unpacking *file, struct lm_unpacker *unpacker, const char *name,
		       struct lm_error *err);

/* Fails if a file of `size` bytes, made from `packed_size`, is past a limit. */
int lm_unpacking_check(const struct lm_unpacking *file, uint64_t size, uint64_t packed_size,
		       struct lm_error *err);

/* `packed_size` is how many bytes the file so far, this piece included, was made from. */
int lm_unpacking_write(struct lm_unpacking *file, struct lm_span piece, uint64_t packed_size,
		       struct lm_error *err);

/* Writes what a stream inside `input` inflates to, and moves *stream past it. After a cut or a
 * fault, which it counts, nothing is left of *stream. */
int lm_unpacking_inflate(struct lm_unpacking *file, const struct lm_input *input,
			 enum lm_codec codec, struct lm_span *stream, struct lm_error *err);

/* Notes that the file's end is missing: after a cut, or behind this many damaged bytes. */
void lm_unpacking_lose(struct lm_unpacking *file, uint64_t damaged_bytes);

/* Hands the file over if `rc`, the result of the work so far, is 0. Else drops it and returns rc.
 */
int lm_unpacking_end(struct lm_unpacking *file, int rc, struct lm_error *err);

#endif

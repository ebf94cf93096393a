/* container.h - the files inside a compressed stream or an archive.
 *
 * A container hands over each file that it holds as an input. One that is cut short or damaged
 * hands over what it can and counts the loss in the source's stats.
 */
#ifndef LM_CONTAINER_H
#define LM_CONTAINER_H

#include "read/source.h"

/* Shared by all containers of one source, so that the limits hold for their sum. */
struct lm_unpacker {
	struct lm_source *source;
	uint64_t packed_size; /* of the outermost file */
	uint64_t unpacked_size;
	bool trusts_size; /* the user chose --max-size, which is then the only limit on size */
	/* Paths in the outermost archive: the only file to hand over, or NULL for all; and the one
	 * that is being handed over, or NULL. */
	const char *wanted, *member;
	/* Takes a file, even when it fails. `is_cut` says that the file's end is missing. */
	int (*take)(struct lm_unpacker *unpacker, struct lm_input *file, bool is_cut,
		    struct lm_error *err);
};

typedef int lm_unpack_fn(struct lm_unpacker *unpacker, const struct lm_input *input,
			 struct lm_error *err);

/* These hold one file, and fail with LM_EFOREIGN if it is no trace. */
lm_unpack_fn lm_unpack_compressed, lm_unpack_filtered, lm_unpack_atrace_z, lm_unpack_text;

/* These pass over files that are no traces, and fail with LM_EFOREIGN only if none is. */
lm_unpack_fn lm_unpack_tar, lm_unpack_zip;

/* Whether the bytes are an archive, perhaps a compressed one. Little of them is unpacked. */
bool lm_holds_archive(struct lm_span bytes);

bool lm_tar_detect(struct lm_span bytes);
bool lm_atrace_z_detect(struct lm_span bytes);

#endif

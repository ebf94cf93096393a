/* inflate.h - undoing zlib, gzip and zstd.
 *
 * The codec is told from the first bytes, and members or frames that follow one another are one
 * stream. Whatever came before a cut or a fault is still given. Nothing is shared between calls,
 * so any thread may use these.
 */
#ifndef LM_INFLATE_H
#define LM_INFLATE_H

#include "wire/buf.h"

enum lm_codec {
	LM_CODEC_NONE,
	LM_CODEC_ZLIB,
	LM_CODEC_GZIP,
	LM_CODEC_ZSTD,
};

enum lm_inflate_result {
	LM_INFLATE_DONE,
	LM_INFLATE_CUT, /* the bytes end before the stream does */
	LM_INFLATE_CORRUPT,
	LM_INFLATE_TOO_LARGE,
	LM_INFLATE_NO_MEMORY,
};

enum lm_codec lm_codec_detect(struct lm_span bytes);

/* Appends what `stream` unpacks to, but no more than `limit` bytes. */
enum lm_inflate_result lm_inflate(struct lm_span stream, size_t limit, struct lm_buf *out);

/* Takes the next piece of output, for which the stream has been read up to `reached`. False ends
 * the work with LM_INFLATE_TOO_LARGE. */
typedef bool lm_inflated_fn(void *context, struct lm_span piece, const char *reached);

/* For streams of any size. Leaves *stream at the first byte that was not used. With several
 * threads, `take` is called from any, one call after another. */
enum lm_inflate_result lm_inflate_pieces(enum lm_codec codec, struct lm_span *stream,
					 unsigned threads, lm_inflated_fn *take, void *context);

#endif

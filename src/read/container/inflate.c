#include "read/container/inflate.h"

#include <libdeflate.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define PIECE ((size_t)256 << 10)

/* libdeflate is about three times as fast as zlib, but needs room for all of its output at once
 * and gives nothing from a damaged stream. zlib takes over in both cases. */
#define MOST_AT_ONCE ((size_t)96 << 20)

/* What `zstd --long=31` asks for. Only the part that the output fills is ever touched. */
#define ZSTD_WIDEST_WINDOW_LOG (sizeof(size_t) > 4 ? 31 : 30)

struct job {
	enum lm_codec codec;
	struct lm_span rest;
	lm_inflated_fn *take;
	void *context;
	char *piece;
};

enum lm_codec lm_codec_detect(struct lm_span bytes)
{
	if (bytes.size < 2)
		return LM_CODEC_NONE;
	const unsigned char *at = (const unsigned char *)bytes.at;
	if (lm_span_starts(bytes, "\x1f\x8b"))
		return LM_CODEC_GZIP;
	bool is_skippable_frame =
		at[0] >> 4 == 5 && lm_span_starts(lm_span_after(bytes, 1), "\x2a\x4d\x18");
	if (is_skippable_frame || lm_span_starts(bytes, "\x28\xb5\x2f\xfd"))
		return LM_CODEC_ZSTD;
	bool has_zlib_header =
		(at[0] & 0x8f) == 8 && !(at[1] & 0x20) && !((at[0] << 8 | at[1]) % 31);
	return has_zlib_header ? LM_CODEC_ZLIB : LM_CODEC_NONE;
}

static bool give(struct job *job, size_t used, struct lm_span piece)
{
	job->rest = lm_span_after(job->rest, used);
	return !piece.size || job->take(job->context, piece, job->rest.at);
}

static bool has_another_member(const struct job *job)
{
	return job->codec != LM_CODEC_DEFLATE && lm_codec_detect(job->rest) == job->codec;
}

static enum lm_inflate_result run_zlib(struct job *job, z_stream *z)
{
	for (;;) {
		uInt offered = (uInt)LM_MIN(job->rest.size, PIECE);
		z->next_in = (const Bytef *)job->rest.at;
		z->avail_in = offered;
		z->next_out = (Bytef *)job->piece;
		z->avail_out = PIECE;
		int status = inflate(z, Z_NO_FLUSH);
		if (!give(job, offered - z->avail_in,
			  (struct lm_span){ job->piece, PIECE - z->avail_out }))
			return LM_INFLATE_TOO_LARGE;
		if (status == Z_STREAM_END && !has_another_member(job))
			return LM_INFLATE_DONE;
		if (status == Z_STREAM_END)
			inflateReset(z);
		else if (status == Z_BUF_ERROR)
			return LM_INFLATE_CUT;
		else if (status != Z_OK)
			return status == Z_MEM_ERROR ? LM_INFLATE_NO_MEMORY : LM_INFLATE_CORRUPT;
	}
}

static enum lm_inflate_result inflate_with_zlib(struct job *job)
{
	int window = job->codec == LM_CODEC_DEFLATE ? -MAX_WBITS
		     : job->codec == LM_CODEC_GZIP  ? MAX_WBITS + 16
						    : MAX_WBITS;
	z_stream z = { 0 };
	if (inflateInit2(&z, window) != Z_OK)
		return LM_INFLATE_NO_MEMORY;
	enum lm_inflate_result result = run_zlib(job, &z);
	inflateEnd(&z);
	return result;
}

static enum lm_inflate_result run_zstd(struct job *job, ZSTD_DCtx *zstd)
{
	for (;;) {
		/* A fault voids the whole call, so a call is offered little at a time. */
		ZSTD_inBuffer in = { job->rest.at, LM_MIN(job->rest.size, PIECE / 16), 0 };
		ZSTD_outBuffer out = { job->piece, PIECE, 0 };
		size_t status = ZSTD_decompressStream(zstd, &out, &in);
		if (ZSTD_isError(status))
			return ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation
				       ? LM_INFLATE_NO_MEMORY
				       : LM_INFLATE_CORRUPT;
		if (!give(job, in.pos, (struct lm_span){ job->piece, out.pos }))
			return LM_INFLATE_TOO_LARGE;
		if (!status && !has_another_member(job))
			return LM_INFLATE_DONE;
		if (status && !job->rest.size && out.pos < out.size)
			return LM_INFLATE_CUT;
	}
}

static enum lm_inflate_result inflate_with_zstd(struct job *job)
{
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	if (!zstd)
		return LM_INFLATE_NO_MEMORY;
	ZSTD_DCtx_setParameter(zstd, ZSTD_d_windowLogMax, ZSTD_WIDEST_WINDOW_LOG);
	enum lm_inflate_result result = run_zstd(job, zstd);
	ZSTD_freeDCtx(zstd);
	return result;
}

/* A gzip file ends with the size of its last member. Traces seldom shrink more than 12 times. */
static size_t likely_size(const struct job *job)
{
	if (job->codec != LM_CODEC_GZIP || job->rest.size < 4)
		return job->rest.size * 12 + PIECE;
	const unsigned char *end = (const unsigned char *)lm_span_end(job->rest);
	return (size_t)end[-1] << 24 | (size_t)end[-2] << 16 | (size_t)end[-3] << 8 | end[-4];
}

/* Tries the first member. False, with nothing done, if zlib has to do it. */
static bool inflate_at_once(struct job *job, enum lm_inflate_result *ret)
{
	size_t room = likely_size(job), used, size;
	if (job->rest.size > MOST_AT_ONCE || room > MOST_AT_ONCE)
		return false;
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	char *out = malloc(room + 1);
	bool is_done = decompressor && out &&
		       (job->codec == LM_CODEC_GZIP   ? libdeflate_gzip_decompress_ex
			: job->codec == LM_CODEC_ZLIB ? libdeflate_zlib_decompress_ex
						      : libdeflate_deflate_decompress_ex)(
			       decompressor, job->rest.at, job->rest.size, out, room, &used,
			       &size) == LIBDEFLATE_SUCCESS;
	if (is_done)
		*ret = give(job, used, (struct lm_span){ out, size }) ? LM_INFLATE_DONE
								      : LM_INFLATE_TOO_LARGE;
	free(out);
	libdeflate_free_decompressor(decompressor);
	return is_done;
}

static enum lm_inflate_result run(struct job *job)
{
	enum lm_inflate_result result;
	if (job->codec == LM_CODEC_NONE)
		return job->rest.size < 4 ? LM_INFLATE_CUT : LM_INFLATE_CORRUPT;
	if (job->codec != LM_CODEC_ZSTD && inflate_at_once(job, &result) &&
	    (result != LM_INFLATE_DONE || !has_another_member(job)))
		return result;

	job->piece = malloc(PIECE);
	if (!job->piece)
		return LM_INFLATE_NO_MEMORY;
	result = job->codec == LM_CODEC_ZSTD ? inflate_with_zstd(job) : inflate_with_zlib(job);
	free(job->piece);
	return result;
}

enum lm_inflate_result lm_inflate_pieces(enum lm_codec codec, struct lm_span *stream,
					 lm_inflated_fn *take, void *context)
{
	struct job job = { .codec = codec, .rest = *stream, .take = take, .context = context };
	enum lm_inflate_result result = run(&job);
	*stream = job.rest;
	return result;
}

struct appender {
	struct lm_buf *out;
	size_t room;
};

static bool append(void *context, struct lm_span piece, const char *reached)
{
	(void)reached;
	struct appender *appender = context;
	if (piece.size > appender->room)
		return false;
	appender->room -= piece.size;
	lm_buf_append(appender->out, piece);
	return !appender->out->failed;
}

enum lm_inflate_result lm_inflate(struct lm_span stream, size_t limit, struct lm_buf *out)
{
	struct appender appender = { out, limit };
	enum lm_inflate_result result =
		lm_inflate_pieces(lm_codec_detect(stream), &stream, append, &appender);
	return out->failed ? LM_INFLATE_NO_MEMORY : result;
}

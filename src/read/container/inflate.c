#include "read/container/inflate.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define PIECE ((size_t)256 << 10)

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
	return lm_codec_detect(job->rest) == job->codec;
}

static enum lm_inflate_result inflate_member(struct job *job, struct inflate_state *state)
{
	isal_inflate_init(state);
	state->crc_flag = job->codec == LM_CODEC_GZIP ? ISAL_GZIP : ISAL_ZLIB;
	for (;;) {
		state->next_in = (uint8_t *)job->rest.at;
		state->avail_in = (uint32_t)LM_MIN(job->rest.size, INT32_MAX);
		state->next_out = (uint8_t *)job->piece;
		state->avail_out = PIECE;
		int status = isal_inflate(state);
		/* After a bad code, avail_in may be too low, or even wrap; next_in is right. */
		if (!give(job, (size_t)((const char *)state->next_in - job->rest.at),
			  (struct lm_span){ job->piece, PIECE - state->avail_out }))
			return LM_INFLATE_TOO_LARGE;
		if (status != ISAL_DECOMP_OK)
			return LM_INFLATE_CORRUPT;
		if (state->block_state == ISAL_BLOCK_FINISH)
			return LM_INFLATE_DONE;
		if (!job->rest.size && state->avail_out)
			return LM_INFLATE_CUT;
	}
}

static enum lm_inflate_result inflate_with_isal(struct job *job)
{
	struct inflate_state *state = malloc(sizeof(*state));
	enum lm_inflate_result result = state ? inflate_member(job, state) : LM_INFLATE_NO_MEMORY;
	while (result == LM_INFLATE_DONE && has_another_member(job))
		result = inflate_member(job, state);
	free(state);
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

static enum lm_inflate_result run(struct job *job)
{
	if (job->codec == LM_CODEC_NONE)
		return job->rest.size < 4 ? LM_INFLATE_CUT : LM_INFLATE_CORRUPT;
	job->piece = malloc(PIECE);
	if (!job->piece)
		return LM_INFLATE_NO_MEMORY;
	enum lm_inflate_result result =
		job->codec == LM_CODEC_ZSTD ? inflate_with_zstd(job) : inflate_with_isal(job);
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

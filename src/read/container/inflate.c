#include "read/container/inflate.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/parallel.h"

#define PIECE ((size_t)256 << 10)
/* Two threads take turns: one gives a piece away while the other inflates the next. A turn is
 * long, since the stream stands still while a thread wakes. */
#define PIECE_OF_A_TURN ((size_t)1 << 20)

/* What `zstd --long=31` asks for. Only the part that the output fills is ever touched. */
#define ZSTD_WIDEST_WINDOW_LOG (sizeof(size_t) > 4 ? 31 : 30)

struct inflate_job {
	enum lm_codec codec;
	struct lm_span rest;
	struct inflate_state *isal;
	ZSTD_DCtx *zstd;
	enum lm_inflate_result result;
	bool is_over;

	lm_inflated_fn *take;
	void *context;
	bool is_refused;
	size_t piece_size;
	struct inflated_piece {
		char *at;
		size_t size;
		const char *reached;
	} pieces[2];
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

static bool has_another_member(const struct inflate_job *job)
{
	return lm_codec_detect(job->rest) == job->codec;
}

static void end(struct inflate_job *job, enum lm_inflate_result result)
{
	job->result = result;
	job->is_over = true;
}

static void begin_member(struct inflate_job *job)
{
	isal_inflate_init(job->isal);
	job->isal->crc_flag = job->codec == LM_CODEC_GZIP ? ISAL_GZIP : ISAL_ZLIB;
}

static void step_isal(struct inflate_job *job, struct inflated_piece *piece)
{
	struct inflate_state *state = job->isal;
	state->next_in = (uint8_t *)job->rest.at;
	state->avail_in = (uint32_t)LM_MIN(job->rest.size, INT32_MAX);
	state->next_out = (uint8_t *)piece->at + piece->size;
	state->avail_out = (uint32_t)(job->piece_size - piece->size);
	int status = isal_inflate(state);
	piece->size = job->piece_size - state->avail_out;
	/* After a bad code, avail_in may be too low, or even wrap; next_in is right. */
	job->rest = lm_span_after(job->rest, (size_t)((const char *)state->next_in - job->rest.at));
	bool is_finished = state->block_state == ISAL_BLOCK_FINISH;
	if (status != ISAL_DECOMP_OK)
		end(job, LM_INFLATE_CORRUPT);
	else if (is_finished && has_another_member(job))
		begin_member(job);
	else if (is_finished || (!job->rest.size && state->avail_out))
		end(job, is_finished ? LM_INFLATE_DONE : LM_INFLATE_CUT);
}

static void step_zstd(struct inflate_job *job, struct inflated_piece *piece)
{
	/* A fault voids the whole call, so a call is offered little at a time. */
	ZSTD_inBuffer in = { job->rest.at, LM_MIN(job->rest.size, PIECE / 16), 0 };
	ZSTD_outBuffer out = { piece->at, job->piece_size, piece->size };
	size_t status = ZSTD_decompressStream(job->zstd, &out, &in);
	if (ZSTD_isError(status)) {
		end(job, ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation
				 ? LM_INFLATE_NO_MEMORY
				 : LM_INFLATE_CORRUPT);
		return;
	}
	piece->size = out.pos;
	job->rest = lm_span_after(job->rest, in.pos);
	if (status ? !job->rest.size && out.pos < out.size : !has_another_member(job))
		end(job, status ? LM_INFLATE_CUT : LM_INFLATE_DONE);
}

static bool inflate_piece(void *context, unsigned worker)
{
	struct inflate_job *job = context;
	struct inflated_piece *piece = &job->pieces[worker];
	piece->size = 0;
	while (!job->is_over && piece->size < job->piece_size)
		(job->zstd ? step_zstd : step_isal)(job, piece);
	piece->reached = job->rest.at;
	return piece->size;
}

static bool give_piece(void *context, unsigned worker)
{
	struct inflate_job *job = context;
	const struct inflated_piece *piece = &job->pieces[worker];
	job->is_refused = !job->take(job->context, (struct lm_span){ piece->at, piece->size },
				     piece->reached);
	return !job->is_refused;
}

enum lm_inflate_result lm_inflate_pieces(enum lm_codec codec, struct lm_span *stream,
					 unsigned threads, lm_inflated_fn *take, void *context)
{
	static const struct lm_pipeline stages = { inflate_piece, .commit = give_piece };
	if (codec == LM_CODEC_NONE)
		return stream->size < 4 ? LM_INFLATE_CUT : LM_INFLATE_CORRUPT;
	unsigned workers = threads > 1 && stream->size > PIECE_OF_A_TURN ? 2 : 1;
	struct inflate_job job = { codec,
				   *stream,
				   .result = LM_INFLATE_NO_MEMORY,
				   .take = take,
				   .context = context,
				   .piece_size = workers > 1 ? PIECE_OF_A_TURN : PIECE };
	if (codec == LM_CODEC_ZSTD && (job.zstd = ZSTD_createDCtx()))
		ZSTD_DCtx_setParameter(job.zstd, ZSTD_d_windowLogMax, ZSTD_WIDEST_WINDOW_LOG);
	else if (codec != LM_CODEC_ZSTD && (job.isal = malloc(sizeof(*job.isal))))
		begin_member(&job);
	char *room = malloc(workers * job.piece_size);
	for (unsigned i = 0; room && i < workers; i++)
		job.pieces[i].at = room + i * job.piece_size;
	if (room && (job.zstd || job.isal))
		lm_parallel_pipeline(&stages, workers, &job);
	free(room);
	free(job.isal);
	ZSTD_freeDCtx(job.zstd);
	*stream = job.rest;
	return job.is_refused ? LM_INFLATE_TOO_LARGE : job.result;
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
		lm_inflate_pieces(lm_codec_detect(stream), &stream, 1, append, &appender);
	return out->failed ? LM_INFLATE_NO_MEMORY : result;
}

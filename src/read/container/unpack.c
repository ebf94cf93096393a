#include "read/container/unpack.h"

#include <inttypes.h>

#include "read/detect.h"

/* Real traces shrink 5 to 30 times. Small files may expand as they like. */
#define MOST_EXPANSION 200
#define ANY_EXPANSION_UP_TO ((uint64_t)256 << 20)

int lm_unpacking_begin(struct lm_unpacking *file, struct lm_unpacker *unpacker, const char *name,
		       struct lm_error *err)
{
	*file = (struct lm_unpacking){ .unpacker = unpacker, .name = name };
	int rc = lm_staging_create(name, UINT64_MAX, err, &file->staging);
	if (!rc)
		lm_staging_screen(file->staging, lm_screen_foreign);
	return rc;
}

static bool is_bomb(uint64_t size, uint64_t packed_size)
{
	return size > ANY_EXPANSION_UP_TO && size / MOST_EXPANSION > packed_size;
}

int lm_unpacking_check(const struct lm_unpacking *file, uint64_t size, uint64_t packed_size,
		       struct lm_error *err)
{
	const struct lm_unpacker *unpacker = file->unpacker;
	uint64_t others = unpacker->unpacked_size - file->size;
	uint64_t max_size = unpacker->source->options.max_size;
	if (size > max_size - others)
		return lm_fail(err, LM_EINPUT,
			       "%s: unpacks to more than the limit of %" PRIu64
			       " bytes; raise it with --max-size",
			       file->name, max_size);
	if (!unpacker->trusts_size &&
	    (is_bomb(size, packed_size) || is_bomb(others + size, unpacker->packed_size)))
		return lm_fail(err, LM_EINPUT,
			       "%s: unpacks to more than the limit of %d times its size, like a "
			       "decompression bomb; if you trust it, give --max-size",
			       file->name, MOST_EXPANSION);
	return 0;
}

int lm_unpacking_write(struct lm_unpacking *file, struct lm_span piece, uint64_t packed_size,
		       struct lm_error *err)
{
	int rc = lm_unpacking_check(file, file->size + piece.size, packed_size, err);
	if (rc)
		return rc;
	file->size += piece.size;
	file->unpacker->unpacked_size += piece.size;
	return lm_staging_write(file->staging, piece, err);
}

void lm_unpacking_lose(struct lm_unpacking *file, uint64_t damaged_bytes)
{
	struct lm_stats *stats = &file->unpacker->source->stats;
	file->is_cut = true;
	if (damaged_bytes)
		lm_stats_add(stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX, (int64_t)damaged_bytes);
	else
		lm_stats_count(stats, LM_STAT_TRUNCATED);
}

struct inflation {
	struct lm_unpacking *file;
	const struct lm_input *input;
	struct lm_span stream;
	const char *kept; /* the stream's pages before this were given back */
	struct lm_error *err;
	int rc;
};

static bool write_inflated(void *context, struct lm_span piece, const char *reached)
{
	struct inflation *inflation = context;
	size_t used = (size_t)(reached - inflation->stream.at);
	if (reached - inflation->kept >= 1 << 20) {
		lm_input_release(inflation->input, lm_span_between(inflation->kept, reached));
		inflation->kept = reached;
		lm_source_progress(inflation->file->unpacker->source,
				   (double)used / (double)inflation->stream.size);
	}
	inflation->rc = lm_unpacking_write(inflation->file, piece, used, inflation->err);
	return !inflation->rc;
}

int lm_unpacking_inflate(struct lm_unpacking *file, const struct lm_input *input,
			 enum lm_codec codec, struct lm_span *stream, struct lm_error *err)
{
	struct inflation inflation = { file, input, *stream, stream->at, err, 0 };
	enum lm_inflate_result result = lm_inflate_pieces(
		codec, stream, file->unpacker->source->options.threads, write_inflated, &inflation);
	lm_input_release(input, lm_span_between(inflation.kept, stream->at));
	if (inflation.rc || result == LM_INFLATE_DONE)
		return inflation.rc;
	if (result == LM_INFLATE_NO_MEMORY)
		return lm_fail(err, LM_ENOMEM, "%s: out of memory while unpacking it", file->name);
	lm_unpacking_lose(file, result == LM_INFLATE_CUT ? 0 : LM_MAX(stream->size, 1));
	*stream = lm_span_after(*stream, stream->size);
	return 0;
}

int lm_unpacking_end(struct lm_unpacking *file, int rc, struct lm_error *err)
{
	struct lm_input *input;
	if (!rc && file->is_cut && !file->size)
		rc = lm_fail(err, LM_EFOREIGN,
			     "%s: is cut short or damaged before any of its content", file->name);
	rc = lm_staging_end(file->staging, rc, err, &input);
	return rc ? rc : file->unpacker->take(file->unpacker, input, file->is_cut, err);
}

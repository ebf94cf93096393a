/* stream.c - containers of one file: gzip, zstd, zlib, the output of `atrace -z`, and text that
 * must be decoded. */
#include "base/text.h"
#include "read/container/unpack.h"

#define STEP ((size_t)256 << 10)

/* How much chatter from adb and atrace may come before "TRACE:". */
#define ATRACE_PREAMBLE 4096

/* Tools pad with zeros and shells add line ends. Anything else might have been data. */
static void count_trailing(struct lm_unpacker *unpacker, struct lm_span rest)
{
	while (rest.size && strchr("\r\n ", *rest.at))
		rest = lm_span_after(rest, 1);
	lm_stats_add(&unpacker->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
		     (int64_t)rest.size);
}

static int unpack_stream(struct lm_unpacker *unpacker, const struct lm_input *input,
			 struct lm_span stream, struct lm_error *err)
{
	enum lm_codec codec = lm_codec_detect(stream);
	struct lm_unpacking file;
	int rc = lm_unpacking_begin(&file, unpacker, lm_input_name(input), err);
	if (!rc)
		rc = lm_unpacking_inflate(&file, input, codec, &stream, err);
	/* Some versions of atrace follow their stream with what an old buffer held. */
	if (!rc && (codec != LM_CODEC_ZLIB || lm_span_find(stream, "TRACE:")))
		count_trailing(unpacker, stream);
	return lm_unpacking_end(&file, rc, err);
}

int lm_unpack_compressed(struct lm_unpacker *unpacker, const struct lm_input *input,
			 struct lm_error *err)
{
	return unpack_stream(unpacker, input, lm_input_bytes(input), err);
}

/* The zlib stream after the line "TRACE:", or an absent span. *returns is how many carriage
 * returns that line ends with. */
static struct lm_span find_atrace_stream(struct lm_span bytes, size_t *returns)
{
	struct lm_span head = { bytes.at, LM_MIN(bytes.size, ATRACE_PREAMBLE) };
	const char *mark = lm_span_find(head, "TRACE:");
	if (!mark)
		return (struct lm_span){ 0 };
	struct lm_span rest = lm_span_between(mark + strlen("TRACE:"), lm_span_end(bytes));
	for (*returns = 0; *returns < 4 && lm_span_skip(&rest, "\r");)
		++*returns;
	bool is_zlib = lm_span_skip(&rest, "\n") && lm_span_starts(rest, "x") &&
		       lm_codec_detect(rest) == LM_CODEC_ZLIB;
	return is_zlib ? rest : (struct lm_span){ 0 };
}

bool lm_atrace_z_detect(struct lm_span bytes)
{
	size_t returns;
	return find_atrace_stream(bytes, &returns).at;
}

/* A terminal on the way puts carriage returns before every line feed, in binary data too. */
static int strip_returns(const struct lm_input *input, struct lm_span stream, size_t returns,
			 struct lm_error *err, struct lm_input **ret)
{
	struct lm_staging *staging = NULL;
	int rc = lm_staging_create(lm_input_name(input), UINT64_MAX, err, &staging);
	while (!rc && stream.at) {
		struct lm_span line = lm_span_split(&stream, '\n');
		for (size_t i = 0; i < returns && lm_span_ends(line, "\r"); i++)
			line.size--;
		rc = lm_staging_write(staging, line, err);
		if (!rc && stream.at)
			rc = lm_staging_write(staging, lm_span_of("\n"), err);
	}
	return lm_staging_end(staging, rc, err, ret);
}

int lm_unpack_atrace_z(struct lm_unpacker *unpacker, const struct lm_input *input,
		       struct lm_error *err)
{
	size_t returns = 0;
	struct lm_span stream = find_atrace_stream(lm_input_bytes(input), &returns);
	if (!returns)
		return unpack_stream(unpacker, input, stream, err);
	struct lm_input *repaired = NULL;
	int rc = strip_returns(input, stream, returns, err, &repaired);
	if (!rc)
		rc = unpack_stream(unpacker, repaired, lm_input_bytes(repaired), err);
	lm_input_destroy(repaired);
	return rc;
}

int lm_unpack_text(struct lm_unpacker *unpacker, const struct lm_input *input, struct lm_error *err)
{
	struct lm_span bytes = lm_input_bytes(input), rest = bytes;
	struct lm_text_decoder decoder = { 0 };
	struct lm_buf piece = { 0 };
	struct lm_unpacking file;
	int rc = lm_unpacking_begin(&file, unpacker, lm_input_name(input), err);
	while (!rc && rest.size) {
		struct lm_span taken = { rest.at, LM_MIN(rest.size, STEP) };
		piece.size = 0;
		taken.size = lm_text_decoder_take(&decoder, taken, &piece);
		if (!taken.size) {
			lm_unpacking_lose(&file, 0);
			break;
		}
		lm_input_release(input, taken);
		rest = lm_span_after(rest, taken.size);
		rc = piece.failed ? lm_fail_memory(err)
				  : lm_unpacking_write(&file, lm_buf_span(&piece), bytes.size, err);
	}
	piece.size = 0;
	lm_text_decoder_finish(&decoder, &piece);
	if (!rc)
		rc = piece.failed ? lm_fail_memory(err)
				  : lm_unpacking_write(&file, lm_buf_span(&piece), bytes.size, err);
	lm_buf_deinit(&piece);
	return lm_unpacking_end(&file, rc, err);
}

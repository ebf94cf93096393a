/* dat_streams.c - finding each CPU's pages in a trace.dat, and unpacking them. */
#include "read/container/inflate.h"
#include "read/tracedat/dat_parser.h"

/* trace-cmd packs ten pages at a time. */
#define LARGEST_CHUNK ((size_t)256 << 20)

bool lm_dat_unpack(struct lm_dat_parser *parser, struct lm_dat_cursor *cursor, size_t limit,
		   struct lm_buf *out)
{
	uint64_t packed_size = lm_dat_number(cursor, 4), size = lm_dat_number(cursor, 4);
	struct lm_span packed = { cursor->rest.at, (size_t)LM_MIN(packed_size, cursor->rest.size) };
	lm_dat_bytes(cursor, packed_size);
	out->size = 0;
	if (size > limit || lm_codec_detect(packed) == LM_CODEC_NONE)
		return false;
	enum lm_inflate_result result = lm_inflate(packed, (size_t)size, out);
	lm_dat_check_memory(parser, result != LM_INFLATE_NO_MEMORY);
	return result == LM_INFLATE_DONE;
}

static void keep_pages(struct lm_dat_parser *parser, struct lm_span pages)
{
	if (!parser->rc)
		parser->rc = lm_staging_write(parser->pages, pages, parser->err);
	parser->pages_size += pages.size;
}

/* The stream ends at a bad chunk, as what follows would not start on a page. */
static void unpack_chunks(struct lm_dat_parser *parser, struct lm_dat_cursor *cursor)
{
	struct lm_buf chunk = { 0 };
	bool is_sound = true;
	for (uint64_t count = lm_dat_number(cursor, 4); count && is_sound && !parser->rc; count--) {
		size_t before = cursor->rest.size;
		is_sound = lm_dat_unpack(parser, cursor, LARGEST_CHUNK, &chunk);
		if (is_sound || !cursor->rest.at)
			keep_pages(parser, lm_buf_span(&chunk));
		else
			lm_stats_add(&parser->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
				     (int64_t)(before - cursor->rest.size));
	}
	lm_buf_deinit(&chunk);
}

/* Moves the cursor past the stream. */
static void add_at(struct lm_dat_parser *parser, struct lm_dat_stream stream, bool is_packed,
		   struct lm_dat_cursor *cursor)
{
	struct lm_span rest = cursor->rest;
	if (stream.cpu >= LM_MOST_CPUS || stream.page_size <= parser->file->layout.data_offset ||
	    parser->claimed > parser->bytes.size) {
		lm_stats_add(&parser->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
			     (int64_t)LM_MAX(LM_MIN(stream.size, rest.size), 1));
		cursor->rest = (struct lm_span){ 0 };
		return;
	}
	size_t unpacked_from = parser->pages_size;
	if (is_packed)
		unpack_chunks(parser, cursor);
	else
		lm_dat_bytes(cursor, stream.size);
	parser->is_cut |= !cursor->rest.at;
	stream.size = rest.size - cursor->rest.size;
	parser->claimed += stream.size;
	if (parser->pages) {
		if (!is_packed)
			keep_pages(parser, (struct lm_span){ rest.at, stream.size });
		stream.offset = unpacked_from;
		stream.size = parser->pages_size - unpacked_from;
	} else if (rest.at) {
		stream.offset = (size_t)(rest.at - lm_input_bytes(parser->file->data).at);
	}
	lm_dat_check_memory(parser, !stream.size || lm_vec_append(&parser->file->streams, stream));
}

void lm_dat_add_stream(struct lm_dat_parser *parser, struct lm_dat_stream stream, bool is_packed)
{
	struct lm_dat_cursor cursor = lm_dat_seek(parser, stream.offset);
	if (stream.size)
		add_at(parser, stream, is_packed, &cursor);
}

/* A CPU's pages end where time goes back, or with as many events as the kernel counted. */
static size_t measure_stream(const struct lm_dat_parser *parser, struct lm_span pages,
			     uint64_t events)
{
	size_t size = 0;
	for (uint64_t latest = 0, seen = 0; size < pages.size && (!seen || seen != events);) {
		struct lm_span record,
			bytes = { pages.at + size, LM_MIN(parser->page_size, pages.size - size) };
		struct lm_ring_page page = lm_ring_page_open(&parser->file->layout, bytes);
		if (page.ts < latest)
			break;
		while (lm_ring_page_next(&page, &record))
			seen++;
		latest = page.ts;
		size += bytes.size;
	}
	return size;
}

/* CPUs come in order, and one without events has no pages. */
static struct lm_dat_busy_cpu next_cpu(struct lm_dat_parser *parser, uint32_t buffer,
				       uint32_t lowest)
{
	for (; parser->next_busy_cpu < parser->busy_cpus.count; parser->next_busy_cpu++) {
		struct lm_dat_busy_cpu busy = parser->busy_cpus.items[parser->next_busy_cpu];
		if (busy.buffer > buffer)
			break;
		if (busy.buffer == buffer && busy.cpu >= lowest)
			return busy;
	}
	return (struct lm_dat_busy_cpu){ buffer, lowest };
}

void lm_dat_recover_streams(struct lm_dat_parser *parser, uint32_t buffer, struct lm_span contents,
			    bool is_packed)
{
	struct lm_dat_cursor cursor = lm_dat_cursor(parser, contents);
	size_t page = parser->page_size;
	for (uint32_t lowest = 0; cursor.rest.size && !parser->rc;) {
		/* Each CPU starts on a page of the file. */
		lm_dat_bytes(&cursor,
			     (page - (size_t)(cursor.rest.at - parser->bytes.at) % page) % page);
		if (!cursor.rest.size)
			return;
		struct lm_dat_busy_cpu busy = next_cpu(parser, buffer, lowest);
		struct lm_dat_stream stream = { busy.cpu, parser->page_size, .is_guess = true };
		if (!is_packed)
			stream.size = measure_stream(parser, cursor.rest, busy.events);
		add_at(parser, stream, is_packed, &cursor);
		lowest = busy.cpu + 1;
	}
}

/* dat_parser.h - what the files that take a trace.dat apart share. */
#ifndef LM_DAT_PARSER_H
#define LM_DAT_PARSER_H

#include "read/tracedat/dat_file.h"

/* Reading past the end leaves `rest` absent, and gives zeros and absent spans from then on. */
struct lm_dat_cursor {
	struct lm_span rest;
	bool is_swapped;
};

static inline struct lm_span lm_dat_bytes(struct lm_dat_cursor *cursor, uint64_t size)
{
	if (size > cursor->rest.size)
		return cursor->rest = (struct lm_span){ 0 };
	struct lm_span bytes = { cursor->rest.at, (size_t)size };
	cursor->rest = lm_span_after(cursor->rest, bytes.size);
	return bytes;
}

static inline uint64_t lm_dat_number(struct lm_dat_cursor *cursor, size_t size)
{
	return lm_ring_number(lm_dat_bytes(cursor, size), cursor->is_swapped);
}

/* Bytes that follow their own count, which is a number of `width` bytes. */
static inline struct lm_span lm_dat_counted(struct lm_dat_cursor *cursor, size_t width)
{
	return lm_dat_bytes(cursor, lm_dat_number(cursor, width));
}

static inline struct lm_span lm_dat_string(struct lm_dat_cursor *cursor)
{
	return lm_span_split(&cursor->rest, '\0');
}

/* A CPU that had events, by the kernel's statistics. */
struct lm_dat_busy_cpu {
	uint32_t buffer, cpu;
	uint64_t events;
};

struct lm_dat_parser {
	struct lm_dat_file *file;
	struct lm_source *source;
	const char *name;
	struct lm_span bytes;
	struct lm_error *err;
	int rc; /* the first failure */
	uint32_t page_size;
	bool is_cut;

	struct lm_staging *pages; /* of a compressed file, unpacked; else NULL */
	size_t pages_size;
	size_t claimed; /* by streams, which cannot add up to more than the file */
	LM_VEC(struct lm_dat_busy_cpu) busy_cpus;
	size_t next_busy_cpu;
};

static inline struct lm_dat_cursor lm_dat_cursor(const struct lm_dat_parser *parser,
						 struct lm_span bytes)
{
	return (struct lm_dat_cursor){ bytes, parser->file->layout.is_swapped };
}

/* A cursor from an offset to the end of the file. */
static inline struct lm_dat_cursor lm_dat_seek(const struct lm_dat_parser *parser, uint64_t offset)
{
	struct lm_dat_cursor cursor = lm_dat_cursor(parser, parser->bytes);
	lm_dat_bytes(&cursor, offset);
	return cursor;
}

static inline void lm_dat_check_memory(struct lm_dat_parser *parser, bool has_memory)
{
	if (!has_memory && !parser->rc)
		parser->rc = lm_fail_memory(parser->err);
}

/* Takes a compressed block and replaces *out with its contents. False if it is cut short, corrupt
 * or larger than `limit`; *out then has what came before that. */
bool lm_dat_unpack(struct lm_dat_parser *parser, struct lm_dat_cursor *cursor, size_t limit,
		   struct lm_buf *out);

/* `stream` has the offset and the size that the file gives. */
void lm_dat_add_stream(struct lm_dat_parser *parser, struct lm_dat_stream stream, bool is_packed);

/* The same for the contents of a buffer's section, when the table of its CPUs was cut off. */
void lm_dat_recover_streams(struct lm_dat_parser *parser, uint32_t buffer, struct lm_span contents,
			    bool is_packed);

/* Reads the option TIME_SHIFT. */
void lm_dat_read_corrections(struct lm_dat_parser *parser, struct lm_dat_cursor option);

#endif

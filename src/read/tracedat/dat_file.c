/* dat_file.c - the header, the sections and the options of a trace.dat. */
#include <stdio.h>
#include <stdlib.h>

#include "read/kernel.h"
#include "read/tracedat/dat_parser.h"
#include "ring/event_format.h"

/* All sections but the pages together. A kernel's symbols, the largest, take about 20 MB. */
#define MOST_UNPACKED ((size_t)256 << 20)
#define IS_PACKED 1u

/* A section has the number of the option that points to it. */
enum id {
	OPTIONS, /* as an option: the last of them */
	DATE,
	CPU_STATISTICS,
	BUFFER,
	TRACE_CLOCK,
	UNAME,
	TIME_OFFSET = 7,
	CPU_COUNT,
	TIME_SHIFT = 12,
	TSC_TO_NS = 14,
	HEADERS = 16,
	FTRACE_FORMATS,
	EVENT_FORMATS,
	KALLSYMS,
	PRINTK_FORMATS,
	CMDLINES,
	BUFFER_TEXT,
};

struct option {
	uint64_t id;
	struct lm_span bytes;
};

struct dat_section {
	uint64_t id;
	bool is_packed;
	struct lm_span contents; /* as far as the file has them */
	uint64_t end;		 /* 0 if it is cut short */
};

struct dat_parser {
	struct lm_dat_parser base;
	LM_VEC(struct option) options;
	uint64_t parts[BUFFER_TEXT]; /* where each section is, from HEADERS on */
	uint64_t cpu_count;
	uint32_t counted_buffer, counted_cpu; /* what the kernel's statistics are about */
	size_t unpacked_size;
	bool has_clock, counts_ticks, is_text;
};

static void fail_in(struct dat_parser *parser, const char *place)
{
	if (!parser->base.rc)
		parser->base.rc = lm_fail(parser->base.err, LM_EINPUT,
					  "%s: is a trace.dat that is damaged, or cut short, in "
					  "its %s; 'trace-cmd dump --validate' says more",
					  parser->base.name, place);
}

static void read_formats(struct dat_parser *parser, struct lm_dat_cursor *cursor)
{
	for (uint64_t count = lm_dat_number(cursor, 4);
	     count && cursor->rest.at && !parser->base.rc; count--) {
		struct lm_span text = lm_dat_counted(cursor, 8);
		lm_dat_check_memory(&parser->base,
				    lm_vec_append(&parser->base.file->formats, text));
	}
}

static void read_part(struct dat_parser *parser, enum id id, struct lm_dat_cursor *cursor)
{
	static const char *const names[] = { "page header",    "ftrace formats", "event formats",
					     "kernel symbols", "printk formats", "command lines" };
	struct lm_dat_file *file = parser->base.file;
	if (id == HEADERS) {
		lm_dat_string(cursor);
		/* The oldest files leave it empty. */
		struct lm_span page = lm_dat_counted(cursor, 8);
		if (page.size && !lm_format_parse_page(page, &file->layout))
			cursor->rest = (struct lm_span){ 0 };
		lm_dat_string(cursor);
		lm_dat_counted(cursor, 8);
	} else if (id == FTRACE_FORMATS) {
		read_formats(parser, cursor);
	} else if (id == EVENT_FORMATS) {
		for (uint64_t groups = lm_dat_number(cursor, 4); groups && cursor->rest.at;
		     groups--) {
			lm_dat_string(cursor);
			read_formats(parser, cursor);
		}
	} else if (id == CMDLINES) {
		file->cmdlines = lm_dat_counted(cursor, 8);
	} else {
		*(id == KALLSYMS ? &file->kallsyms : &file->printk_formats) =
			lm_dat_counted(cursor, 4);
	}
	if (!cursor->rest.at)
		fail_in(parser, names[id - HEADERS]);
}

/* A name, or a list with the choice in brackets. */
static void note_clock(struct dat_parser *parser, struct lm_span clock)
{
	static const char *const ticking[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };
	if (lm_span_find(clock, "["))
		lm_span_split(&clock, '[');
	clock = lm_span_split(&clock, ']');
	for (size_t i = 0; i < LM_COUNT(ticking); i++)
		parser->counts_ticks |= lm_span_is(clock, ticking[i]);
}

/* Pages tell of events that were overwritten. Only the kernel's totals tell of those that never
 * got into a page. */
static void read_statistics(struct dat_parser *parser, struct lm_span text)
{
	struct lm_stats *stats = &parser->base.source->stats;
	uint64_t events = 0;
	while (text.size) {
		struct lm_span value = lm_span_split(&text, '\n'), key = lm_span_split(&value, ':');
		int64_t count;
		parser->counted_buffer += lm_span_is(key, "Buffer");
		if (!lm_span_to_int(lm_span_trim(value), &count) || count < 0 ||
		    count > LM_LATEST_TIME)
			continue;
		if (lm_span_is(key, "CPU"))
			parser->counted_cpu = (uint32_t)LM_MIN(count, LM_MOST_CPUS);
		else if (lm_span_is(key, "entries") || lm_span_is(key, "read events"))
			events += (uint64_t)count;
		else if (lm_span_is(key, "dropped events"))
			lm_stats_add(stats, LM_STAT_FTRACE_DROPPED, (int32_t)parser->counted_cpu,
				     count);
		else if (lm_span_is(key, "commit overrun"))
			lm_stats_add(stats, LM_STAT_FTRACE_COMMIT_OVERRUN,
				     (int32_t)parser->counted_cpu, count);
	}
	struct lm_dat_busy_cpu busy = { parser->counted_buffer, parser->counted_cpu, events };
	lm_dat_check_memory(&parser->base, !events || lm_vec_append(&parser->base.busy_cpus, busy));
}

static uint64_t parse_offset(struct lm_span text)
{
	char digits[32];
	snprintf(digits, sizeof(digits), "%.*s", LM_SPAN_ARG(text));
	return strtoull(digits, NULL, 0);
}

/* All but the buffers. */
static void apply_options(struct dat_parser *parser)
{
	struct lm_dat_file *file = parser->base.file;
	lm_vec_for_each(const struct option, option, &parser->options) {
		struct lm_dat_cursor cursor = lm_dat_cursor(&parser->base, option->bytes);
		if (option->id == DATE || option->id == TIME_OFFSET) {
			file->offset += parse_offset(lm_dat_string(&cursor)) *
					(option->id == DATE ? 1000 : 1);
		} else if (option->id == CPU_STATISTICS) {
			read_statistics(parser, lm_dat_string(&cursor));
		} else if (option->id == TRACE_CLOCK) {
			parser->has_clock = true;
			note_clock(parser, lm_dat_string(&cursor));
		} else if (option->id == UNAME) {
			lm_kernel_note_system(parser->base.source, lm_dat_string(&cursor));
		} else if (option->id == CPU_COUNT) {
			parser->cpu_count = lm_dat_number(&cursor, 4);
		} else if (option->id == TIME_SHIFT) {
			lm_dat_read_corrections(&parser->base, cursor);
		} else if (option->id == TSC_TO_NS) {
			file->multiplier = (uint32_t)lm_dat_number(&cursor, 4);
			file->shift = (uint32_t)lm_dat_number(&cursor, 4);
		} else if (option->id >= HEADERS && option->id <= CMDLINES) {
			parser->parts[option->id] = lm_dat_number(&cursor, 8);
		}
	}
}

/* Leaves the cursor behind the number of the last. */
static void gather_options(struct dat_parser *parser, struct lm_dat_cursor *cursor)
{
	for (struct option option; !parser->base.rc && (option.id = lm_dat_number(cursor, 2));)
		if ((option.bytes = lm_dat_counted(cursor, 4)).at)
			lm_dat_check_memory(&parser->base, lm_vec_append(&parser->options, option));
}

static void add_stream(struct dat_parser *parser, struct lm_dat_cursor *cursor, uint64_t cpu,
		       uint32_t page_size, bool is_packed)
{
	uint64_t offset = lm_dat_number(cursor, 8), size = lm_dat_number(cursor, 8);
	struct lm_dat_stream stream = { (uint32_t)cpu, page_size, (size_t)LM_MIN(offset, SIZE_MAX),
					(size_t)LM_MIN(size, SIZE_MAX) };
	lm_dat_add_stream(&parser->base, stream, is_packed);
}

static void read_buffer_6(struct dat_parser *parser, struct lm_dat_cursor cursor)
{
	struct lm_span kind = lm_dat_string(&cursor);
	if (lm_span_starts(kind, "latency")) {
		parser->base.file->latency_text = cursor.rest;
		return;
	}
	if (cursor.rest.at && (!lm_span_is(kind, "flyrecord") || parser->cpu_count > LM_MOST_CPUS))
		fail_in(parser, "table of CPUs");
	for (uint64_t cpu = 0; cpu < parser->cpu_count && cursor.rest.at && !parser->base.rc; cpu++)
		add_stream(parser, &cursor, cpu, parser->base.page_size, false);
	parser->base.is_cut |= !cursor.rest.at;
	if (parser->has_clock)
		note_clock(parser, lm_dat_counted(&cursor, 8));
}

static void read_version_6(struct dat_parser *parser, struct lm_dat_cursor cursor)
{
	for (enum id id = HEADERS; id <= CMDLINES; id++)
		read_part(parser, id, &cursor);
	parser->cpu_count = lm_dat_number(&cursor, 4);
	if (lm_span_starts(cursor.rest, "options")) {
		lm_dat_string(&cursor);
		gather_options(parser, &cursor);
	}
	if (!cursor.rest.size)
		fail_in(parser, "options");
	apply_options(parser);
	read_buffer_6(parser, cursor);
	lm_vec_for_each(const struct option, option, &parser->options) {
		cursor = lm_dat_cursor(&parser->base, option->bytes);
		if (option->id == BUFFER)
			read_buffer_6(parser,
				      lm_dat_seek(&parser->base, lm_dat_number(&cursor, 8)));
	}
}

static struct dat_section section_at(const struct dat_parser *parser, uint64_t offset)
{
	struct lm_dat_cursor cursor = lm_dat_seek(&parser->base, offset);
	struct dat_section section = { lm_dat_number(&cursor, 2) };
	section.is_packed = lm_dat_number(&cursor, 2) & IS_PACKED && parser->base.pages;
	lm_dat_number(&cursor, 4); /* its description */
	uint64_t size = lm_dat_number(&cursor, 8);
	/* trace-cmd fills the size in once it has written the rest. */
	section.contents = cursor.rest;
	if (size && size <= cursor.rest.size) {
		section.contents.size = (size_t)size;
		section.end = (uint64_t)(lm_span_end(section.contents) - parser->base.bytes.at);
	}
	return section;
}

/* With nothing to read if the section is not whole. */
static struct lm_dat_cursor open_section(struct dat_parser *parser, struct dat_section section,
					 enum id id)
{
	struct lm_dat_cursor none = { 0 }, cursor = lm_dat_cursor(&parser->base, section.contents);
	if (!section.end || section.id != id)
		return none;
	if (!section.is_packed)
		return cursor;
	struct lm_buf *out = lm_vec_push(&parser->base.file->unpacked);
	lm_dat_check_memory(&parser->base, out);
	if (!out ||
	    !lm_dat_unpack(&parser->base, &cursor, MOST_UNPACKED - parser->unpacked_size, out))
		return none;
	parser->unpacked_size += out->size;
	return lm_dat_cursor(&parser->base, lm_buf_span(out));
}

/* Each section of options ends with the place of the next. False if one is missing. */
static bool follow_options(struct dat_parser *parser, uint64_t offset)
{
	for (;;) {
		struct dat_section section = section_at(parser, offset);
		struct lm_dat_cursor cursor = open_section(parser, section, OPTIONS);
		gather_options(parser, &cursor);
		cursor.rest = lm_dat_counted(&cursor, 4);
		offset = lm_dat_number(&cursor, 8);
		if (!cursor.rest.at || !offset || offset < section.end)
			return cursor.rest.at && !offset;
	}
}

/* Sections lie end to end, so those before a cut can be found without the options. */
static void walk_sections(struct dat_parser *parser, uint64_t offset)
{
	parser->options.count = 0;
	for (struct dat_section section; offset && !parser->base.rc; offset = section.end) {
		section = section_at(parser, offset);
		struct lm_dat_cursor cursor = open_section(parser, section, OPTIONS);
		gather_options(parser, &cursor);
		if (section.id >= HEADERS && section.id <= CMDLINES)
			parser->parts[section.id] = offset;
	}
}

static void read_buffer_7(struct dat_parser *parser, const struct option *option)
{
	struct lm_dat_cursor cursor = lm_dat_cursor(&parser->base, option->bytes);
	struct dat_section section = section_at(parser, lm_dat_number(&cursor, 8));
	lm_dat_string(&cursor); /* the instance */
	note_clock(parser, lm_dat_string(&cursor));
	if (option->id == BUFFER_TEXT && section.contents.at) {
		struct lm_dat_stream text = { 0, UINT32_MAX,
					      (size_t)(section.contents.at - parser->base.bytes.at),
					      section.contents.size };
		parser->is_text = true;
		lm_dat_add_stream(&parser->base, text, section.is_packed);
		return;
	}
	uint32_t page_size = (uint32_t)lm_dat_number(&cursor, 4);
	for (uint64_t count = lm_dat_number(&cursor, 4); count && cursor.rest.at; count--)
		add_stream(parser, &cursor, lm_dat_number(&cursor, 4), page_size,
			   section.is_packed);
	if (!cursor.rest.at)
		fail_in(parser, "table of CPUs");
}

static void read_buffers_7(struct dat_parser *parser, uint64_t first_section, bool has_all_options)
{
	uint32_t described = 0, buffer = 0;
	lm_vec_for_each(const struct option, option, &parser->options) {
		if (option->id == BUFFER ||
		    (option->id == BUFFER_TEXT && !parser->base.file->streams.count))
			read_buffer_7(parser, option);
		described += option->id == BUFFER;
	}
	if (has_all_options && (described || parser->is_text))
		return;
	parser->base.is_cut |= !has_all_options;
	struct dat_section section;
	for (uint64_t offset = first_section; offset; offset = section.end) {
		section = section_at(parser, offset);
		if (section.id != BUFFER || buffer++ < described)
			continue;
		parser->base.is_cut = true;
		lm_dat_recover_streams(&parser->base, buffer - 1, section.contents,
				       section.is_packed);
	}
}

static void read_version_7(struct dat_parser *parser, struct lm_dat_cursor cursor)
{
	struct lm_dat_parser *base = &parser->base;
	struct lm_span codec = lm_dat_string(&cursor);
	lm_dat_string(&cursor); /* its version */
	uint64_t first_options = lm_dat_number(&cursor, 8);
	if (!cursor.rest.at)
		fail_in(parser, "header");
	else if (lm_span_is(codec, "zstd") || lm_span_is(codec, "zlib"))
		base->rc = lm_staging_create(base->name, base->source->options.max_size, base->err,
					     &base->pages);
	else if (!lm_span_is(codec, "none"))
		base->rc = lm_fail(base->err, LM_EINPUT,
				   "%s: is a trace.dat compressed with neither zstd nor zlib; try "
				   "'trace-cmd convert --compression zstd'",
				   base->name);
	if (base->rc)
		return;
	uint64_t first_section = base->bytes.size - cursor.rest.size;
	bool has_all_options = follow_options(parser, first_options);
	if (!has_all_options)
		walk_sections(parser, first_section);
	apply_options(parser);
	for (enum id id = HEADERS; id <= CMDLINES; id++) {
		cursor = parser->parts[id]
				 ? open_section(parser, section_at(parser, parser->parts[id]), id)
				 : (struct lm_dat_cursor){ 0 };
		if (parser->parts[id] || id == HEADERS)
			read_part(parser, id, &cursor);
	}
	if (base->page_size <= base->file->layout.data_offset)
		fail_in(parser, "header");
	if (!base->rc)
		read_buffers_7(parser, first_section, has_all_options);
	if (base->pages)
		base->rc = lm_source_add_staging(base->source, base->pages, base->rc, base->err,
						 &base->file->data);
	if (!base->rc && parser->is_text && base->file->streams.count) {
		const struct lm_dat_stream *text = base->file->streams.items;
		base->file->latency_text =
			(struct lm_span){ lm_input_bytes(base->file->data).at + text->offset,
					  text->size };
	}
}

int lm_dat_file_init(struct lm_dat_file *file, struct lm_source *source,
		     const struct lm_input *input, struct lm_span bytes, struct lm_error *err)
{
	*file = (struct lm_dat_file){ .data = input };
	struct dat_parser parser = { { file, source, lm_input_name(input), bytes, err } };
	struct lm_dat_cursor cursor = { bytes };
	bool has_magic = lm_span_skip(&cursor.rest, LM_DAT_MAGIC);
	uint64_t version = 0;
	if (lm_span_to_uint(lm_dat_string(&cursor), &version) && version != 6 && version != 7)
		return lm_fail(err, LM_EINPUT,
			       "%s: is a trace.dat of version %ju, and lagmap reads 6 and 7; try "
			       "'trace-cmd convert --file-version 7'",
			       parser.base.name, (uintmax_t)version);
	cursor.is_swapped = !!lm_dat_number(&cursor, 1) != LM_IS_BIG_ENDIAN;
	size_t word = lm_dat_number(&cursor, 1) == 4 ? 4 : 8;
	parser.base.page_size = (uint32_t)lm_dat_number(&cursor, 4);
	file->layout = (struct lm_ring_layout){
		0, 8, word, 8 + word, parser.base.page_size, cursor.is_swapped
	};
	if (!has_magic || !version || !cursor.rest.at)
		fail_in(&parser, "header");
	else
		(version == 6 ? read_version_6 : read_version_7)(&parser, cursor);
	if (parser.base.is_cut)
		lm_stats_count(&source->stats, LM_STAT_TRUNCATED);
	if (parser.counts_ticks && !file->multiplier)
		lm_stats_count(&source->stats, LM_STAT_TICKING_CLOCK);
	lm_vec_deinit(&parser.options);
	lm_vec_deinit(&parser.base.busy_cpus);
	return parser.base.rc;
}

void lm_dat_file_deinit(struct lm_dat_file *file)
{
	lm_vec_for_each(struct lm_buf, section, &file->unpacked)
		lm_buf_deinit(section);
	lm_vec_deinit(&file->unpacked);
	lm_vec_deinit(&file->formats);
	lm_vec_deinit(&file->streams);
	lm_vec_deinit(&file->corrections);
	lm_vec_deinit(&file->fractions);
}

/* tracedat.c - the events in the pages of a trace.dat. */
#include "read/formats.h"

#include <stdlib.h>

#include "read/raw_events.h"
#include "read/tracedat/dat_file.h"

#define RELEASE_EVERY ((size_t)1 << 20)

struct dat_reader {
	struct lm_reader base;
	struct lm_source *source;
	struct lm_dat_file file;
	struct lm_raw_events events;
	struct lm_map comms; /* by tid */
};

/* Going through one stream. */
struct dat_position {
	const struct lm_dat_stream *stream;
	uint32_t cpu;
	int64_t latest;
	bool follows_gap;
	uint64_t missed; /* 0 if unknown */
};

bool lm_tracedat_detect(struct lm_span bytes)
{
	return lm_span_starts(bytes, LM_DAT_MAGIC);
}

static void note_gap(struct dat_reader *reader, struct dat_position *at, int64_t until)
{
	bool is_counted = at->missed && at->missed <= LM_LATEST_TIME;
	lm_stats_add_range(&reader->source->stats,
			   (struct lm_stat_count){ is_counted ? LM_STAT_FTRACE_LOST_EVENTS
							      : LM_STAT_FTRACE_HAS_LOSS,
						   (int32_t)at->cpu,
						   is_counted ? (int64_t)at->missed : 1, at->latest,
						   until });
	at->follows_gap = false;
	at->missed = 0;
}

static void note_damage(struct dat_reader *reader, struct dat_position *at, size_t size)
{
	lm_stats_add(&reader->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX, (int64_t)size);
	at->follows_gap = true;
}

static void read_page(struct dat_reader *reader, struct lm_kernel_decoder *decoder,
		      struct dat_position *at, struct lm_span bytes)
{
	const char *base = lm_input_bytes(reader->file.data).at;
	struct lm_ring_page page = lm_ring_page_open(&reader->file.layout, bytes);
	bool is_whole = bytes.size == at->stream->page_size;
	/* A wrong length would make records of what earlier pages left behind. */
	if (page.is_damaged && is_whole) {
		note_damage(reader, at, bytes.size);
		return;
	}
	at->follows_gap |= page.follows_gap;
	at->missed += page.missed;
	for (struct lm_span record; lm_ring_page_next(&page, &record);) {
		uint64_t ts = lm_dat_time(&reader->file, at->cpu, page.ts);
		const struct lm_event_format *format =
			lm_raw_events_format(&reader->events, record);
		if (!format || ts > LM_LATEST_TIME) {
			lm_stats_count(&reader->source->stats, LM_STAT_FTRACE_BAD_BUNDLES);
			continue;
		}
		if (at->follows_gap)
			note_gap(reader, at, (int64_t)ts);
		at->latest = (int64_t)ts;
		uint32_t comm = lm_map_get(
			&reader->comms, (uint32_t)lm_field_number(&format->common_pid, record), 0);
		lm_raw_events_emit(
			&reader->events, decoder, format, record,
			&(struct lm_event){
				.ts = (int64_t)ts,
				.args = reader->base.first_ref + (uint64_t)(page.latest - base),
				.cpu = (uint16_t)at->cpu,
				.kernel.comm = comm == LM_NONE ? LM_STR_NULL : comm,
			});
	}
	if (page.is_damaged && is_whole)
		note_damage(reader, at, page.rest.size);
}

/* The first idle task that is switched out in these pages has the number of their CPU in its name.
 */
static uint32_t find_cpu(struct dat_reader *reader, struct lm_span pages, size_t page_size,
			 uint32_t otherwise)
{
	for (size_t size; (size = LM_MIN(page_size, pages.size));
	     pages = lm_span_after(pages, size)) {
		struct lm_ring_page page =
			lm_ring_page_open(&reader->file.layout, (struct lm_span){ pages.at, size });
		for (struct lm_span record; lm_ring_page_next(&page, &record);) {
			const struct lm_event_format *format =
				lm_raw_events_format(&reader->events, record);
			if (!format || !lm_span_is(format->name, "sched_switch") ||
			    lm_field_number(&format->common_pid, record))
				continue;
			const struct lm_event_field *comm =
				lm_format_field(format, lm_span_of("prev_comm"));
			struct lm_span name = comm ? lm_field_bytes(comm, record) : lm_span_of("");
			uint64_t cpu;
			if (lm_span_skip(&name, "swapper/") &&
			    lm_span_to_uint(lm_span_split(&name, '\0'), &cpu) && cpu < LM_MOST_CPUS)
				return (uint32_t)cpu;
		}
	}
	return otherwise;
}

/* Returns the CPU of its last page. */
static uint32_t read_stream(struct dat_reader *reader, struct lm_kernel_decoder *decoder,
			    const struct lm_dat_stream *stream, uint32_t cpu)
{
	struct lm_span all = lm_input_bytes(reader->file.data);
	const char *pages = all.at + stream->offset;
	struct dat_position at = { stream, cpu, LM_UNKNOWN_TIME };
	if (stream->is_guess)
		at.cpu = find_cpu(reader, (struct lm_span){ pages, stream->size },
				  stream->page_size, cpu);
	for (size_t done = 0, released = 0; done < stream->size;) {
		struct lm_span page = { pages + done,
					LM_MIN(stream->page_size, stream->size - done) };
		if (stream->is_guess)
			at.cpu = find_cpu(reader, page, page.size, at.cpu);
		read_page(reader, decoder, &at, page);
		done += page.size;
		if (done - released >= RELEASE_EVERY) {
			lm_input_release(reader->file.data,
					 lm_span_between(pages + released, pages + done));
			released = done;
			lm_source_progress(reader->source,
					   (double)(stream->offset + done) / (double)all.size);
		}
	}
	if (at.follows_gap)
		note_gap(reader, &at, LM_UNKNOWN_TIME);
	return at.cpu;
}

static int read_events(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err)
{
	struct dat_reader *reader = (struct dat_reader *)base;
	struct lm_kernel_decoder *decoder = calloc(1, sizeof(*decoder));
	if (!decoder)
		return lm_fail_memory(err);
	struct lm_backlog backlog;
	lm_backlog_init(&backlog);
	lm_kernel_decoder_init(decoder, reader->source, &backlog.emitter);
	lm_kernel_decoder_take_system(decoder);
	reader->events.kernel = decoder->version;
	uint32_t cpu = 0, listed = UINT32_MAX; /* of the stream before: as read, and as listed */
	lm_vec_for_each(const struct lm_dat_stream, stream, &reader->file.streams) {
		/* A buffer's CPUs come in order, so a guess that was too low raises the next. */
		bool is_passed = stream->is_guess && stream->cpu > listed && stream->cpu <= cpu;
		cpu = read_stream(reader, decoder, stream,
				  is_passed ? LM_MIN(cpu + 1, LM_MOST_CPUS - 1) : stream->cpu);
		listed = stream->cpu;
	}
	lm_kernel_decoder_deinit(decoder);
	free(decoder);
	lm_kernel_adopt_wakeups(&backlog, 1);
	int rc = lm_raw_events_failed(&reader->events) ? lm_fail_memory(err)
						       : lm_backlog_deliver(&backlog, 1, sink, err);
	lm_backlog_deinit(&backlog);
	return rc;
}

static void read_args(struct lm_reader *base, uint64_t place, struct lm_arg_list *out)
{
	struct dat_reader *reader = (struct dat_reader *)base;
	struct lm_ring_page page = { lm_span_after(lm_input_bytes(reader->file.data),
						   (size_t)place),
				     reader->file.layout.is_swapped };
	struct lm_span record;
	if (lm_ring_page_next(&page, &record))
		lm_raw_events_args(&reader->events, record, out);
}

static void destroy(struct lm_reader *base)
{
	struct dat_reader *reader = (struct dat_reader *)base;
	lm_raw_events_deinit(&reader->events);
	lm_dat_file_deinit(&reader->file);
	lm_map_deinit(&reader->comms);
	free(reader);
}

/* False when out of memory. */
static bool learn_names(struct dat_reader *reader)
{
	const struct lm_dat_file *file = &reader->file;
	reader->events.source = reader->source;
	reader->events.layout = file->layout;
	reader->events.addresses.functions.text = file->kallsyms;
	reader->events.addresses.strings.text = file->printk_formats;
	lm_vec_for_each(const struct lm_span, text, &file->formats)
		lm_raw_events_describe(&reader->events, *text);
	for (struct lm_span rest = file->cmdlines; rest.size;) {
		struct lm_span name = lm_span_split(&rest, '\n');
		uint64_t tid;
		if (lm_span_to_uint(lm_span_split(&name, ' '), &tid) && tid && name.size &&
		    !lm_span_is(name, "<...>") &&
		    !lm_map_put(&reader->comms, tid, 0, lm_intern(reader->source->strings, name)))
			return false;
	}
	return true;
}

int lm_tracedat_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		     struct lm_error *err)
{
	struct dat_reader *reader = malloc(sizeof(*reader));
	if (!reader)
		return lm_fail_memory(err);
	*reader = (struct dat_reader){ { "trace.dat", read_events, read_args, destroy }, source };
	int rc = lm_dat_file_init(&reader->file, source, input, bytes, err);
	if (!rc && !reader->file.latency_text.at) {
		if (learn_names(reader))
			return lm_source_add_reader(source, &reader->base, err);
		rc = lm_fail_memory(err);
	}
	if (!rc)
		rc = lm_ftrace_open(source, reader->file.data, reader->file.latency_text, err);
	destroy(&reader->base);
	return rc;
}

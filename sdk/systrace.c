/* systrace.c - records as the lines that the kernel would have printed for their markers.
 * The grammar has no place for categories and arguments. */
#include <math.h>

#include "origin.h"
#include "wire/marker_writer.h"
#include "wire/systrace_writer.h"
#include "writer.h"

static void put_header(struct lm_writer *writer, int64_t ts)
{
	(void)ts;
	struct lm_buf *out = &writer->packets.bytes, usual = { 0 };
	lm_systrace_put_header(&usual);
	/* The origin fills the line that the kernel leaves blank. */
	struct lm_span rest = lm_buf_span(&usual);
	lm_buf_append(out, lm_span_split(&rest, '\n'));
	lm_span_split(&rest, '\n');
	lm_buf_printf(out, "\n# %s\n", lm_origin().at);
	lm_buf_append(out, rest);
	out->failed |= usual.failed;
	lm_buf_deinit(&usual);
}

static struct lm_buf *begin_line(struct lm_writer *writer, const struct lm_author *author,
				 int64_t ts)
{
	struct lm_systrace_line line = { lm_span_of(author->name),
					 author->tid,
					 writer->pid,
					 .ts = ts,
					 .in_nanoseconds = true,
					 .event = lm_span_of("tracing_mark_write") };
	lm_systrace_begin_line(&writer->packets.bytes, &line);
	return &writer->packets.bytes;
}

static void put_marker(struct lm_writer *writer, const struct lm_author *author, int64_t ts,
		       const struct lm_marker *marker)
{
	struct lm_buf *out = begin_line(writer, author, ts);
	lm_marker_put(out, marker);
	if (marker->phase == 'E' && marker->name.at) {
		lm_buf_putc(out, '|');
		lm_buf_append(out, marker->name);
	}
	lm_buf_putc(out, '\n');
}

static void put_briefs(struct lm_writer *writer, const struct lm_author *author,
		       const struct lm_brief *briefs, size_t count)
{
	for (const struct lm_brief *brief = briefs; brief < briefs + count; brief++) {
		char room[LM_METHOD_NAME_SIZE];
		struct lm_marker marker = { lm_record_ends(lm_header_kind(brief->header)) ? 'E'
											  : 'B',
					    writer->pid, lm_brief_name(brief->header, room) };
		put_marker(writer, author, brief->ts, &marker);
	}
}

static void put_full(struct lm_writer *writer, const struct lm_author *author, int64_t ts,
		     const struct lm_record *record)
{
	struct lm_marker marker;
	if (record->kind == LM_RECORD_MARKER) {
		struct lm_buf *out = begin_line(writer, author, ts);
		lm_systrace_put_text(out, record->name);
		lm_buf_putc(out, '\n');
	} else if (lm_writer_marker(writer, record, &marker) && isfinite(marker.value)) {
		put_marker(writer, author, ts, &marker);
	} else {
		writer->unwritable++;
	}
}

/* The kernel's own notice, with and without a number. */
static void put_losses(struct lm_writer *writer, const struct lm_packet_losses *losses)
{
	struct lm_buf *out = &writer->packets.bytes;
	if (losses->events_dropped)
		lm_systrace_put_gap(out, 0, losses->events_dropped);
	if (losses->chunks_overwritten || losses->unfinished_writers)
		lm_systrace_put_gap(out, 0, 0);
}

const struct lm_format lm_systrace_format = {
	.needs_order = true,
	.put_header = put_header,
	.put_briefs = put_briefs,
	.put_full = put_full,
	.put_losses = put_losses,
};

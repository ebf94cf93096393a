/* recording_text.c - systrace text: the kernel's events and the programs' lines, merged by time. */
#include <sys/utsname.h>

#include "record/recording.h"
#include "wire/systrace.h"

/* The lines of all the programs. A value is the line's file and, in the low bits, its offset. */
#define OFFSET_BITS 40

struct text_output {
	struct lm_recording *recording;
	FILE *out;
	struct lm_buf text;
	LM_VEC(struct lm_span) files;
	LM_VEC(struct lm_span) copies; /* those of the files that are ours to unmap */
	LM_VEC(struct lm_keyed) lines;
	size_t next_line;
};

bool lm_recording_flush(struct lm_buf *bytes, FILE *out)
{
	if (bytes->size && !bytes->failed)
		fwrite(bytes->data, 1, bytes->size, out);
	bytes->size = 0;
	return !bytes->failed && !ferror(out);
}

static bool may_go_on(struct text_output *writer)
{
	return writer->text.size < LM_RECORDING_CHUNK ||
	       lm_recording_flush(&writer->text, writer->out);
}

static int name_functions(struct text_output *writer, struct lm_span *bytes, struct lm_error *err)
{
	FILE *copy;
	int rc = lm_scratch_open(writer->recording->scratch, err, &copy);
	if (rc)
		return rc;
	struct lm_span *mapped = lm_vec_push(&writer->copies);
	rc = mapped ? writer->recording->tools->name_functions(*bytes, copy, err)
		    : lm_fail_memory(err);
	if (!rc && !(rc = lm_scratch_flush(copy, err)) &&
	    !(rc = lm_scratch_map(fileno(copy), err, mapped)))
		*bytes = *mapped;
	fclose(copy);
	return rc;
}

/* A line that tells of a loss has no time, and stays behind the one before it. */
static int add_part(struct text_output *writer, const struct lm_program_file *part,
		    struct lm_error *err)
{
	struct lm_span bytes = part->bytes;
	int rc = part->events && writer->recording->tools->name_functions
			 ? name_functions(writer, &bytes, err)
			 : 0;
	uint64_t file = (uint64_t)writer->files.count << OFFSET_BITS;
	bool ok = !rc && lm_vec_append(&writer->files, bytes);
	int64_t ts = 0;
	for (struct lm_span rest = bytes; ok && rest.size;) {
		struct lm_span text = lm_span_split(&rest, '\n');
		struct lm_ftrace_line line;
		if (!text.size || text.at[0] == '#')
			continue;
		ts = lm_ftrace_line_parse(text, &line) ? line.ts : ts;
		ok = lm_vec_append(&writer->lines,
				   (struct lm_keyed){ ts, file | (uint64_t)(text.at - bytes.at) });
	}
	return rc ? rc : ok ? 0 : lm_fail_memory(err);
}

static void put_programs_lines(struct text_output *writer, int64_t before)
{
	for (; writer->next_line < writer->lines.count && may_go_on(writer); writer->next_line++) {
		struct lm_keyed line = writer->lines.items[writer->next_line];
		if (line.key >= before)
			return;
		struct lm_span rest =
			lm_span_after(writer->files.items[line.value >> OFFSET_BITS],
				      (size_t)(line.value & (((uint64_t)1 << OFFSET_BITS) - 1)));
		lm_buf_append(&writer->text, lm_span_split(&rest, '\n'));
		lm_buf_putc(&writer->text, '\n');
	}
}

static void put_event(struct lm_replay *replay, struct lm_buf *out)
{
	if (replay->line.event.at)
		lm_systrace_begin_line(out, &replay->line);
	lm_systrace_put_text(out, lm_replay_body(replay));
	lm_buf_putc(out, '\n');

	struct lm_marker marker;
	double state;
	if (replay->line.event.at && !lm_span_is(replay->line.event, LM_MARKER_EVENT) &&
	    lm_replay_state(replay, &state)) {
		marker = lm_replay_counter(replay->line.event, state);
		lm_systrace_put_marker(out, replay->line, &marker);
	}
	for (size_t cursor = 0; lm_replay_next_counter(replay, &cursor, &marker);)
		lm_systrace_put_marker(out, replay->line, &marker);
}

static int put_kernel(struct text_output *writer, struct lm_error *err)
{
	struct lm_replay replay;
	int rc = lm_replay_init(&replay, writer->recording->kernel,
				writer->recording->part_count || writer->recording->samples->count,
				err);
	while (!rc && may_go_on(writer) && lm_replay_next(&replay)) {
		/* The kernel's times are written rounded to microseconds. */
		put_programs_lines(writer, (replay.line.ts + 500) / 1000 * 1000);
		if (replay.gap)
			lm_systrace_put_gap(&writer->text, replay.gap->cpu, replay.gap->count);
		else
			put_event(&replay, &writer->text);
		lm_replay_show_progress(&replay);
	}
	if (!rc)
		rc = lm_replay_finish(&replay, err);
	writer->recording->kernel_events = replay.events;
	writer->recording->markers = replay.markers;
	lm_replay_deinit(&replay);
	return rc;
}

static int write_lines(struct lm_recording *recording, size_t part_count, FILE *out,
		       struct lm_error *err)
{
	struct text_output writer = { recording, out };
	struct utsname system;
	lm_systrace_put_header(&writer.text);
	if (uname(&system) == 0)
		lm_systrace_put_system(&writer.text, lm_span_of(system.release),
				       lm_span_of(system.machine));
	int rc = 0;
	for (size_t i = 0; !rc && i < part_count; i++)
		rc = add_part(&writer, &recording->parts[i], err);
	if (!rc && !lm_sort_keyed(writer.lines.items, writer.lines.count))
		rc = lm_fail_memory(err);
	if (!rc && recording->kernel)
		rc = put_kernel(&writer, err);
	if (!rc) {
		put_programs_lines(&writer, INT64_MAX);
		for (size_t i = 0; i < part_count; i++)
			if (lm_program_file_is_cut(&recording->parts[i]))
				lm_systrace_put_gap(&writer.text, 0, 0);
		lm_recording_flush(&writer.text, out);
		rc = writer.text.failed ? lm_fail_memory(err) : 0;
	}
	lm_vec_for_each(const struct lm_span, copy, &writer.copies)
		lm_scratch_unmap(*copy);
	lm_vec_deinit(&writer.copies);
	lm_vec_deinit(&writer.files);
	lm_vec_deinit(&writer.lines);
	lm_buf_deinit(&writer.text);
	return rc;
}

int lm_recording_write_text(struct lm_recording *recording, FILE *out, struct lm_error *err)
{
	return write_lines(recording, recording->part_count, out, err);
}

int lm_recording_write_kernel_text(struct lm_recording *recording, FILE *out, struct lm_error *err)
{
	return write_lines(recording, 0, out, err);
}

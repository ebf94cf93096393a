#include "writer.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wire/marker_writer.h"

void lm_writer_init(struct lm_writer *writer, const struct lm_format *format, int file)
{
	*writer = (struct lm_writer){ format, file, lm_file_identity(file), getpid(),
				      .start = lseek(file, 0, SEEK_CUR) };
}

void lm_writer_deinit(struct lm_writer *writer)
{
	lm_buf_deinit(&writer->packets.bytes);
	lm_map_deinit(&writer->iids);
	lm_map_deinit(&writer->tracks);
}

bool lm_writer_has_file(const struct lm_writer *writer)
{
	return writer->identity && lm_file_identity(writer->file) == writer->identity;
}

void lm_writer_begin(struct lm_writer *writer, int64_t ts)
{
	if (!writer->has_header)
		writer->format->put_header(writer, ts);
	writer->has_header = true;
}

static void check(struct lm_writer *writer, bool has_worked)
{
	if (!has_worked && !writer->error)
		writer->error = errno;
}

void lm_writer_flush(struct lm_writer *writer)
{
	struct lm_buf *bytes = &writer->packets.bytes;
	if (bytes->failed && !writer->error)
		writer->error = ENOMEM;
	if (!writer->error && !lm_writer_has_file(writer))
		writer->error = EBADF;
	for (struct lm_span rest = lm_buf_span(bytes); rest.size && !writer->error;) {
		ssize_t size = TEMP_FAILURE_RETRY(write(writer->file, rest.at, rest.size));
		check(writer, size >= 0);
		rest = lm_span_after(rest, (size_t)LM_MAX(size, 0));
	}
	bytes->size = 0;
	lm_rings_progress++;
}

static bool can_rewrite(const struct lm_writer *writer)
{
	struct stat status;
	return fstat(writer->file, &status) == 0 && S_ISREG(status.st_mode) &&
	       !(fcntl(writer->file, F_GETFL) & O_APPEND);
}

/* Returns their size. */
static size_t put_losses(struct lm_writer *writer, struct lm_packet_losses losses)
{
	size_t before = writer->packets.bytes.size;
	losses.events_dropped += writer->unwritable;
	if (losses.events_dropped || losses.chunks_overwritten || losses.unfinished_writers)
		writer->format->put_losses(writer, &losses);
	return writer->packets.bytes.size - before;
}

void lm_writer_pause(struct lm_writer *writer, struct lm_packet_losses losses)
{
	losses.unfinished_writers = 1;
	size_t size = can_rewrite(writer) ? put_losses(writer, losses) : 0;
	lm_writer_flush(writer);
	if (size && !writer->error)
		check(writer, lseek(writer->file, -(off_t)size, SEEK_CUR) >= 0);
}

void lm_writer_finish(struct lm_writer *writer, struct lm_packet_losses losses)
{
	writer->is_finished = true;
	writer->final_losses = losses;
	writer->final_size = put_losses(writer, losses);
	lm_writer_flush(writer);
	if (!writer->error && can_rewrite(writer))
		check(writer, ftruncate(writer->file, lseek(writer->file, 0, SEEK_CUR)) == 0);
}

static bool can_go_back(const struct lm_writer *writer)
{
	return writer->has_header && !writer->error && lm_writer_has_file(writer) &&
	       can_rewrite(writer);
}

void lm_writer_reopen(struct lm_writer *writer)
{
	bool was_finished = writer->is_finished;
	writer->is_finished = false;
	if (!was_finished || !can_go_back(writer))
		return;
	check(writer, lseek(writer->file, -(off_t)writer->final_size, SEEK_CUR) >= 0);
	lm_writer_pause(writer, writer->final_losses);
}

void lm_writer_rewind(struct lm_writer *writer)
{
	if (!can_go_back(writer))
		return;
	bool has_worked = lseek(writer->file, (off_t)writer->start, SEEK_SET) >= 0 &&
			  ftruncate(writer->file, (off_t)writer->start) == 0;
	check(writer, has_worked);
	if (has_worked) {
		lm_writer_deinit(writer);
		lm_writer_init(writer, writer->format, writer->file);
	}
}

bool lm_writer_marker(const struct lm_writer *writer, const struct lm_record *record,
		      struct lm_marker *ret)
{
	static const char phases[] = {
		[LM_RECORD_BEGIN] = 'B',       [LM_RECORD_INSTANT] = 'I',
		[LM_RECORD_COUNTER] = 'C',     [LM_RECORD_WHOLE_COUNTER] = 'C',
		[LM_RECORD_ASYNC_BEGIN] = 'S', [LM_RECORD_ASYNC_END] = 'F',
	};
	/* Begins and ends became records of their own, so what parses as one is mere text. */
	if (record->kind == LM_RECORD_MARKER)
		return lm_marker_parse(record->name, ret) && !strchr("BE", ret->phase);
	int64_t number = (int64_t)record->number;
	*ret = (struct lm_marker){ phases[record->kind], writer->pid, record->name,
				   .number = number, .value = (double)number };
	if (record->kind == LM_RECORD_COUNTER) {
		memcpy(&ret->value, &record->number, sizeof(ret->value));
		if (isfinite(ret->value))
			lm_marker_set_value(ret, ret->value);
	}
	return true;
}

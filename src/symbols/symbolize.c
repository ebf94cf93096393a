#include "symbols/symbolize.h"

#include "symbols/packets.h"
#include "wire/marker.h"
#include "wire/systrace_writer.h"

#define CHUNK_SIZE (256 << 10)

/* Absent for a line that is no marker with a name. */
static struct lm_span marker_name_in(struct lm_span line)
{
	static const char event[] = ": tracing_mark_write: ";
	const char *found = lm_span_find(line, event);
	if (!found)
		return lm_span_of(NULL);
	struct lm_span text = lm_span_between(found + strlen(event), lm_span_end(line));
	struct lm_marker marker;
	return lm_marker_parse(lm_span_trim(text), &marker) ? marker.name : lm_span_of(NULL);
}

/* Without a symbol the whole address stays, as a line has no other place for it. */
static void copy_line(struct lm_resolver *resolver, struct lm_span *text, struct lm_buf *out)
{
	const char *newline = memchr(text->at, '\n', text->size);
	struct lm_span line = { text->at, newline ? (size_t)(newline + 1 - text->at) : text->size };
	*text = lm_span_after(*text, line.size);
	struct lm_span name = marker_name_in(line);
	const struct lm_function *function = name.at ? lm_function_of(resolver, name) : NULL;
	if (function && function->signature) {
		lm_buf_append(out, lm_span_between(line.at, name.at));
		lm_systrace_put_text(out, lm_span_of(function->name));
		line = lm_span_after(line, (size_t)(name.at - line.at) + name.size);
	}
	lm_buf_append(out, line);
}

/* Whatever follows the last whole packet is taken for lines, which is all of a text trace. */
static bool copy_trace(struct lm_resolver *resolver, struct lm_span trace,
		       struct lm_symbolize_job *job)
{
	struct lm_packet_namer namer = { resolver };
	struct lm_buf out = { 0 };
	bool in_packets = true;
	for (struct lm_span rest = trace; rest.size && !out.failed && !ferror(job->stream);) {
		out.size = 0;
		in_packets = in_packets && lm_packet_namer_copy(&namer, &rest, CHUNK_SIZE, &out);
		while (!in_packets && rest.size && out.size < CHUNK_SIZE && !out.failed)
			copy_line(resolver, &rest, &out);
		fwrite(lm_buf_span(&out).at, 1, out.size, job->stream);
		if (job->progress)
			job->progress(job->progress_context,
				      1 - (double)rest.size / (double)trace.size);
	}
	bool is_whole = !out.failed && !namer.failed;
	lm_buf_deinit(&out);
	lm_packet_namer_deinit(&namer);
	return is_whole;
}

int lm_symbolize(struct lm_span trace, struct lm_symbolize_job *job, struct lm_error *err)
{
	struct lm_resolver *resolver = lm_resolver_create(job);
	bool is_done = resolver && copy_trace(resolver, trace, job) && lm_resolver_finish(resolver);
	lm_resolver_destroy(resolver);
	return is_done ? 0 : lm_fail_memory(err);
}

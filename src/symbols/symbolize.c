#include "symbols/symbolize.h"

#include "symbols/packets.h"
#include "wire/marker.h"
#include "wire/systrace_writer.h"

#define CHUNK_SIZE (256 << 10)

static void copy_line(struct lm_resolver *resolver, struct lm_span *text, struct lm_buf *out)
{
	static const char event[] = ": tracing_mark_write: ";
	const char *start = text->at, *end = lm_span_end(*text);
	struct lm_span line = lm_span_split(text, '\n');
	const char *found = lm_span_find(line, event);
	struct lm_marker marker;
	if (found &&
	    lm_marker_parse(lm_span_trim(lm_span_between(found + strlen(event), lm_span_end(line))),
			    &marker)) {
		/* Without a symbol the whole address stays, as a line has no other place for it. */
		const struct lm_function *function = lm_function_of(resolver, marker.name);
		if (function && function->signature) {
			lm_buf_append(out, lm_span_between(start, marker.name.at));
			lm_systrace_put_text(out, lm_span_of(function->name));
			start = lm_span_end(marker.name);
		}
	}
	lm_buf_append(out, lm_span_between(start, text->at ? text->at : end));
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

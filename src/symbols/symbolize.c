#include "symbols/symbolize.h"

#include "symbols/marker_symbols.h"
#include "symbols/packets.h"

#define CHUNK_SIZE (256 << 10)

/* With its line end. */
static struct lm_span take_line(struct lm_span *text)
{
	const char *newline = memchr(text->at, '\n', text->size);
	struct lm_span line = { text->at, newline ? (size_t)(newline + 1 - text->at) : text->size };
	*text = lm_span_after(*text, line.size);
	return line;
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
			lm_symbols_put_line(resolver, take_line(&rest), &out);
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

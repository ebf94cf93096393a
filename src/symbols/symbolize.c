#include "symbols/symbolize.h"

#include <errno.h>

#include "base/parallel.h"
#include "symbols/marker_symbols.h"
#include "symbols/packets.h"

#define CHUNK_SIZE (256 << 10)
#define WORKERS 2 /* one rewrites a chunk while the other writes its own */

struct trace_copy {
	struct lm_symbolize_job *job;
	struct lm_packet_namer namer;
	struct lm_span trace, rest;
	bool in_lines;
	struct lm_buf chunks[WORKERS];
	int write_error;
};

/* With its line end. */
static struct lm_span take_line(struct lm_span *text)
{
	const char *newline = memchr(text->at, '\n', text->size);
	struct lm_span line = { text->at, newline ? (size_t)(newline + 1 - text->at) : text->size };
	*text = lm_span_after(*text, line.size);
	return line;
}

/* Whatever follows the last whole packet is taken for lines, which is all of a text trace. */
static bool rewrite_chunk(void *context, unsigned worker)
{
	struct trace_copy *copy = context;
	struct lm_buf *out = &copy->chunks[worker];
	if (!copy->rest.size)
		return false;
	out->size = 0;
	copy->in_lines =
		copy->in_lines || !lm_packet_namer_copy(&copy->namer, &copy->rest, CHUNK_SIZE, out);
	while (copy->in_lines && copy->rest.size && out->size < CHUNK_SIZE && !out->failed)
		lm_symbols_put_line(copy->namer.resolver, take_line(&copy->rest), out);
	if (copy->job->progress)
		copy->job->progress(copy->job->progress_context,
				    1 - (double)copy->rest.size / (double)copy->trace.size);
	return !(copy->namer.failed |= out->failed);
}

static void rest(void *context, unsigned worker)
{
	(void)context, (void)worker;
}

static bool write_chunk(void *context, unsigned worker)
{
	struct trace_copy *copy = context;
	struct lm_span bytes = lm_buf_span(&copy->chunks[worker]);
	if (fwrite(bytes.at, 1, bytes.size, copy->job->stream) != bytes.size)
		copy->write_error = errno;
	return !ferror(copy->job->stream);
}

static bool copy_trace(struct lm_resolver *resolver, struct lm_span trace,
		       struct lm_symbolize_job *job)
{
	static const struct lm_pipeline stages = { rewrite_chunk, rest, write_chunk };
	struct trace_copy copy = { job, { resolver }, trace, trace };
	lm_parallel_pipeline(&stages, trace.size > CHUNK_SIZE ? WORKERS : 1, &copy);
	for (size_t i = 0; i < WORKERS; i++)
		lm_buf_deinit(&copy.chunks[i]);
	lm_packet_namer_deinit(&copy.namer);
	if (copy.write_error)
		errno = copy.write_error;
	return !copy.namer.failed;
}

int lm_symbolize(struct lm_span trace, struct lm_symbolize_job *job, struct lm_error *err)
{
	struct lm_resolver *resolver = lm_resolver_create(job);
	bool is_done = resolver && copy_trace(resolver, trace, job) && lm_resolver_finish(resolver);
	lm_resolver_destroy(resolver);
	return is_done ? 0 : lm_fail_memory(err);
}

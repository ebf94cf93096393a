/* open.c - from a path to a source: containers undone, and a reader for each trace inside. */
#include "read/container/container.h"
#include "read/detect.h"
#include "read/ftrace/ftrace.h"
#include "read/json/json.h"
#include "read/proto/proto.h"
#include "read/tracedat/tracedat.h"
#include "wire/proto.h"

#define MOST_NESTING 4
#define MOST_TRACES 256

static const struct {
	const char *name;
	lm_unpack_fn *unpack;
} containers[] = {
	[LM_CONTENT_TAR] = { "tar", lm_unpack_tar },
	[LM_CONTENT_ZIP] = { "zip", lm_unpack_zip },
	[LM_CONTENT_GZIP] = { "gzip", lm_unpack_compressed },
	[LM_CONTENT_ZSTD] = { "zstd", lm_unpack_compressed },
	[LM_CONTENT_ZLIB] = { "zlib", lm_unpack_compressed },
	[LM_CONTENT_ATRACE_Z] = { "atrace -z", lm_unpack_atrace_z },
	[LM_CONTENT_UTF16] = { "UTF-16", lm_unpack_utf16 },
};

static lm_format_open_fn *const formats[LM_CONTENTS] = {
	[LM_CONTENT_PROTO] = lm_proto_open,
	[LM_CONTENT_FTRACE] = lm_ftrace_open,
	[LM_CONTENT_JSON] = lm_json_trace_open,
	[LM_CONTENT_TRACEDAT] = lm_tracedat_open,
};

struct found_trace {
	const struct lm_input *input;
	struct lm_span bytes;
	enum lm_content content;
};

struct search {
	struct lm_unpacker unpacker;
	unsigned depth;
	bool is_in_archive;
	LM_VEC(struct found_trace) traces;
	size_t proto_count;
};

static int note_trace(struct search *search, struct found_trace trace, bool is_cut,
		      struct lm_error *err)
{
	if (search->traces.count == MOST_TRACES)
		return lm_fail(
			err, LM_EINPUT,
			"%s: holds more than the limit of %d traces; unpack it and name them",
			search->unpacker.source->name, MOST_TRACES);
	/* Half a line can pass for a whole one, with a name or a number cut off. */
	if (is_cut && trace.content == LM_CONTENT_FTRACE) {
		const char *last = memrchr(trace.bytes.at, '\n', trace.bytes.size);
		trace.bytes = last ? lm_span_between(trace.bytes.at, last + 1) : trace.bytes;
	}
	search->proto_count += trace.content == LM_CONTENT_PROTO;
	return lm_vec_append(&search->traces, trace) ? 0 : lm_fail_memory(err);
}

static int unpack(struct search *search, const struct lm_input *input, enum lm_content content,
		  struct lm_error *err)
{
	struct lm_source *source = search->unpacker.source;
	if (search->depth == MOST_NESTING)
		return lm_fail(
			err, LM_EINPUT,
			"%s: is packed more than the limit of %d times over; unpack it first",
			lm_input_name(input), MOST_NESTING);
	/* The containers around the first trace stand for all. */
	if (!search->traces.count) {
		source->containers.count = search->depth;
		if (!lm_vec_append(&source->containers, containers[content].name))
			return lm_fail_memory(err);
	}
	search->is_in_archive |= content == LM_CONTENT_TAR || content == LM_CONTENT_ZIP;
	search->depth++;
	int rc = containers[content].unpack(&search->unpacker, input, err);
	search->depth--;
	return rc;
}

static int search_file(struct lm_unpacker *unpacker, struct lm_input *input, bool is_cut,
		       struct lm_error *err)
{
	struct search *search = (struct search *)unpacker;
	struct lm_source *source = unpacker->source;
	int rc = lm_source_add_input(source, input, err);
	if (rc)
		return rc;

	struct found_trace trace = { input, lm_input_bytes(input) };
	trace.content = search->is_in_archive ? lm_detect_content_strictly(trace.bytes)
					      : lm_detect_content(trace.bytes);
	if (trace.content == LM_CONTENT_FOREIGN) {
		rc = lm_refuse_foreign(lm_input_name(input), trace.bytes, err);
	} else if (trace.content <= LM_CONTENT_LAST_CONTAINER) {
		rc = unpack(search, input, trace.content, err);
	} else {
		if (!search->traces.count)
			source->containers.count = search->depth;
		rc = note_trace(search, trace, is_cut, err);
	}
	if (rc == LM_EFOREIGN && search->depth)
		lm_input_destroy(source->inputs.items[--source->inputs.count]);
	return rc;
}

/* Leaves out a last packet that is cut off, which would swallow the start of the next file. */
static int append_packets(struct lm_source *source, const struct found_trace *trace,
			  struct lm_spill *spill, struct lm_error *err)
{
	struct lm_pb pb = lm_pb_open(trace->bytes);
	for (struct lm_pb_field packet; lm_pb_next(&pb, &packet);)
		;
	if (!lm_pb_done(&pb))
		lm_stats_count(&source->stats, LM_STAT_TRUNCATED);
	int rc = lm_spill_write(spill, lm_span_between(trace->bytes.at, pb.at), err);
	lm_input_release(trace->input, trace->bytes);
	return rc;
}

/* Protobuf files share clocks and sequences, and symbols often come in a file of their own. */
static int open_joined_protos(struct search *search, struct lm_error *err)
{
	struct lm_source *source = search->unpacker.source;
	struct lm_spill *spill = NULL;
	int rc = lm_spill_create(source->name, source->options.max_size, err, &spill);
	lm_vec_for_each(const struct found_trace, trace, &search->traces)
		if (!rc && trace->content == LM_CONTENT_PROTO)
			rc = append_packets(source, trace, spill, err);
	const struct lm_input *joined = NULL;
	rc = lm_source_add_spill(source, spill, rc, err, &joined);
	return rc ? rc : formats[LM_CONTENT_PROTO](source, joined, lm_input_bytes(joined), err);
}

static int open_readers(struct search *search, struct lm_error *err)
{
	struct lm_source *source = search->unpacker.source;
	bool joins_protos = search->proto_count > 1;
	int rc = joins_protos ? open_joined_protos(search, err) : 0;
	for (enum lm_content content = LM_CONTENT_PROTO + joins_protos; content < LM_CONTENTS;
	     content++)
		lm_vec_for_each(const struct found_trace, trace, &search->traces)
			if (!rc && trace->content == content)
				rc = formats[content](source, trace->input, trace->bytes, err);
	return rc;
}

/* Takes the input. */
static int open_input(struct lm_source *source, const struct lm_read_options *given,
		      struct lm_input *input, struct lm_error *err)
{
	struct search search = {
		.unpacker = { .source = source,
			      .packed_size = lm_input_bytes(input).size,
			      .trusts_size = given && given->max_size,
			      .take = search_file },
	};
	int rc = search_file(&search.unpacker, input, false, err);
	if (!rc)
		rc = open_readers(&search, err);
	lm_vec_deinit(&search.traces);
	/* A file that shrank explains whatever else went wrong. */
	if (source->inputs.count && lm_input_check(source->inputs.items[0], err))
		return LM_EINPUT;
	if (rc == LM_ENOMEM && !strstr(err->message, source->name))
		lm_error_prefix(err, "%s: ", source->name);
	return rc;
}

static int finish(struct lm_source *source, int rc, struct lm_error *err, struct lm_source **ret)
{
	if (!rc) {
		*ret = source;
		return 0;
	}
	lm_source_destroy(source);
	err->code = rc == LM_EFOREIGN ? LM_EINPUT : rc;
	return err->code;
}

int lm_source_open(const char *path, const struct lm_read_options *options, struct lm_error *err,
		   struct lm_source **ret)
{
	struct lm_source *source = NULL;
	struct lm_input *input;
	int rc = lm_source_create(strcmp(path, "-") ? path : "standard input", options, err,
				  &source);
	if (!rc)
		rc = lm_input_open(path, source->options.max_size, lm_screen_foreign, err, &input);
	if (!rc)
		rc = open_input(source, options, input, err);
	return finish(source, rc, err, ret);
}

int lm_source_open_memory(const char *name, struct lm_span bytes,
			  const struct lm_read_options *options, struct lm_error *err,
			  struct lm_source **ret)
{
	struct lm_source *source = NULL;
	struct lm_input *input;
	int rc = lm_source_create(name, options, err, &source);
	if (!rc)
		rc = lm_input_from_memory(name, bytes, err, &input);
	if (!rc)
		rc = open_input(source, options, input, err);
	return finish(source, rc, err, ret);
}

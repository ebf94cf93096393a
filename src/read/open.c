/* open.c - from a path to a source: containers undone, and a reader for each trace inside. */
#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "read/container/container.h"
#include "read/formats.h"
#include "read/found.h"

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
	[LM_CONTENT_XZ] = { "xz", lm_unpack_filtered },
	[LM_CONTENT_BZIP2] = { "bzip2", lm_unpack_filtered },
	[LM_CONTENT_LZ4] = { "lz4", lm_unpack_filtered },
	[LM_CONTENT_ATRACE_Z] = { "atrace -z", lm_unpack_atrace_z },
	[LM_CONTENT_UTF16] = { "UTF-16", lm_unpack_text },
	[LM_CONTENT_BARE_CR] = { "CR line ends", lm_unpack_text },
};

static lm_format_open_fn *const formats[LM_CONTENTS] = {
#define LM_FORMAT(name, detect, open, ...) [LM_CONTENT_##name] = (open),
#include "read/formats.def"
};

struct input_search {
	struct lm_unpacker unpacker;
	unsigned depth;
	struct lm_found *found;
};

static int note_trace(struct input_search *search, struct lm_found_trace trace, bool is_cut,
		      struct lm_error *err)
{
	if (search->found->traces.count == MOST_TRACES)
		return lm_fail(
			err, LM_EINPUT,
			"%s: holds more than the limit of %d traces; unpack it and name them",
			search->unpacker.source->name, MOST_TRACES);
	/* Half a line can pass for a whole one, with a name or a number cut off. */
	if (is_cut && trace.content == LM_CONTENT_FTRACE) {
		const char *last = memrchr(trace.bytes.at, '\n', trace.bytes.size);
		trace.bytes = last ? lm_span_between(trace.bytes.at, last + 1) : trace.bytes;
	}
	if (search->unpacker.member)
		trace.member =
			lm_intern_text(search->unpacker.source->strings, search->unpacker.member);
	if (search->found->is_in_archive && trace.content == LM_CONTENT_PROTO)
		lm_found_date_proto(&trace);
	return lm_vec_append(&search->found->traces, trace) ? 0 : lm_fail_memory(err);
}

static int unpack(struct input_search *search, const struct lm_input *input,
		  enum lm_content content, struct lm_error *err)
{
	struct lm_source *source = search->unpacker.source;
	if (search->depth == MOST_NESTING)
		return lm_fail(
			err, LM_EINPUT,
			"%s: is packed more than the limit of %d times over; unpack it first",
			lm_input_name(input), MOST_NESTING);
	/* The containers around the first trace stand for all. */
	if (!search->found->traces.count) {
		source->containers.count = search->depth;
		if (!lm_vec_append(&source->containers, containers[content].name))
			return lm_fail_memory(err);
	}
	search->found->is_in_archive |= content == LM_CONTENT_TAR || content == LM_CONTENT_ZIP;
	search->depth++;
	int rc = containers[content].unpack(&search->unpacker, input, err);
	search->depth--;
	return rc;
}

static int search_file(struct lm_unpacker *unpacker, struct lm_input *input, bool is_cut,
		       struct lm_error *err)
{
	struct input_search *search = (struct input_search *)unpacker;
	struct lm_source *source = unpacker->source;
	int rc = lm_source_add_input(source, input, err);
	if (rc)
		return rc;

	struct lm_found_trace trace = { input, lm_input_bytes(input) };
	trace.content = search->found->is_in_archive ? lm_detect_content_strictly(trace.bytes)
						     : lm_detect_content(trace.bytes);
	if (trace.content == LM_CONTENT_FOREIGN) {
		rc = lm_refuse_foreign(lm_input_name(input), trace.bytes, err);
	} else if (trace.content <= LM_CONTENT_LAST_CONTAINER) {
		rc = unpack(search, input, trace.content, err);
	} else {
		if (!search->found->traces.count)
			source->containers.count = search->depth;
		trace.bytes = lm_text_past_marks(trace.bytes);
		rc = note_trace(search, trace, is_cut, err);
	}
	if (rc == LM_EFOREIGN && search->depth)
		lm_input_destroy(source->inputs.items[--source->inputs.count]);
	return rc;
}

int lm_found_open(struct lm_source *source, const struct lm_found_trace *trace,
		  struct lm_error *err)
{
	return formats[trace->content](source, trace->input, trace->bytes, err);
}

static int open_readers(struct lm_source *source, struct lm_found *found, struct lm_error *err)
{
	int rc = 0;
	for (enum lm_content content = LM_CONTENT_PROTO; content < LM_CONTENTS; content++) {
		lm_vec_for_each(struct lm_found_trace, trace, &found->traces) {
			if (rc || trace->content != content || trace->is_open)
				continue;
			size_t first = source->readers.count;
			source->stats.reader = first + 1;
			rc = content == LM_CONTENT_PROTO
				     ? lm_found_open_protos(source, found, trace, err)
				     : lm_found_open(source, trace, err);
			source->stats.reader = 0;
			trace->is_open = true;
			for (size_t i = first; i < source->readers.count; i++)
				source->readers.items[i]->file = (unsigned)first;
		}
	}
	return rc;
}

int lm_find_traces(struct lm_source *source, const struct lm_read_options *given,
		   struct lm_input *input, const char *wanted, struct lm_error *err,
		   struct lm_found *ret)
{
	*ret = (struct lm_found){ 0 };
	struct input_search search = {
		.unpacker = { .source = source,
			      .packed_size = lm_input_bytes(input).size,
			      .trusts_size = given && given->max_size,
			      .wanted = wanted,
			      .take = search_file },
		.found = ret,
	};
	return search_file(&search.unpacker, input, false, err);
}

/* Takes the input. `wanted` is a path inside it, or NULL. */
static int open_input(struct lm_source *source, const struct lm_read_options *given,
		      struct lm_input *input, const char *wanted, struct lm_error *err)
{
	struct lm_found found;
	int rc = lm_find_traces(source, given, input, wanted, err, &found);
	if (!rc && wanted && !found.is_in_archive)
		rc = lm_fail(err, LM_EINPUT, "%s: cannot open: %s is no folder or archive",
			     source->name, lm_input_name(input));
	if (!rc)
		rc = open_readers(source, &found, err);
	lm_vec_deinit(&found.traces);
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

/* Where a path leads through a file, ends it there and returns the rest. Else NULL. */
static const char *split_at_archive(char *path)
{
	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		if (lm_path_is_file(path))
			return slash + 1;
	}
	return NULL;
}

int lm_source_open(const char *path, const struct lm_read_options *options, struct lm_error *err,
		   struct lm_source **ret)
{
	struct lm_source *source = NULL;
	struct lm_input *input;
	int rc = lm_source_create(strcmp(path, "-") ? path : "standard input", options, err,
				  &source);
	char *file = strdup(path);
	const char *wanted = file ? split_at_archive(file) : NULL;
	if (!rc && !file)
		rc = lm_fail_memory(err);
	if (!rc)
		rc = lm_input_open(file, source->options.max_size, lm_screen_foreign, err, &input);
	if (!rc)
		rc = open_input(source, options, input, wanted, err);
	free(file);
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
		rc = open_input(source, options, input, NULL, err);
	return finish(source, rc, err, ret);
}

/* open.c - from a path to a source: containers undone, and a reader for each trace inside. */
#include <stdlib.h>

#include "base/path.h"
#include "read/container/container.h"
#include "read/detect.h"
#include "read/ftrace/ftrace.h"
#include "read/json/json.h"
#include "read/proto/clocks.h"
#include "read/proto/framing.h"
#include "read/proto/proto.h"
#include "read/runs.h"
#include "read/tracedat/tracedat.h"
#include "wire/proto.h"

#define MOST_NESTING 4
#define MOST_TRACES 256
#define SNAPSHOT_FIELD 6
/* The wall clock may be corrected by less while one recording runs. */
#define SAME_BOOT ((uint64_t)100 * 1000 * 1000)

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
	lm_str member; /* its path in the outermost archive */
	/* Of a protobuf file, by its first snapshot; 0 where that does not say. */
	uint64_t clock, boot_date;
	bool is_open;
};

struct search {
	struct lm_unpacker unpacker;
	unsigned depth;
	bool is_in_archive;
	LM_VEC(struct found_trace) traces;
};

static void find_time_line(struct found_trace *trace)
{
	struct lm_span packet, snapshot = { 0 };
	struct lm_pb pb = lm_pb_open(trace->bytes);
	while (!snapshot.size && lm_take_packet(&pb, &packet))
		snapshot = lm_pb_child(packet, SNAPSHOT_FIELD);
	lm_input_release(trace->input, lm_span_between(trace->bytes.at, pb.at));
	uint64_t wall = 0, boot = 0;
	trace->clock = snapshot.size ? LM_CLOCK_BOOTTIME : 0;
	struct lm_pb_field field;
	for (pb = lm_pb_open(snapshot); lm_pb_next(&pb, &field);) {
		struct lm_pb_record reading;
		if (field.number == 2 && field.value)
			trace->clock = field.value;
		if (field.number != 1 || !lm_pb_read(field.bytes, &reading))
			continue;
		if (lm_pb_uint(&reading, 1) == LM_CLOCK_REALTIME)
			wall = lm_pb_uint(&reading, 2);
		else if (lm_pb_uint(&reading, 1) == LM_CLOCK_BOOTTIME)
			boot = lm_pb_uint(&reading, 2);
	}
	trace->boot_date = wall && boot ? wall - boot : 0;
}

/* Whether a file that is yet to be opened is on the time line of the protobuf file `first`. */
static bool joins(const struct found_trace *first, const struct found_trace *trace)
{
	return trace->content == LM_CONTENT_PROTO && !trace->is_open &&
	       (!first->clock || !trace->clock || first->clock == trace->clock) &&
	       (!first->boot_date || !trace->boot_date ||
		first->boot_date - trace->boot_date + SAME_BOOT <= 2 * SAME_BOOT);
}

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
	if (search->unpacker.member)
		trace.member =
			lm_intern_text(search->unpacker.source->strings, search->unpacker.member);
	if (search->is_in_archive && trace.content == LM_CONTENT_PROTO)
		find_time_line(&trace);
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

/* Protobuf files of one time line share sequences, and symbols often come in a file of their own.
 */
static int open_protos(struct search *search, struct found_trace *first, struct lm_error *err)
{
	struct lm_source *source = search->unpacker.source;
	size_t count = 0;
	lm_vec_for_each(const struct found_trace, trace, &search->traces)
		count += joins(first, trace);
	if (count == 1)
		return lm_proto_open(source, first->input, first->bytes, err);

	struct lm_spill *spill = NULL;
	int rc = lm_spill_create(source->name, source->options.max_size, err, &spill);
	lm_vec_for_each(struct found_trace, trace, &search->traces) {
		if (rc || !joins(first, trace))
			continue;
		first->clock = first->clock ? first->clock : trace->clock;
		first->boot_date = first->boot_date ? first->boot_date : trace->boot_date;
		trace->is_open = true;
		rc = append_packets(source, trace, spill, err);
	}
	const struct lm_input *joined = NULL;
	rc = lm_source_add_spill(source, spill, rc, err, &joined);
	return rc ? rc : lm_proto_open(source, joined, lm_input_bytes(joined), err);
}

static int open_readers(struct search *search, struct lm_error *err)
{
	struct lm_source *source = search->unpacker.source;
	int rc = 0;
	for (enum lm_content content = LM_CONTENT_PROTO; content < LM_CONTENTS; content++) {
		lm_vec_for_each(struct found_trace, trace, &search->traces) {
			if (rc || trace->content != content || trace->is_open)
				continue;
			size_t first = source->readers.count;
			rc = content == LM_CONTENT_PROTO
				     ? open_protos(search, trace, err)
				     : formats[content](source, trace->input, trace->bytes, err);
			trace->is_open = true;
			for (size_t i = first; i < source->readers.count; i++)
				source->readers.items[i]->file = (unsigned)first;
		}
	}
	return rc;
}

/* Takes the input. The caller frees the search's traces. */
static int search_input(struct search *search, struct lm_source *source,
			const struct lm_read_options *given, struct lm_input *input,
			const char *wanted, struct lm_error *err)
{
	*search = (struct search){
		.unpacker = { .source = source,
			      .packed_size = lm_input_bytes(input).size,
			      .trusts_size = given && given->max_size,
			      .wanted = wanted,
			      .take = search_file },
	};
	return search_file(&search->unpacker, input, false, err);
}

/* Takes the input. `wanted` is a path inside it, or NULL. */
static int open_input(struct lm_source *source, const struct lm_read_options *given,
		      struct lm_input *input, const char *wanted, struct lm_error *err)
{
	struct search search;
	int rc = search_input(&search, source, given, input, wanted, err);
	if (!rc && wanted && !search.is_in_archive)
		rc = lm_fail(err, LM_EINPUT, "%s: cannot open: %s is no folder or archive",
			     source->name, lm_input_name(input));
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

/* False if it has no events, or cannot be read. */
static bool outline(const struct lm_source *archive, const struct found_trace *trace,
		    struct lm_run_outline *ret)
{
	struct lm_read_options options = { archive->options.threads, archive->options.max_size };
	struct lm_source *source = NULL;
	struct lm_error err;
	bool has_events = !lm_source_create(archive->name, &options, &err, &source) &&
			  !formats[trace->content](source, trace->input, trace->bytes, &err) &&
			  lm_run_outline_read(source, ret);
	lm_source_destroy(source);
	return has_events;
}

/* The first two traces of one format that have events decide. */
static bool holds_runs(const struct search *search)
{
	const struct found_trace *traces = search->traces.items;
	size_t counts[LM_CONTENTS] = { 0 };
	for (size_t i = 0; i < search->traces.count; i++)
		counts[traces[i].content]++;
	struct lm_run_outline outlines[2] = { 0 };
	size_t found = 0, first = 0;
	for (size_t i = 0; found < 2 && i < search->traces.count; i++) {
		bool may_pair = found ? traces[i].content == traces[first].content &&
						traces[i].member != traces[first].member
				      : counts[traces[i].content] > 1;
		if (may_pair && outline(search->unpacker.source, &traces[i], &outlines[found]) &&
		    !found++)
			first = i;
	}
	bool are_runs = found == 2 && lm_runs_are_separate(&outlines[0], &outlines[1]);
	lm_run_outline_deinit(&outlines[0]);
	lm_run_outline_deinit(&outlines[1]);
	return are_runs;
}

static bool add_runs(const struct search *search, struct lm_arena *arena, struct lm_paths *paths)
{
	const struct lm_source *source = search->unpacker.source;
	struct lm_buf path = { 0 };
	lm_str before = LM_STR_NULL;
	bool has_memory = true;
	lm_vec_for_each(const struct found_trace, trace, &search->traces) {
		if (trace->member == before)
			continue;
		before = trace->member;
		path.size = 0;
		lm_buf_printf(&path, "%s/%.*s", source->name,
			      LM_SPAN_ARG(lm_str_span(source->strings, before)));
		const char *copy = path.failed ? NULL : lm_arena_copy(arena, lm_buf_span(&path));
		has_memory = has_memory && copy && lm_vec_append(&paths->list, copy);
	}
	lm_buf_deinit(&path);
	return has_memory;
}

/* Whatever is wrong with the file is told when it is opened as one trace. */
bool lm_runs_list(const char *path, const struct lm_read_options *options, struct lm_arena *arena,
		  struct lm_paths *paths)
{
	struct lm_source *source = NULL;
	struct lm_input *input = NULL;
	struct search search = { 0 };
	struct lm_error err;
	bool are_runs = false;
	if (strcmp(path, "-") != 0 && lm_path_is_file(path) &&
	    !lm_input_open(path, 0, NULL, &err, &input) &&
	    lm_holds_archive(lm_input_bytes(input)) &&
	    !lm_source_create(path, options, &err, &source))
		are_runs = !search_input(&search, source, options, input, NULL, &err) &&
			   holds_runs(&search);
	else
		lm_input_destroy(input);
	bool has_memory =
		are_runs ? add_runs(&search, arena, paths) : lm_vec_append(&paths->list, path);
	lm_vec_deinit(&search.traces);
	lm_source_destroy(source);
	return has_memory;
}

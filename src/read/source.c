#include "read/source.h"

#include <stdlib.h>

#include "base/host.h"
#include "base/parallel.h"
#include "read/align.h"
#include "read/methods/method_filter.h"

#define PLACE_BITS 48
#define MOST_READERS UINT16_MAX

static const struct lm_column metadata_columns[] = {
	LM_COLUMN(struct lm_metadata, name, STR, 0),
	LM_COLUMN(struct lm_metadata, key_type, STR, 0),
	LM_COLUMN(struct lm_metadata, int_value, I64, 0),
	LM_COLUMN(struct lm_metadata, str_value, STR, 0),
};

static const struct lm_column package_columns[] = {
	LM_COLUMN(struct lm_packages, package_name, STR, 0),
	LM_COLUMN(struct lm_packages, uid, I64, 0),
	LM_COLUMN(struct lm_packages, debuggable, I8, 0),
	LM_COLUMN(struct lm_packages, profileable_from_shell, I8, 0),
	LM_COLUMN(struct lm_packages, version_code, I64, 0),
};

int lm_source_create(const char *name, const struct lm_read_options *options, struct lm_error *err,
		     struct lm_source **ret)
{
	struct lm_source *source = calloc(1, sizeof(*source));
	if (!source)
		return lm_fail_memory(err);
	lm_stats_init(&source->stats);
	if (options)
		source->options = *options;
	source->options.threads = lm_worker_count(source->options.threads);
	if (!source->options.max_size)
		source->options.max_size = LM_DEFAULT_MAX_SIZE;

	source->name = strdup(name);
	source->strings = lm_strings_create();
	if (!source->name || !source->strings || !lm_stacks_init(&source->stacks) ||
	    !lm_table_init(&source->metadata.table, metadata_columns, LM_COUNT(metadata_columns)) ||
	    !lm_table_init(&source->packages.table, package_columns, LM_COUNT(package_columns))) {
		lm_source_destroy(source);
		return lm_fail_memory(err);
	}
	const char *method_map = source->options.method_map;
	int rc = method_map ? lm_method_map_load(&source->methods, method_map, err) : 0;
	if (rc)
		lm_source_destroy(source);
	else
		*ret = source;
	return rc;
}

void lm_source_destroy(struct lm_source *source)
{
	if (!source)
		return;
	lm_vec_for_each(struct lm_reader *, reader, &source->readers)
		(*reader)->destroy(*reader);
	lm_vec_for_each(struct lm_input *, input, &source->inputs)
		lm_input_destroy(*input);
	lm_vec_deinit(&source->readers);
	lm_vec_deinit(&source->inputs);
	lm_vec_deinit(&source->containers);
	lm_vec_deinit(&source->tracks);
	for (size_t kind = 0; kind < LM_REQUESTS; kind++)
		lm_vec_deinit(&source->requests[kind]);
	lm_method_map_deinit(&source->methods);
	lm_machine_deinit(&source->machine);
	lm_table_deinit(&source->packages.table);
	lm_table_deinit(&source->metadata.table);
	lm_stacks_deinit(&source->stacks);
	lm_stats_deinit(&source->stats);
	lm_strings_destroy(source->strings);
	free(source->name);
	free(source);
}

int lm_source_add_input(struct lm_source *source, struct lm_input *input, struct lm_error *err)
{
	if (lm_vec_append(&source->inputs, input))
		return 0;
	lm_input_destroy(input);
	return lm_fail_memory(err);
}

int lm_source_add_staging(struct lm_source *source, struct lm_staging *staging, int rc,
			  struct lm_error *err, const struct lm_input **ret)
{
	struct lm_input *input = NULL;
	rc = lm_staging_end(staging, rc, err, &input);
	if (!rc)
		rc = lm_source_add_input(source, input, err);
	if (!rc)
		*ret = input;
	return rc;
}

int lm_source_add_reader(struct lm_source *source, struct lm_reader *reader, struct lm_error *err)
{
	if (source->readers.count == MOST_READERS || !lm_vec_append(&source->readers, reader)) {
		reader->destroy(reader);
		return lm_fail_memory(err);
	}
	reader->first_ref = (lm_args_ref)source->readers.count << PLACE_BITS;
	return 0;
}

static bool ran_out_of_memory(const struct lm_source *source)
{
	return source->failed || source->stats.failed || source->stacks.failed ||
	       source->metadata.table.failed || source->packages.table.failed ||
	       lm_strings_failed(source->strings);
}

int lm_source_check(const struct lm_source *source, struct lm_error *err)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < source->inputs.count; i++)
		rc = lm_input_check(source->inputs.items[i], err);
	return rc;
}

static int read_all(struct lm_source *source, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_reader **readers = source->readers.items;
	size_t count = source->readers.count;
	while (count && readers[count - 1]->has_only_clocks)
		count--;
	if (count == 1 && !readers[0]->has_negative_times)
		return readers[0]->read(readers[0], sink, err);
	return lm_read_aligned(source, sink, err);
}

static int read_naming_methods(struct lm_source *source, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_sink *filter = lm_method_filter_create(source, sink);
	int rc = filter ? read_all(source, filter, err) : lm_fail_memory(err);
	lm_method_filter_destroy(filter);
	return rc;
}

/* Passes events on until the host gives up. */
struct watch {
	struct lm_sink sink, *next;
	const struct lm_host *host;
};

static int watch_events(struct lm_sink *sink, const struct lm_event *events, size_t count,
			struct lm_error *err)
{
	struct watch *watch = (struct watch *)sink;
	watch->next->expected = sink->expected;
	int rc = lm_host_check(watch->host, err);
	return rc ? rc : watch->next->consume(watch->next, events, count, err);
}

static int read_watched(struct lm_source *source, struct lm_sink *sink, struct lm_error *err)
{
	struct watch watch = { { watch_events, .may_restart = sink->may_restart },
			       sink,
			       lm_host_current() };
	return source->options.method_map ? read_naming_methods(source, &watch.sink, err)
					  : read_all(source, &watch.sink, err);
}

/* What a read counted before it gave up will be counted again. */
static int read_undoably(struct lm_source *source, struct lm_sink *sink, struct lm_error *err)
{
	LM_VEC(struct lm_stat_count) before = { 0 };
	lm_vec_for_each(const struct lm_stat_count, count, &source->stats.counts)
		source->failed |= !lm_vec_append(&before, *count);
	int rc = read_watched(source, sink, err);
	if (rc == LM_ERESTART && !source->was_read) {
		source->failed |= source->stats.failed;
		lm_stats_deinit(&source->stats);
		lm_stats_init(&source->stats);
		lm_vec_for_each(const struct lm_stat_count, count, &before)
			lm_stats_add_range(&source->stats, *count);
	}
	lm_vec_deinit(&before);
	return rc;
}

int lm_source_read(struct lm_source *source, struct lm_sink *sink, struct lm_error *err)
{
	int rc = read_undoably(source, sink, err);
	if (rc == LM_ERESTART)
		return rc;
	lm_stats_freeze(&source->stats);
	source->was_read = true;

	/* A file that shrank explains whatever else went wrong. */
	int shrunk = lm_source_check(source, err);
	if (shrunk)
		return shrunk;
	if (rc == LM_ENOMEM || (!rc && ran_out_of_memory(source)))
		return lm_fail(err, LM_ENOMEM, "%s: out of memory while reading it", source->name);
	return rc;
}

void lm_source_args(struct lm_source *source, lm_args_ref ref, struct lm_arg_list *out)
{
	if (ref == LM_REPAIRED_ARGS)
		lm_arg_put_integer(out, lm_span_of("debug.repaired"), LM_ARG_BOOL, true);
	if (!(ref >> PLACE_BITS))
		return;
	struct lm_reader *reader = source->readers.items[(ref >> PLACE_BITS) - 1];
	reader->args(reader, ref - reader->first_ref, out);
}

struct lm_layout lm_source_layout(const struct lm_source *source, lm_args_ref ref)
{
	uint32_t number = (uint32_t)(ref >> PLACE_BITS);
	const struct lm_reader *reader = number ? source->readers.items[number - 1] : NULL;
	uint64_t fields =
		reader && reader->layout ? reader->layout(reader, ref - reader->first_ref) : 0;
	return (struct lm_layout){ fields ? number : 0, fields };
}

struct lm_span lm_source_field_bytes(const struct lm_source *source, lm_args_ref ref)
{
	uint32_t number = (uint32_t)(ref >> PLACE_BITS);
	const struct lm_reader *reader = number ? source->readers.items[number - 1] : NULL;
	return reader && reader->field_bytes ? reader->field_bytes(reader, ref - reader->first_ref)
					     : (struct lm_span){ 0 };
}

bool lm_source_pick(const struct lm_source *source, lm_args_ref ref, struct lm_picker *picker)
{
	const struct lm_reader *reader = source->readers.items[(ref >> PLACE_BITS) - 1];
	return reader->pick && reader->pick(reader, ref - reader->first_ref, picker);
}

uint32_t lm_source_metadata(const struct lm_source *source, const char *name)
{
	lm_str wanted = lm_strings_find(source->strings, lm_span_of(name));
	for (uint32_t row = 0; wanted && row < source->metadata.table.count; row++)
		if (source->metadata.name[row] == wanted)
			return row;
	return LM_NONE;
}

struct lm_span lm_source_text(const struct lm_source *source, const char *name)
{
	uint32_t row = lm_source_metadata(source, name);
	return lm_str_span(source->strings,
			   row == LM_NONE ? LM_STR_NULL : source->metadata.str_value[row]);
}

static void set_metadata(struct lm_source *source, const char *name, int64_t number, lm_str text)
{
	struct lm_metadata *metadata = &source->metadata;
	uint32_t row = lm_source_metadata(source, name);
	if (row == LM_NONE)
		row = lm_table_add(&metadata->table);
	metadata->name[row] = lm_intern_text(source->strings, name);
	metadata->key_type[row] = lm_intern_text(source->strings, "single");
	metadata->int_value[row] = number;
	metadata->str_value[row] = text;
}

void lm_source_set_int(struct lm_source *source, const char *name, int64_t value)
{
	set_metadata(source, name, value, LM_STR_NULL);
}

void lm_source_set_text(struct lm_source *source, const char *name, struct lm_span value)
{
	if (value.at)
		set_metadata(source, name, LM_NULL_I64, lm_intern(source->strings, value));
}

bool lm_source_requested(const struct lm_source *source, enum lm_request kind, const char *name)
{
	lm_str wanted = lm_strings_find(source->strings, lm_span_of(name));
	lm_vec_for_each(const lm_str, request, &source->requests[kind])
		if (wanted && *request == wanted)
			return true;
	return false;
}

void lm_source_progress(struct lm_source *source, double share)
{
	if (source->options.progress)
		source->options.progress(source->options.progress_context, share);
}

/* open.c - from a path to a source with a reader for its format. */
#include "read/ftrace/ftrace.h"

static int open_input(struct lm_source *source, struct lm_input *input, struct lm_error *err)
{
	int rc = lm_source_add_input(source, input, err);
	if (rc)
		return rc;
	struct lm_span bytes = lm_input_bytes(input);
	if (!bytes.size)
		return lm_fail(err, LM_EINPUT, "%s: is empty", source->name);
	if (lm_ftrace_detect(bytes))
		return lm_ftrace_open(source, input, bytes, err);
	return lm_fail(err, LM_EINPUT, "%s: is not a trace", source->name);
}

int lm_source_open(const char *path, const struct lm_read_options *options, struct lm_error *err,
		   struct lm_source **ret)
{
	struct lm_source *source = NULL;
	struct lm_input *input;
	int rc = lm_source_create(strcmp(path, "-") ? path : "standard input", options, err,
				  &source);
	if (!rc)
		rc = lm_input_open(path, source->options.max_size, NULL, err, &input);
	if (!rc)
		rc = open_input(source, input, err);
	if (rc)
		lm_source_destroy(source);
	else
		*ret = source;
	return rc;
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
		rc = open_input(source, input, err);
	if (rc)
		lm_source_destroy(source);
	else
		*ret = source;
	return rc;
}

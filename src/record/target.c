#include "record/target.h"

#include <strings.h>
#include <unistd.h>

#include "base/path.h"

/* From the last dot of the file's own name, or its end. */
static const char *extension_of(const char *path)
{
	const char *name = lm_path_name(path), *dot = strrchr(name, '.');
	return dot ? dot : name + strlen(name);
}

static bool has_extension(const char *path, const char *extension)
{
	return strcasecmp(extension_of(path), extension) == 0;
}

const char *lm_target_numbered(const char *path, unsigned number, char ret[PATH_MAX])
{
	const char *extension = extension_of(path);
	snprintf(ret, PATH_MAX, "%.*s.%u%s", (int)(extension - path), path, number, extension);
	return ret;
}

int lm_target_open(struct lm_target *target, const char *path, bool is_typed,
		   const struct lm_record_tools *tools, struct lm_error *err)
{
	bool is_page = has_extension(path, ".html") || has_extension(path, ".htm");
	*target = (struct lm_target){
		.path = path,
		.is_page = is_page,
		.is_perfetto = is_page || has_extension(path, ".pftrace") ||
			       has_extension(path, ".perfetto-trace") ||
			       has_extension(path, ".perfetto") || has_extension(path, ".pb"),
	};
	if (is_page && !tools->make_page)
		return lm_fail(err, LM_EUSAGE,
			       "%s: this build writes no pages; record a .pftrace, and give that "
			       "to 'lagmap view' on a PC",
			       path);
	const struct lm_output_terms terms = { .is_typed = is_typed };
	int rc = lm_output_open_as(&target->output, path, &terms, err);
	if (rc || !is_page)
		return rc;
	lm_output_abandon(&target->output);
	snprintf(target->trace_path, PATH_MAX, "%s.%d.pftrace", path, (int)getpid());
	return lm_output_open(&target->output, target->trace_path, err);
}

void lm_target_close(struct lm_target *target)
{
	lm_output_abandon(&target->output);
}

int lm_target_write(struct lm_target *target, struct lm_recording *recording, const void *context,
		    struct lm_error *err)
{
	FILE *stream = target->output.stream;
	int rc = target->is_perfetto ? lm_recording_write_perfetto(recording, stream, err)
				     : lm_recording_write_text(recording, stream, err);
	if (rc || (rc = lm_output_commit(&target->output, err)) || !target->is_page)
		return rc;
	rc = recording->tools->make_page(context, target->trace_path, target->path, err);
	if (rc)
		lm_error_prefix(err, "the recording is kept as %s, but no page was made of it: ",
				target->trace_path);
	else
		unlink(target->trace_path);
	return rc;
}

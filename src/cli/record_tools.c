/* record_tools.c - what the other layers do for `lagmap record`. */
#include "base/path.h"
#include "cli/console.h"
#include "cli/recording.h"
#include "cli/replies.h"
#include "cli/round_keeping.h"
#include "export/export.h"
#include "symbols/symbolize.h"

static int name_functions(struct lm_span part, FILE *out, struct lm_error *err)
{
	struct lm_symbolize_job job = { .stream = out,
					.progress = lm_console_progress,
					.progress_context = "writing" };
	int rc = lm_symbolize(part, &job, err);
	lm_console_warn_lines(lm_buf_span(&job.warnings));
	lm_buf_deinit(&job.warnings);
	return rc;
}

static int text_to_perfetto(const char *path, FILE *out, struct lm_error *err)
{
	struct lm_read_options options = { .progress = lm_console_progress,
					   .progress_context = "converting" };
	struct lm_export export = { LM_EXPORT_PERFETTO, out, "the recording" };
	struct lm_source *source = NULL;
	int rc = lm_source_open(path, &options, err, &source);
	if (!rc)
		rc = lm_convert(source, &export, err);
	lm_source_destroy(source);
	return rc;
}

static int make_page(const void *call, const char *trace, const char *page, struct lm_error *err)
{
	return lm_run_view(call, trace, lm_path_name(page), page, err);
}

static void keep(const void *call, const char *traces)
{
	lm_keep_recorded(call, lm_span_of(traces), NULL);
}

const struct lm_record_tools lm_record_tools = { name_functions, text_to_perfetto, make_page,
						 &lm_stack_tools, keep };

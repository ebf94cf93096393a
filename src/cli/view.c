/* view.c - lagmap view: a trace as a page for a browser. */
#include "base/path.h"
#include "cli/console.h"
#include "cli/exporting.h"
#include "cli/settings.h"
#include "cli/viewing.h"
#include "page/html.h"

/* Beside the trace and under its name. A pipe has neither. */
static void name_page(const char *trace, struct lm_buf *out)
{
	struct lm_span stem = lm_span_of(lm_path_is_file(trace) ? trace : "trace");
	const char *name = basename(stem.at), *dot = strrchr(name, '.');
	if (dot && (lm_span_ends(stem, ".gz") || lm_span_ends(stem, ".zst"))) {
		const char *inner = memrchr(name, '.', (size_t)(dot - name));
		dot = inner ? inner : dot;
	}
	if (dot && dot > name)
		stem = lm_span_between(stem.at, dot);
	lm_buf_printf(out, "%.*s.html", LM_SPAN_ARG(stem));
	if (lm_path_is_file(lm_buf_text(out)) && !lm_html_is_page(lm_buf_text(out))) {
		out->size = stem.size;
		lm_buf_puts(out, ".lagmap.html");
	}
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	const char *trace = call->operands.items[0], *page = NULL;
	struct lm_buf named = { 0 };
	int rc = 0;
	if (lm_call_has(call, "output")) {
		rc = lm_exporting_path(call, err, &page);
	} else {
		name_page(trace, &named);
		page = lm_buf_text(&named);
	}
	if (named.failed)
		rc = lm_fail_memory(err);
	if (!rc)
		rc = lm_viewing_write(call, trace, NULL, page, err);
	if (!rc && strcmp(page, "-") != 0)
		lm_console_note("wrote %s; open it in a browser", page);
	lm_buf_deinit(&named);
	return rc;
}

static const struct lm_option options[] = {
	{ "output", 'o', "FILE.html", "where to write; default TRACE's name with .html" },
	LM_MAPPING_OPTION,
	{ 0 },
};

const struct lm_command lm_command_view = {
	.name = "view",
	.operands = "TRACE",
	.fewest = 1,
	.most = 1,
	.summary = "write a timeline page that opens in any browser, offline",
	.description =
		"Writes the trace and its findings as one HTML file, which needs no server or\n"
		"network and can be mailed. The findings are those of 'lagmap analyze', under the\n"
		"same flags. Press ? in the page for its keys.",
	.examples = "lagmap view app.perfetto-trace\n"
		    "lagmap view trace.txt --process convolver -o timeline.html",
	.options = { options, lm_settings_options, lm_reading_options },
	.run = run,
};

/* cmd_guide.c - `lagmap guide`: the pages of guide/, which the build embeds. */
#include "base/embedded.h"
#include "cli/console.h"

/* Absent if the file is no page of the guide. */
static struct lm_span topic_of(const struct lm_embedded_file *file)
{
	struct lm_span path = lm_span_of(file->path);
	bool is_page = lm_span_skip(&path, "guide/") && !strchr(path.at, '/');
	return is_page ? lm_span_split(&path, '.') : (struct lm_span){ 0 };
}

static int fail_topic(const char *wanted, struct lm_error *err)
{
	struct lm_buf topics = { 0 };
	for (const struct lm_embedded_file *file = lm_embedded_files; file->path; file++) {
		struct lm_span topic = topic_of(file);
		if (topic.at)
			lm_buf_printf(&topics, "%s%.*s", topics.size ? ", " : "",
				      LM_SPAN_ARG(topic));
	}
	int rc = lm_fail(err, LM_EUSAGE, "the guide has no topic '%s'; it has %s", wanted,
			 lm_buf_text(&topics));
	lm_buf_deinit(&topics);
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	const char *wanted = call->operands.count ? call->operands.items[0] : "overview";
	const struct lm_embedded_file *file = lm_embedded_files;
	while (file->path && !(topic_of(file).at && lm_span_is(topic_of(file), wanted)))
		file++;
	if (!file->path)
		return fail_topic(wanted, err);

	struct lm_buf text = { 0 };
	lm_buf_puts(&text, file->text);
	return lm_console_print(&text, err);
}

const struct lm_command lm_command_guide = {
	.name = "guide",
	.operands = "[TOPIC]",
	.most = 1,
	.summary = "explain how the commands work together",
	.description = "Prints a page of advice. The topics are overview (the default), record,\n"
		       "setup, detectors, compare and anr.",
	.examples = "lagmap guide\nlagmap guide compare",
	.run = run,
};

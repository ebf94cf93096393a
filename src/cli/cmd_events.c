/* cmd_events.c - lagmap events: what this kernel can record. */
#include "base/escape.h"
#include "cli/console.h"
#include "cli/recording.h"

static bool is_wanted(const struct lm_tracepoint *event, const char *pattern)
{
	return !pattern || strstr(event->path, pattern) || lm_tracepoint_matches(event, pattern);
}

static void put_events(const struct lm_tracepoints *all, const char *pattern, struct lm_buf *out)
{
	lm_vec_for_each(const struct lm_tracepoint, event, &all->list) {
		if (is_wanted(event, pattern)) {
			lm_escape_terminal(out, lm_span_of(event->path));
			lm_buf_putc(out, '\n');
		}
	}
}

static void put_preset(const struct lm_preset *preset, const struct lm_tracepoints *all,
		       struct lm_buf *out)
{
	lm_buf_printf(out, "%s\n", preset->name);
	for (const struct lm_preset_member *member = preset->members; member->pattern; member++) {
		size_t count = lm_tracepoints_count(all, member->pattern);
		lm_buf_printf(out, "  %-30s%s", member->pattern, count ? "present" : "absent");
		if (count > 1)
			lm_buf_printf(out, ", %zu events", count);
		lm_buf_puts(out, member->is_stand_in ? " (a stand-in)\n" : "\n");
	}
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	const char *tracefs, *pattern = call->operands.count ? call->operands.items[0] : NULL;
	bool wants_presets = lm_call_has(call, "presets");
	struct lm_arena arena = { 0 };
	struct lm_tracepoints all = { 0 };
	struct lm_buf out = { 0 };
	int rc = lm_tracefs_find(lm_call_value(call, "tracefs"), &arena, err, &tracefs);
	if (!rc && !(rc = lm_tracepoints_init(&all, tracefs, err))) {
		for (const struct lm_preset *preset = lm_presets; wants_presets && preset->name;
		     preset++)
			if (!pattern || strcmp(pattern, preset->name) == 0)
				put_preset(preset, &all, &out);
		if (!wants_presets)
			put_events(&all, pattern, &out);
		if (pattern && !out.size)
			lm_note("no %s matches '%s'", wants_presets ? "preset" : "event", pattern);
		rc = lm_console_print(&out, err);
	}
	lm_buf_deinit(&out);
	lm_tracepoints_deinit(&all);
	lm_arena_deinit(&arena);
	return rc;
}

static const struct lm_option options[] = {
	{ "presets", 0, NULL, "show each preset's members, and which of them this kernel has" },
	{ 0 },
};

const struct lm_command lm_command_events = {
	.name = "events",
	.operands = "[PATTERN]",
	.most = 1,
	.summary = "list the kernel events that this machine can record",
	.description =
		"Prints GROUP/NAME lines, as 'lagmap record -e' takes them. PATTERN is a part of\n"
		"one, or a glob.",
	.examples = "sudo lagmap events freq\nsudo lagmap events 'block/*rq*'\nsudo lagmap events "
		    "--presets",
	.options = { options, lm_tracefs_options },
	.run = run,
};

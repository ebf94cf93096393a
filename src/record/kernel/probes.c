#include "record/kernel/probes.h"

#include <ctype.h>
#include <errno.h>

#define PROBES "kprobe_events"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

int lm_probe_name(const char *definition, struct lm_error *err, struct lm_span *ret)
{
	const char *text = definition + strspn(definition, " \t");
	struct lm_span name = { text, strspn(text, NAME_CHARACTERS) };
	struct lm_span rest = lm_span_trim(lm_span_of(text + name.size));
	/* A second line would be a second command to the kernel, which nothing would undo. */
	if (!name.size || isdigit((unsigned char)*text) ||
	    !isblank((unsigned char)text[name.size]) || !rest.size || strchr(text, '\n'))
		return lm_fail(err, LM_EUSAGE,
			       "--kprobe takes a name, a function and what to fetch, on one line, "
			       "such as 'rate clk_set_rate state=$arg2:u64'; not '%s'",
			       definition);
	*ret = name;
	return 0;
}

/* An entry of error_log is a line with a time in brackets, the command, and a caret under it. */
static struct lm_span last_complaint(struct lm_span log)
{
	const char *start = log.at;
	for (struct lm_span rest = log; rest.size; lm_span_split(&rest, '\n'))
		if (rest.at[0] == '[')
			start = rest.at;
	return lm_span_trim(lm_span_between(start, lm_span_end(log)));
}

static int fail_refused(const char *tracefs, const char *line, struct lm_buf *text,
			struct lm_error *err)
{
	int cause = errno;
	struct lm_error ignored;
	lm_tracefs_read(tracefs, "error_log", &ignored, text);
	struct lm_span complaint = last_complaint(lm_buf_span(text));
	bool is_ours = lm_span_find(complaint, LM_PROBE_GROUP "/");
	return lm_fail(err, LM_EUSAGE,
		       "the kernel refused the probe '%s': %s; the function must be in "
		       "/proc/kallsyms, and old kernels take a register, such as %%x1, in place of "
		       "$arg2%s%.*s",
		       line, strerror(cause), is_ours ? "\n" : "",
		       is_ours ? (int)complaint.size : 0, complaint.at);
}

static int add(struct lm_changes *changes, const char *tracefs, struct lm_span name,
	       struct lm_buf *text, struct lm_error *err)
{
	struct lm_arena *arena = &changes->arena;
	const char *listed = lm_arena_printf(arena, ":" LM_PROBE_GROUP "/%.*s ", LM_SPAN_ARG(name));
	const char *line = lm_arena_printf(arena, "p:" LM_PROBE_GROUP "/%s", name.at);
	const char *undo = lm_arena_printf(arena, "-:" LM_PROBE_GROUP "/%.*s", LM_SPAN_ARG(name));
	if (!listed || !line || !undo)
		return lm_fail_memory(err);
	int rc = lm_tracefs_check_writable(tracefs, PROBES, err);
	if (rc || (rc = lm_tracefs_read(tracefs, PROBES, err, text)))
		return rc;
	/* The kernel would add to that probe, and removing ours would remove both. */
	if (strstr(lm_buf_text(text), listed))
		return lm_fail(err, LM_EUSAGE,
			       "there is a probe called %s already; choose another name, or if no "
			       "recording uses it, run: echo '%s' >>%s/" PROBES,
			       undo + 2, undo, tracefs);
	rc = lm_changes_append(changes, tracefs, PROBES, line, undo, err);
	return rc == LM_EUSAGE ? fail_refused(tracefs, line, text, err) : rc;
}

int lm_probe_add(struct lm_changes *changes, const char *tracefs, const char *definition,
		 struct lm_error *err)
{
	struct lm_span name;
	int rc = lm_probe_name(definition, err, &name);
	if (rc)
		return rc;
	if (!lm_tracefs_has(tracefs, PROBES))
		return lm_fail(err, LM_EUSAGE,
			       "--kprobe: %s has no " PROBES
			       "; the kernel must be built with CONFIG_KPROBE_EVENTS",
			       tracefs);
	struct lm_buf text = { 0 };
	rc = add(changes, tracefs, name, &text, err);
	lm_buf_deinit(&text);
	return rc;
}

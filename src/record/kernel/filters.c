#include "record/kernel/filters.h"

/* Sets the bit of every CPU in a mask such as "0f,00000003", and returns whether one was clear. */
static bool fill_mask(const struct lm_spool *spool, char *mask)
{
	static const char digits[] = "0123456789abcdef";
	bool was_partial = false;
	size_t size = strlen(mask);
	lm_vec_for_each(const struct lm_spooled_cpu, cpu, &spool->cpus) {
		size_t from_end = cpu->number / 4 + cpu->number / 32 + 1;
		const char *digit = from_end <= size ? strchr(digits, mask[size - from_end]) : NULL;
		if (!digit)
			continue;
		char full = digits[(digit - digits) | 1 << cpu->number % 4];
		was_partial |= full != *digit;
		mask[size - from_end] = full;
	}
	return was_partial;
}

/* Empty if it is not in force, as a filter that the kernel refused is not. */
static struct lm_span read_filter(const struct lm_tracing *tracing, const char *name,
				  struct lm_buf *text)
{
	struct lm_error absent;
	lm_tracefs_read(tracing->folder, name, &absent, text);
	struct lm_span value = lm_span_trim(lm_buf_span(text));
	if (lm_span_is(value, "none") || lm_span_find(value, "\nparse_error: "))
		value.size = 0;
	return value;
}

static int lift(struct lm_tracing *tracing, const char *name, struct lm_span old, const char *open,
		struct lm_error *err)
{
	if (!old.size)
		return 0;
	if (!tracing->request->keeps_filters) {
		tracing->logger->note("%s is lifted for this recording; --keep-filters leaves it",
				      name);
		return lm_changes_replace(&tracing->changes, tracing->folder, name, old, open, err);
	}
	tracing->logger->warn("%s/%s is set, so events will be missing", tracing->folder, name);
	return 0;
}

int lm_filters_lift(struct lm_tracing *tracing, struct lm_error *err)
{
	static const char *const pid_lists[] = { "set_event_pid", "set_event_notrace_pid" };
	struct lm_buf text = { 0 };
	struct lm_span old = read_filter(tracing, "tracing_cpumask", &text);
	char *mask = lm_arena_copy(&tracing->changes.arena, old), name[PATH_MAX];
	int rc = mask ? 0 : lm_fail_memory(err);
	if (!rc && fill_mask(&tracing->spool, mask))
		rc = lift(tracing, "tracing_cpumask", old, mask, err);
	for (size_t i = 0; !rc && i < LM_COUNT(pid_lists); i++)
		rc = lift(tracing, pid_lists[i], read_filter(tracing, pid_lists[i], &text), NULL,
			  err);
	lm_vec_for_each(const struct lm_tracepoint, event, &tracing->events.list)
		if (!rc && event->is_chosen && lm_tracepoint_file(event, "filter", name))
			rc = lift(tracing, name, read_filter(tracing, name, &text), "0", err);
	if (!rc && text.failed)
		rc = lm_fail_memory(err);
	lm_buf_deinit(&text);
	return rc;
}

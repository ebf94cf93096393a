#include "analysis/choice.h"

#include <stdio.h>

#include "analysis/activity.h"
#include "analysis/names.h"
#include "analysis/process_rank.h"
#include "base/path.h"

#define MOST_LISTED 10

const struct lm_choice_words lm_choice_words[LM_CHOICES] = {
	[LM_CHOSEN_BY_FLAG] = { "flag", "named by --process" },
	[LM_CHOSEN_BY_CONFIG] = { "config", "named in the config" },
	[LM_CHOSEN_BY_LAUNCH] = { "launch", "the app launched in the trace" },
	[LM_CHOSEN_BY_FREEZE] = { "freeze", "which froze" },
	[LM_CHOSEN_BY_LATE_FRAMES] = { "late_frames", "which drew late frames" },
	[LM_CHOSEN_BY_FRAMES] = { "frames", "which drew frames" },
	[LM_CHOSEN_BY_PAGE] = { "page", "which renders the page" },
	[LM_CHOSEN_BY_BUSIEST] = { "busiest", "chosen as the busiest" },
};

static const char *shown_name(const struct lm_process_load *process)
{
	return process->name ? process->name : LM_UNNAMED;
}

bool lm_process_is_called(const struct lm_process_load *process, const char *pattern)
{
	return process->name && (lm_pattern_matches(pattern, process->name) ||
				 lm_name_is_tail_of(process->name, pattern));
}

static void describe(struct lm_buf *out, const struct lm_process_load *process)
{
	lm_buf_printf(out, "%s (pid %d)", shown_name(process), process->pid);
}

static int fail_no_match(const struct lm_subject *subject, const char *pattern,
			 struct lm_error *err)
{
	struct lm_buf list = { 0 };
	for (size_t i = 0; i < LM_MIN(subject->processes.count, MOST_LISTED); i++) {
		const struct lm_process_load *process = &subject->processes.items[i];
		if (!lm_process_is_active(process))
			break;
		lm_buf_printf(&list, "%s\n  %.120s (pid %d)",
			      i ? "" : "; the busiest are:", shown_name(process), process->pid);
	}
	lm_error_set(err, LM_EUSAGE, "%s: no process matches '%s'%s", subject->trace->source->name,
		     pattern, lm_buf_text(&list));
	lm_buf_deinit(&list);
	return LM_EUSAGE;
}

/* A daemon goes by its path or by its file's name, of which Linux keeps the first 15 characters. */
static bool is_program(const char *name, const char *pattern)
{
	if (*name == '/')
		return lm_pattern_matches(pattern, lm_path_name(name));
	const char *file = lm_path_name(pattern);
	return strcmp(name, file) == 0 || lm_name_is_head_of(name, file);
}

/* How well a process answers to a pattern; 0 for not at all. A thread of unknown process may
 * belong to another match, so it counts for less. */
static int match_strength(const struct lm_process_load *process, const char *pattern)
{
	char pid[16];
	snprintf(pid, sizeof(pid), "%d", process->pid);
	int strength = lm_process_is_called(process, pattern) || strcmp(pid, pattern) == 0 ? 2
		       : process->name && is_program(process->name, pattern)		   ? 1
											   : 0;
	return strength && process->upid != LM_NONE ? strength + 2 : strength;
}

static uint64_t slice_count(const struct lm_process_load *process)
{
	return (uint64_t)process->slices + process->async_slices;
}

static int choose_named(struct lm_subject *subject, const char *pattern, struct lm_error *err)
{
	int best = 0;
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes) {
		int strength = match_strength(process, pattern);
		if (strength > best || (best && strength == best &&
					slice_count(process) > slice_count(subject->process))) {
			subject->process = process;
			best = strength;
		}
	}
	if (!best)
		return fail_no_match(subject, pattern, err);

	size_t others = 0;
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes) {
		if (process == subject->process || match_strength(process, pattern) != best ||
		    ++others > MOST_LISTED)
			continue;
		if (others == 1) {
			lm_buf_puts(&subject->choice, "chose ");
			describe(&subject->choice, subject->process);
			lm_buf_printf(&subject->choice,
				      ", which has most slices; '%s' also matches", pattern);
		}
		lm_buf_puts(&subject->choice, others > 1 ? ", " : " ");
		describe(&subject->choice, process);
	}
	if (others > MOST_LISTED)
		lm_buf_printf(&subject->choice, " and %zu more", others - MOST_LISTED);
	return 0;
}

static int choose_unasked(struct lm_subject *subject, struct lm_error *err)
{
	struct lm_ranking ranks;
	int rc = lm_ranking_init(&ranks, subject, err);
	struct lm_buf *out = &subject->choice;
	struct lm_runners_up *others = &subject->runners_up;
	const struct lm_ranked *first = rc || !ranks.list.count ? NULL : ranks.list.items;
	if (first) {
		subject->process = first->process;
		subject->chosen_by = first->by;
		lm_buf_puts(out, "chose ");
		describe(out, first->process);
		lm_buf_printf(out, ", %s; --process picks another",
			      first->by != LM_CHOSEN_BY_BUSIEST ? lm_choice_words[first->by].phrase
			      : first->process->is_system	? "the busiest process"
								: "the busiest non-system process");
	}
	for (size_t i = 1; first && i < ranks.list.count && others->count < LM_COUNT(others->items);
	     i++) {
		const struct lm_ranked *rank = &ranks.list.items[i];
		if (rank->is_far_fetched)
			continue;
		lm_buf_puts(out, others->count ? ", " : ", such as ");
		describe(out, rank->process);
		others->items[others->count++] =
			(struct lm_runner_up){ rank->process->name, rank->process->pid, rank->by };
	}
	lm_ranking_deinit(&ranks);
	return rc;
}

int lm_choose_process(struct lm_subject *subject, const struct lm_settings *settings,
		      struct lm_error *err)
{
	if (!settings->process)
		return choose_unasked(subject, err);
	subject->chosen_by =
		settings->process_is_from_flag ? LM_CHOSEN_BY_FLAG : LM_CHOSEN_BY_CONFIG;
	return choose_named(subject, settings->process, err);
}

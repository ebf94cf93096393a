#include "record/kernel/tracepoints.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/nearest.h"
#include "base/path.h"

#define MOST_SUGGESTIONS 5

/* With `irq`, all that following a wait to its end needs. Nothing here fires for each page or each
 * system call: that is what `memory` and `syscalls` are for. */
static const struct lm_preset_member sched[] = {
	{ "sched_switch" },
	{ "sched_wakeup" },
	{ "sched_waking" },
	{ "sched_wakeup_new" },
	{ "sched_process_exit" },
	{ "sched_process_free" },
	{ "task/*" },
	{ "sched_blocked_reason" }, /* only Android's kernels have it */
	{ "sched_stat_iowait", .is_stand_in = true },
	{ "sched_stat_blocked", .is_stand_in = true },
	{ "block_rq_insert", .is_optional = true }, /* a worker may issue it for its thread */
	{ "block_rq_issue", .is_optional = true },
	{ "block_rq_complete", .is_optional = true },
	{ "vmscan/*_reclaim_begin" },
	{ "vmscan/*_reclaim_end" },
	{ "mm_compaction_begin", .is_optional = true },
	{ "mm_compaction_end", .is_optional = true },
	{ "signal_generate" },
	{ "cpu_frequency", .is_optional = true },
	{ 0 },
};

static const struct lm_preset_member irq[] = {
	{ "irq/*" },
	{ "local_timer_*", .is_optional = true }, /* on x86 the timer has no handler in irq/ */
	{ 0 },
};

static const struct lm_preset_member memory[] = {
	{ "vmscan/*" },
	{ "compaction/*" },
	{ "oom/mark_victim" },
	{ "page_fault_user" },
	{ "mm_filemap_add_to_page_cache" },
	{ 0 },
};

static const struct lm_preset_member cgroup[] = { { "cgroup/*" }, { 0 } };

static const struct lm_preset_member syscalls[] = { { "raw_syscalls/*" }, { 0 } };

static const struct lm_preset_member storage[] = {
	{ "ext4/*" }, { "f2fs/*" }, { "block/*" }, { "mmc/*" }, { "scsi/*" }, { "nvme/*" }, { 0 },
};

static const struct lm_preset_member power[] = {
	{ "cpu_frequency" }, { "cpu_idle" },	  { "suspend_resume" }, { "clk/clk_set_rate" },
	{ "devfreq/*" },     { "ddr_frequency" }, { "ddr_load" },	{ 0 },
};

const struct lm_preset lm_presets[] = {
	{ "sched", sched },   { "irq", irq },	    { "storage", storage },   { "power", power },
	{ "memory", memory }, { "cgroup", cgroup }, { "syscalls", syscalls }, { 0 },
};

/* The name of the next folder inside one, or NULL. */
static const char *next_folder(DIR *directory, const char *parent)
{
	char path[PATH_MAX];
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] != '.' && entry->d_type != DT_REG &&
		    (entry->d_type == DT_DIR ||
		     lm_path_is_directory(lm_tracefs_path(parent, entry->d_name, path))))
			return entry->d_name;
	return NULL;
}

static int list_group(struct lm_tracepoints *all, const char *events, const char *name,
		      struct lm_error *err)
{
	char path[PATH_MAX];
	DIR *directory = opendir(lm_tracefs_path(events, name, path));
	if (!directory)
		return lm_tracefs_fail(path, "list", err);
	struct lm_tracepoint event = { .group = lm_arena_copy(&all->arena, lm_span_of(name)) };
	bool ok = event.group;
	for (const char *inner; ok && (inner = next_folder(directory, path));) {
		event.path = lm_arena_printf(&all->arena, "%s/%s", name, inner);
		event.name = event.path ? event.path + strlen(name) + 1 : NULL;
		ok = event.path && lm_vec_append(&all->list, event);
	}
	closedir(directory);
	return ok ? 0 : lm_fail_memory(err);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct lm_tracepoint *)a)->path,
		      ((const struct lm_tracepoint *)b)->path);
}

int lm_tracepoints_init(struct lm_tracepoints *all, const char *folder, struct lm_error *err)
{
	*all = (struct lm_tracepoints){ 0 };
	char events[PATH_MAX];
	DIR *directory = opendir(lm_tracefs_path(folder, "events", events));
	if (!directory)
		return lm_tracefs_fail(events, "list", err);
	int rc = 0;
	/* The group "ftrace" only describes what tracers write; none of it can be enabled. */
	for (const char *group; !rc && (group = next_folder(directory, events));)
		rc = strcmp(group, "ftrace") == 0 ? 0 : list_group(all, events, group, err);
	closedir(directory);
	if (all->list.count)
		qsort(all->list.items, all->list.count, sizeof(*all->list.items), by_path);
	return rc;
}

void lm_tracepoints_deinit(struct lm_tracepoints *all)
{
	lm_vec_deinit(&all->list);
	lm_arena_deinit(&all->arena);
}

bool lm_tracepoint_matches(const struct lm_tracepoint *event, const char *pattern)
{
	if (strchr(pattern, '/'))
		return fnmatch(pattern, event->path, 0) == 0;
	return fnmatch(pattern, event->name, 0) == 0 || fnmatch(pattern, event->group, 0) == 0;
}

size_t lm_tracepoints_count(const struct lm_tracepoints *all, const char *pattern)
{
	size_t count = 0;
	lm_vec_for_each(const struct lm_tracepoint, event, &all->list)
		count += lm_tracepoint_matches(event, pattern);
	return count;
}

const struct lm_tracepoint *lm_tracepoints_find(const struct lm_tracepoints *all,
						struct lm_span path)
{
	lm_vec_for_each(const struct lm_tracepoint, event, &all->list)
		if (lm_span_is(path, event->path))
			return event;
	return NULL;
}

const char *lm_tracepoint_file(const struct lm_tracepoint *event, const char *file,
			       char ret[PATH_MAX])
{
	snprintf(ret, PATH_MAX, "events/%s/%s", event->path, file);
	return ret;
}

static bool choose_matches(struct lm_tracepoints *all, const char *pattern)
{
	bool any = false;
	lm_vec_for_each(struct lm_tracepoint, event, &all->list)
		if (lm_tracepoint_matches(event, pattern))
			event->is_chosen = any = true;
	return any;
}

static bool is_needed(const struct lm_preset_member *member, const struct lm_tracepoints *all)
{
	const struct lm_preset_member *original = member;
	while (original->is_stand_in)
		original--;
	return original == member || !lm_tracepoints_count(all, original->pattern);
}

static bool is_made_up_for(const struct lm_preset_member *member, const struct lm_tracepoints *all)
{
	const struct lm_preset_member *next = member + 1;
	return !member->is_stand_in && next->pattern && next->is_stand_in &&
	       lm_tracepoints_count(all, next->pattern);
}

size_t lm_preset_survey(const struct lm_preset *preset, const struct lm_tracepoints *all,
			struct lm_buf *absent)
{
	size_t total = 0;
	for (const struct lm_preset_member *member = preset->members; member->pattern; member++) {
		if (!is_needed(member, all))
			continue;
		size_t count = lm_tracepoints_count(all, member->pattern);
		if (!count && !member->is_optional)
			lm_buf_printf(absent, "%s%s%s", absent->size ? ", " : "", member->pattern,
				      is_made_up_for(member, all) ? " (others stand in)" : "");
		total += count;
	}
	return total;
}

static void choose_preset(struct lm_tracepoints *all, const struct lm_preset *preset,
			  const struct lm_logger *logger)
{
	for (const struct lm_preset_member *member = preset->members; member->pattern; member++)
		if (is_needed(member, all))
			choose_matches(all, member->pattern);
	struct lm_buf absent = { 0 };
	lm_preset_survey(preset, all, &absent);
	if (absent.size)
		logger->note("preset %s: this kernel has no %s", preset->name,
			     lm_buf_text(&absent));
	lm_buf_deinit(&absent);
}

static size_t distance_to(const char *typed, const char *candidate)
{
	struct lm_nearest nearest = { .typed = typed };
	lm_nearest_offer(&nearest, candidate);
	return lm_nearest_is_close(&nearest) ? nearest.distance : SIZE_MAX;
}

struct suggestions {
	struct suggestion {
		const char *name;
		size_t distance;
	} nearest[MOST_SUGGESTIONS + 1]; /* nearest first; the last is room to insert */
	size_t count;
};

static void suggest(struct suggestions *list, const char *name, size_t distance)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->nearest[i].name, name) == 0)
			return;
	if (distance == SIZE_MAX)
		return;
	size_t at = list->count;
	for (; at && list->nearest[at - 1].distance > distance; at--)
		list->nearest[at] = list->nearest[at - 1];
	list->nearest[at] = (struct suggestion){ name, distance };
	list->count = LM_MIN(list->count + 1, MOST_SUGGESTIONS);
}

static int fail_unknown(const struct lm_tracepoints *all, const char *pattern, struct lm_error *err)
{
	const char *slash = strchr(pattern, '/');
	const char *name = slash ? slash + 1 : pattern;
	struct suggestions list = { 0 };
	for (const struct lm_preset *preset = lm_presets; preset->name; preset++)
		suggest(&list, preset->name, distance_to(pattern, preset->name));
	lm_vec_for_each(const struct lm_tracepoint, event, &all->list) {
		suggest(&list, event->group, distance_to(pattern, event->group));
		suggest(&list, event->path,
			*name && strstr(event->name, name) ? strlen(event->name) - strlen(name)
							   : distance_to(name, event->name));
	}
	struct lm_buf near = { 0 };
	for (size_t i = 0; i < list.count; i++)
		lm_buf_printf(&near, "%s%s", i ? ", " : "; near it are ", list.nearest[i].name);
	int rc = lm_fail(err, LM_EUSAGE,
			 "this kernel has no event '%s'%s; 'lagmap events' lists them all", pattern,
			 lm_buf_text(&near));
	lm_buf_deinit(&near);
	return rc;
}

static int choose_word(struct lm_tracepoints *all, struct lm_span word,
		       const struct lm_logger *logger, struct lm_error *err)
{
	for (const struct lm_preset *preset = lm_presets; preset->name; preset++) {
		if (lm_span_is(word, preset->name)) {
			choose_preset(all, preset, logger);
			return 0;
		}
	}
	char *pattern = lm_arena_copy(&all->arena, word);
	if (!pattern)
		return lm_fail_memory(err);
	/* The kernel, perf and trace-cmd write group:name. */
	char *separator = pattern + strcspn(pattern, "/:[");
	if (*separator == ':')
		*separator = '/';
	/* Markers are always recorded, but Perfetto's users are used to asking for them. */
	bool is_marker = strcmp(pattern, "ftrace/print") == 0;
	return is_marker || choose_matches(all, pattern) ? 0 : fail_unknown(all, pattern, err);
}

int lm_tracepoints_choose(struct lm_tracepoints *all, const char *words,
			  const struct lm_logger *logger, struct lm_error *err)
{
	int rc = 0;
	for (struct lm_span rest = lm_span_of(words); !rc && rest.at;) {
		struct lm_span word = lm_span_trim(lm_span_split(&rest, ','));
		rc = word.size ? choose_word(all, word, logger, err) : 0;
	}
	return rc;
}

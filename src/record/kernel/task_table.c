#include "record/kernel/task_table.h"

#include <dirent.h>
#include <stdio.h>

#include "record/kernel/tracefs.h"

#define LONGEST_COMMAND 1024

void lm_tasks_deinit(struct lm_tasks *tasks)
{
	lm_vec_deinit(&tasks->list);
	lm_map_deinit(&tasks->positions);
	lm_arena_deinit(&tasks->arena);
}

struct lm_task lm_tasks_get(const struct lm_tasks *tasks, int32_t tid)
{
	uint32_t at = lm_map_get(&tasks->positions, (uint32_t)tid, 0);
	return at == LM_NONE ? (struct lm_task){ 0 } : tasks->list.items[at];
}

static int32_t id_of(struct lm_span digits)
{
	int64_t id = 0;
	return lm_span_to_int(digits, &id) && id > 0 && id <= INT32_MAX ? (int32_t)id : 0;
}

/* NULL for 0, and when out of memory. */
static struct lm_task *task_of(struct lm_tasks *tasks, int32_t tid)
{
	uint32_t at = lm_map_get(&tasks->positions, (uint32_t)tid, 0);
	if (at != LM_NONE)
		return &tasks->list.items[at];
	struct lm_task *task = tid ? lm_vec_push(&tasks->list) : NULL;
	at = (uint32_t)tasks->list.count - 1;
	return task && lm_map_put(&tasks->positions, (uint32_t)tid, 0, at) ? task : NULL;
}

static struct lm_span keep(struct lm_tasks *tasks, struct lm_span text)
{
	const char *copy = lm_arena_copy(&tasks->arena, text);
	return (struct lm_span){ copy, copy ? text.size : 0 };
}

/* Under another name it may be another program, so its command line goes. */
static void rename_task(struct lm_tasks *tasks, struct lm_task *task, struct lm_span name)
{
	if (name.size && !lm_span_is(name, "<...>") && !lm_span_equal(task->name, name))
		*task = (struct lm_task){ task->pid, keep(tasks, name) };
}

static void read_command(struct lm_tasks *tasks, struct lm_task *task, const char *folder,
			 struct lm_buf *text)
{
	struct lm_error ignored;
	if (lm_tracefs_read(folder, "cmdline", &ignored, text) || !text->size)
		return;
	text->size = LM_MIN(text->size, LONGEST_COMMAND);
	const char *first = lm_buf_text(text), *slash = strrchr(first, '/');
	/* A daemon that sets its own title may have a slash anywhere in it. */
	const char *program = slash && !strchr(first, ' ') ? slash + 1 : first;
	size_t length = strlen(program);
	for (size_t i = 0; i < text->size; i++)
		if (!text->data[i])
			text->data[i] = ' ';
	struct lm_span command = lm_span_between(program, first + text->size);
	command.size -= command.size > length && lm_span_ends(command, " ");
	task->command = keep(tasks, command);
	if (task->command.size && length)
		task->program = (struct lm_span){ task->command.at, length };
}

static void scan_process(struct lm_tasks *tasks, int32_t pid, struct lm_buf *text)
{
	char folder[64], name[LM_SETTING_SIZE];
	snprintf(folder, sizeof(folder), "/proc/%d/task", pid);
	DIR *threads = opendir(folder);
	if (!threads)
		return;
	for (const struct dirent *entry; (entry = readdir(threads));) {
		int32_t tid = id_of(lm_span_of(entry->d_name));
		struct lm_task *task = task_of(tasks, tid);
		if (!task)
			continue;
		snprintf(folder, sizeof(folder), "/proc/%d/task/%d", pid, tid);
		task->pid = pid;
		rename_task(tasks, task, lm_span_of(lm_tracefs_line(folder, "comm", name)));
		if (tid == pid)
			read_command(tasks, task, folder, text);
	}
	closedir(threads);
}

void lm_tasks_scan_proc(struct lm_tasks *tasks)
{
	DIR *processes = opendir("/proc");
	if (!processes)
		return;
	struct lm_buf text = { 0 };
	for (const struct dirent *entry; (entry = readdir(processes));) {
		int32_t pid = id_of(lm_span_of(entry->d_name));
		if (pid)
			scan_process(tasks, pid, &text);
	}
	lm_buf_deinit(&text);
	closedir(processes);
}

/* Each line is a tid, a space and a value. */
static void read_pairs(struct lm_tasks *tasks, const char *tracefs, const char *file,
		       bool are_names)
{
	struct lm_error ignored;
	struct lm_buf text = { 0 };
	lm_tracefs_read(tracefs, file, &ignored, &text);
	for (struct lm_span rest = lm_buf_span(&text); rest.size;) {
		struct lm_span value = lm_span_split(&rest, '\n');
		struct lm_task *task = task_of(tasks, id_of(lm_span_split(&value, ' ')));
		if (task && are_names)
			rename_task(tasks, task, value);
		else if (task && id_of(value))
			task->pid = id_of(value);
	}
	lm_buf_deinit(&text);
}

void lm_tasks_read_saved(struct lm_tasks *tasks, const char *tracefs)
{
	read_pairs(tasks, tracefs, "saved_cmdlines", true);
	read_pairs(tasks, tracefs, "saved_tgids", false);
}

#include "anr/dump.h"

#include <inttypes.h>

#include "base/map.h"

/* How many processes a message names. */
#define MOST_NAMED 8

static bool keep(struct lm_dump *dump, struct lm_span text, const char **ret)
{
	*ret = text.at ? lm_arena_copy(&dump->arena, text) : NULL;
	return *ret || !text.at;
}

/* The total ends the table. A second one may follow, of the moments after the ANR. */
static bool read_cpu(struct lm_dump *dump, struct lm_dump_lines header)
{
	struct lm_cpu_line cpu = { 0 };
	for (const struct lm_span *line = header.begin; line != header.end; line++) {
		if (!lm_parse_cpu_line(*line, &cpu))
			continue;
		struct lm_cpu_row row = { cpu.percent, cpu.pid };
		if (!keep(dump, cpu.name, &row.name) || !keep(dump, cpu.detail, &row.detail) ||
		    !lm_vec_append(&dump->cpu, row))
			return false;
		if (cpu.pid == LM_NO_ID)
			break;
	}
	return true;
}

static bool identify(struct lm_dump *dump, const struct lm_dump_entry *entry,
		     struct lm_anr_identity *ret)
{
	*ret = (struct lm_anr_identity){ entry->number, entry->pid };
	return keep(dump, entry->name, &ret->process) && keep(dump, entry->time, &ret->time) &&
	       keep(dump, entry->reason, &ret->reason);
}

/* Numbers rise by one, and a copy repeats an earlier one. */
static bool list_others(struct lm_dump *dump, const struct lm_entries *found,
			const struct lm_dumped_process *chosen)
{
	uint32_t listed = 0;
	bool has_room = true;
	lm_vec_for_each(const struct lm_dump_entry, entry, &found->entries) {
		if (entry->number <= listed)
			continue;
		listed = entry->number;
		struct lm_anr_identity other;
		if (entry->number != dump->shown.number)
			has_room = has_room && identify(dump, entry, &other) &&
				   lm_vec_append(&dump->others, other);
	}
	dump->other_entries = dump->others.count;

	struct lm_map seen = { 0 };
	lm_vec_for_each(const struct lm_dumped_process, process, &found->processes) {
		if (process->entry != chosen->entry || process->pid == chosen->pid ||
		    process->pid == LM_NO_ID || chosen->pid == LM_NO_ID ||
		    lm_map_get(&seen, (uint64_t)process->pid, 0) != LM_NONE)
			continue;
		struct lm_anr_identity other = { .pid = process->pid };
		has_room = has_room && lm_map_put(&seen, (uint64_t)process->pid, 0, 0) &&
			   keep(dump, process->name, &other.process) &&
			   lm_vec_append(&dump->other_processes, other);
	}
	lm_map_deinit(&seen);
	return has_room;
}

static const char *name_process(struct lm_dump *dump, struct lm_span name, int64_t pid)
{
	return name.at		 ? lm_arena_copy(&dump->arena, name)
	       : pid == LM_NO_ID ? "a process without a name"
				 : lm_arena_printf(&dump->arena, "pid %" PRId64, pid);
}

/* Says so if the threads are not those of the ANR that was asked about. */
static bool check_choice(struct lm_dump *dump, const struct lm_dump_entry *entry,
			 const struct lm_dumped_process *chosen,
			 const struct lm_dump_request *request)
{
	struct lm_arena *arena = &dump->arena;
	const char *shown = name_process(dump, chosen->name, chosen->pid);
	const char *subject = name_process(dump, entry->name, entry->pid), *text;
	if (!shown || !subject)
		return false;
	dump->mismatch.id = "other_process";
	if (entry->kind == LM_ENTRY_SNAPSHOT) {
		dump->mismatch.id = "not_an_anr";
		text = lm_arena_printf(arena,
				       "the file holds no ANR of %s with its threads; these are "
				       "from when the bug report was taken",
				       shown);
	} else if (!chosen->threads) {
		dump->mismatch.id = "no_threads";
		text = lm_arena_printf(arena,
				       "the report is about %s, but holds no threads of it; "
				       "--process shows one of those that were dumped with it",
				       subject);
	} else if (!chosen->is_subject) {
		dump->mismatch.id = "not_an_anr";
		text = lm_arena_printf(arena,
				       "%s was dumped along with %s, which the report is about",
				       shown, subject);
	} else if (!request->entry && !lm_request_admits(request, chosen)) {
		text = lm_arena_printf(arena,
				       "the file holds no threads of the config's %s; those of %s "
				       "are shown",
				       request->process, shown);
	} else {
		return true;
	}
	dump->mismatch.text = text;
	return text;
}

static bool read_process(struct lm_dump *dump, const struct lm_entries *found,
			 const struct lm_dumped_process *chosen,
			 const struct lm_dump_request *request)
{
	const struct lm_dump_entry *entry = &found->entries.items[chosen->entry];
	dump->format = chosen->format;
	bool has_room = identify(dump, entry, &dump->shown);
	dump->shown.pid = chosen->pid;
	return has_room && keep(dump, chosen->name, &dump->shown.process) &&
	       list_others(dump, found, chosen) && check_choice(dump, entry, chosen, request) &&
	       read_cpu(dump, entry->header) && lm_dump_read_threads(dump, chosen->lines);
}

/* Ends the message with the ANRs that the file does hold. */
static int refuse(const struct lm_entries *found, int code, struct lm_error *err)
{
	struct lm_buf names = { 0 };
	uint32_t listed = 0;
	lm_vec_for_each(const struct lm_dump_entry, entry, &found->entries) {
		if (entry->number <= listed || (listed = entry->number) > MOST_NAMED)
			continue;
		lm_buf_printf(&names, "\n  %" PRIu32 "  %.*s  %.*s%s", listed,
			      LM_SPAN_ARG(entry->name.at ? entry->name : lm_span_of("(not named)")),
			      LM_SPAN_ARG(entry->time), entry->has_threads ? "" : " (no threads)");
	}
	if (listed > MOST_NAMED)
		lm_buf_printf(&names, "\n  and %" PRIu32 " more", listed - MOST_NAMED);
	struct lm_error cause = *err;
	int rc = names.failed ? lm_fail_memory(err)
			      : lm_fail(err, code, "%s%s%s", cause.message,
					listed ? "\nThe ANRs in it:" : "", lm_buf_text(&names));
	lm_buf_deinit(&names);
	return rc;
}

static bool ends_main_stack(struct lm_span line)
{
	return lm_span_find(line, "android.app.ActivityThread.main");
}

static bool opens_stack(struct lm_span line)
{
	return lm_span_holds_any(line, LM_WORDS("ApplicationNotResponding", "ANRError")) ||
	       lm_span_starts_any(line, LM_WORDS("Caused by", "Thread: "));
}

/* Sentry and the watchdog libraries report the main thread's stack as an exception's, and people
 * copy it without its header. Has no lines if the file holds no such stack. */
static struct lm_dump_lines find_lone_stack(struct lm_dump_lines all)
{
	struct lm_dump_lines stack = { all.begin, all.begin };
	bool is_main = false, is_whole = false, has_frames = false;
	for (struct lm_span symbol, position; stack.end != all.end; stack.end++) {
		struct lm_span line = *stack.end;
		if (lm_span_starts_any(line, LM_WORDS(LM_TITLE_RULE " ", "FATAL EXCEPTION")))
			return (struct lm_dump_lines){ 0 };
		bool is_frame = lm_parse_java_line(line, &symbol, &position);
		if (is_whole && !is_frame)
			break;
		if (!is_frame && opens_stack(line)) {
			if (has_frames && is_main)
				break;
			is_main |= !lm_span_starts(line, "Caused by") &&
				   (!lm_span_starts(line, "Thread: ") ||
				    lm_span_is(line, "Thread: main"));
			stack.begin = stack.end + 1;
			has_frames = false;
		}
		has_frames |= is_frame;
		is_whole |= ends_main_stack(line);
		if (is_frame && !is_whole && !is_main && lm_span_ends(symbol, "Thread.run"))
			stack.begin = stack.end + 1;
	}
	return has_frames && (is_main || is_whole) ? stack : (struct lm_dump_lines){ 0 };
}

static int read_lone_stack(struct lm_dump *dump, const struct lm_dump_text *text,
			   const struct lm_entries *found, struct lm_dump_lines all,
			   struct lm_error *err)
{
	struct lm_dump_lines stack = find_lone_stack(all);
	const struct lm_dump_entry *entry = found->entries.items;
	if (stack.begin && found->entries.count <= 1 && !(entry && entry->filed.at)) {
		dump->format = LM_DUMP_STACK;
		struct lm_span reason = stack.begin == all.begin
						? lm_span_of(NULL)
						: lm_text_after(stack.begin[-1], "NotResponding: ");
		bool has_room = (!entry || identify(dump, entry, &dump->shown)) &&
				(!reason.at || keep(dump, reason, &dump->shown.reason)) &&
				lm_dump_read_threads(dump, stack);
		return has_room ? 0 : lm_fail_memory(err);
	}
	int rc = lm_fail(
		err, LM_EINPUT,
		"%s: not a thread dump: no line opens a thread in one of these ways:\n"
		"  \"main\" prio=5 tid=1 Blocked        ART, from /data/anr or the drop box\n"
		"  main (blocked):tid=1 systid=8413   Crashlytics\n"
		"  \"main\" tid=1 Blocked               Play Console\n"
		"Save the whole report as plain text; `lagmap guide anr` says where to get one.",
		text->name);
	return refuse(found, rc, err);
}

static int read_text(struct lm_dump *dump, const struct lm_dump_text *text,
		     struct lm_entries *found, const struct lm_dump_request *request,
		     struct lm_error *err)
{
	struct lm_dump_lines all = { text->lines.items, text->lines.items + text->lines.count };
	if (!lm_entries_init(found, all))
		return lm_fail_memory(err);
	if (!found->processes.count)
		return read_lone_stack(dump, text, found, all, err);
	const struct lm_dumped_process *chosen = lm_entries_choose(found, request);
	if (!chosen)
		return refuse(found,
			      lm_fail(err, LM_EUSAGE,
				      "%s: --entry %" PRId64 " is no ANR with threads", text->name,
				      request->entry),
			      err);
	/* A bystander's threads explain nothing, so only a flag brings them up. */
	const struct lm_dump_entry *entry = &found->entries.items[chosen->entry];
	const struct lm_dumped_process absent = { .name = entry->name,
						  .pid = entry->pid,
						  .format = chosen->format,
						  .is_subject = true,
						  .entry = chosen->entry };
	if (entry->kind == LM_ENTRY_ANR && !entry->has_subjects_threads &&
	    !(request->insists && lm_request_admits(request, chosen)))
		chosen = &absent;
	bool is_admitted = lm_request_admits(request, chosen);
	if (request->insists && !is_admitted)
		return refuse(found,
			      lm_fail(err, LM_EUSAGE,
				      "%s: no process with threads matches --process %s",
				      text->name, request->process),
			      err);
	if (entry->kind == LM_ENTRY_SNAPSHOT && !(request->process && is_admitted))
		return refuse(
			found,
			lm_fail(err, LM_EINPUT,
				"%s: the bug report holds no ANR with threads; --process NAME "
				"shows a process as it was when the report was taken",
				text->name),
			err);
	return read_process(dump, found, chosen, request) ? 0 : lm_fail_memory(err);
}

int lm_dump_init(struct lm_dump *dump, const char *path, const struct lm_dump_request *request,
		 struct lm_error *err)
{
	*dump = (struct lm_dump){ .shown.pid = LM_NO_ID, .announced_threads = LM_NO_ID };
	struct lm_dump_text text;
	struct lm_entries found = { 0 };
	int rc = lm_dump_text_init(&text, path, err);
	if (!rc)
		rc = read_text(dump, &text, &found, request, err);
	lm_entries_deinit(&found);
	lm_dump_text_deinit(&text);
	return rc;
}

void lm_dump_deinit(struct lm_dump *dump)
{
	lm_vec_for_each(struct lm_dump_thread, thread, &dump->threads) {
		lm_vec_deinit(&thread->frames);
		lm_vec_deinit(&thread->held);
	}
	lm_vec_deinit(&dump->threads);
	lm_vec_deinit(&dump->cpu);
	lm_vec_deinit(&dump->others);
	lm_vec_deinit(&dump->other_processes);
	lm_arena_deinit(&dump->arena);
}

/* An app may rename its main thread, and a native dump calls it after the process. */
const struct lm_dump_thread *lm_dump_main(const struct lm_dump *dump)
{
	const struct lm_dump_thread *by_name = NULL, *by_number = NULL;
	lm_vec_for_each(const struct lm_dump_thread, thread, &dump->threads) {
		bool is_named = strcmp(thread->name, "main") == 0;
		bool is_first = thread->tid == 1 ||
				(dump->shown.pid != LM_NO_ID && thread->sys_tid == dump->shown.pid);
		if (is_named && is_first)
			return thread;
		by_name = !by_name && is_named ? thread : by_name;
		by_number = !by_number && is_first ? thread : by_number;
	}
	return by_name ? by_name : by_number;
}

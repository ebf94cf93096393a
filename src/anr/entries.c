#include "anr/entries.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "base/map.h"
#include "base/sort.h"
#include "base/strings.h"
#include "source/own_code.h"

#define SHORTEST_RULE 20
#define TIME_SHAPE "0000-00-00 00:00:00"

static bool is_rule(struct lm_span line)
{
	size_t count = 0;
	while (count < line.size && line.at[count] == '=')
		count++;
	return count == line.size && count >= SHORTEST_RULE;
}

static bool is_title(struct lm_span line)
{
	return lm_span_starts(line, LM_TITLE_RULE " ") && lm_span_ends(line, " " LM_TITLE_RULE);
}

static enum lm_dump_entry_kind kind_of_title(struct lm_span line)
{
	if (lm_span_holds_any(line, LM_WORDS("JUST NOW", "just-now", "/dumptrace_")))
		return LM_ENTRY_SNAPSHOT;
	return lm_span_holds_any(
		       line, LM_WORDS("LAST ANR", "HISTORICAL ANR", "anr_", "_anr", "traces.txt"))
		       ? LM_ENTRY_ANR
		       : LM_ENTRY_OTHER;
}

/* The date and the whole seconds that the text starts with, or an absent span. */
static struct lm_span time_in(struct lm_span text)
{
	size_t size = 0;
	for (; size < text.size && TIME_SHAPE[size]; size++)
		if (TIME_SHAPE[size] !=
		    (text.at[size] >= '0' && text.at[size] <= '9' ? '0' : text.at[size]))
			break;
	return TIME_SHAPE[size] ? (struct lm_span){ 0 } : (struct lm_span){ text.at, size };
}

/* "2025-01-02 03:04:05 data_app_anr (compressed text, 4000 bytes)" */
static bool is_drop_box_stamp(struct lm_span line)
{
	return time_in(line).at && lm_span_ends(line, " bytes)") && lm_span_find(line, "text, ");
}

/* "----- pid 9 at", "----- Waiting Channels: pid 9 at" and "----- dumping pid: 9 at" */
static int64_t pid_opened_by(struct lm_span line)
{
	if (!lm_span_starts(line, "--"))
		return LM_NO_ID;
	int64_t pid = lm_number_after(line, " pid ");
	return pid == LM_NO_ID ? lm_number_after(line, " pid: ") : pid;
}

/* The process that a line of a header names, or an absent span. */
static struct lm_span subject_in(struct lm_span line, bool *is_logged)
{
	struct lm_span key, name = line;
	*is_logged = lm_span_skip(&name, "ANR in ");
	if (!*is_logged && !(lm_parse_field(line, &key, &name) &&
			     (lm_span_is(key, "Process") || lm_span_is(key, "Application"))))
		return (struct lm_span){ 0 };
	name = lm_span_split(&name, ' ');
	name = lm_span_split(&name, ',');
	/* Prose may begin with "ANR in" too. */
	*is_logged = *is_logged && (lm_span_find(name, ".") || lm_span_is(name, "system"));
	return *is_logged || !lm_span_starts(line, "ANR in ") ? name : (struct lm_span){ 0 };
}

/* Where the reading is. */
struct splitter {
	struct lm_entries *found;
	enum lm_dump_entry_kind section_kind; /* of the title above; without one, all is an ANR */
	struct lm_dump_entry entry;
	struct lm_dumped_process process;
	bool has_opening; /* a process has been opened in the entry, with or without threads */
	size_t formats[LM_DUMP_FORMATS];
};

static bool next_process(struct splitter *splitter, const struct lm_span *at)
{
	struct lm_dumped_process *process = &splitter->process;
	struct lm_dump_entry *entry = &splitter->entry;
	process->lines.end = at;
	if (!splitter->has_opening && (process->threads || process->pid != LM_NO_ID)) {
		splitter->has_opening = true;
		/* The system dumps the process that did not respond first. */
		bool may_be_it =
			process->name.at
				? !entry->name.at || lm_span_equal(entry->name, process->name)
				: entry->pid == LM_NO_ID || process->pid == LM_NO_ID;
		if (may_be_it) {
			process->is_subject = true;
			entry->pid = process->pid == LM_NO_ID ? entry->pid : process->pid;
		}
	}
	entry->time = entry->time.at ? entry->time : process->time;
	bool has_its_pid = process->pid != LM_NO_ID && process->pid == entry->pid;
	process->is_subject |= entry->name.at && process->name.at && entry->pid == LM_NO_ID
				       ? lm_span_equal(entry->name, process->name)
				       : has_its_pid;
	if (process->is_subject) {
		entry->name = process->name = process->name.at ? process->name : entry->name;
		entry->pid = process->pid = process->pid == LM_NO_ID ? entry->pid : process->pid;
		entry->has_subjects_threads |= process->threads > 0;
	}
	bool has_room = !process->threads || lm_vec_append(&splitter->found->processes, *process);
	*process = (struct lm_dumped_process){ { at }, .pid = LM_NO_ID };
	memset(splitter->formats, 0, sizeof(splitter->formats));
	return has_room;
}

static bool next_entry(struct splitter *splitter, const struct lm_span *at)
{
	struct lm_dump_entry *entry = &splitter->entry;
	bool has_room = next_process(splitter, at);
	entry->header.end = entry->has_threads ? entry->header.end : at;
	entry->time = entry->time.at ? entry->time : entry->filed;
	if (entry->has_threads || entry->name.at)
		has_room = has_room && lm_vec_append(&splitter->found->entries, *entry);
	*entry = (struct lm_dump_entry){ splitter->section_kind, { at }, .pid = LM_NO_ID };
	splitter->has_opening = false;
	return has_room;
}

static void take_thread(struct splitter *splitter, const struct lm_span *line,
			const struct lm_thread_line *thread)
{
	struct lm_dumped_process *process = &splitter->process;
	if (!splitter->entry.has_threads)
		splitter->entry.header.end = line;
	splitter->entry.has_threads = true;
	process->entry = (uint32_t)splitter->found->entries.count;
	process->threads++;
	process->has_runtime |= thread->tid != LM_NO_ID;
	if (++splitter->formats[thread->format] > splitter->formats[process->format])
		process->format = thread->format;
}

/* A header that follows threads is the next entry's. */
static bool take_field(struct splitter *splitter, const struct lm_span *line)
{
	struct lm_dump_entry *entry = &splitter->entry;
	bool is_logged;
	struct lm_span name = subject_in(*line, &is_logged), key = { 0 }, value = { 0 };
	if (!name.at && !lm_parse_field(*line, &key, &value))
		return true;
	bool is_subject = lm_span_is(key, "Subject");
	if (((name.at || is_subject) && entry->has_threads) ||
	    (is_logged && entry->name.at && !entry->filed.at))
		if (!next_entry(splitter, line))
			return false;
	if (name.at && !entry->name.at) {
		entry->name = name;
		entry->is_logged = is_logged;
	}
	if (lm_span_is(key, "Cmd line") && !splitter->process.threads)
		splitter->process.name = value;
	if (entry->has_threads)
		return true;
	if ((is_subject || lm_span_is(key, "Reason")) && !entry->reason.at)
		entry->reason = value;
	if (lm_span_is(key, "PID") && entry->pid == LM_NO_ID)
		entry->pid = lm_number_after(value, "");
	return true;
}

static bool take_line(struct splitter *splitter, const struct lm_span *line)
{
	struct lm_dump_entry *entry = &splitter->entry;
	struct lm_thread_line thread;
	int64_t pid = pid_opened_by(*line);
	if (is_title(*line) && pid == LM_NO_ID) {
		/* Vendors put titles of their own between an ANR's header and its threads. */
		enum lm_dump_entry_kind kind = kind_of_title(*line);
		if (kind == LM_ENTRY_OTHER && entry->kind == LM_ENTRY_ANR && !entry->has_threads &&
		    (entry->name.at || entry->reason.at))
			return true;
		splitter->section_kind = kind;
		return next_entry(splitter, line);
	}
	if (is_rule(*line))
		return next_entry(splitter, line);
	if (is_drop_box_stamp(*line)) {
		bool has_room = next_entry(splitter, line);
		entry->kind = lm_span_find(*line, "_anr ") ? LM_ENTRY_ANR : LM_ENTRY_OTHER;
		entry->filed = time_in(*line);
		return has_room;
	}
	if (pid != LM_NO_ID) {
		bool has_room = next_process(splitter, line);
		splitter->process.pid = pid;
		splitter->process.time = time_in(lm_text_after(*line, " at "));
		return has_room;
	}
	if (!lm_parse_thread_line(*line, &thread))
		return take_field(splitter, line);
	take_thread(splitter, line, &thread);
	return true;
}

static bool are_copies(const struct lm_dump_entry *a, const struct lm_dump_entry *b)
{
	return !a->reason.at || !b->reason.at || lm_span_equal(a->reason, b->reason);
}

/* A bug report holds an ANR up to four times: in its text, as a file, in the drop box and in the
 * log. Only the log has the reason and the CPU table of an older Android, and it has no threads. */
static bool number_entries(struct lm_entries *found)
{
	struct lm_map dumped = { 0 }, logged = { 0 };
	struct lm_dump_entry *entries = found->entries.items;
	uint32_t numbers = 0;
	bool has_room = true;
	for (uint32_t i = 0; i < found->entries.count && has_room; i++) {
		uint64_t who = lm_hash_bytes(entries[i].name) + (uint64_t)entries[i].pid;
		if (entries[i].has_threads && entries[i].kind == LM_ENTRY_ANR)
			has_room = lm_map_put(&dumped, who, 0, i);
		else if (entries[i].is_logged &&
			 !entries[i].has_threads) /* of two, neither is sure */
			has_room =
				lm_map_put(&logged, who, lm_map_get(&logged, who, 0) != LM_NONE, i);
	}
	for (uint32_t i = 0; i < found->entries.count && has_room; i++) {
		struct lm_dump_entry *entry = &entries[i];
		uint64_t who = lm_hash_bytes(entry->name) + (uint64_t)entry->pid;
		bool is_log = entry->is_logged && !entry->has_threads;
		if (is_log ? lm_map_get(&dumped, who, 0) != LM_NONE : entry->kind != LM_ENTRY_ANR)
			continue;
		uint32_t log = lm_map_get(&logged, who, 0);
		if (!entry->reason.at && log != LM_NONE && lm_map_get(&logged, who, 1) == LM_NONE) {
			entry->reason = entries[log].reason;
			entry->header = entries[log].header;
		}
		uint64_t when = lm_hash_bytes(entry->time) | 1;
		uint32_t copy = entry->time.at ? lm_map_get(&dumped, who, when) : LM_NONE;
		entry->number = copy != LM_NONE && are_copies(entry, &entries[copy])
					? entries[copy].number
					: ++numbers;
		has_room = lm_map_put(&dumped, who, when, i);
	}
	lm_map_deinit(&dumped);
	lm_map_deinit(&logged);
	return has_room;
}

bool lm_entries_init(struct lm_entries *entries, struct lm_dump_lines lines)
{
	*entries = (struct lm_entries){ 0 };
	struct splitter splitter = { entries, LM_ENTRY_ANR, .process.pid = LM_NO_ID };
	bool has_room = next_entry(&splitter, lines.begin);
	for (const struct lm_span *line = lines.begin; line != lines.end && has_room; line++)
		has_room = take_line(&splitter, line);
	return has_room && next_entry(&splitter, lines.end) && number_entries(entries);
}

void lm_entries_deinit(struct lm_entries *entries)
{
	lm_vec_deinit(&entries->entries);
	lm_vec_deinit(&entries->processes);
}

enum match {
	MATCH_NONE,
	MATCH_UNKNOWN, /* it has no name, or only stands in for the process that was asked for */
	MATCH_PACKAGE, /* another process or build variant of the app */
	MATCH_EXACT,
};

static enum match match_name(const struct lm_dump_request *request, struct lm_span name,
			     int64_t pid)
{
	int64_t wanted_pid;
	char text[PATH_MAX];
	snprintf(text, sizeof(text), "%.*s", LM_SPAN_ARG(name));
	if (!request->process)
		return MATCH_NONE;
	if (lm_span_to_int(lm_span_of(request->process), &wanted_pid))
		return pid == wanted_pid ? MATCH_EXACT
		       : pid == LM_NO_ID ? MATCH_UNKNOWN
					 : MATCH_NONE;
	if (!name.at)
		return MATCH_UNKNOWN;
	if (fnmatch(request->process, text, FNM_NOESCAPE) == 0)
		return MATCH_EXACT;
	if (!lm_span_is(lm_app_package(text), request->process) &&
	    !lm_span_is(lm_span_split(&name, ':'), request->process))
		return MATCH_NONE;
	/* A config means the whole app. */
	return request->insists ? MATCH_PACKAGE : MATCH_EXACT;
}

bool lm_request_admits(const struct lm_dump_request *request,
		       const struct lm_dumped_process *process)
{
	return !request->process || match_name(request, process->name, process->pid) != MATCH_NONE;
}

enum dump_role {
	ROLE_IN_SNAPSHOT,
	ROLE_BYSTANDER,
	ROLE_OF_OTHER_DUMP,
	ROLE_STAND_IN, /* the ANR's own process left no threads */
	ROLE_OF_ANR,
};

struct stuck_process {
	const struct lm_dumped_process *process;
	const struct lm_dump_entry *entry;
	enum match match;
	enum dump_role role;
};

static struct stuck_process weigh(const struct lm_dumped_process *process,
				  const struct lm_dump_entry *entry,
				  const struct lm_dump_request *request)
{
	struct stuck_process it = { process, entry,
				    match_name(request, process->name, process->pid) };
	if (entry->kind == LM_ENTRY_ANR)
		it.role = process->is_subject		? ROLE_OF_ANR
			  : entry->has_subjects_threads ? ROLE_BYSTANDER
							: ROLE_STAND_IN;
	else if (entry->kind == LM_ENTRY_OTHER)
		it.role = process->is_subject ? ROLE_OF_OTHER_DUMP : ROLE_BYSTANDER;
	if (it.match == MATCH_UNKNOWN && it.role != ROLE_OF_ANR)
		it.match = MATCH_NONE;
	if (!it.match && it.role == ROLE_STAND_IN && match_name(request, entry->name, entry->pid))
		it.match = MATCH_UNKNOWN;
	return it;
}

static int compare_times(struct lm_span a, struct lm_span b)
{
	return a.at && b.at ? memcmp(a.at, b.at, a.size) : (a.at != NULL) - (b.at != NULL);
}

static int stacks_of(const struct lm_dumped_process *process)
{
	return process->has_runtime + (process->format != LM_DUMP_WAIT_CHANNELS);
}

/* Of the copies of one ANR, the fullest. Of equals, the first. */
static bool is_better(const struct stuck_process *a, const struct stuck_process *b)
{
	int order =
		a->match != b->match ? (int)a->match - (int)b->match : (int)a->role - (int)b->role;
	if (!order)
		order = compare_times(a->entry->time, b->entry->time);
	bool is_copy = a->entry->number == b->entry->number && a->process->pid == b->process->pid;
	if (!order && is_copy)
		order = stacks_of(a->process) - stacks_of(b->process);
	if (!order && is_copy && a->entry != b->entry)
		order = LM_ORDER(a->process->threads, b->process->threads);
	return (order ? order : compare_times(a->entry->filed, b->entry->filed)) > 0;
}

const struct lm_dumped_process *lm_entries_choose(const struct lm_entries *entries,
						  const struct lm_dump_request *request)
{
	struct stuck_process best = { 0 };
	lm_vec_for_each(const struct lm_dumped_process, process, &entries->processes) {
		struct stuck_process it =
			weigh(process, &entries->entries.items[process->entry], request);
		if ((!request->entry || request->entry == it.entry->number) &&
		    (!best.process || is_better(&it, &best)))
			best = it;
	}
	return best.process;
}

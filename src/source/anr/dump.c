#include "source/anr/dump.h"

#include <ctype.h>

#include "base/file.h"
#include "base/utf16.h"

#define SHORTEST_RULE 20

struct text {
	struct lm_buf bytes;
	LM_VEC(struct lm_span) lines; /* unwrapped; none is empty */
};

/* What editors and web pages make of a dump that is pasted through them. */
static const struct {
	const char *pasted;
	char plain;
} respellings[] = {
	{ "\xc2\xa0", ' ' },	 { "\xe2\x80\x9c", '"' }, { "\xe2\x80\x9d", '"' },
	{ "\xe2\x80\x93", '-' }, { LM_UTF8_BOM, ' ' },
};

static char take_plain_character(struct lm_span *rest)
{
	char c = *rest->at;
	for (size_t i = 0; c & 0x80 && i < LM_COUNT(respellings); i++)
		if (lm_span_skip(rest, respellings[i].pasted))
			return respellings[i].plain;
	*rest = lm_span_after(*rest, 1);
	return c == '\t' || !c ? ' ' : c;
}

/* As `logcat -v color` writes them. */
static bool skip_colour(struct lm_span *rest)
{
	struct lm_span code = *rest;
	if (!lm_span_skip(&code, "\x1b["))
		return false;
	while (code.size && (isdigit((unsigned char)*code.at) || *code.at == ';'))
		code = lm_span_after(code, 1);
	bool is_colour = lm_span_skip(&code, "m");
	*rest = is_colour ? code : *rest;
	return is_colour;
}

/* Also makes one space of several, which the sources differ in. */
static void normalize(struct lm_buf *bytes)
{
	size_t size = 0;
	for (struct lm_span rest = lm_buf_span(bytes); rest.size;) {
		if (skip_colour(&rest))
			continue;
		char c = take_plain_character(&rest);
		if (c != ' ' || !size || bytes->data[size - 1] != ' ')
			bytes->data[size++] = c;
	}
	bytes->size = size;
}

static bool split_lines(struct text *text)
{
	normalize(&text->bytes);
	for (struct lm_span rest = lm_buf_span(&text->bytes); rest.at;) {
		struct lm_span line = lm_dump_unwrap(lm_span_split(&rest, '\n'));
		if (line.size && !lm_vec_append(&text->lines, line))
			return false;
	}
	return true;
}

typedef bool line_test(struct lm_span line);

static bool is_thread(struct lm_span line)
{
	struct lm_thread_line thread;
	return lm_parse_thread_line(line, &thread);
}

static bool is_rule(struct lm_span line)
{
	size_t count = 0;
	while (count < line.size && line.at[count] == '=')
		count++;
	return count == line.size && count >= SHORTEST_RULE;
}

static bool opens_process(struct lm_span line)
{
	return lm_span_starts(line, "--") && lm_span_find(line, "-- pid ");
}

static bool names_process(struct lm_span line)
{
	return lm_span_starts(line, "Process: ");
}

static const struct lm_span *find(struct lm_lines lines, line_test *test)
{
	while (lines.begin != lines.end && !test(*lines.begin))
		lines.begin++;
	return lines.begin;
}

static bool has(struct lm_lines lines, line_test *test)
{
	return find(lines, test) != lines.end;
}

/* Takes the first line and those up to the next that `opens` a part. */
static struct lm_lines take_part(struct lm_lines *rest, line_test *opens)
{
	const struct lm_span *begin = rest->begin++;
	rest->begin = find(*rest, opens);
	return (struct lm_lines){ begin, rest->begin };
}

static struct lm_lines before_threads(struct lm_lines lines)
{
	return (struct lm_lines){ lines.begin, find(lines, is_thread) };
}

/* The first value of a key, or an absent span. */
static struct lm_span find_field(struct lm_lines lines, const char *wanted)
{
	struct lm_span key, value;
	for (const struct lm_span *line = lines.begin; line != lines.end; line++)
		if (lm_parse_field(*line, &key, &value) && lm_span_is(key, wanted))
			return value;
	return (struct lm_span){ 0 };
}

/* Has no lines if no entry has threads. A rule under a title opens no entry of its own. */
static struct lm_lines choose_entry(struct lm_dump *dump, struct lm_lines rest)
{
	struct lm_lines chosen = { 0 };
	while (rest.begin != rest.end) {
		struct lm_lines entry = take_part(&rest, is_rule);
		bool has_threads = has(entry, is_thread);
		if (has_threads && !chosen.begin)
			chosen = entry;
		else
			dump->other_entries += has_threads || has(entry, names_process);
	}
	return chosen;
}

static struct lm_span command_of(struct lm_lines process)
{
	return find_field(before_threads(process), "Cmd line");
}

static struct lm_lines choose_process(struct lm_dump *dump, struct lm_lines rest,
				      struct lm_span wanted)
{
	struct lm_lines chosen = rest;
	size_t count = 0;
	bool is_named = false;
	while (rest.begin != rest.end) {
		struct lm_lines process = take_part(&rest, opens_process);
		if (!has(process, is_thread))
			continue;
		bool has_name = wanted.size && lm_span_equal(command_of(process), wanted);
		if (!count++ || (has_name && !is_named))
			chosen = process;
		is_named |= has_name;
	}
	dump->other_processes = count - 1;
	return chosen;
}

static struct lm_span header_process(struct lm_lines header)
{
	struct lm_span name = find_field(header, "Process");
	name = name.size ? name : find_field(header, "Application");
	for (const struct lm_span *line = header.begin; !name.size && line != header.end; line++) {
		struct lm_span rest = *line;
		if (lm_span_skip(&rest, "ANR in ") && lm_span_find(rest, "."))
			name = rest;
	}
	name = lm_span_split(&name, ' ');
	return lm_span_split(&name, ',');
}

static bool keep(struct lm_dump *dump, struct lm_span text, const char **ret)
{
	*ret = text.at ? lm_arena_copy(&dump->arena, text) : NULL;
	return *ret || !text.at;
}

/* The total ends the table. A second one may follow, of the moments after the ANR. */
static bool read_cpu(struct lm_dump *dump, struct lm_lines header)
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

static enum lm_dump_format commonest_format(struct lm_lines lines)
{
	size_t counts[LM_DUMP_FORMATS] = { 0 };
	enum lm_dump_format best = LM_DUMP_ART;
	struct lm_thread_line thread;
	for (const struct lm_span *line = lines.begin; line != lines.end; line++)
		if (lm_parse_thread_line(*line, &thread) && ++counts[thread.format] > counts[best])
			best = thread.format;
	return best;
}

static bool read_entry(struct lm_dump *dump, struct lm_lines entry)
{
	struct lm_lines header = before_threads(entry);
	struct lm_span wanted = header_process(header), reason = find_field(header, "Subject");
	struct lm_lines process = choose_process(dump, entry, wanted);
	struct lm_span command = command_of(process);
	dump->format = commonest_format(process);
	dump->pid = opens_process(*process.begin) ? lm_number_after(*process.begin, "pid ")
						  : lm_number_after(find_field(header, "PID"), "");
	if (command.at && !lm_span_equal(command, wanted) &&
	    !keep(dump, wanted, &dump->absent_process))
		return false;
	return keep(dump, command.at ? command : wanted, &dump->process) &&
	       keep(dump, reason.at ? reason : find_field(header, "Reason"), &dump->reason) &&
	       read_cpu(dump, header) && lm_dump_read_threads(dump, process);
}

static int read_text(struct lm_dump *dump, struct text *text, const char *name,
		     struct lm_error *err)
{
	if (!split_lines(text))
		return lm_fail_memory(err);
	if (!text->lines.count)
		return lm_fail(err, LM_EINPUT, "%s: the file is empty", name);
	struct lm_lines all = { text->lines.items, text->lines.items + text->lines.count };
	struct lm_lines entry = choose_entry(dump, all);
	if (entry.begin)
		return read_entry(dump, entry) ? 0 : lm_fail_memory(err);
	return lm_fail(
		err, LM_EINPUT,
		"%s: not a thread dump: no line opens a thread in one of these ways:\n"
		"  \"main\" prio=5 tid=1 Blocked        ART, from /data/anr or the drop box\n"
		"  main (blocked):tid=1 systid=8413   Crashlytics\n"
		"  \"main\" tid=1 Blocked               Play Console\n"
		"Save the whole report as plain text; `lagmap guide anr` says where to get one.",
		name);
}

int lm_dump_init(struct lm_dump *dump, const char *path, struct lm_error *err)
{
	*dump = (struct lm_dump){ .announced_threads = LM_NO_ID };
	bool is_stdin = strcmp(path, "-") == 0;
	struct text text = { 0 };
	int rc = lm_file_read_text(is_stdin ? "/dev/stdin" : path, LM_DUMP_LIMIT, err, &text.bytes);
	if (!rc)
		rc = read_text(dump, &text, is_stdin ? "standard input" : path, err);
	lm_buf_deinit(&text.bytes);
	lm_vec_deinit(&text.lines);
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
	lm_arena_deinit(&dump->arena);
}

/* An app may rename its main thread, and a native dump calls it after the process. */
const struct lm_dump_thread *lm_dump_main(const struct lm_dump *dump)
{
	const struct lm_dump_thread *by_name = NULL, *by_number = NULL;
	lm_vec_for_each(const struct lm_dump_thread, thread, &dump->threads) {
		bool is_named = strcmp(thread->name, "main") == 0;
		bool is_first =
			thread->tid == 1 || (dump->pid != LM_NO_ID && thread->sys_tid == dump->pid);
		if (is_named && is_first)
			return thread;
		by_name = !by_name && is_named ? thread : by_name;
		by_number = !by_number && is_first ? thread : by_number;
	}
	return by_name ? by_name : by_number;
}

/* Dalvik said "MONITOR". */
bool lm_thread_is_blocked(const struct lm_dump_thread *thread)
{
	struct lm_span state = lm_span_of(thread->state);
	return thread->wanted.verb || lm_span_is(state, "blocked") || lm_span_is(state, "monitor");
}

#include "anr/syntax.h"

/* The most words that a log's time, pid, tid, uid, tag and package make. */
#define MOST_PREFIX_WORDS 8

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static struct lm_span take_word(struct lm_span *rest)
{
	struct lm_span word = lm_span_split(rest, ' ');
	*rest = lm_span_trim(*rest);
	return word;
}

static size_t count_leading(struct lm_span text, const char *set)
{
	size_t count = 0;
	while (count < text.size && text.at[count] && strchr(set, text.at[count]))
		count++;
	return count;
}

static bool is_made_of(struct lm_span text, const char *set)
{
	return text.size && count_leading(text, set) == text.size;
}

struct lm_span lm_text_after(struct lm_span text, const char *needle)
{
	const char *found = lm_span_find(text, needle);
	return found ? lm_span_between(found + strlen(needle), lm_span_end(text))
		     : (struct lm_span){ 0 };
}

/* All of the text without the needle. */
static struct lm_span before(struct lm_span text, const char *needle)
{
	const char *found = lm_span_find(text, needle);
	return lm_span_trim(found ? lm_span_between(text.at, found) : text);
}

static const char *find_last(struct lm_span text, char c)
{
	return text.size ? memrchr(text.at, c, text.size) : NULL;
}

int64_t lm_number_after(struct lm_span line, const char *label)
{
	struct lm_span digits = lm_text_after(line, label);
	if (lm_span_starts(digits, "0x"))
		return LM_NO_ID;
	digits.size = count_leading(digits, "0123456789");
	int64_t number;
	return lm_span_to_int(digits, &number) ? number : LM_NO_ID;
}

/* The layouts share a letter for the priority, which stands alone or before "/tag". All but
 * Android Studio's newest put the tag and a colon between it and the message. */
static struct lm_span without_log_prefix(struct lm_span line)
{
	struct lm_span rest = line, previous = { 0 };
	for (int i = 0; i < MOST_PREFIX_WORDS && rest.size; i++) {
		struct lm_span word = take_word(&rest);
		bool is_priority = count_leading(word, "VDIWEFA") == 1;
		if (is_priority && word.size > 1 && word.at[1] == '/')
			return lm_text_after(lm_span_between(word.at, lm_span_end(line)), ": ");
		if (is_priority && word.size == 1 && i > 1)
			return is_made_of(previous, "0123456789") ? lm_text_after(rest, ": ")
								  : rest;
		if (i == 0 && !is_made_of(word, "0123456789-+:./TZ"))
			break;
		previous = word;
	}
	return line;
}

/* Quoting, code spans and fences, emphasis, bullets, and a heading that is a thread's. */
static struct lm_span without_markdown(struct lm_span line)
{
	line = lm_span_after(line, count_leading(line, "> `*"));
	struct lm_span heading = lm_span_after(line, count_leading(line, "# `*"));
	if (lm_span_starts(heading, "\"") || lm_span_starts(line, "##"))
		line = heading;
	while (line.size && strchr("`* ", line.at[line.size - 1]))
		line.size--;
	return line;
}

struct lm_span lm_dump_unwrap(struct lm_span line)
{
	line = without_markdown(line);
	struct lm_span message = lm_span_trim(without_log_prefix(line)), rest = message;
	/* ART's own log lines say where they were written: "runtime.cc:677] ". */
	struct lm_span word = take_word(&rest);
	return lm_span_ends(word, "]") && lm_span_find(word, ".cc:") ? rest : message;
}

bool lm_parse_lock_note(struct lm_span line, struct lm_lock_note *ret)
{
	/* Markdown takes the dash for a bullet, which a copy then lacks. */
	line = lm_span_after(line, count_leading(line, "-| "));
	enum lm_lock_verb verb = LM_LOCK_WAITS_ON;
	if (lm_span_starts(line, "waiting to lock"))
		verb = LM_LOCK_WANTS;
	else if (lm_span_starts(line, "locked "))
		verb = LM_LOCK_HOLDS;
	else if (!lm_span_starts(line, "waiting on") && !lm_span_starts(line, "sleeping on"))
		return false;

	/* ART says "thread 9", and Dalvik "tid=9" or "threadid=9". */
	struct lm_span holder = lm_text_after(line, "held by ");
	holder = lm_span_after(holder, count_leading(holder, "threadi= "));
	*ret = (struct lm_lock_note){ verb, .holder = lm_number_after(holder, "") };
	struct lm_span address = before(lm_text_after(line, "<"), ">");
	lm_span_skip(&address, "0x");
	if (lm_span_to_hex(address, &ret->address))
		ret->address_digits = (int)LM_MIN(address.size, 2 * sizeof(ret->address));
	ret->class_name = before(lm_text_after(before(line, "held by"), "("), ")");
	lm_span_skip(&ret->class_name, "a ");
	return true;
}

static bool parse_quoted_thread(struct lm_span line, struct lm_thread_line *ret)
{
	const char *quote = lm_span_skip(&line, "\"") ? find_last(line, '"') : NULL;
	if (!quote)
		return false;
	struct lm_span rest = lm_span_between(quote + 1, lm_span_end(line));
	*ret = (struct lm_thread_line){ LM_DUMP_ART, lm_span_between(line.at, quote),
					.tid = lm_number_after(rest, " tid="),
					.sys_tid = lm_number_after(rest, " sysTid=") };
	if (ret->tid == LM_NO_ID)
		return ret->sys_tid != LM_NO_ID || lm_span_ends(rest, "(not attached)");
	if (!lm_span_find(rest, " prio="))
		ret->format = LM_DUMP_PLAY;
	rest = lm_text_after(rest, " tid=");
	take_word(&rest);
	ret->state = before(rest, "(");
	return true;
}

static bool parse_crashlytics_thread(struct lm_span line, struct lm_thread_line *ret)
{
	const char *numbers = lm_span_find(line, "tid=");
	if (!numbers)
		return false;
	struct lm_span head = lm_span_between(line.at, numbers);
	head.size -= lm_span_ends(head, "sys") ? strlen("sys") : 0;
	struct lm_span rest = lm_span_after(line, head.size);
	while (lm_span_ends(head, ":") || lm_span_ends(head, " "))
		head.size--;
	const char *open = lm_span_ends(head, ")") ? find_last(head, '(') : NULL;
	const char *close = open ? lm_span_end(head) - 1 : NULL;
	if (!open || !is_made_of(lm_span_between(open + 1, close), LETTERS " _"))
		return false;
	/* Other lines of a bug report have a word in parentheses before a tid too. */
	if (close[1] != ':' && !lm_span_find(rest, "systid="))
		return false;
	*ret = (struct lm_thread_line){ LM_DUMP_CRASHLYTICS,
					lm_span_trim(lm_span_between(line.at, open)),
					lm_span_between(open + 1, close),
					lm_span_starts(rest, "tid=") ? lm_number_after(rest, "tid=")
								     : LM_NO_ID,
					lm_number_after(rest, "systid=") };
	const char *bar = lm_span_find(rest, "|");
	if (bar)
		lm_parse_lock_note(lm_span_between(bar, lm_span_end(rest)), &ret->lock);
	return true;
}

/* "sysTid=9 futex_wait", or "sysTid=9 state=S futex_wait". A thread that runs has the channel 0. */
static bool parse_wait_channel(struct lm_span line, struct lm_thread_line *ret)
{
	if (!lm_span_starts(line, "sysTid="))
		return false;
	*ret = (struct lm_thread_line){ LM_DUMP_WAIT_CHANNELS, .tid = LM_NO_ID,
					.sys_tid = lm_number_after(line, "=") };
	ret->name = lm_text_after(take_word(&line), "=");
	if (lm_span_starts(line, "state="))
		take_word(&line);
	if (lm_span_is(line, "0"))
		ret->state = lm_span_of("runnable");
	else
		ret->wait_channel = line;
	return ret->sys_tid != LM_NO_ID && !lm_span_find(line, " ");
}

bool lm_parse_thread_line(struct lm_span line, struct lm_thread_line *ret)
{
	return parse_quoted_thread(line, ret) || parse_crashlytics_thread(line, ret) ||
	       parse_wait_channel(line, ret);
}

bool lm_parse_cpu_line(struct lm_span line, struct lm_cpu_line *ret)
{
	/* A sign marks a process that began or ended meanwhile. */
	line = lm_span_after(line, count_leading(line, "+-"));
	if (!lm_span_to_double(lm_span_split(&line, '%'), &ret->percent))
		return false;
	ret->detail = lm_text_after(line, ": ");
	ret->name = before(line, ": ");
	ret->pid = LM_NO_ID;
	if (lm_span_is(ret->name, "TOTAL"))
		return true;
	return lm_span_to_int(lm_span_split(&ret->name, '/'), &ret->pid) && ret->name.at &&
	       ret->detail.at;
}

bool lm_parse_java_line(struct lm_span line, struct lm_span *symbol, struct lm_span *position)
{
	bool has_at = lm_span_skip(&line, "at ");
	const char *close = find_last(line, ')');
	*position = close ? lm_span_between(line.at, close) : line;
	*symbol = lm_span_trim(lm_span_split(position, '('));
	if (!lm_span_find(*symbol, ".") ||
	    lm_span_holds_any(*symbol, LM_WORDS(" ", ":", "=", "/")) || !close != !position->at)
		return false;
	return has_at || lm_span_holds_any(*position, LM_WORDS(".", ":", "Native ", "Source"));
}

/* ART writes "+28" and Crashlytics " + 28". */
static struct lm_span without_offset(struct lm_span text)
{
	const char *plus = find_last(text, '+');
	bool has_offset =
		plus && is_made_of(lm_span_between(plus + 1, lm_span_end(text)), " 0123456789");
	return lm_span_trim(has_offset ? lm_span_between(text.at, plus) : text);
}

bool lm_parse_native_line(struct lm_span line, struct lm_span *symbol, struct lm_span *library)
{
	/* A summary has the function alone. */
	if (lm_span_skip(&line, "at ")) {
		*symbol = line;
		*library = lm_span_of("");
		return is_made_of(line, LETTERS "0123456789_:~");
	}
	lm_span_skip(&line, "native: ");
	if (!lm_span_skip(&line, "#") || !is_made_of(take_word(&line), "0123456789") ||
	    !lm_span_skip(&line, "pc "))
		return false;
	take_word(&line);
	line = before(line, "(BuildId:");
	*library = without_offset(before(line, " ("));
	struct lm_span rest = lm_text_after(line, " (");
	while (lm_span_starts(rest, "deleted)") || lm_span_starts(rest, "offset "))
		rest = lm_text_after(rest, " (");
	*symbol = (struct lm_span){ 0 };
	if (lm_span_ends(rest, ")") && !lm_span_starts(rest, "???"))
		*symbol = without_offset((struct lm_span){ rest.at, rest.size - 1 });
	return true;
}

bool lm_parse_field(struct lm_span line, struct lm_span *key, struct lm_span *value)
{
	lm_span_skip(&line, "#");
	*key = before(line, ":");
	*value = lm_span_trim(lm_text_after(line, ":"));
	return value->size;
}

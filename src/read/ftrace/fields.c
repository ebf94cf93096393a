#include "read/ftrace/fields.h"

#include <ctype.h>

#include "read/ftrace/dialects.h"

#define LONGEST_COMM 16

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

struct key {
	const char *begin; /* with any bracket in front */
	struct lm_span name;
	const char *value;
};

/* The first "key=" or "key = " in the text. */
static bool find_key(struct lm_span text, struct key *ret)
{
	const char *end = lm_span_end(text);
	for (const char *at = text.at; at < end && (at = memchr(at, '=', (size_t)(end - at)));
	     at++) {
		bool is_spaced = at > text.at && at[-1] == ' ' && at + 1 < end && at[1] == ' ';
		const char *last = at - is_spaced, *first = last;
		while (first > text.at && is_word(first[-1]))
			first--;
		const char *begin = first - (first > text.at && first[-1] == '[');
		if (first == last || isdigit((unsigned char)*first) ||
		    (begin > text.at && begin[-1] != ' ' && begin[-1] != ','))
			continue;
		*ret = (struct key){ begin, lm_span_between(first, last), at + 1 + is_spaced };
		return true;
	}
	return false;
}

/* A task's name may itself hold "a=b"; if a pid follows within its reach, that ends it. */
static const char *comm_end(struct lm_span text)
{
	struct key key;
	for (struct lm_span rest = text;
	     find_key(rest, &key) && key.begin - text.at <= LONGEST_COMM;
	     rest = lm_span_between(key.value, lm_span_end(text)))
		if (key.begin > text.at && lm_span_ends(key.name, "pid"))
			return key.begin;
	return NULL;
}

static struct lm_span trim_value(struct lm_span value, bool is_bracketed)
{
	value = lm_span_trim(value);
	if (lm_span_ends(value, " ==>"))
		value.size -= strlen(" ==>");
	else if (lm_span_ends(value, is_bracketed ? "]" : ","))
		value.size--;
	return value;
}

static void next_keyed(struct lm_span *rest, struct lm_span *name, struct lm_span *value)
{
	const char *end = lm_span_end(*rest);
	struct key key, next;
	if (!find_key(*rest, &key) || key.begin != rest->at)
		key = (struct key){ rest->at, lm_span_of("name"), rest->at };

	struct lm_span text = lm_span_between(key.value, end);
	const char *stop = lm_span_ends(key.name, "comm") ? comm_end(text) : NULL;
	if (!stop) {
		/* A key cannot begin where the value does: that is "a=b=c". */
		struct lm_span later = text;
		while (later.size && is_word(later.at[0]))
			later = lm_span_after(later, 1);
		stop = find_key(later, &next) && next.begin > key.value ? next.begin : end;
	}
	*name = key.name;
	*value = trim_value(lm_span_between(key.value, stop), *key.begin == '[');
	*rest = lm_span_between(stop, end);
}

static struct lm_span take_word(struct lm_span *rest)
{
	struct lm_span word = lm_span_split(rest, ' ');
	*rest = lm_span_trim(*rest);
	return word;
}

/* "dev 8,13 ino 5898483": names and values by turns, and at least one value is a number. */
static bool is_paired(struct lm_span text)
{
	bool has_number = false;
	while (text.size) {
		struct lm_span name = take_word(&text), value = take_word(&text);
		name.size -= lm_span_ends(name, ":");
		if (!name.size || !value.size || isdigit((unsigned char)name.at[0]))
			return false;
		for (size_t i = 0; i < name.size; i++)
			if (!is_word(name.at[i]))
				return false;
		has_number |= isdigit((unsigned char)value.at[0]) != 0;
	}
	return has_number;
}

bool lm_ftrace_fields_next(struct lm_ftrace_fields *fields, struct lm_span *key,
			   struct lm_span *value)
{
	if (!fields->rest.size)
		return false;
	if (fields->style == LM_FIELDS_KEYED) {
		next_keyed(&fields->rest, key, value);
	} else if (fields->style == LM_FIELDS_PAIRED) {
		*key = take_word(&fields->rest);
		key->size -= lm_span_ends(*key, ":");
		*value = trim_value(take_word(&fields->rest), false);
	} else {
		*key = lm_span_of("text");
		*value = fields->rest;
		fields->rest.size = 0;
	}
	return true;
}

struct lm_ftrace_fields lm_ftrace_fields_open(const struct lm_ftrace_line *line,
					      struct lm_buf *scratch)
{
	struct lm_span body = lm_ftrace_reword(line, scratch) ? lm_buf_span(scratch) : line->body;
	struct key key;
	return (struct lm_ftrace_fields){ body, find_key(body, &key) ? LM_FIELDS_KEYED
						: is_paired(body)    ? LM_FIELDS_PAIRED
								     : LM_FIELDS_WHOLE };
}

int64_t lm_ftrace_leading_number(struct lm_span value)
{
	uint64_t number = 0;
	if (lm_span_starts(value, "0x")) {
		lm_span_to_hex(lm_span_split(&value, ' '), &number);
		return (int64_t)number;
	}
	bool is_negative = lm_span_skip(&value, "-");
	for (size_t i = 0; i < value.size && (unsigned char)(value.at[i] - '0') < 10; i++)
		number = number * 10 + (uint64_t)(value.at[i] - '0');
	return (int64_t)(is_negative ? 0 - number : number);
}

/* The line names the function that printed, which compilers and vendors decorate. */
bool lm_ftrace_is_marker(struct lm_span event)
{
	return lm_span_find(event, "tracing_mark_write") || lm_span_is(event, "0") ||
	       lm_span_is(event, "print");
}

struct lm_span lm_ftrace_marker_text(const struct lm_ftrace_line *line)
{
	struct lm_span body = line->body;
	if (line->event.at[0] != 'p')
		return body;
	/* trace-cmd prints "function: text", or with raw fields "ip=function buf=text". */
	struct lm_span rest = body, first = lm_span_split(&rest, ' ');
	if (lm_span_starts(first, "ip=") && lm_span_skip(&rest, "buf="))
		return rest;
	bool has_function = lm_span_ends(first, ":") && !memchr(first.at, '|', first.size) &&
			    !lm_span_is(first, "trace_event_clock_sync:");
	return has_function && rest.at ? rest : body;
}

static void put_arg(struct lm_span key, struct lm_span value, struct lm_arg_list *out)
{
	int64_t number;
	uint64_t bits;
	bool is_name = lm_span_ends(key, "comm"), is_hex = lm_span_is(key, "clone_flags");
	if (!is_name && !is_hex && lm_span_to_int(value, &number))
		lm_arg_put_integer(out, key, LM_ARG_INT, number);
	else if (!is_name && (is_hex ? lm_span_to_hex : lm_span_to_uint)(value, &bits))
		lm_arg_put_integer(out, key, LM_ARG_UINT, (int64_t)bits);
	else
		lm_arg_put_text(out, key, LM_ARG_STRING, value);
}

void lm_ftrace_put_args(const struct lm_ftrace_line *line, struct lm_arg_list *out)
{
	if (lm_ftrace_is_marker(line->event)) {
		lm_arg_put_text(out, lm_span_of("buf"), LM_ARG_STRING, lm_ftrace_marker_text(line));
		return;
	}
	struct lm_buf scratch = { 0 };
	struct lm_ftrace_fields fields = lm_ftrace_fields_open(line, &scratch);
	for (struct lm_span key, value; lm_ftrace_fields_next(&fields, &key, &value);)
		put_arg(key, value, out);
	out->failed |= scratch.failed;
	lm_buf_deinit(&scratch);
}

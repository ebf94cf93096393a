#include "source/names.h"

#include <ctype.h>

#include "source/retrace/frame.h"

/* What follows the owner's " (tid)". The thread's name is free text, and may hold the like. */
static struct lm_span after_owner(struct lm_span text)
{
	for (const char *open; (open = lm_span_find(text, " ("));) {
		text = lm_span_between(open + strlen(" ("), lm_span_end(text));
		struct lm_span rest = text;
		while (rest.size && isdigit((unsigned char)*rest.at))
			rest = lm_span_after(rest, 1);
		if (rest.size < text.size && lm_span_skip(&rest, ")") &&
		    (lm_span_starts(rest, " at ") || lm_span_starts(rest, " waiters=")))
			return rest;
	}
	return (struct lm_span){ 0 };
}

/* "void com.ex.Repo.update(int)(Repo.kt:30)". A cut name may have lost the second parentheses. */
static struct lm_named_frame parse_frame(struct lm_span text)
{
	lm_span_split(&text, ' ');
	struct lm_named_frame frame = { .symbol = lm_span_split(&text, '(') };
	if (!text.at || !lm_java_class(frame.symbol).size)
		return (struct lm_named_frame){ 0 };
	lm_span_split(&text, '(');
	if (lm_span_ends(text, ")"))
		frame.position = (struct lm_span){ text.at, text.size - 1 };
	return frame;
}

struct lm_contention lm_contention_parse(struct lm_span name)
{
	struct lm_contention contention = { 0 };
	struct lm_span rest = { 0 };
	if (lm_span_skip(&name, "monitor contention with owner "))
		rest = after_owner(name);
	if (!rest.at)
		return contention;
	const char *waiters = lm_span_find(rest, " waiters=");
	const char *blocking = lm_span_find(rest, " blocking from ");
	if (blocking)
		contention.blocked = parse_frame(
			lm_span_between(blocking + strlen(" blocking from "), lm_span_end(rest)));
	if (lm_span_skip(&rest, " at ")) {
		const char *end = waiters && waiters >= rest.at ? waiters : lm_span_end(rest);
		const char *cut = waiters ? NULL : lm_span_find(rest, ") ");
		contention.owner = parse_frame(lm_span_between(rest.at, cut ? cut + 1 : end));
	}
	return contention;
}

static bool is_identifier(struct lm_span part, const char *also)
{
	for (size_t i = 0; i < part.size; i++) {
		unsigned char c = (unsigned char)part.at[i];
		if (!isalnum(c) && c < 0x80 && !(c && strchr(also, c)))
			return false;
	}
	return part.size && !isdigit((unsigned char)*part.at);
}

/* How many parts of a package precede the class; -1 if the name is not that of a class. */
static int count_package(struct lm_span name)
{
	for (int parts = 0;; parts++) {
		struct lm_span part = lm_span_split(&name, '.');
		if (!is_identifier(part, "_$") ||
		    (isupper((unsigned char)*part.at) != 0) == (name.at != NULL))
			return -1;
		if (!name.at)
			return parts;
	}
}

bool lm_names_class(struct lm_span name)
{
	return count_package(name) >= 2;
}

bool lm_names_method(struct lm_span name, bool needs_no_package)
{
	return is_identifier(lm_java_method(name), "_$-<>") &&
	       count_package(lm_java_class(name)) >= (needs_no_package ? 0 : 1);
}

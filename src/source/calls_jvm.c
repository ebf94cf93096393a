/* calls_jvm.c - which calls of Kotlin and Java open a section, and which names are constants. */
#include <ctype.h>
#include <strings.h>

#include "source/calls.h"
#include "source/syntax/outliner.h"
#include "source/words.h"

/* The dotted chain before a call's parenthesis. */
struct callee {
	const struct lm_lexeme *first, *last;
	const struct lm_lexeme *receiver; /* the part before the last, or NULL */
};

/* The lexeme before the type arguments that end at `t`; `t` if none do. */
static const struct lm_lexeme *before_type_arguments(const struct lm_lexeme *t)
{
	if (t->kind != '>')
		return t;
	const struct lm_lexeme *at = t;
	for (int angles = 0, steps = 0; steps < LM_LONGEST_HEAD; at += at->partner - 1, steps++) {
		if (!lm_is_word(at) && at->kind != LM_LEXEME_ARROW &&
		    !lm_lexeme_among(at, "<>.,?*)]@"))
			break;
		angles += (at->kind == '>') - (at->kind == '<');
		if (!angles)
			return at - 1;
	}
	return t;
}

/* The part of a chain before the word at `t`, or NULL. Java has `Traces.<Item>load`. */
static const struct lm_lexeme *part_before(const struct lm_lexeme *t)
{
	t = before_type_arguments(t - 1);
	if (t->kind != '.')
		return NULL;
	for (t--; lm_lexeme_among(t, "?!");)
		t--;
	t = before_type_arguments(t);
	return lm_is_word(t) ? t : NULL;
}

static bool holds(struct lm_span name, const char *lower_case)
{
	for (size_t size = strlen(lower_case); name.size >= size; name = lm_span_after(name, 1))
		if ((*name.at | 0x20) == *lower_case && strncasecmp(name.at, lower_case, size) == 0)
			return true;
	return false;
}

static bool any_part_holds(const struct callee *callee, const char *const words[3])
{
	for (const struct lm_lexeme *part = callee->last; part; part = part_before(part))
		for (int i = 0; i < 3; i++)
			if (holds(lm_lexeme_text(part), words[i]))
				return true;
	return false;
}

static bool is_logging(const struct callee *callee)
{
	if (!callee->receiver || !lm_lexeme_is(callee->last, "trace"))
		return false;
	struct lm_span name = lm_lexeme_name(callee->receiver);
	return (name.size == strlen("log") && holds(name, "log")) ||
	       (name.size == strlen("logger") && holds(name, "logger"));
}

/* Closing calls, and those that give a section its values. */
static bool opens_nothing(const struct callee *callee)
{
	static const char *const value_words[] = { "metric", "attribute", "counter" };
	struct lm_span name = lm_lexeme_name(callee->last);
	if (lm_span_starts_any(name, LM_WORDS("end", "stop", "finish")))
		return true;
	if ((lm_span_skip(&name, "put") || lm_span_skip(&name, "set") ||
	     lm_span_skip(&name, "get")) &&
	    !(name.size && islower((unsigned char)*name.at)))
		return true;
	return any_part_holds(callee, value_words);
}

static bool is_known(const struct callee *callee, bool imports_tracing)
{
	const struct lm_lexeme *last = callee->last, *receiver = callee->receiver;
	if (!receiver)
		return imports_tracing && last[-1].kind != '.' &&
		       (lm_lexeme_is(last, "trace") || lm_lexeme_is(last, "traceAsync"));
	return (lm_lexeme_is(last, "beginSection") || lm_lexeme_is(last, "beginAsyncSection")) &&
	       (lm_lexeme_is(receiver, "Trace") || lm_lexeme_is(receiver, "TraceCompat"));
}

static bool is_named_argument(const struct lm_lexeme *t)
{
	return lm_is_word(t) && t[1].kind == '=' && t[2].kind != '=';
}

static const struct lm_lexeme *name_argument(const struct lm_lexeme *open)
{
	static const char *const labels[] = { "label", "methodName", "sectionName", NULL };
	for (const struct lm_lexeme *t = open + 1; t; t = lm_argument_next(t))
		if (is_named_argument(t) && lm_lexeme_is_any(t, labels))
			return t + 2;
	return is_named_argument(open + 1) ? open + 3 : open + 1;
}

static void take_call(struct lm_calls *found, const struct lm_lexeme *open, bool imports_tracing)
{
	static const char *const tracing_words[] = { "trace", "beginsection", "beginasyncsection" };
	struct callee callee = { .last = before_type_arguments(open - 1) };
	if (!lm_is_word(callee.last) || callee.last->is_declared ||
	    !any_part_holds(&callee, tracing_words))
		return;
	callee.receiver = part_before(callee.last);
	if (is_logging(&callee) || opens_nothing(&callee))
		return;
	for (const struct lm_lexeme *part = callee.last; part; part = part_before(part))
		callee.first = part;

	struct lm_tracing_call call = { .is_known = is_known(&callee, imports_tracing) };
	lm_calls_read_argument(found, name_argument(open), &call);
	if (call.is_known || call.via)
		lm_calls_add(found, callee.first, call);
}

/* `t` follows `const`, which may stand anywhere among the modifiers. */
static void take_kotlin_constant(struct lm_calls *found, const struct lm_lexeme *t)
{
	static const char *const modifiers[] = { "public", "private", "protected", "internal",
						 "actual", "final",   NULL };
	while (lm_lexeme_is_any(t, modifiers))
		t++;
	if (!lm_lexeme_is(t, "val") || !lm_is_word(t + 1))
		return;
	const struct lm_lexeme *name = t + 1;
	for (t = name + 1; lm_lexeme_among(t, ":.") && lm_is_word(t + 1);)
		t += 2;
	if (t->kind == '=' && t[1].kind == LM_LEXEME_STRING && !lm_lexeme_among(t + 2, "+.["))
		lm_calls_add_constant(found, name, t + 1);
}

/* `type` is the word `String`, and any number of fields may follow it. */
static void take_java_constants(struct lm_calls *found, const struct lm_lexeme *type)
{
	static const char *const modifiers[] = { "public", "private",	"protected", "static",
						 "final",  "transient", NULL };
	const struct lm_lexeme *name = type + 1;
	if (!lm_is_word(name) || name[1].kind != '=')
		return;
	while (type[-1].kind == '.' && lm_is_word(type - 2))
		type -= 2;
	const struct lm_lexeme *first = lm_modifiers_start(type, modifiers);
	if (!lm_lexemes_hold(first, type, "static") || !lm_lexemes_hold(first, type, "final"))
		return;
	for (const struct lm_lexeme *t = name;
	     !lm_lexeme_closes(t) && t->kind != ';' && !lm_lexeme_is(t, "static");
	     t = lm_lexeme_next(t))
		if ((t == name || t[-1].kind == ',') && is_named_argument(t) &&
		    t[2].kind == LM_LEXEME_STRING && lm_lexeme_among(t + 3, ",;"))
			lm_calls_add_constant(found, t, t + 2);
}

static bool is_tracing_import(const struct lm_lexeme *t)
{
	t += 1 + lm_lexeme_is(t + 1, "static");
	return lm_lexeme_is(t, "androidx") && t[1].kind == '.' && lm_lexeme_is(t + 2, "tracing");
}

void lm_calls_find_jvm(struct lm_calls *found)
{
	bool is_kotlin = found->unit->language == LM_KOTLIN, imports_tracing = false;
	lm_unit_for_each(t, found->unit)
	{
		if (t->kind == '(' && t->partner > 1)
			take_call(found, t, imports_tracing);
		else if (!lm_is_word(t))
			continue;
		else if (is_kotlin && lm_lexeme_is(t, "const"))
			take_kotlin_constant(found, t + 1);
		else if (!is_kotlin && lm_lexeme_is(t, "String"))
			take_java_constants(found, t);
		else if (lm_lexeme_is(t, "import"))
			imports_tracing |= is_tracing_import(t);
	}
}

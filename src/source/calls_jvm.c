/* calls_jvm.c - which calls of Kotlin and Java open a section, and which names are constants. */
#include <ctype.h>
#include <strings.h>

#include "base/words.h"
#include "source/calls.h"
#include "source/syntax/outliner.h"

/* The dotted chain before a call's parenthesis. */
struct callee {
	const struct lm_lexeme *first, *last;
	const struct lm_lexeme *receiver; /* the part before the last, or NULL */
};

/* More than any file needs: only names of the tracing libraries are kept. */
#define MOST_ALIASES 16

/* What a file's imports say about the tracing libraries. */
struct imports {
	bool has_trace;	   /* a bare `trace` is theirs */
	bool has_sections; /* a bare `beginSection` is */
	struct {
		const struct lm_lexeme *alias, *name;
	} aliases[MOST_ALIASES];
	size_t alias_count;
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

static bool any_part_holds(const struct callee *callee, const char *const *words)
{
	for (const struct lm_lexeme *part = callee->last; part; part = part_before(part))
		for (int i = 0; words[i]; i++)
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
	static const char *const value_words[] = { "metric", "attribute", "counter", NULL };
	struct lm_span name = lm_lexeme_name(callee->last);
	if (lm_span_starts_any(name, LM_WORDS("end", "stop", "finish")))
		return true;
	if ((lm_span_skip(&name, "put") || lm_span_skip(&name, "set") ||
	     lm_span_skip(&name, "get")) &&
	    !(name.size && islower((unsigned char)*name.at)))
		return true;
	return any_part_holds(callee, value_words);
}

/* Whether the dotted name at `t` begins with these parts. */
static bool spells(const struct lm_lexeme *t, const char *const *parts)
{
	for (; lm_lexeme_is(t, *parts); t += 2) {
		if (!*++parts)
			return true;
		if (t[1].kind != '.')
			break;
	}
	return false;
}

/* Whether the dotted name at `t` is, or takes in, a `trace` function of androidx. */
static bool leads_to_trace(const struct lm_lexeme *t)
{
	return spells(t, LM_WORDS("androidx", "tracing")) ||
	       spells(t, LM_WORDS("androidx", "compose", "ui", "util", "trace")) ||
	       spells(t, LM_WORDS("androidx", "compose", "ui", "util", "*")) ||
	       spells(t, LM_WORDS("androidx", "core", "os", "trace"));
}

static bool is_trace_class(const struct lm_lexeme *t)
{
	return lm_lexeme_is(t, "Trace") || lm_lexeme_is(t, "TraceCompat");
}

static bool begins_section(const struct lm_lexeme *t)
{
	return lm_lexeme_is(t, "beginSection") || lm_lexeme_is(t, "beginAsyncSection");
}

/* The name that a word was imported or defined as; the word itself if it is no alias. */
static const struct lm_lexeme *unalias(const struct imports *imports, const struct lm_lexeme *t)
{
	for (size_t i = 0; i < imports->alias_count; i++)
		if (lm_span_equal(lm_lexeme_name(imports->aliases[i].alias), lm_lexeme_name(t)))
			return imports->aliases[i].name;
	return t;
}

static bool is_known(const struct callee *callee, const struct imports *imports)
{
	const struct lm_lexeme *receiver = callee->receiver;
	const struct lm_lexeme *last = receiver ? callee->last : unalias(imports, callee->last);
	bool traces = lm_lexeme_is(last, "trace") || lm_lexeme_is(last, "traceAsync");
	if (!receiver)
		return callee->last[-1].kind != '.' &&
		       (traces ? imports->has_trace
			       : imports->has_sections && begins_section(last));
	return traces ? leads_to_trace(callee->first) || lm_lexeme_is(receiver, "TraceKt")
		      : begins_section(last) && is_trace_class(unalias(imports, receiver));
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

/* androidx.tracing 2 has `tracer.trace(category, name)`. NULL for any other call. */
static const struct lm_lexeme *name_after_category(const struct callee *callee,
						   const struct lm_lexeme *open)
{
	if (!callee->receiver ||
	    !lm_lexeme_is_any(callee->last, LM_WORDS("trace", "traceCoroutine", "beginSection")))
		return NULL;
	const struct lm_lexeme *name = NULL, *second = lm_argument_next(open + 1);
	bool has_category = any_part_holds(callee, LM_WORDS("tracer"));
	for (const struct lm_lexeme *t = open + 1; t; t = lm_argument_next(t)) {
		has_category |= is_named_argument(t) && lm_lexeme_is(t, "category");
		name = is_named_argument(t) && lm_lexeme_is(t, "name") ? t + 2 : name;
	}
	if (!has_category || !second || lm_lexeme_closes(second))
		return NULL;
	return name || is_named_argument(second) ? name : second;
}

static void take_call(struct lm_calls *found, const struct lm_lexeme *open,
		      const struct imports *imports)
{
	static const char *const tracing_words[] = { "trace", "beginsection", "beginasyncsection",
						     NULL };
	struct callee callee = { .last = before_type_arguments(open - 1) };
	if (!lm_is_word(callee.last) || callee.last->is_declared)
		return;
	bool is_alias = callee.last[-1].kind != '.' && unalias(imports, callee.last) != callee.last;
	if (!is_alias && !any_part_holds(&callee, tracing_words))
		return;
	callee.receiver = part_before(callee.last);
	if (!is_alias && (is_logging(&callee) || opens_nothing(&callee)))
		return;
	for (const struct lm_lexeme *part = callee.last; part; part = part_before(part))
		callee.first = part;

	const struct lm_lexeme *name =
		imports->has_trace ? name_after_category(&callee, open) : NULL;
	struct lm_tracing_call call = { .is_known = name || is_known(&callee, imports) };
	lm_calls_read_argument(found, name ? name : name_argument(open), &call);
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

/* `t` begins the dotted name of an import, or of a typealias, which then has `alias`. */
static void take_import(struct imports *imports, const struct lm_lexeme *t,
			const struct lm_lexeme *alias)
{
	const struct lm_lexeme *last = t;
	while (lm_is_word(last) && last[1].kind == '.' &&
	       (lm_is_word(last + 2) || last[2].kind == '*'))
		last += 2;
	if (!lm_is_word(t))
		return;
	bool traces = leads_to_trace(t);
	bool begins = last != t && is_trace_class(last - 2) &&
		      (last->kind == '*' || begins_section(last));
	imports->has_trace |= traces;
	imports->has_sections |= begins;
	alias = lm_lexeme_is(last + 1, "as") && lm_is_word(last + 2) ? last + 2 : alias;
	bool opens = begins || is_trace_class(last) ||
		     (traces && lm_lexeme_is_any(last, LM_WORDS("trace", "traceAsync")));
	if (!alias || !opens || imports->alias_count == MOST_ALIASES)
		return;
	imports->aliases[imports->alias_count].alias = alias;
	imports->aliases[imports->alias_count++].name = last;
}

void lm_calls_find_jvm(struct lm_calls *found)
{
	bool is_kotlin = found->unit->language == LM_KOTLIN;
	struct imports imports = { 0 };
	lm_unit_for_each(t, found->unit) {
		if (t->kind == '(' && t->partner > 1)
			take_call(found, t, &imports);
		else if (!lm_is_word(t))
			continue;
		else if (is_kotlin && lm_lexeme_is(t, "const"))
			take_kotlin_constant(found, t + 1);
		else if (!is_kotlin && lm_lexeme_is(t, "String"))
			take_java_constants(found, t);
		else if (lm_lexeme_is(t, "import"))
			take_import(&imports, t + 1 + lm_lexeme_is(t + 1, "static"), NULL);
		else if (is_kotlin && lm_lexeme_is(t, "typealias") && is_named_argument(t + 1))
			take_import(&imports, t + 3, t + 1);
	}
}

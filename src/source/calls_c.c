/* calls_c.c - which calls of C and C++ open a section, and which names are constants. */
#include "source/calls.h"
#include "source/syntax/outliner.h"

/* Where a call has its section's name. */
enum name_argument {
	NO_SECTION,
	FIRST,
	SECOND,
	FORMAT,		/* the first, unless it has conversions */
	FIRST_OR_NONE,	/* with no argument, the name of the enclosing function */
	AFTER_CATEGORY, /* the same, but the second if there is one */
};

static const struct {
	const char *callee;
	enum name_argument naming;
} namings[] = {
	{ "ATRACE_NAME", FIRST },
	{ "ATRACE_BEGIN", FIRST },
	{ "ATRACE_ASYNC_BEGIN", FIRST },
	{ "ATRACE_CALL", FIRST_OR_NONE },
	{ "ATRACE_FORMAT", FORMAT },
	{ "ATrace_beginSection", FIRST },
	{ "ATrace_beginAsyncSection", FIRST },
	{ "atrace_begin_body", FIRST },
	{ "atrace_begin", SECOND },
	{ "TRACE_EVENT", SECOND },
	{ "TRACE_EVENT_BEGIN", SECOND },
	{ "TRACE_EVENT0", SECOND },
	{ "TRACE_EVENT1", SECOND },
	{ "TRACE_EVENT2", SECOND },
	{ "LAGMAP_SCOPE", AFTER_CATEGORY },
	{ "LAGMAP_SCOPE_STATIC", AFTER_CATEGORY },
	{ "LAGMAP_BEGIN", AFTER_CATEGORY },
	{ "LAGMAP_BEGIN_STATIC", AFTER_CATEGORY },
	{ "LAGMAP_INSTANT", AFTER_CATEGORY },
	/* The typed arguments of those. */
	{ "LAGMAP_INT", NO_SECTION },
	{ "LAGMAP_UINT", NO_SECTION },
	{ "LAGMAP_BOOL", NO_SECTION },
	{ "LAGMAP_DOUBLE", NO_SECTION },
	{ "LAGMAP_STRING", NO_SECTION },
};

static enum name_argument naming_of(struct lm_span callee)
{
	if (callee.size < strlen("LAGMAP_X") || !strchr("ALTa", *callee.at))
		return NO_SECTION;
	for (size_t i = 0; i < LM_COUNT(namings); i++)
		if (*namings[i].callee == *callee.at && lm_span_is(callee, namings[i].callee))
			return namings[i].naming;
	if (!lm_span_skip(&callee, "LAGMAP_") || lm_span_ends(callee, "_"))
		return NO_SECTION;
	while (callee.at) {
		struct lm_span word = lm_span_split(&callee, '_');
		if (lm_span_is(word, "END") || lm_span_is(word, "COUNTER"))
			return NO_SECTION;
	}
	return FIRST_OR_NONE;
}

static const struct lm_declaration *function_around(const struct lm_unit *unit,
						    const struct lm_lexeme *t)
{
	return lm_outline_function(lm_outline_of(unit), lm_unit_enclosing(unit, t));
}

/* A prototype has a type before its name. A macro has no prototype. */
static bool is_declaration(const struct lm_lexeme *callee)
{
	static const char *const before_calls[] = { "return", "else", "do", NULL };
	bool is_function = *callee->at == 'a' || lm_span_starts(lm_lexeme_text(callee), "ATrace");
	return is_function &&
	       (callee->is_declared || callee[-1].kind == '*' ||
		(lm_is_word(callee - 1) && !lm_lexeme_is_any(callee - 1, before_calls)));
}

static const struct lm_lexeme *name_argument(const struct lm_lexeme *open,
					     enum name_argument naming)
{
	const struct lm_lexeme *second = lm_argument_next(open + 1);
	bool has_category = naming == AFTER_CATEGORY && second && second->kind != LM_LEXEME_NUMBER;
	return naming == SECOND || has_category ? second : open + 1;
}

static void take_call(struct lm_calls *found, const struct lm_lexeme *callee)
{
	enum name_argument naming = naming_of(lm_lexeme_text(callee));
	if (naming == NO_SECTION || is_declaration(callee))
		return;
	struct lm_tracing_call call = { .is_known = true };
	const struct lm_lexeme *argument = name_argument(callee + 1, naming);
	if (argument)
		lm_calls_read_argument(found, argument, &call);
	struct lm_span via = lm_str_span(found->strings, call.via);
	if ((naming >= FIRST_OR_NONE && callee[1].partner == 1) || lm_span_is(via, "__func__") ||
	    lm_span_is(via, "__FUNCTION__")) {
		const struct lm_declaration *function = function_around(found->unit, callee);
		call.name = function ? lm_intern(found->strings, function->name) : LM_STR_NULL;
		call.via = call.key = LM_STR_NULL;
	}
	call.is_format = naming == FORMAT;
	lm_calls_add(found, callee, call);
}

/* The name that a string at `value` initialises in `N = "a";`, `N[] = "a";` or `N[]{"a"};`. */
static const struct lm_lexeme *initialised_by(const struct lm_lexeme *value)
{
	const struct lm_lexeme *t = value - 1, *after = value;
	while (after->kind == LM_LEXEME_STRING)
		after++;
	if (t->kind == '{' && after->kind == '}') {
		t -= 1 + (t[-1].kind == '=');
		after++;
	} else if (t->kind == '=') {
		t--;
	} else {
		return NULL;
	}
	if (t->kind == ']')
		t += t->partner - 1;
	return lm_is_word(t) && lm_lexeme_among(after, ";,") ? t : NULL;
}

static bool is_constant_text(const struct lm_lexeme *name)
{
	bool is_constant = false, is_text = false;
	const struct lm_lexeme *t = name - 1;
	for (int steps = 0; steps < LM_LONGEST_HEAD && t->kind && !lm_lexeme_among(t, ";{}(");
	     t += t->partner - 1, steps++) {
		is_constant |= lm_lexeme_is(t, "const") || lm_lexeme_is(t, "constexpr");
		is_text |= lm_lexeme_is(t, "char") || lm_lexeme_is(t, "auto");
		if (t->partner > 0)
			break;
	}
	return is_constant && is_text && t->kind != '(';
}

void lm_calls_find_c(struct lm_calls *found)
{
	const struct lm_unit *unit = found->unit;
	lm_vec_for_each(const struct lm_lexeme, t, &unit->defines)
		if (lm_is_word(t))
			lm_calls_add_constant(found, t, t + 1);
	lm_unit_for_each(t, unit) {
		if (lm_is_word(t) && t[1].kind == '(')
			take_call(found, t);
		if (t->kind != LM_LEXEME_STRING || !lm_lexeme_among(t - 1, "={"))
			continue;
		const struct lm_lexeme *name = initialised_by(t);
		if (name && is_constant_text(name) && !function_around(unit, name))
			lm_calls_add_constant(found, name, t);
	}
}

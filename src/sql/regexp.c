/* regexp.c - regular expressions, through PCRE2. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "sql/functions.h"

/* For one text, over all the places where a match may begin. */
#define MOST_STEPS 10000000
#define BYTES_IN_A_STEP 16 /* of a repeat, which takes a run of the text at once */
#define MOST_HEAP_KB 65536

/* SQLite keeps it from row to row while the pattern stays the same. */
struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *limits;
	uint32_t options, groups;
	size_t steps, position;
	struct lm_stop *stop;
};

static void destroy_pattern(void *pointer)
{
	struct pattern *pattern = pointer;
	pcre2_code_free(pattern->code);
	pcre2_match_data_free(pattern->match);
	pcre2_match_context_free(pattern->limits);
	free(pattern);
}

/* PCRE2's own limit begins anew at each place in the text. */
static int count_step(pcre2_callout_block *block, void *context)
{
	struct pattern *pattern = context;
	size_t at = block->current_position;
	size_t steps = 1 + (at > pattern->position ? at - pattern->position : 0) / BYTES_IN_A_STEP;
	pattern->position = at;
	pattern->steps += steps;
	return pattern->steps > MOST_STEPS || lm_stop_after(pattern->stop, steps)
		       ? PCRE2_ERROR_MATCHLIMIT
		       : 0;
}

static void fail(sqlite3_context *context, int code, struct lm_span source)
{
	PCRE2_UCHAR cause[128];
	pcre2_get_error_message(code, cause, sizeof(cause));
	bool is_slow = code == PCRE2_ERROR_MATCHLIMIT || code == PCRE2_ERROR_HEAPLIMIT;
	lm_sql_result_error(context, "the regular expression '%.*s' %s%s",
			    (int)LM_MIN(source.size, 100), source.at,
			    is_slow ? "backtracks too much" : "is not valid: ",
			    is_slow ? "" : (const char *)cause);
}

static struct pattern *compile(sqlite3_context *context, struct lm_span source, uint32_t options)
{
	struct pattern *pattern = calloc(1, sizeof(*pattern));
	if (!pattern) {
		sqlite3_result_error_nomem(context);
		return NULL;
	}
	int code = 0;
	PCRE2_SIZE offset;
	pattern->options = options;
	pattern->stop = &((struct lm_sql *)sqlite3_user_data(context))->stop;
	pattern->code =
		pcre2_compile((PCRE2_SPTR)source.at, source.size,
			      options | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY |
				      PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT,
			      &code, &offset, NULL);
	pattern->match = pcre2_match_data_create(2, NULL);
	pattern->limits = pcre2_match_context_create(NULL);
	if (pattern->code && pattern->match && pattern->limits) {
		pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &pattern->groups);
		pcre2_set_callout(pattern->limits, count_step, pattern);
		pcre2_set_heap_limit(pattern->limits, MOST_HEAP_KB);
		return pattern;
	}
	if (pattern->code)
		sqlite3_result_error_nomem(context);
	else
		fail(context, code, source);
	destroy_pattern(pattern);
	return NULL;
}

/* Sets the result, or returns one of PCRE2's errors. */
typedef int use_fn(sqlite3_context *context, struct pattern *pattern, struct lm_span text,
		   sqlite3_value **arguments);

/* The pattern is argument 0 or 1, and the text is the other. Any NULL gives NULL. */
static void call(sqlite3_context *context, int count, sqlite3_value **arguments, int position,
		 uint32_t options, use_fn *use)
{
	for (int i = 0; i < count; i++)
		if (!sqlite3_value_text(arguments[i]))
			return;
	struct lm_span source = lm_sql_value_span(arguments[position]);
	struct pattern *kept = sqlite3_get_auxdata(context, position);
	struct pattern *pattern =
		kept && kept->options == options ? kept : compile(context, source, options);
	if (!pattern)
		return;
	pattern->steps = 0;
	int code = use(context, pattern, lm_sql_value_span(arguments[!position]), arguments);
	if (code == PCRE2_ERROR_NOMEMORY)
		sqlite3_result_error_nomem(context);
	else if (code < PCRE2_ERROR_NOMATCH)
		fail(context, code, source);
	if (pattern != kept)
		sqlite3_set_auxdata(context, position, pattern, destroy_pattern);
}

static int match(struct pattern *pattern, struct lm_span text)
{
	return pcre2_match(pattern->code, (PCRE2_SPTR)text.at, text.size, 0, 0, pattern->match,
			   pattern->limits);
}

static int test(sqlite3_context *context, struct pattern *pattern, struct lm_span text,
		sqlite3_value **arguments)
{
	(void)arguments;
	int code = match(pattern, text);
	sqlite3_result_int(context, code >= 0);
	return code;
}

/* The group if it took part, and otherwise the whole match. */
static int extract(sqlite3_context *context, struct pattern *pattern, struct lm_span text,
		   sqlite3_value **arguments)
{
	(void)arguments;
	if (pattern->groups > 1) {
		lm_sql_result_error(context, "the pattern may have one group at most, so write the "
					     "others as (?:...), in: regexp_extract");
		return 0;
	}
	int code = match(pattern, text);
	if (code > 0) {
		const PCRE2_SIZE *ends =
			pcre2_get_ovector_pointer(pattern->match) + (code > 1 ? 2 : 0);
		sqlite3_result_text64(context, text.at + ends[0], ends[1] - ends[0],
				      SQLITE_TRANSIENT, SQLITE_UTF8);
	}
	return code;
}

/* The first try tells how much room the second needs. */
static int replace(sqlite3_context *context, struct pattern *pattern, struct lm_span text,
		   sqlite3_value **arguments)
{
	struct lm_span replacement = lm_sql_value_span(arguments[2]);
	PCRE2_SIZE size = text.size + replacement.size + 1;
	for (;;) {
		char *out = sqlite3_malloc64(size);
		if (!out)
			return PCRE2_ERROR_NOMEMORY;
		PCRE2_SIZE room = size;
		pattern->steps = 0;
		int code = pcre2_substitute(pattern->code, (PCRE2_SPTR)text.at, text.size, 0,
					    PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_LITERAL |
						    PCRE2_SUBSTITUTE_OVERFLOW_LENGTH,
					    pattern->match, pattern->limits,
					    (PCRE2_SPTR)replacement.at, replacement.size,
					    (PCRE2_UCHAR *)out, &size);
		if (code >= 0) {
			sqlite3_result_text64(context, out, size, sqlite3_free, SQLITE_UTF8);
			return 0;
		}
		sqlite3_free(out);
		if (code != PCRE2_ERROR_NOMEMORY || size <= room || size > INT32_MAX)
			return code;
	}
}

static void regexp(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const char *flags = count > 2 ? (const char *)sqlite3_value_text(arguments[2]) : "";
	if (flags && flags[strspn(flags, "ic")])
		lm_sql_result_error(context, "a flag must be i or c in: regexp");
	else
		call(context, count, arguments, 0,
		     lm_span_ends(lm_span_of(flags), "i") ? PCRE2_CASELESS : 0, test);
}

static void regexp_extract(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	call(context, count, arguments, 1, 0, extract);
}

static void regexp_replace_simple(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	call(context, count, arguments, 1, 0, replace);
}

const struct lm_scalar_function lm_regexp_functions[] = {
	{ "regexp", 2, regexp },
	{ "regexp", 3, regexp },
	{ "regexp_extract", 2, regexp_extract },
	{ "regexp_replace_simple", 3, regexp_replace_simple },
	{ 0 },
};

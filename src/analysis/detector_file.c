#include "analysis/detector_file.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/nearest.h"

struct header_parser {
	struct lm_detector *detector;
	struct lm_arena *arena;
	struct lm_error *err;
	unsigned line;
};

#define FAIL(parser, ...) \
	lm_detector_fail((parser)->detector, (parser)->line, (parser)->err, __VA_ARGS__)

int lm_detector_fail(const struct lm_detector *detector, unsigned line, struct lm_error *err,
		     const char *format, ...)
{
	char text[sizeof(err->message)];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return lm_fail(err, LM_EUSAGE, "%s:%u: %s", detector->path, line, text);
}

unsigned lm_detector_line_of(const struct lm_detector *detector, const char *text)
{
	const char *place = lm_span_find(detector->source, text);
	unsigned line = 1;
	for (const char *at = detector->source.at; place && at < place; at++)
		line += *at == '\n';
	return line;
}

/* Removes and returns the identifier that opens *rest, and the spaces after it. */
static struct lm_span take_word(struct lm_span *rest)
{
	size_t size = 0;
	while (size < rest->size &&
	       (isalnum((unsigned char)rest->at[size]) || rest->at[size] == '_'))
		size++;
	struct lm_span word = { rest->at, size };
	*rest = lm_span_trim(lm_span_after(*rest, size));
	return word;
}

static bool take_sign(struct lm_span *rest, const char *sign)
{
	bool found = lm_span_skip(rest, sign);
	*rest = lm_span_trim(*rest);
	return found;
}

static int keep_once(struct header_parser *parser, struct lm_span text, const char **ret)
{
	if (*ret)
		return FAIL(parser, "this key was given before");
	*ret = lm_arena_copy(parser->arena, text);
	return *ret ? 0 : lm_fail_memory(parser->err);
}

static int parse_name(struct header_parser *parser, struct lm_span value)
{
	struct lm_span rest = value;
	take_word(&rest);
	if (rest.size)
		return FAIL(parser, "a detector's name holds only letters, digits and '_'");
	return keep_once(parser, value, &parser->detector->name);
}

static int parse_list(struct header_parser *parser, struct lm_span value,
		      struct lm_header_list *list)
{
	while (value.at) {
		struct lm_span item = lm_span_trim(lm_span_split(&value, ','));
		if (!item.size)
			continue;
		struct lm_header_value kept = { lm_arena_copy(parser->arena, item), parser->line };
		if (!kept.text || !lm_vec_append(&list->values, kept))
			return lm_fail_memory(parser->err);
	}
	return 0;
}

static enum lm_mask_kind mask_kind(const char *name)
{
	if (strstr(name, "skip_glob"))
		return LM_MASK_SKIP;
	if (strstr(name, "thread_glob"))
		return LM_MASK_THREAD;
	return strstr(name, "name_glob") ? LM_MASK_NAME : LM_MASK_NONE;
}

static bool unquote(struct lm_span *text)
{
	bool is_quoted = text->size >= 2 && (text->at[0] == '\'' || text->at[0] == '"') &&
			 text->at[text->size - 1] == text->at[0];
	if (is_quoted)
		*text = (struct lm_span){ text->at + 1, text->size - 2 };
	return is_quoted;
}

static int parse_param(struct header_parser *parser, struct lm_span value)
{
	struct lm_span name = take_word(&value);
	if (!name.size || !take_sign(&value, "="))
		return FAIL(parser, "expected 'param: NAME = VALUE'");
	bool is_quoted = unquote(&value);
	struct lm_parameter parameter = { .name = lm_arena_copy(parser->arena, name),
					  .text = lm_arena_copy(parser->arena, value) };
	if (!parameter.name || !parameter.text)
		return lm_fail_memory(parser->err);
	if (lm_detector_parameter(parser->detector, parameter.name))
		return FAIL(parser, "the parameter %s was declared before", parameter.name);
	parameter.mask = mask_kind(parameter.name);
	parameter.is_number =
		!is_quoted && !parameter.mask && lm_span_to_double(value, &parameter.number);
	return lm_vec_append(&parser->detector->parameters, parameter)
		       ? 0
		       : lm_fail_memory(parser->err);
}

static bool parse_statistic(struct lm_span word, struct lm_calibration *calibration)
{
	int64_t rank;
	calibration->is_percentile = !lm_span_skip(&word, "top");
	if ((calibration->is_percentile && !lm_span_skip(&word, "p")) ||
	    !lm_span_to_int(word, &rank) || rank < 1 ||
	    rank > (calibration->is_percentile ? 100 : INT32_MAX))
		return false;
	calibration->rank = (int)rank;
	return true;
}

static int parse_calibrate(struct header_parser *parser, struct lm_span value)
{
	struct lm_calibration calibration = { .factor = 1, .line = parser->line };
	struct lm_span name = take_word(&value);
	bool is_good = take_sign(&value, "=") && parse_statistic(take_word(&value), &calibration) &&
		       take_sign(&value, "(");
	struct lm_span column = take_word(&value);
	is_good = is_good && column.size && take_sign(&value, ")");
	if (is_good && value.size)
		is_good = take_sign(&value, "*") && lm_span_to_double(value, &calibration.factor) &&
			  calibration.factor > 0;
	if (!is_good)
		return FAIL(parser, "expected 'calibrate: PARAMETER = top10(COLUMN) * 1.5', "
				    "or p95 in place of top10");
	calibration.parameter = lm_arena_copy(parser->arena, name);
	calibration.column = lm_arena_copy(parser->arena, column);
	if (!calibration.parameter || !calibration.column ||
	    !lm_vec_append(&parser->detector->calibrations, calibration))
		return lm_fail_memory(parser->err);
	return 0;
}

enum header_key {
	NAME,
	TITLE,
	NEEDS,
	PARAM,
	IDENTITY,
	FIRES,
	NOTE,
	CALIBRATE,
	BLIND,
	KEYS
};
static const char *const keys[KEYS] = { "name",	 "title", "needs",     "param", "identity",
					"fires", "note",  "calibrate", "blind" };

static int parse_value(struct header_parser *parser, enum header_key key, struct lm_span value)
{
	struct lm_detector *detector = parser->detector;
	switch (key) {
	case NAME:
		return parse_name(parser, value);
	case TITLE:
		return keep_once(parser, value, &detector->title);
	case PARAM:
		return parse_param(parser, value);
	case CALIBRATE:
		return parse_calibrate(parser, value);
	case NEEDS:
		return parse_list(parser, value, &detector->needs);
	case IDENTITY:
		return parse_list(parser, value, &detector->identity);
	default:
		break;
	}
	struct lm_header_value *expression = key == FIRES  ? &detector->fires
					     : key == NOTE ? &detector->note
							   : &detector->blind;
	expression->line = parser->line;
	return keep_once(parser, value, &expression->text);
}

static int parse_comment(struct header_parser *parser, struct lm_span comment)
{
	struct lm_span word = take_word(&comment);
	if (!word.size || !islower((unsigned char)word.at[0]) || !take_sign(&comment, ":"))
		return 0;
	char typed[64];
	snprintf(typed, sizeof(typed), "%.*s", LM_SPAN_ARG(word));
	struct lm_nearest nearest = { .typed = typed };
	for (size_t i = 0; i < LM_COUNT(keys); i++) {
		if (lm_span_is(word, keys[i]))
			return comment.size ? parse_value(parser, i, comment)
					    : FAIL(parser, "%s needs a value", typed);
		lm_nearest_offer(&nearest, keys[i]);
	}
	/* Prose may hold a colon too, so only what looks like a slip is refused. */
	if (lm_nearest_is_close(&nearest))
		return FAIL(parser, "unknown key '%s'; did you mean '%s'?", typed, nearest.best);
	return 0;
}

static int complete(struct header_parser *parser)
{
	struct lm_detector *detector = parser->detector;
	parser->line = 1;
	if (!detector->name)
		return FAIL(parser,
			    "a detector's file begins with a line like '-- name: my_check'");
	if (!detector->title)
		detector->title = detector->name;
	lm_vec_for_each(const struct lm_calibration, calibration, &detector->calibrations) {
		const struct lm_parameter *parameter =
			lm_detector_parameter(detector, calibration->parameter);
		if (!parameter || !parameter->is_number)
			return lm_detector_fail(detector, calibration->line, parser->err,
						"'%s' is not a parameter that holds a number",
						calibration->parameter);
	}
	return detector->identity.values.count
		       ? 0
		       : parse_value(parser, IDENTITY, lm_span_of("location"));
}

int lm_detector_parse(struct lm_detector *detector, struct lm_arena *arena, struct lm_error *err)
{
	struct header_parser parser = { .detector = detector, .arena = arena, .err = err };
	for (struct lm_span rest = detector->source; rest.at;) {
		struct lm_span line = lm_span_trim(lm_span_split(&rest, '\n'));
		parser.line++;
		if (line.size && !take_sign(&line, "--"))
			break;
		int rc = parse_comment(&parser, line);
		if (rc)
			return rc;
	}
	detector->sql_line = parser.line;
	return complete(&parser);
}

void lm_detector_deinit(struct lm_detector *detector)
{
	lm_vec_deinit(&detector->parameters);
	lm_vec_deinit(&detector->calibrations);
	lm_vec_deinit(&detector->needs.values);
	lm_vec_deinit(&detector->identity.values);
}

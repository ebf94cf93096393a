#include "retrace/grammar.h"

static bool has_space(struct lm_span name)
{
	return memchr(name.at, ' ', name.size);
}

static bool split_arrow(struct lm_span line, struct lm_span *left, struct lm_span *right)
{
	const char *arrow = lm_span_find(line, "->");
	if (!arrow || line.at[0] == '#')
		return false;
	*left = lm_span_trim(lm_span_between(line.at, arrow));
	*right = lm_span_trim(lm_span_between(arrow + 2, lm_span_end(line)));
	return left->size && right->size;
}

bool lm_parse_class_line(struct lm_span line, struct lm_class_line *ret)
{
	if (!lm_span_ends(line, ":"))
		return false;
	line.size--;
	return split_arrow(line, &ret->real, &ret->minified) && !has_space(ret->minified);
}

bool lm_parse_line_number(struct lm_span text, int32_t *ret)
{
	int64_t number;
	if (!lm_span_to_int(lm_span_trim(text), &number) || number < 0 || number > INT32_MAX)
		return false;
	*ret = (int32_t)number;
	return true;
}

/* Takes "1:4:" or "1:4", or the first half of either. */
static struct lm_line_range take_range(struct lm_span *text)
{
	int32_t ends[2] = { -1, -1 };
	for (size_t i = 0; i < LM_COUNT(ends); i++) {
		struct lm_span rest = *text;
		if (!lm_parse_line_number(lm_span_split(&rest, ':'), &ends[i]))
			break;
		*text = rest;
	}
	return (struct lm_line_range){ ends[0], ends[1] };
}

bool lm_parse_method_line(struct lm_span line, struct lm_method_line *ret)
{
	struct lm_span left;
	if (!split_arrow(line, &left, &ret->minified))
		return false;
	ret->runtime = take_range(&left);
	if (ret->runtime.last < 0)
		ret->runtime.last = ret->runtime.first;

	const char *close = left.size ? memrchr(left.at, ')', left.size) : NULL;
	if (!close)
		return false;
	struct lm_span after = lm_span_trim(lm_span_between(close + 1, lm_span_end(left)));
	lm_span_skip(&after, ":");
	ret->original = take_range(&after);

	struct lm_span rest = ret->signature = lm_span_trim(lm_span_between(left.at, close));
	lm_span_split(&rest, ' ');
	ret->real = lm_span_trim(lm_span_split(&rest, '('));
	return rest.at && ret->real.size;
}

static bool is_punctuation(char c)
{
	return strchr("#{}[],: \t", c);
}

struct lm_span lm_comment_next(struct lm_span *rest)
{
	const char *at = rest->at, *end = lm_span_end(*rest);
	while (at != end && *at != '}' && is_punctuation(*at))
		at++;
	if (at == end || *at == '}')
		return (struct lm_span){ 0 };
	char quote = *at == '"' || *at == '\'' ? *at++ : '\0';
	const char *begin = at;
	while (at != end && (quote ? *at != quote : !is_punctuation(*at)))
		at++;
	*rest = lm_span_between(quote && at != end ? at + 1 : at, end);
	return lm_span_between(begin, at);
}

struct lm_span lm_comment_after(struct lm_span comment, const char *key)
{
	while (comment.size) {
		struct lm_span word = lm_comment_next(&comment);
		if (!word.at)
			lm_span_split(&comment, '}');
		comment = lm_span_trim(comment);
		if (word.at && lm_span_is(word, key) && lm_span_skip(&comment, ":"))
			return comment;
	}
	return (struct lm_span){ 0 };
}

struct lm_span lm_comment_value(struct lm_span comment, const char *key)
{
	struct lm_span rest = lm_comment_after(comment, key);
	return lm_comment_next(&rest);
}

#include "wire/marker.h"

static bool take_name(struct lm_span *rest, struct lm_span *ret)
{
	*ret = lm_span_split(rest, '|');
	return ret->size;
}

/* Older versions of OpenHarmony's hitrace put a space in front of the number, not a bar. */
static bool take_numbered_name(struct lm_span *rest, struct lm_span *ret)
{
	if (!take_name(rest, ret))
		return false;
	if (rest->at || !lm_span_starts(*ret, "H:"))
		return true;
	struct lm_span text = lm_span_trim(*ret);
	for (ret->size = text.size - 1; ret->size && text.at[ret->size] != ' ';)
		ret->size--;
	*rest = lm_span_after(text, ret->size + 1);
	return ret->size;
}

static bool take_cookie(struct lm_span *rest, struct lm_marker *marker)
{
	return lm_span_to_int(lm_span_split(rest, '|'), &marker->number);
}

static bool take_value(struct lm_span *rest, struct lm_marker *marker)
{
	struct lm_span text = lm_span_split(rest, '|');
	if (!lm_span_to_int(text, &marker->number))
		return lm_span_to_double(text, &marker->value);
	marker->value = (double)marker->number;
	return true;
}

/* Older writers repeat the section's name in front of the cookie. */
static bool take_end_cookie(struct lm_span *rest, struct lm_marker *marker)
{
	struct lm_span first = lm_span_split(rest, '|'), second = lm_span_split(rest, '|');
	return lm_span_to_int(second.size ? second : first, &marker->number);
}

/* Phase and pid are a few bytes each, where a plain loop beats memchr. */
static bool take_pid(struct lm_span *rest, int32_t *ret)
{
	const char *at = rest->at, *end = at + rest->size;
	while (at < end && *at++ != '|')
		;
	const char *digits = at;
	uint64_t pid = 0;
	for (; at < end && at - digits < 10 && (unsigned)(*at - '0') < 10; at++)
		pid = pid * 10 + (unsigned)(*at - '0');
	if (at == digits || pid > UINT32_MAX || (at < end && *at++ != '|'))
		return false;
	*rest = lm_span_between(at, end);
	*ret = (int32_t)pid;
	return true;
}

bool lm_marker_parse(struct lm_span text, struct lm_marker *ret)
{
	while (text.size && (text.at[text.size - 1] == '\n' || text.at[text.size - 1] == '\0'))
		text.size--;
	if (!text.size)
		return false;
	*ret = (struct lm_marker){ .phase = text.at[0] };
	if (!take_pid(&text, &ret->pid))
		return ret->phase == 'E';

	switch (ret->phase) {
	case 'B':
	case 'E':
		ret->name = text;
		return true;
	case 'I':
		return take_name(&text, &ret->name);
	case 'S':
	case 'F':
		return take_numbered_name(&text, &ret->name) && take_cookie(&text, ret);
	case 'C':
		return take_numbered_name(&text, &ret->name) && take_value(&text, ret);
	case 'N':
		return take_name(&text, &ret->track) && take_name(&text, &ret->name);
	case 'G':
		return take_name(&text, &ret->track) && take_name(&text, &ret->name) &&
		       take_cookie(&text, ret);
	case 'H':
		return take_name(&text, &ret->track) && take_end_cookie(&text, ret);
	default:
		return false;
	}
}

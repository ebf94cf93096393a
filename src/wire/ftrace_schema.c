#include "wire/ftrace_schema.h"

/* Ordered by number. A field is its name, then ":i", ":s" or ":k" unless it is unsigned. Fields
 * count from 1; "7=" in front of one gives its number where that skips. */
static const struct lm_ftrace_schema schemas[] = {
#include "wire/ftrace_schema.def"
};

const struct lm_ftrace_schema *lm_ftrace_schema_by_number(uint32_t number)
{
	for (size_t low = 0, high = LM_COUNT(schemas); low < high;) {
		size_t middle = (low + high) / 2;
		if (schemas[middle].number == number)
			return &schemas[middle];
		if (schemas[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

const struct lm_ftrace_schema *lm_ftrace_schema_by_name(struct lm_span name)
{
	for (size_t i = 0; i < LM_COUNT(schemas); i++)
		if (lm_span_is(name, schemas[i].name))
			return &schemas[i];
	return NULL;
}

bool lm_ftrace_schema_next(const char **cursor, struct lm_ftrace_field *field)
{
	const char *at = *cursor;
	if (!*at)
		return false;
	field->number++;
	const char *name = at;
	for (; *at && *at != ' ' && *at != ':'; at++) {
		uint64_t number;
		if (*at != '=')
			continue;
		if (lm_span_to_uint(lm_span_between(name, at), &number))
			field->number = (uint32_t)number;
		name = at + 1;
	}
	field->name = lm_span_between(name, at);
	field->type = *at == ':' ? at[1] : 'u';
	while (*at && *at != ' ')
		at++;
	*cursor = at + (*at == ' ');
	return true;
}

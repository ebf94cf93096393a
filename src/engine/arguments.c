#include "engine/arguments.h"

#include <ctype.h>

#include "render/document.h"

#define LONGEST_NAME 64

struct operand {
	char name[LONGEST_NAME];
	bool is_repeated;
};

/* Takes the next word of a usage line, such as "TRACE..." or "[REPORT.json]". */
static bool next_operand(struct lm_span *usage, struct operand *ret)
{
	if (!usage->size)
		return false;
	struct lm_span word = lm_span_split(usage, ' ');
	lm_span_skip(&word, "[");
	*ret = (struct operand){ .is_repeated = lm_span_ends(word, "...") };
	for (size_t i = 0; i < LM_MIN(word.size, LONGEST_NAME - 1) && isupper(word.at[i]); i++)
		ret->name[i] = (char)tolower(word.at[i]);
	return true;
}

static const char *type_of(const struct lm_option *option)
{
	struct lm_span value = lm_span_of(option->value);
	if (!option->value)
		return "boolean";
	if (lm_span_is(value, "N") || lm_span_is(value, "ID"))
		return "integer";
	return lm_span_is(value, "MS") || lm_span_is(value, "PERCENT") ? "number" : "string";
}

static json_t *describe(const char *type, bool is_repeated)
{
	return is_repeated
		       ? json_pack("{s[ss] s{ss}}", "type", type, "array", "items", "type", type)
		       : json_pack("{ss}", "type", type);
}

json_t *lm_command_schema(const struct lm_command *command)
{
	json_t *properties = json_object(), *required = json_array();
	struct lm_span usage = lm_span_of(command->operands);
	struct operand operand;
	for (size_t i = 0; next_operand(&usage, &operand); i++) {
		lm_json_set(&properties, operand.name, describe("string", operand.is_repeated));
		if (i < command->fewest)
			lm_json_push(&required, json_string(operand.name));
	}
	const struct lm_option *option;
	for (size_t i = 0; (option = lm_command_option(command, i)); i++) {
		if (option->traits & LM_CLI_ONLY)
			continue;
		json_t *property = describe(type_of(option), option->traits & LM_REPEATED);
		lm_json_set(&property, "description",
			    option->value ? json_sprintf("%s: %s", option->value, option->help)
					  : json_string(option->help));
		lm_json_set(&properties, option->name, property);
	}
	return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
			 required, "additionalProperties", false);
}

static int text_of(const char *name, const json_t *value, struct lm_arena *arena,
		   struct lm_error *err, const char **ret)
{
	const char *text = json_string_value(value);
	if (text && strlen(text) == json_string_length(value))
		*ret = lm_arena_copy(arena, lm_span_of(text));
	else if (json_is_integer(value))
		*ret = lm_arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	else if (json_is_real(value)) {
		struct lm_buf number = { 0 };
		lm_buf_put_double(&number, json_real_value(value));
		*ret = number.failed ? NULL : lm_arena_copy(arena, lm_buf_span(&number));
		lm_buf_deinit(&number);
	} else
		return lm_fail(err, LM_EUSAGE, "%s takes a number, or a string without NUL", name);
	return *ret ? 0 : lm_fail_memory(err);
}

/* As the flag of that name, or as the next operands. */
static int add_values(struct lm_call *call, const char *name, bool is_flag, bool is_repeated,
		      const json_t *values, struct lm_arena *arena, struct lm_error *err)
{
	bool is_list = is_repeated && json_is_array(values);
	int rc = 0;
	for (size_t i = 0; !rc && i < (is_list ? json_array_size(values) : 1); i++) {
		const char *text = NULL;
		rc = text_of(name, is_list ? json_array_get(values, i) : values, arena, err, &text);
		if (!rc && is_flag)
			rc = lm_call_add(call, name, text, err);
		else if (!rc && !lm_vec_append(&call->operands, text))
			rc = lm_fail_memory(err);
	}
	return rc;
}

static int add_flag(struct lm_call *call, const char *key, const json_t *value,
		    struct lm_arena *arena, struct lm_error *err)
{
	char name[LONGEST_NAME];
	snprintf(name, sizeof(name), "%s", key);
	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	const struct lm_option *option = lm_command_find_option(call->command, name);
	if (!option)
		return lm_call_add(call, key, NULL, err); /* which names the nearest */
	if (option->traits & LM_CLI_ONLY)
		return lm_fail(err, LM_EUSAGE, "%s is only for the command line", name);
	if (json_is_null(value))
		return 0;
	if (option->value)
		return add_values(call, name, true, option->traits & LM_REPEATED, value, arena,
				  err);
	if (!json_is_boolean(value))
		return lm_fail(err, LM_EUSAGE, "%s takes true or false", name);
	return json_is_true(value) ? lm_call_add(call, name, NULL, err) : 0;
}

static bool is_operand(const struct lm_command *command, const char *key)
{
	struct lm_span usage = lm_span_of(command->operands);
	for (struct operand operand; next_operand(&usage, &operand);)
		if (strcmp(operand.name, key) == 0)
			return true;
	return false;
}

int lm_call_init_json(struct lm_call *call, const struct lm_command *command, json_t *arguments,
		      struct lm_arena *arena, struct lm_error *err)
{
	*call = (struct lm_call){ .command = command, .dashes = SIZE_MAX };
	if (arguments && !json_is_object(arguments))
		return lm_fail(err, LM_EUSAGE, "%s takes its arguments as an object",
			       command->name);
	int rc = 0;
	const char *key;
	json_t *value;
	json_object_foreach(arguments, key, value)
		if (!rc && !is_operand(command, key))
			rc = add_flag(call, key, value, arena, err);

	struct lm_span usage = lm_span_of(command->operands);
	struct operand operand;
	for (size_t i = 0; !rc && next_operand(&usage, &operand); i++) {
		value = json_object_get(arguments, operand.name);
		if (value && !json_is_null(value) && call->operands.count < i)
			rc = lm_fail(err, LM_EUSAGE,
				     "%s takes %s only with the argument before it: %s",
				     command->name, operand.name, command->operands);
		else if (value && !json_is_null(value))
			rc = add_values(call, operand.name, false, operand.is_repeated, value,
					arena, err);
		if (!rc && i < command->fewest && call->operands.count <= i)
			rc = lm_fail(err, LM_EUSAGE, "%s needs %s", command->name, operand.name);
	}
	return rc;
}

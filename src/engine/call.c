/* call.c - parsing a command line against a command's description. */
#include <ctype.h>
#include <inttypes.h>

#include "base/nearest.h"
#include "engine/call.h"
#include "wire/limits.h"

static const struct lm_option help_option = { "help", 'h', NULL, "show this help", LM_CLI_ONLY };

const struct lm_option *lm_command_option(const struct lm_command *command, size_t position)
{
	for (size_t group = 0; group < LM_OPTION_GROUPS; group++)
		for (const struct lm_option *at = command->options[group]; at && at->name; at++)
			if (!position--)
				return at;
	return position ? NULL : &help_option;
}

const struct lm_option *lm_command_find_option(const struct lm_command *command, const char *name)
{
	const struct lm_option *option;
	for (size_t i = 0; (option = lm_command_option(command, i)); i++)
		if (strcmp(option->name, name) == 0)
			break;
	return option;
}

static int fail_unknown(const struct lm_command *command, const char *word, struct lm_error *err)
{
	struct lm_nearest nearest = { .typed = word + strspn(word, "-") };
	const struct lm_option *option;
	for (size_t i = 0; (option = lm_command_option(command, i)); i++)
		lm_nearest_offer(&nearest, option->name);
	if (lm_nearest_is_close(&nearest))
		return lm_fail(err, LM_EUSAGE, "%s has no option %s; did you mean --%s?",
			       command->name, word, nearest.best);
	return lm_fail(err, LM_EUSAGE, "%s has no option %s; see 'lagmap %s --help'", command->name,
		       word, command->name);
}

/* Takes "--name", "--name=value", "--name value", "-n", "-nvalue" or "-n value" at argv[*at]. */
static int take_option(struct lm_call *call, int *at, struct lm_error *err)
{
	const char *word = call->argv[*at];
	bool is_long = word[1] == '-';
	struct lm_span rest = lm_span_of(word + 2);
	struct lm_span name = is_long ? lm_span_split(&rest, '=') : rest;
	const char *value = is_long || rest.size ? rest.at : NULL;

	const struct lm_option *option;
	for (size_t i = 0; (option = lm_command_option(call->command, i)); i++)
		if (is_long ? lm_span_is(name, option->name) : option->letter == word[1])
			break;
	if (!option || (value && !option->value && !is_long))
		return fail_unknown(call->command, word, err);
	if (value && !option->value)
		return lm_fail(err, LM_EUSAGE, "--%s takes no value", option->name);
	if (!value && option->value) {
		if (*at + 1 == call->argc)
			return lm_fail(err, LM_EUSAGE, "%s needs a value: %s", word, option->value);
		value = call->argv[++*at];
	}
	struct lm_given_option given = { option, value };
	return lm_vec_append(&call->options, given) ? 0 : lm_fail_memory(err);
}

/* SQL that opens with a comment starts with dashes too. */
static bool looks_like_option(const char *word)
{
	return word[0] == '-' && word[1] && strcspn(word, " \t\n") >= strcspn(word, "=");
}

int lm_call_init(struct lm_call *call, const struct lm_command *command, int argc, char **argv,
		 struct lm_error *err)
{
	*call = (struct lm_call){
		.command = command, .dashes = SIZE_MAX, .argc = argc, .argv = argv
	};
	for (int at = 2; at < argc; at++) {
		int rc = 0;
		if (call->dashes == SIZE_MAX && strcmp(argv[at], "--") == 0)
			call->dashes = call->operands.count;
		else if (call->dashes == SIZE_MAX && looks_like_option(argv[at]))
			rc = take_option(call, &at, err);
		else if (!lm_vec_append(&call->operands, argv[at]))
			rc = lm_fail_memory(err);
		if (rc)
			return rc;
	}
	return lm_call_has(call, "help") ? 0 : lm_call_check(call, err);
}

int lm_call_add(struct lm_call *call, const char *name, const char *value, struct lm_error *err)
{
	const struct lm_option *option = lm_command_find_option(call->command, name);
	if (!option)
		return fail_unknown(call->command, name, err);
	if (!value != !option->value)
		return lm_fail(err, LM_EUSAGE, "--%s takes %s value", name, value ? "no" : "a");
	struct lm_given_option given = { option, value };
	return lm_vec_append(&call->options, given) ? 0 : lm_fail_memory(err);
}

int lm_call_check(const struct lm_call *call, struct lm_error *err)
{
	const struct lm_command *command = call->command;
	if (call->operands.count < command->fewest)
		return lm_fail(err, LM_EUSAGE, "%s needs %s; see 'lagmap %s --help'", command->name,
			       command->operands, command->name);
	if (call->operands.count > command->most)
		return lm_fail(err, LM_EUSAGE, "%s did not expect '%s'; see 'lagmap %s --help'",
			       command->name, call->operands.items[command->most], command->name);
	return 0;
}

void lm_call_deinit(struct lm_call *call)
{
	lm_vec_deinit(&call->operands);
	lm_vec_deinit(&call->options);
}

bool lm_call_has(const struct lm_call *call, const char *name)
{
	lm_vec_for_each(const struct lm_given_option, given, &call->options)
		if (strcmp(given->option->name, name) == 0)
			return true;
	return false;
}

const char *lm_call_next(const struct lm_call *call, const char *name, size_t *cursor)
{
	while (*cursor < call->options.count) {
		const struct lm_given_option *given = &call->options.items[(*cursor)++];
		if (strcmp(given->option->name, name) == 0)
			return given->value;
	}
	return NULL;
}

const char *lm_call_value(const struct lm_call *call, const char *name)
{
	const char *last = NULL;
	size_t cursor = 0;
	for (const char *value; (value = lm_call_next(call, name, &cursor));)
		last = value;
	return last;
}

int lm_call_integer(const struct lm_call *call, const char *name, int64_t least, int64_t most,
		    struct lm_error *err, int64_t *ret)
{
	const char *text = lm_call_value(call, name);
	int64_t value;
	if (!text)
		return 0;
	if (!lm_span_to_int(lm_span_of(text), &value) || value < least || value > most)
		return lm_fail(err, LM_EUSAGE,
			       "--%s takes a whole number from %" PRId64 " to %" PRId64
			       ", not '%s'",
			       name, least, most, text);
	*ret = value;
	return 0;
}

int lm_call_number(const struct lm_call *call, const char *name, double least, struct lm_error *err,
		   double *ret)
{
	const char *text = lm_call_value(call, name);
	double value;
	if (!text)
		return 0;
	if (!lm_span_to_double(lm_span_of(text), &value) || value < least)
		return lm_fail(err, LM_EUSAGE, "--%s takes a number of at least %g, not '%s'", name,
			       least, text);
	*ret = value;
	return 0;
}

/* Bytes, or a number followed by K, M, G or T, with or without "B" or "iB". */
static bool parse_size(struct lm_span text, uint64_t *ret)
{
	static const char units[] = "KMGT";
	struct lm_span number = { text.at, strspn(text.at, "0123456789.") };
	struct lm_span suffix = lm_span_trim(lm_span_after(text, number.size));
	double size;
	if (!lm_span_to_double(number, &size))
		return false;
	const char *unit = suffix.size ? strchr(units, toupper((unsigned char)*suffix.at)) : NULL;
	if (unit) {
		size *= (double)((uint64_t)1 << 10 * (unit - units + 1));
		suffix = lm_span_after(suffix, 1);
	}
	bool is_bytes = !suffix.size || lm_span_is(suffix, "B") || lm_span_is(suffix, "b") ||
			(unit && lm_span_is(suffix, "iB"));
	if (!is_bytes || size < 1 || size >= 0x1p63)
		return false;
	*ret = (uint64_t)size;
	return true;
}

int lm_call_size(const struct lm_call *call, const char *name, struct lm_error *err, uint64_t *ret)
{
	const char *text = lm_call_value(call, name);
	if (text && !parse_size(lm_span_of(text), ret))
		return lm_fail(err, LM_EUSAGE,
			       "--%s: '%s' is not a size; give bytes, or a number with K, M or G, "
			       "such as 32G",
			       name, text);
	return 0;
}

int lm_call_choice(const struct lm_call *call, const char *name, const char *const *choices,
		   struct lm_error *err, int *ret)
{
	const char *text = lm_call_value(call, name);
	if (!text)
		return 0;
	struct lm_buf list = { 0 };
	int at = 0;
	for (; choices[at] && strcmp(text, choices[at]) != 0; at++)
		lm_buf_printf(&list, "%s%s",
			      !at		? ""
			      : choices[at + 1] ? ", "
						: " or ",
			      choices[at]);

	int rc = 0;
	if (choices[at])
		*ret = at;
	else
		rc = lm_fail(err, LM_EUSAGE, "--%s takes %s, not '%s'", name, lm_buf_text(&list),
			     text);
	lm_buf_deinit(&list);
	return rc;
}

bool lm_call_parse_length(const char *text, int64_t *ret)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 },   { "us", 1e3 }, { "µs", 1e3 },
		      { "ms", 1e6 }, { "s", 1e9 },  { "min", 6e10 } };
	struct lm_span digits = { text, strspn(text, "0123456789.") };
	struct lm_span unit = lm_span_trim(lm_span_of(text + digits.size));
	double count;
	for (size_t i = 0; i < LM_COUNT(units) && lm_span_to_double(digits, &count); i++) {
		if (lm_span_is(unit, units[i].name) || (!unit.size && count == 0)) {
			*ret = (int64_t)LM_MIN(count * units[i].ns + 0.5,
					       (double)LM_LATEST_TIME / 2);
			return true;
		}
	}
	return false;
}

int lm_call_check_counter(const char *value, struct lm_error *err)
{
	const char *text = value;
	for (const char *separator = "/:";; separator++) {
		size_t size = strcspn(text, "/: \t\n");
		if (!size || text[size] != *separator)
			return lm_fail(err, LM_EUSAGE,
				       "--counter: '%s' is not GROUP/EVENT:FIELD, such as "
				       "power/ddr_load:busy",
				       value);
		if (!*separator)
			return 0;
		text += size + 1;
	}
}

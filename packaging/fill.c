/* fill.c - fills the templates of the man page and of completion from the commands' descriptions.
 *
 * Copies standard input to standard output, replacing each placeholder. It runs at build time.
 */
#include "base/file.h"
#include "base/version.h"
#include "cli/cli.h"

#define TEMPLATE_LIMIT (1 << 20)

/* Running text for roff, in which whatever can be typed stays ASCII and nothing is a request. */
static void put_roff(struct lm_buf *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		if (*at == '.' && (at == text || at[-1] == '\n'))
			lm_buf_puts(out, "\\&.");
		else if (*at == '\n' && at > text && at[-1] == '\n')
			lm_buf_puts(out, ".PP\n");
		else if (*at == '-')
			lm_buf_puts(out, "\\-");
		else if (strchr("\\'`\"^~", *at))
			lm_buf_printf(out, "\\[u%04X]", (unsigned)*at);
		else
			lm_buf_putc(out, *at);
	}
}

static void put_roff_lines(struct lm_buf *out, const char *text)
{
	put_roff(out, text);
	if (!lm_span_ends(lm_span_of(text), "\n"))
		lm_buf_putc(out, '\n');
}

static void put_man_option(struct lm_buf *out, const struct lm_option *option)
{
	lm_buf_puts(out, ".TP\n\\fB");
	if (option->letter)
		lm_buf_printf(out, "\\-%c\\fR, \\fB", option->letter);
	lm_buf_puts(out, "\\-\\-");
	put_roff(out, option->name);
	if (option->value) {
		lm_buf_puts(out, " \\fI");
		put_roff(out, option->value);
	}
	lm_buf_puts(out, "\\fR\n");
	put_roff_lines(out, option->help);
}

static void put_man_command(struct lm_buf *out, const struct lm_command *command)
{
	lm_buf_printf(out, ".SS \"lagmap %s \\fR[OPTIONS] ", command->name);
	put_roff(out, command->operands);
	lm_buf_puts(out, "\"\n");
	put_roff_lines(out, command->description);

	const struct lm_option *option;
	for (size_t i = 0; (option = lm_command_option(command, i)); i++)
		put_man_option(out, option);

	lm_buf_puts(out, ".PP\nExamples:\n.PP\n.RS\n.EX\n");
	put_roff_lines(out, command->examples);
	lm_buf_puts(out, ".EE\n.RE\n");
}

static void put_bash_command(struct lm_buf *out, const struct lm_command *command)
{
	lm_buf_printf(out, "\t\t[%s]='", command->name);
	const struct lm_option *option;
	for (size_t i = 0; (option = lm_command_option(command, i)); i++) {
		const char *equals = option->value ? "=" : "";
		const char *value =
			option->value && strchr(option->value, '|') ? option->value : "";
		lm_buf_printf(out, " --%s%s%s", option->name, equals, value);
		if (option->letter)
			lm_buf_printf(out, " -%c%s%s", option->letter, equals, value);
	}
	lm_buf_puts(out, "'\n");
}

/* Inside single quotes, where zsh's completion also gives a meaning to brackets and colons. */
static void put_zsh_text(struct lm_buf *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			lm_buf_puts(out, "'\\'");
		else if (strchr("[]:\\", *text))
			lm_buf_putc(out, '\\');
		lm_buf_putc(out, *text);
	}
}

static void put_zsh_summary(struct lm_buf *out, const struct lm_command *command)
{
	lm_buf_printf(out, "\t'%s:", command->name);
	put_zsh_text(out, command->summary);
	lm_buf_puts(out, "'\n");
}

static void put_zsh_value(struct lm_buf *out, const char *placeholder)
{
	lm_buf_putc(out, ':');
	put_zsh_text(out, placeholder);
	if (!strchr(placeholder, '|')) {
		lm_buf_puts(out, strcmp(placeholder, "DIR") ? ":_files" : ":_files -/");
		return;
	}
	lm_buf_puts(out, ":(");
	for (const char *at = placeholder; *at; at++)
		lm_buf_putc(out, *at == '|' ? ' ' : *at);
	lm_buf_putc(out, ')');
}

static void put_zsh_command(struct lm_buf *out, const struct lm_command *command)
{
	lm_buf_printf(out, "%s) options=(\n", command->name);
	const struct lm_option *option;
	for (size_t i = 0; (option = lm_command_option(command, i)); i++) {
		lm_buf_puts(out, "\t'*'");
		if (option->letter)
			lm_buf_printf(out, "{-%c%s,", option->letter, option->value ? "+" : "");
		lm_buf_printf(out, "--%s%s%s'[", option->name, option->value ? "=" : "",
			      option->letter ? "}" : "");
		put_zsh_text(out, option->help);
		lm_buf_putc(out, ']');
		if (option->value)
			put_zsh_value(out, option->value);
		lm_buf_puts(out, "'\n");
	}
	lm_buf_puts(out, ") ;;\n");
}

static void put_commands(struct lm_buf *out,
			 void (*put)(struct lm_buf *, const struct lm_command *))
{
	for (const struct lm_command *const *command = lm_commands; *command; command++)
		put(out, *command);
}

static void fill(struct lm_buf *out, struct lm_span rest)
{
	while (rest.size) {
		if (lm_span_skip(&rest, "@VERSION@")) {
			lm_buf_puts(out, LM_VERSION);
		} else if (lm_span_skip(&rest, "@MAN_COMMANDS@\n")) {
			put_commands(out, put_man_command);
		} else if (lm_span_skip(&rest, "\t\t# @BASH_COMMANDS@\n")) {
			put_commands(out, put_bash_command);
		} else if (lm_span_skip(&rest, "\t# @ZSH_SUMMARIES@\n")) {
			put_commands(out, put_zsh_summary);
		} else if (lm_span_skip(&rest, "# @ZSH_COMMANDS@\n")) {
			put_commands(out, put_zsh_command);
		} else {
			lm_buf_putc(out, *rest.at);
			rest = lm_span_after(rest, 1);
		}
	}
}

int main(void)
{
	struct lm_error err = { 0 };
	struct lm_buf template = { 0 }, out = { 0 };
	int rc = lm_file_read("/dev/stdin", TEMPLATE_LIMIT, &err, &template);
	if (!rc) {
		fill(&out, lm_buf_span(&template));
		rc = out.failed ? lm_fail_memory(&err)
				: lm_file_write("-", lm_buf_span(&out), &err);
	}
	if (rc)
		fprintf(stderr, "fill: %s\n", err.message);
	lm_buf_deinit(&template);
	lm_buf_deinit(&out);
	return rc != 0;
}

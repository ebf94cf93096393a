/* help.c - the text of --help. */
#include "cli/cli.h"

#define LINE_WIDTH 80
#define HELP_COLUMN 28

static void put_examples(const char *examples, struct lm_buf *out)
{
	lm_buf_puts(out, "\nExamples:\n");
	for (struct lm_span rest = lm_span_of(examples); rest.size;) {
		struct lm_span example = lm_span_split(&rest, '\n');
		lm_buf_printf(out, "  %.*s\n", LM_SPAN_ARG(example));
	}
}

void lm_help_overview(struct lm_buf *out)
{
	lm_buf_puts(out, "lagmap finds out why a program was slow, from a trace of it.\n\n"
			 "Usage: lagmap COMMAND [OPTIONS]\n");
	for (size_t i = 0; lm_commands[i]; i++) {
		if (*lm_command_headings[i])
			lm_buf_printf(out, "\n%s:\n", lm_command_headings[i]);
		lm_buf_printf(out, "  %-11s%s\n", lm_commands[i]->name, lm_commands[i]->summary);
	}
	put_examples(lm_overview_examples, out);
	lm_buf_puts(out,
		    "\n'lagmap COMMAND --help' explains a command; 'lagmap --version' prints the "
		    "version.\n\n"
		    "Exit status: 0 done, 1 a gate failed, 2 wrong usage, config or SQL,\n"
		    "3 unreadable input, 4 the trace cannot answer.\n");
}

static void put_option(const struct lm_option *option, struct lm_buf *out)
{
	size_t line = out->size;
	if (option->letter)
		lm_buf_printf(out, "  -%c, --%s", option->letter, option->name);
	else
		lm_buf_printf(out, "      --%s", option->name);
	if (option->value)
		lm_buf_printf(out, " %s", option->value);

	bool is_first = true;
	for (struct lm_span rest = lm_span_of(option->help); rest.at; is_first = false) {
		struct lm_span word = lm_span_split(&rest, ' ');
		size_t used = out->size - line;
		if (is_first ? used >= HELP_COLUMN : used + 1 + word.size > LINE_WIDTH) {
			lm_buf_putc(out, '\n');
			line = out->size;
			used = 0;
		}
		lm_buf_printf(out, "%*s%.*s",
			      used < HELP_COLUMN ? (int)(HELP_COLUMN - used + 1) : 1, "",
			      LM_SPAN_ARG(word));
	}
	lm_buf_putc(out, '\n');
}

void lm_help_command(const struct lm_command *command, struct lm_buf *out)
{
	lm_buf_printf(out, "Usage: lagmap %s [OPTIONS]%s%s\n\n%s\n\nOptions:\n", command->name,
		      *command->operands ? " " : "", command->operands, command->description);
	const struct lm_option *option;
	for (size_t i = 0; (option = lm_command_option(command, i)); i++)
		put_option(option, out);
	put_examples(command->examples, out);
}

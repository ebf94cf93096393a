#include "cli/trace_processor.h"

#include <getopt.h>
#include <stdbool.h>
#include <string.h>

#define USAGE "it takes -q FILE or -Q SQL, and one trace"

static void add(struct lm_translation *words, const char *word)
{
	words->argv[words->argc++] = (char *)word;
}

static int refuse_flag(char **argv, bool lacks_value, struct lm_error *err)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	const char *flag = optopt && !lacks_value ? letter : argv[optind - 1];
	if (lacks_value)
		return lm_fail(err, LM_EUSAGE, "%s needs a value", flag);
	return lm_fail(err, LM_EUSAGE, LM_TRACE_PROCESSOR " has no %.*s%s; " USAGE,
		       (int)strcspn(flag, "="), flag,
		       strstr(flag, "metric") ? ", since lagmap computes no Perfetto metrics" : "");
}

int lm_trace_processor_translate(int argc, char **argv, struct lm_error *err,
				 struct lm_translation *ret)
{
	static const struct option options[] = {
		{ "query-file", required_argument, NULL, 'q' },
		{ "query-string", required_argument, NULL, 'Q' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};
	struct lm_translation words = { 1, { argv[0] } };
	const char *file = NULL, *text = NULL;
	for (int flag; (flag = getopt_long(argc, argv, ":q:Q:hv", options, NULL)) != -1;) {
		if (flag == '?' || flag == ':')
			return refuse_flag(argv, flag == ':', err);
		if (flag == 'h' || flag == 'v') {
			add(&words, flag == 'h' ? "--help" : "--version");
			add(&words, "query");
			*ret = words;
			return 0;
		}
		*(flag == 'q' ? &file : &text) = optarg;
	}
	if ((file && text) || optind + 1 != argc)
		return lm_fail(err, LM_EUSAGE, LM_TRACE_PROCESSOR " was given %s; " USAGE,
			       file && text	? "both -q and -Q"
			       : optind == argc ? "no trace"
						: "a subcommand or several traces");
	add(&words, "query");
	if (file || text)
		add(&words, "--format=perfetto");
	if (file) {
		add(&words, "--file");
		add(&words, file);
	}
	add(&words, "--");
	add(&words, argv[optind]);
	if (text)
		add(&words, text);
	*ret = words;
	return 0;
}

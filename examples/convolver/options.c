#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <lagmap/rt.h>

#include "system.h"

#define MOST_BLOCKS 1000000

const char usage[] =
	"Usage: convolver [OPTION]...\n"
	"Convolves noise with 1024 taps, in blocks of 128 frames at 48 kHz that a worker\n"
	"offloads, and records each block's life for `lagmap lifecycle`.\n"
	"\n"
	"  --driver timer|jack|lockstep       what calls the callback; default timer\n"
	"  --provider cpu|opencl              what convolves; default cpu\n"
	"  --on-miss silence|passthrough|cpu  what replaces a missed block; default silence\n"
	"  --blocks N                         default 375, which is one second\n"
	"  --fault KIND@N                     spoil block N; may be repeated. The kinds are\n"
	"                                     late-admit, late-submit, late-complete, stale,\n"
	"                                     submit-fail, complete-fail, device-lost,\n"
	"                                     teardown and recover\n"
	"  --control positive|negative        record a fixed run that is proved, or violated\n"
	"  --trace FILE                       default $LAGMAP_OUTPUT, else convolver.pftrace\n"
	"  --receipt FILE                     save what became of each block, as CSV\n"
	"  --audio FILE                       save the output, as interleaved 32-bit floats\n"
	"  --stride N                         keep one plain success in N; default 1\n"
	"  --queue N                          records in each queue; default 4096\n"
	"  --drain-ms N                       default 50; with 0, release is the only drain\n";

/* Gives the position of the first `size` bytes of `word` among `choices`, which are "a|b|c". */
static bool parse_choice(const char *flag, const char *word, size_t size, const char *choices,
			 int *ret)
{
	*ret = 0;
	for (const char *choice = choices; *choice; ++*ret) {
		size_t length = strcspn(choice, "|");
		if (length == size && !strncmp(choice, word, size))
			return true;
		choice += length + (choice[length] == '|');
	}
	return fail("--%s: '%.*s' is not one of %s", flag, (int)size, word, choices);
}

static bool parse_number(const char *flag, const char *word, int64_t least, int64_t most,
			 int64_t *ret)
{
	char *end;
	errno = 0;
	*ret = strtoll(word, &end, 10);
	return (*word && !*end && !errno && *ret >= least && *ret <= most) ||
	       fail("--%s: '%s' is not a number from %" PRId64 " to %" PRId64, flag, word, least,
		    most);
}

static bool parse_fault(struct options *options, const char *word)
{
	const char *at = strchr(word, '@');
	if (!at)
		return fail("--fault: '%s' is not KIND@N, such as late-submit@20", word);
	if (options->fault_count == MOST_FAULTS)
		return fail("--fault: at most %d may be given", MOST_FAULTS);
	int kind;
	if (!parse_choice("fault", word, (size_t)(at - word),
			  "late-admit|late-submit|late-complete|stale|submit-fail|complete-fail|"
			  "device-lost|teardown|recover",
			  &kind))
		return false;
	options->faults[options->fault_count].kind = kind;
	/* There is nothing to recover from before the first block. */
	return parse_number("fault", at + 1, kind == FAULT_RECOVER, MOST_BLOCKS - 1,
			    &options->faults[options->fault_count++].sequence);
}

static bool parse_option(struct options *options, const struct option *option, const char *word)
{
	const char *flag = option->name;
	size_t size = strlen(word);
	switch (option->val) {
	case 'd':
		return parse_choice(flag, word, size, "timer|jack|lockstep", &options->driver);
	case 'p':
		return parse_choice(flag, word, size, "cpu|opencl", &options->provider);
	case 'm':
		return parse_choice(flag, word, size, "silence|passthrough|cpu", &options->on_miss);
	case 'c':
		return parse_choice(flag, word, size, "positive|negative", &options->control);
	case 'b':
		return parse_number(flag, word, 1, MOST_BLOCKS, &options->blocks);
	case 's':
		return parse_number(flag, word, 1, UINT32_MAX, &options->stride);
	case 'q':
		return parse_number(flag, word, 1, LAGMAP_RT_MAX_CAPACITY, &options->queue);
	case 'i':
		return parse_number(flag, word, 0, UINT32_MAX, &options->drain_ms);
	case 'f':
		return parse_fault(options, word);
	case 't':
		options->trace = word;
		break;
	case 'r':
		options->receipt = word;
		break;
	default:
		options->audio = word;
	}
	return true;
}

/* A control is two blocks, in four callbacks, with no device timer and no drain before release. */
static bool check(struct options *options)
{
	if (options->control != CONTROL_NONE) {
		if (options->fault_count || options->provider != PROVIDER_CPU)
			return fail("--control is a fixed run, on the CPU and without --fault");
		options->driver = DRIVER_LOCKSTEP;
		options->blocks = 2;
		options->drain_ms = 0;
	}
	for (size_t i = 0; i < options->fault_count; i++)
		if (options->faults[i].sequence >= options->blocks)
			return fail("--fault: there is no block %" PRId64 " among %" PRId64
				    "; raise --blocks",
				    options->faults[i].sequence, options->blocks);
	return true;
}

bool options_parse(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "driver", required_argument, NULL, 'd' },
		{ "provider", required_argument, NULL, 'p' },
		{ "on-miss", required_argument, NULL, 'm' },
		{ "control", required_argument, NULL, 'c' },
		{ "blocks", required_argument, NULL, 'b' },
		{ "stride", required_argument, NULL, 's' },
		{ "queue", required_argument, NULL, 'q' },
		{ "drain-ms", required_argument, NULL, 'i' },
		{ "fault", required_argument, NULL, 'f' },
		{ "trace", required_argument, NULL, 't' },
		{ "receipt", required_argument, NULL, 'r' },
		{ "audio", required_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	*options = (struct options){
		.control = CONTROL_NONE, .blocks = 375, .stride = 1, .queue = 4096, .drain_ms = 50
	};
	for (int letter, position;
	     (letter = getopt_long(argc, argv, "h", known, &position)) >= 0;) {
		if (letter == '?')
			return fail("see --help");
		if (letter == 'h')
			options->wants_help = true;
		else if (!parse_option(options, &known[position], optarg))
			return false;
	}
	if (optind < argc)
		return fail("'%s' is not an option; see --help", argv[optind]);
	return check(options);
}

bool has_fault(const struct options *options, enum fault_kind kind, int64_t sequence)
{
	for (size_t i = 0; i < options->fault_count; i++)
		if (options->faults[i].kind == kind && options->faults[i].sequence == sequence)
			return true;
	return false;
}

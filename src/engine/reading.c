#include "engine/reading.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host.h"
#include "read/kernel.h"
#include "wire/code_address.h"

/* A loss on more CPUs or buffers than this is told once, as a total. */
#define MOST_WARNINGS_PER_STAT 3

const struct lm_option lm_reading_options[] = {
	{ "counter", 0, "GROUP/EVENT:FIELD",
	  "keep a kernel event's integer field as a counter; may be repeated", LM_REPEATED },
	{ "max-size", 0, "SIZE", "the most that a pipe or an archive may unpack to, such as 32G" },
	{ "method-map", 0, "FILE", "name instrumented methods from this methodMapping.txt",
	  LM_REPEATED /* by compare, once for each side */ },
	{ "symbols", 0, "PATH",
	  "a binary that names sampled addresses, or a folder; may be repeated", LM_REPEATED },
	{ 0 },
};

int lm_reading_symbols(const struct lm_call *call, const char **places, size_t *count,
		       struct lm_error *err)
{
	size_t cursor = 0;
	for (const char *place; (place = lm_call_next(call, "symbols", &cursor));) {
		int rc = lm_host_admit(place, err);
		if (rc)
			return rc;
		if (access(place, R_OK) != 0)
			return lm_fail(err, LM_EUSAGE, "--symbols %s: %s", place, strerror(errno));
		if (*count == LM_MOST_SYMBOL_FLAGS)
			return lm_fail(
				err, LM_EUSAGE,
				"--symbols: at most %d may be given; give their folder instead",
				LM_MOST_SYMBOL_FLAGS);
		places[(*count)++] = place;
	}
	return 0;
}

int lm_reading_init(struct lm_reading *reading, const struct lm_call *call, struct lm_error *err)
{
	struct lm_read_options *options = &reading->options;
	*options = (struct lm_read_options){
		.counters = reading->counters,
		.symbols = reading->symbols,
		.method_map = lm_call_value(call, "method-map"),
		.progress = lm_progress,
		.progress_context = "reading",
	};

	int rc = lm_call_size(call, "max-size", err, &options->max_size);
	if (rc)
		return rc;
	size_t cursor = 0;
	for (const char *counter; (counter = lm_call_next(call, "counter", &cursor));) {
		if ((rc = lm_call_check_counter(counter, err)))
			return rc;
		if (options->counter_count == LM_MOST_COUNTER_FLAGS)
			return lm_fail(err, LM_EUSAGE, "--counter: at most %d may be given",
				       LM_MOST_COUNTER_FLAGS);
		reading->counters[options->counter_count++] = counter;
	}
	return lm_reading_symbols(call, reading->symbols, &options->symbol_count, err);
}

bool lm_reading_copy(struct lm_reading *reading, const struct lm_read_options *options,
		     struct lm_arena *arena)
{
	reading->options = *options;
	reading->options.counters = reading->counters;
	reading->options.symbols = reading->symbols;
	for (size_t i = 0; i < options->symbol_count; i++)
		if (!(reading->symbols[i] = lm_arena_copy(arena, lm_span_of(options->symbols[i]))))
			return false;
	for (size_t i = 0; i < options->counter_count; i++)
		if (!(reading->counters[i] =
			      lm_arena_copy(arena, lm_span_of(options->counters[i]))))
			return false;
	return !options->method_map || (reading->options.method_map = lm_arena_copy(
						arena, lm_span_of(options->method_map)));
}

bool lm_reading_is(const struct lm_reading *reading, const struct lm_read_options *options)
{
	bool is_same = reading->options.counter_count == options->counter_count &&
		       reading->options.symbol_count == options->symbol_count &&
		       lm_same_text(reading->options.method_map, options->method_map);
	for (size_t i = 0; is_same && i < options->counter_count; i++)
		is_same = lm_same_text(reading->counters[i], options->counters[i]);
	for (size_t i = 0; is_same && i < options->symbol_count; i++)
		is_same = lm_same_text(reading->symbols[i], options->symbols[i]);
	return is_same;
}

static uint64_t stamp_tree(const char *path)
{
	uint64_t stamp = 0;
	struct stat st;
	FTS *walk = fts_open((char *const[]){ (char *)path, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		if (entry->fts_level && *entry->fts_name == '.' &&
		    strcmp(entry->fts_name, ".build-id") != 0)
			fts_set(walk, entry, FTS_SKIP);
		else if (stat(entry->fts_path, &st) == 0 && S_ISREG(st.st_mode))
			stamp +=
				((uint64_t)st.st_ctim.tv_sec << 30 | (uint64_t)st.st_ctim.tv_nsec) *
					(2 * st.st_ino + 1) +
				(uint64_t)st.st_size;
	}
	if (walk)
		fts_close(walk);
	return stamp;
}

uint64_t lm_reading_stamp(const struct lm_read_options *options)
{
	uint64_t stamp = options->method_map ? stamp_tree(options->method_map) : 0;
	for (size_t i = 0; i < options->symbol_count; i++)
		stamp += stamp_tree(options->symbols[i]);
	return stamp;
}

static void warn_of_each(const struct lm_source *source, enum lm_stat stat)
{
	lm_vec_for_each(const struct lm_stat_count, count, &source->stats.counts) {
		if (count->stat != stat || !lm_stat_is_loss(count))
			continue;
		struct lm_buf text = { 0 };
		lm_stat_describe(count, &text);
		lm_warn("%s: %s", source->name,
			text.failed ? lm_stat_infos[stat].description : lm_buf_text(&text));
		lm_buf_deinit(&text);
	}
}

static void warn_of_unknown_methods(const struct lm_source *source)
{
	lm_vec_for_each(const struct lm_stat_count, count, &source->stats.counts)
		if (count->stat == LM_STAT_UNKNOWN_METHODS)
			lm_warn("%s: %s: %" PRId64 "; is %s from the build that was traced?",
				source->name, lm_stat_infos[count->stat].description, count->value,
				source->options.method_map);
}

static void note_nameless_code(const struct lm_source *source)
{
	bool has_addresses = false, has_ids = false;
	for (lm_str id = lm_strings_count(source->strings); id--;) {
		struct lm_span text = lm_str_span(source->strings, id);
		struct lm_code_address address;
		uint64_t number;
		has_addresses |= lm_code_address_parse(text, &address);
		has_ids |= lm_span_skip(&text, "#") && lm_span_to_uint(text, &number);
	}
	if (has_addresses)
		lm_note("%s: some functions are only addresses; `lagmap symbolize` gives "
			"them their names",
			source->name);
	if (has_ids && !source->options.method_map)
		lm_note("%s: if names such as #7 are instrumented methods, --method-map "
			"methodMapping.txt resolves them",
			source->name);
}

void lm_reading_warn(const struct lm_source *source)
{
	note_nameless_code(source);
	for (enum lm_stat stat = 0; stat < LM_STATS; stat++) {
		size_t places = 0;
		int64_t total = 0;
		lm_vec_for_each(const struct lm_stat_count, count, &source->stats.counts) {
			if (count->stat != stat || !lm_stat_is_loss(count))
				continue;
			places++;
			if (__builtin_add_overflow(total, count->value, &total))
				total = INT64_MAX;
		}
		const struct lm_stat_info *info = &lm_stat_infos[stat];
		if (places > MOST_WARNINGS_PER_STAT)
			lm_warn("%s: %s: %" PRId64 " on %zu %ss", source->name, info->description,
				total, places, info->index);
		else if (places)
			warn_of_each(source, stat);
	}
	warn_of_unknown_methods(source);
	for (size_t i = 0; i < source->options.counter_count; i++)
		if (!lm_kernel_counter_was_met(source, source->options.counters[i]))
			lm_warn("%s: --counter %s: the trace has no such event with such "
				"an integer field",
				source->name, source->options.counters[i]);
}

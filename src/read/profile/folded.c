/* folded.c - stacks as flamegraph.pl takes them: "main;parse;read 12".
 *
 * They have no times and no threads, so the samples are put on one thread, a millisecond apart. A
 * line becomes as many samples as it counts. Where that would make too many, each stands for
 * several, by its weight.
 */
#include "read/formats.h"
#include "read/profile/profile.h"

#define MOST_SAMPLES (1u << 20)
#define LINES_AS_PROOF 64
#define TID 1
#define PERIOD 1000000
#define FRACTION_SCALE 1000

/* Leaves the stack in *line, which is empty for samples that had no frames. */
static bool take_count(struct lm_span *line, double *ret)
{
	size_t at = line->size;
	while (at && line->at[at - 1] != ' ' && line->at[at - 1] != '\t')
		at--;
	if (!lm_span_to_double(lm_span_after(*line, at), ret) || *ret < 0 || *ret > 1e18)
		return false;
	*line = lm_span_trim((struct lm_span){ line->at, at });
	return true;
}

static bool is_blank(struct lm_span line)
{
	return !line.size || line.at[0] == '#';
}

bool lm_folded_detect(struct lm_span bytes)
{
	bool has_caller = false;
	for (int seen = 0; bytes.size && seen < LINES_AS_PROOF; seen++) {
		struct lm_span line = lm_span_trim(lm_span_split(&bytes, '\n'));
		double count;
		if (is_blank(line))
			continue;
		if (memchr(line.at, '\0', line.size) || !take_count(&line, &count))
			return has_caller && !bytes.at;
		has_caller |= memchr(line.at, ';', line.size) != NULL;
	}
	return has_caller;
}

static uint32_t read_stack(struct lm_profile *profile, struct lm_span stack)
{
	struct lm_stacks *stacks = &profile->source->stacks;
	uint32_t callsite = LM_NONE, user = lm_profile_module(profile, lm_span_of(""));
	while (stack.size && !stacks->failed) {
		struct lm_span name = lm_span_split(&stack, ';');
		uint32_t mapping = lm_span_ends(name, "_[k]")
					   ? lm_profile_module(profile, lm_span_of("[kernel]"))
					   : user;
		if (name.size > 4 && lm_span_ends(name, "]") &&
		    lm_span_starts(lm_span_after(name, name.size - 4), "_["))
			name.size -= 4; /* a mark of kernel, JIT or inlined code */
		callsite = lm_stacks_callsite(
			stacks, callsite,
			lm_stacks_frame(stacks, mapping, 0, lm_profile_intern(profile, name)));
	}
	return callsite;
}

static int parse(struct lm_profile *profile, struct lm_error *err)
{
	(void)err;
	double total = 0, number, scale = 1;
	uint64_t count, ts = 0;
	for (struct lm_span rest = profile->bytes; rest.size;) {
		struct lm_span line = lm_span_trim(lm_span_split(&rest, '\n'));
		if (is_blank(line) || !take_count(&line, &number))
			continue;
		total += number;
		if (number != (double)(uint64_t)number)
			scale = FRACTION_SCALE;
	}
	total *= scale;
	uint64_t unit = 1 + (uint64_t)LM_MIN(total / MOST_SAMPLES, 1e18);
	struct lm_bad_lines bad = { 0 };
	lm_profile_name_thread(profile, 0, TID, TID, lm_profile_intern(profile, lm_span_of("all")));
	for (struct lm_span rest = profile->bytes; rest.size;) {
		struct lm_span line = lm_span_trim(lm_span_split(&rest, '\n'));
		if (is_blank(line))
			continue;
		const char *end = lm_span_end(line);
		if (!take_count(&line, &number)) {
			if (rest.at)
				lm_bad_lines_add(&bad, line);
			else
				lm_profile_count(profile, LM_STAT_TRUNCATED);
			continue;
		}
		/* A double does not hold every large count. */
		if (scale > 1 ||
		    !lm_span_to_uint(lm_span_trim(lm_span_between(lm_span_end(line), end)), &count))
			count = (uint64_t)LM_MIN(number * scale + 0.5, 1e18);
		uint32_t callsite = read_stack(profile, line);
		for (; count; count -= LM_MIN(count, unit), ts += PERIOD)
			lm_profile_sample(profile, ts, TID, TID, LM_STR_NULL, LM_MIN(count, unit))
				->sample.callsite = callsite;
	}
	lm_profile_report_lines(profile, &bad);
	return 0;
}

int lm_folded_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		   struct lm_error *err)
{
	return lm_profile_open("folded", parse, source, input, bytes, err);
}

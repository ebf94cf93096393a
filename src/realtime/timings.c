#include "realtime/timings.h"

#include "base/block.h"

#define DIGIT_BITS 8

const struct lm_rt_rank lm_rt_ranks[] = {
	{ "p50", "p50", 500 },	   { "p90", "p90", 900 },  { "p99", "p99", 990 },
	{ "p99.9", "p99_9", 999 }, { "max", "max", 1000 },
};

/* Moves the values from `least` to `most` to the front, and counts them. */
static size_t gather(int64_t *values, size_t count, int64_t least, int64_t most)
{
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		int64_t value = values[i];
		values[i] = values[kept];
		values[kept] = value;
		kept += value >= least && value <= most;
	}
	return kept;
}

/* The value that `below` others would precede if they were sorted. Each round finds one digit of
 * it, which takes linear time on any input, and a quarter of lm_select's on a million values. The
 * values, none negative, change places. */
static int64_t select_value(int64_t *values, size_t count, size_t below)
{
	for (;;) {
		int64_t differing = 0;
		for (size_t i = 1; i < count; i++)
			differing |= values[i] ^ values[0];
		if (!differing)
			return values[0];
		int shift = LM_MAX(64 - __builtin_clzll((uint64_t)differing) - DIGIT_BITS, 0);
		uint32_t tally[1 << DIGIT_BITS] = { 0 };
		for (size_t i = 0; i < count; i++)
			tally[(values[i] >> shift) % LM_COUNT(tally)]++;
		int64_t digit = 0;
		for (; below >= tally[digit]; digit++)
			below -= tally[digit];
		int64_t least = (values[0] >> shift >> DIGIT_BITS << DIGIT_BITS | digit) << shift;
		count = gather(values, count, least, least | (((int64_t)1 << shift) - 1));
	}
}

static void find_ranks(int64_t *values, struct lm_rt_timing *timing)
{
	size_t count = timing->observed;
	for (size_t i = 0; i < LM_RT_RANKS; i++) {
		size_t rank = ((uint64_t)timing->observed * lm_rt_ranks[i].per_mille + 999) / 1000;
		size_t dropped = timing->observed - count;
		timing->at_rank[i] = select_value(values, count, rank - 1 - dropped);
		/* No higher rank is among the lower values. */
		count = gather(values, count, timing->at_rank[i], INT64_MAX);
	}
}

bool lm_rt_timings(const struct lm_rt_generation *generation,
		   struct lm_rt_timing ret[LM_RT_DURATIONS])
{
	size_t room = generation->counts[LM_AUDIO_EVENT_TERMINAL] + (size_t)1;
	size_t size = room * LM_RT_DURATIONS * sizeof(int64_t);
	int64_t *columns = lm_block_grow(NULL, 0, size);
	if (!columns)
		return false;
	int64_t longest[LM_RT_DURATIONS];
	for (size_t i = 0; i < LM_RT_DURATIONS; i++) {
		ret[i] = (struct lm_rt_timing){ .worst_sequence = LM_NULL_I64 };
		for (size_t rank = 0; rank < LM_RT_RANKS; rank++)
			ret[i].at_rank[rank] = LM_NULL_I64;
		longest[i] = LM_NULL_I64;
	}
	lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks) {
		for (size_t i = 0; block->terminal && i < LM_RT_DURATIONS; i++) {
			int64_t value = block->terminal->durations[i];
			if (value == LM_NULL_I64)
				ret[i].missing++;
			else
				columns[i * room + ret[i].observed++] = value;
			if (value > longest[i]) {
				longest[i] = value;
				ret[i].worst_sequence = block->sequence;
			}
		}
	}
	for (size_t i = 0; i < LM_RT_DURATIONS; i++)
		if (ret[i].observed)
			find_ranks(columns + i * room, &ret[i]);
	lm_block_free(columns, size);
	return true;
}

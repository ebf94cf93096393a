/* dat_time.c - the times of a trace.dat: a guest's on its host's clock, and cycles as nanoseconds.
 */
#include <math.h>

#include "read/tracedat/dat_parser.h"

#define INTERPOLATES 1u
#define WORD sizeof(uint64_t)

enum correction_column {
	TIMES,
	OFFSETS,
	RATIOS,
	COLUMNS
};

void lm_dat_read_corrections(struct lm_dat_parser *parser, struct lm_dat_cursor option)
{
	struct lm_dat_file *file = parser->file;
	file->corrections.count = file->fractions.count = 0;
	lm_dat_number(&option, 8); /* the host's trace */
	file->interpolates = lm_dat_number(&option, 4) & INTERPOLATES;
	for (uint64_t cpus = lm_dat_number(&option, 4); cpus && option.rest.at && !parser->rc;
	     cpus--) {
		struct lm_span table =
			lm_dat_bytes(&option, lm_dat_number(&option, 4) * COLUMNS * WORD);
		lm_dat_check_memory(parser, lm_vec_append(&file->corrections, table));
	}
	lm_vec_for_each(const struct lm_span, table, &file->corrections) {
		struct lm_span fractions = lm_dat_bytes(&option, table->size / COLUMNS);
		lm_dat_check_memory(parser, lm_vec_append(&file->fractions, fractions));
	}
}

/* 0 beyond the end. */
static uint64_t word_at(const struct lm_dat_file *file, struct lm_span words, size_t index)
{
	struct lm_dat_cursor cursor = { words, file->layout.is_swapped };
	lm_dat_bytes(&cursor, index * WORD);
	return lm_dat_number(&cursor, WORD);
}

/* For products that 64 bits cannot hold. One that is no time stays none. */
static uint64_t to_bits(long double value)
{
	return fabsl(value) < INT64_MAX ? (uint64_t)(int64_t)value : INT64_MAX;
}

static uint64_t scale(uint64_t value, uint64_t ratio, uint64_t shift)
{
	return to_bits(ldexpl((long double)value * ratio, -(int)(shift % 64)));
}

/* By the last sample at or before that time, or on the line from that one to the next. */
static uint64_t on_hosts_clock(const struct lm_dat_file *file, uint32_t cpu, uint64_t ts)
{
	struct lm_span table = file->corrections.items[cpu];
	size_t count = table.size / (COLUMNS * WORD), at = 0;
	if (count < 2)
		return ts + word_at(file, table, OFFSETS);
	for (size_t last = count - 2; at < last;) {
		size_t middle = (at + last + 1) / 2;
		if (word_at(file, table, middle) <= ts)
			at = middle;
		else
			last = middle - 1;
	}
	uint64_t time = word_at(file, table, at), length = word_at(file, table, at + 1) - time;
	uint64_t offset = word_at(file, table, OFFSETS * count + at);
	int64_t drift = (int64_t)(word_at(file, table, OFFSETS * count + at + 1) - offset);
	if (file->interpolates && length)
		offset += to_bits(roundl((long double)(int64_t)(ts - time) * drift / length));
	return offset + scale(ts, word_at(file, table, RATIOS * count + at),
			      word_at(file, file->fractions.items[cpu], at));
}

uint64_t lm_dat_time(const struct lm_dat_file *file, uint32_t cpu, uint64_t ts)
{
	if (cpu < file->corrections.count)
		ts = on_hosts_clock(file, cpu, ts);
	return file->offset + (file->multiplier ? scale(ts, file->multiplier, file->shift) : ts);
}

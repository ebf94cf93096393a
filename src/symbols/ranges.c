#include "symbols/ranges.h"

#include <stdlib.h>

#include "base/sort.h"

void lm_ranges_add(struct lm_ranges *ranges, struct lm_range range)
{
	ranges->failed |= !lm_vec_append(&ranges->list, range);
	ranges->is_sorted = false;
}

uint32_t lm_symbol_rank(struct lm_span name, bool has_size, bool is_weak, bool is_global)
{
	uint32_t underscores = 0;
	while (underscores < LM_MIN(name.size, 255) && name.at[underscores] == '_')
		underscores++;
	uint32_t kind = 4u * !has_size + 2u * is_weak + !is_global;
	return kind << 24 | underscores << 16 | (UINT16_MAX - (uint16_t)name.size);
}

uint64_t lm_ranges_add_kallsyms(struct lm_ranges *ranges, struct lm_span text, const char *anchor)
{
	uint64_t found = 0, address;
	/* Of the names of one address, perf shows the last. */
	for (uint32_t rank = UINT32_MAX; text.size; rank--) {
		struct lm_span line = lm_span_split(&text, '\n');
		if (!lm_span_to_hex(lm_span_split(&line, ' '), &address) || !address)
			continue;
		struct lm_span type = lm_span_split(&line, ' ');
		struct lm_span name = lm_span_trim(lm_span_split(&line, '\t'));
		if (lm_span_is(name, anchor))
			found = address;
		if (type.size == 1 && strchr("tTwW", *type.at) && name.size && *name.at != '$')
			lm_ranges_add(ranges, (struct lm_range){ address, 0, name, rank });
	}
	return found;
}

void lm_ranges_add_perf_map(struct lm_ranges *ranges, struct lm_span text)
{
	/* Code that is compiled later replaces what was there. */
	for (uint32_t rank = UINT32_MAX; text.size; rank--) {
		struct lm_span line = lm_span_split(&text, '\n');
		uint64_t start, size;
		if (lm_span_to_hex(lm_span_split(&line, ' '), &start) &&
		    lm_span_to_hex(lm_span_split(&line, ' '), &size) && size)
			lm_ranges_add(ranges,
				      (struct lm_range){ start, size, lm_span_trim(line), rank });
	}
}

/* Of those that start together, the best comes last. */
static int by_start(const void *left, const void *right)
{
	const struct lm_range *a = left, *b = right;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	size_t size = LM_MIN(a->name.size, b->name.size);
	return size ? memcmp(b->name.at, a->name.at, size) : 0;
}

const struct lm_range *lm_ranges_find(struct lm_ranges *ranges, uint64_t address)
{
	struct lm_range *all = ranges->list.items;
	if (!ranges->is_sorted && ranges->list.count)
		qsort(all, ranges->list.count, sizeof(*all), by_start);
	ranges->is_sorted = true;
	size_t low = 0;
	lm_bisect(low, ranges->list.count, all[middle].start <= address);
	if (!low)
		return NULL;
	const struct lm_range *range = &all[low - 1];
	bool holds = range->size ? address - range->start < range->size : low < ranges->list.count;
	return holds ? range : NULL;
}

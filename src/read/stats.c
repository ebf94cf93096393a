#include "read/stats.h"

#include <inttypes.h>
#include <stdlib.h>

const struct lm_stat_info lm_stat_infos[LM_STATS] = {
#define LM_STAT(id, name, severity, source, index, description) \
	{ name, LM_SEVERITY_##severity, source, index, description },
#include "read/stats.def"
#undef LM_STAT
};

void lm_stats_init(struct lm_stats *stats)
{
	*stats = (struct lm_stats){ 0 };
	pthread_mutex_init(&stats->lock, NULL);
}

void lm_stats_deinit(struct lm_stats *stats)
{
	lm_vec_deinit(&stats->counts);
	lm_vec_deinit(&stats->gaps);
	lm_vec_deinit(&stats->ranges);
	lm_map_deinit(&stats->positions);
	pthread_mutex_destroy(&stats->lock);
}

static int64_t add_saturating(int64_t a, int64_t b)
{
	int64_t sum;
	return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* An unknown end stays unknown, since the range must hold all that was counted. */
static void merge(struct lm_stat_count *count, const struct lm_stat_count *more)
{
	count->value = add_saturating(count->value, more->value);
	count->from = LM_MIN(count->from, more->from);
	bool is_known = count->to != LM_UNKNOWN_TIME && more->to != LM_UNKNOWN_TIME;
	count->to = is_known ? LM_MAX(count->to, more->to) : LM_UNKNOWN_TIME;
}

static void record(struct lm_stats *stats, struct lm_stat_count count, bool replace)
{
	pthread_mutex_lock(&stats->lock);
	if (!stats->frozen) {
		uint32_t at = lm_map_get(&stats->positions, count.stat, (uint32_t)count.index);
		if (at == LM_NONE)
			stats->failed |=
				!lm_vec_append(&stats->counts, count) ||
				!lm_map_put(&stats->positions, count.stat, (uint32_t)count.index,
					    (uint32_t)stats->counts.count - 1);
		else if (replace)
			stats->counts.items[at] = count;
		else
			merge(&stats->counts.items[at], &count);
		bool is_gap = lm_stat_is_gap(&count);
		if (is_gap)
			stats->failed |= !lm_vec_append(&stats->gaps, count);
		struct lm_stat_range range = { count, stats->reader - 1,
					       is_gap ? stats->gaps.count : 0 };
		if (stats->reader && (count.from != LM_UNKNOWN_TIME || count.to != LM_UNKNOWN_TIME))
			stats->failed |= !lm_vec_append(&stats->ranges, range);
	}
	pthread_mutex_unlock(&stats->lock);
}

static struct lm_stat_count timeless(enum lm_stat stat, int32_t index, int64_t value)
{
	return (struct lm_stat_count){ stat, index, value, LM_UNKNOWN_TIME, LM_UNKNOWN_TIME };
}

void lm_stats_add_range(struct lm_stats *stats, struct lm_stat_count count)
{
	if (count.value)
		record(stats, count, false);
}

void lm_stats_add(struct lm_stats *stats, enum lm_stat stat, int32_t index, int64_t value)
{
	lm_stats_add_range(stats, timeless(stat, index, value));
}

void lm_stats_count(struct lm_stats *stats, enum lm_stat stat)
{
	lm_stats_add(stats, stat, LM_NO_INDEX, 1);
}

void lm_stats_set(struct lm_stats *stats, enum lm_stat stat, int32_t index, int64_t value)
{
	record(stats, timeless(stat, index, value), true);
}

static int64_t shifted(int64_t time, int64_t shift)
{
	return time == LM_UNKNOWN_TIME ? time : LM_MAX(add_saturating(LM_MAX(time, 0), shift), 0);
}

static struct lm_stat_count *sum_of(struct lm_stats *stats, const struct lm_stat_count *count)
{
	return &stats->counts
			.items[lm_map_get(&stats->positions, count->stat, (uint32_t)count->index)];
}

/* The range of each sum is emptied, and then made again from its parts. */
void lm_stats_shift(struct lm_stats *stats, const int64_t *shifts)
{
	if (stats->frozen || stats->failed)
		return;
	lm_vec_for_each(const struct lm_stat_range, range, &stats->ranges) {
		struct lm_stat_count *sum = sum_of(stats, &range->count);
		sum->from = sum->from == LM_UNKNOWN_TIME ? sum->from : INT64_MAX;
		sum->to = sum->to == LM_UNKNOWN_TIME ? sum->to : 0;
	}
	lm_vec_for_each(struct lm_stat_range, range, &stats->ranges) {
		struct lm_stat_count *count = &range->count;
		count->from = shifted(count->from, shifts[range->reader]);
		count->to = shifted(count->to, shifts[range->reader]);
		if (range->gap)
			stats->gaps.items[range->gap - 1] = *count;
		count->value = 0;
		merge(sum_of(stats, count), count);
	}
	lm_vec_deinit(&stats->ranges);
}

static int compare_counts(const void *left, const void *right)
{
	const struct lm_stat_count *a = left, *b = right;
	if (a->stat != b->stat)
		return a->stat < b->stat ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

void lm_stats_freeze(struct lm_stats *stats)
{
	pthread_mutex_lock(&stats->lock);
	if (!stats->frozen && stats->counts.count)
		qsort(stats->counts.items, stats->counts.count, sizeof(*stats->counts.items),
		      compare_counts);
	stats->frozen = true;
	pthread_mutex_unlock(&stats->lock);
}

int64_t lm_stats_total(struct lm_stats *stats, enum lm_stat stat)
{
	int64_t total = 0;
	pthread_mutex_lock(&stats->lock);
	lm_vec_for_each(const struct lm_stat_count, count, &stats->counts)
		if (count->stat == stat)
			total = add_saturating(total, count->value);
	pthread_mutex_unlock(&stats->lock);
	return total;
}

bool lm_stat_is_loss(const struct lm_stat_count *count)
{
	return count->value > 0 && lm_stat_infos[count->stat].severity == LM_SEVERITY_DATA_LOSS;
}

void lm_stat_describe(const struct lm_stat_count *count, struct lm_buf *out)
{
	const struct lm_stat_info *info = &lm_stat_infos[count->stat];
	if (count->stat == LM_STAT_TRUNCATED) {
		lm_buf_puts(out, "the trace is cut short; all before the cut was read");
		return;
	}
	lm_buf_printf(out, "%s: %" PRId64, info->description, count->value);
	if (info->index && !strcmp(info->index, "line") && count->index != LM_NO_INDEX)
		lm_buf_printf(out, " (the first is line %" PRId32 ")", count->index);
	else if (info->index && count->index != LM_NO_INDEX)
		lm_buf_printf(out, " %s %s %" PRId32, strcmp(info->index, "CPU") ? "in" : "on",
			      info->index, count->index);
}

/* stats.h - what a trace lost, and what could not be made sense of.
 *
 * Any thread may count. The names are Perfetto's wherever it has the same count.
 */
#ifndef LM_STATS_H
#define LM_STATS_H

#include <pthread.h>

#include "base/map.h"
#include "base/vec.h"
#include "wire/buf.h"

enum lm_stat {
#define LM_STAT(id, name, severity, source, index, description) LM_STAT_##id,
#include "read/stats.def"
#undef LM_STAT
	LM_STATS
};

enum lm_severity {
	LM_SEVERITY_INFO,
	LM_SEVERITY_ERROR,
	LM_SEVERITY_DATA_LOSS,
};

struct lm_stat_info {
	const char *name;
	enum lm_severity severity;
	const char *source;	 /* "trace" if the recorder counted it, else "analysis" */
	const char *index;	 /* what it is counted by, such as "CPU"; NULL for one count */
	const char *description; /* says what is counted, in the plural */
};

extern const struct lm_stat_info lm_stat_infos[LM_STATS];

#define LM_NO_INDEX (-1)
#define LM_UNKNOWN_TIME INT64_MIN

struct lm_stat_count {
	enum lm_stat stat;
	int32_t index;
	int64_t value;
	int64_t from, to; /* all of it happened in this range; LM_UNKNOWN_TIME where not known */
};

/* A count whose times are on the clock of one reader. */
struct lm_stat_range {
	struct lm_stat_count count;
	size_t reader, gap; /* `gap` is its place in `gaps` plus 1, or 0 */
};

struct lm_stats {
	LM_VEC(struct lm_stat_count) counts; /* by stat, then index, once lm_stats_freeze has run */
	LM_VEC(struct lm_stat_count) gaps;   /* each hole in a CPU's events, in no order */
	LM_VEC(struct lm_stat_range) ranges; /* those that lm_stats_shift will move */
	size_t reader; /* the number of the one that is counting plus 1, or 0 */
	struct lm_map positions;
	pthread_mutex_t lock;
	bool frozen, failed;
};

void lm_stats_init(struct lm_stats *stats);
void lm_stats_deinit(struct lm_stats *stats);

/* Whether each of these that is added is also kept in `gaps`. */
static inline bool lm_stat_is_gap(const struct lm_stat_count *count)
{
	return count->stat == LM_STAT_FTRACE_HAS_LOSS || count->stat == LM_STAT_FTRACE_LOST_EVENTS;
}

/* Adds one to a stat that has no index. */
void lm_stats_count(struct lm_stats *stats, enum lm_stat stat);
void lm_stats_add(struct lm_stats *stats, enum lm_stat stat, int32_t index, int64_t value);
void lm_stats_add_range(struct lm_stats *stats, struct lm_stat_count count);

/* For running totals, which a trace repeats. */
void lm_stats_set(struct lm_stats *stats, enum lm_stat stat, int32_t index, int64_t value);

/* Moves the times that each reader has counted by its own entry in `shifts`. */
void lm_stats_shift(struct lm_stats *stats, const int64_t *shifts);

/* Ends counting, so that reading the trace again counts nothing twice. */
void lm_stats_freeze(struct lm_stats *stats);

/* The sum over all indexes. */
int64_t lm_stats_total(struct lm_stats *stats, enum lm_stat stat);

/* Whether users must be told: data was lost, or was there and could not be read. */
bool lm_stat_is_loss(const struct lm_stat_count *count);

/* Appends a phrase such as "kernel events overwritten before they were read: 12 on CPU 1". */
void lm_stat_describe(const struct lm_stat_count *count, struct lm_buf *out);

#endif

#include "read/ftrace/notices.h"

#include "base/places.h"
#include "read/event.h"
#include "read/ftrace/fields.h"

/* All notices of one kind on one CPU. Only the first and the last are given a time, since finding
 * one means reading the lines around it again. */
struct lm_ftrace_gap {
	struct lm_stat_count count;
	const char *first, *last;
};

/* How far from a notice its CPU's events are looked for, in bytes. */
#define REACH ((size_t)256 << 10)

/* "# entries-in-buffer/entries-written: 140080/250280   #P:4" */
static void note_header(struct lm_span line, struct lm_stats *stats)
{
	if (!lm_span_skip(&line, "# entries-in-buffer/entries-written: "))
		return;
	int64_t kept = lm_ftrace_leading_number(lm_span_split(&line, '/'));
	int64_t written = lm_ftrace_leading_number(line);
	if (kept >= 0 && written > kept)
		lm_stats_add(stats, LM_STAT_FTRACE_OVERWRITTEN, LM_NO_INDEX, written - kept);
}

/* The time of the CPU's first event in some lines, or of its last. */
static int64_t nearest_time(struct lm_span lines, int64_t cpu, bool is_last)
{
	while (lines.size) {
		const char *cut = is_last ? memrchr(lines.at, '\n', lines.size - 1) : NULL;
		struct lm_span rest = cut ? lm_span_between(cut + 1, lm_span_end(lines)) : lines;
		size_t size = rest.size;
		struct lm_ftrace_line line;
		if (lm_ftrace_line_parse(lm_ftrace_take_line(&rest), &line) && line.cpu == cpu)
			return line.ts;
		lines = is_last ? (struct lm_span){ lines.at, lines.size - size } : rest;
	}
	return LM_UNKNOWN_TIME;
}

/* Ends a gap at the CPU's next event before `limit`. False if there is none. */
static bool find_range(const struct lm_ftrace_notices *notices, struct lm_ftrace_gap *gap,
		       const char *limit)
{
	int64_t cpu = gap->count.index;
	size_t after = LM_MIN((size_t)(limit - gap->last), REACH);
	size_t before = LM_MIN((size_t)(gap->first - notices->text.at), REACH);
	gap->count.to = nearest_time((struct lm_span){ gap->last, after }, cpu, false);
	if (gap->count.to == LM_UNKNOWN_TIME && limit != lm_span_end(notices->text))
		return false;
	gap->count.from = nearest_time((struct lm_span){ gap->first - before, before }, cpu, true);
	return true;
}

bool lm_ftrace_loss_parse(struct lm_span line, struct lm_stat_count *ret)
{
	if (!lm_span_skip(&line, "CPU:"))
		return false;
	int64_t cpu = lm_ftrace_leading_number(lm_span_split(&line, '['));
	if (cpu < 0 || cpu >= LM_MOST_CPUS || !lm_span_find(line, "EVENTS"))
		return false;
	lm_span_skip(&line, "LOST ");
	int64_t count = lm_ftrace_leading_number(line);
	*ret = (struct lm_stat_count){ count > 0 ? LM_STAT_FTRACE_LOST_EVENTS
						 : LM_STAT_FTRACE_HAS_LOSS,
				       (int32_t)cpu, .value = LM_MAX(count, 1) };
	return true;
}

static bool note_loss(struct lm_ftrace_notices *notices, struct lm_span line)
{
	const char *notice = line.at;
	struct lm_stat_count loss;
	if (!lm_ftrace_loss_parse(line, &loss))
		return false;
	enum lm_stat stat = loss.stat;
	int32_t cpu = loss.index;
	uint32_t at = lm_vec_place(&notices->positions, stat, (uint64_t)cpu, &notices->gaps,
				   { { stat, cpu }, notice });
	if (at == LM_NONE)
		return notices->failed = true;
	struct lm_ftrace_gap *gap = &notices->gaps.items[at];
	if (gap->last && find_range(notices, gap, notice)) {
		lm_stats_add_range(notices->stats, gap->count);
		*gap = (struct lm_ftrace_gap){ { stat, cpu }, notice };
	}
	gap->count.value += LM_MIN(loss.value, INT64_MAX - gap->count.value);
	gap->last = notice;
	return true;
}

bool lm_ftrace_notices_finish(struct lm_ftrace_notices *notices)
{
	for (size_t i = 0; !notices->failed && i < notices->gaps.count; i++) {
		struct lm_ftrace_gap *gap = &notices->gaps.items[i];
		find_range(notices, gap, lm_span_end(notices->text));
		lm_stats_add_range(notices->stats, gap->count);
	}
	lm_vec_deinit(&notices->gaps);
	lm_map_deinit(&notices->positions);
	return !notices->failed;
}

bool lm_ftrace_notice(struct lm_ftrace_notices *notices, struct lm_span line)
{
	/* A frame of a stack trace, and what atrace and trace-cmd print around the text. */
	static const char *const openings[] = { "=> ",	 "capturing trace", "TRACE:",
						"cpus=", "version = ",	    "CPU " };
	line = lm_span_trim(line);
	if (!line.size || line.at[0] == '#') {
		note_header(line, notices->stats);
		return true;
	}
	for (size_t i = 0; i < LM_COUNT(openings); i++)
		if (lm_span_starts(line, openings[i]))
			return true;
	return note_loss(notices, line);
}

#include "read/ftrace/notices.h"

#include "read/event.h"
#include "read/ftrace/fields.h"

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

/* The time of the CPU's nearest event before the notice, or else after it. */
static int64_t nearest_time(struct lm_span text, const char *notice, int64_t cpu, bool is_before)
{
	enum {
		REACH = 16 << 10
	};
	const char *end = lm_span_end(text);
	struct lm_span rest =
		is_before ? lm_span_between(notice - LM_MIN(notice - text.at, REACH), notice)
			  : lm_span_between(notice, notice + LM_MIN(end - notice, REACH));
	int64_t ts = LM_UNKNOWN_TIME;
	while (rest.size && (is_before || ts == LM_UNKNOWN_TIME)) {
		struct lm_ftrace_line line;
		if (lm_ftrace_line_parse(lm_ftrace_take_line(&rest), &line) && line.cpu == cpu)
			ts = line.ts;
	}
	return ts;
}

/* "CPU:1 [LOST 12 EVENTS]" from the kernel, "CPU:1 [12 EVENTS DROPPED]" from trace-cmd; both
 * leave out a number they do not know. */
static bool note_loss(struct lm_span line, struct lm_span text, struct lm_stats *stats)
{
	const char *notice = line.at;
	if (!lm_span_skip(&line, "CPU:"))
		return false;
	int64_t cpu = lm_ftrace_leading_number(lm_span_split(&line, '['));
	if (cpu < 0 || cpu >= LM_MOST_CPUS || !lm_span_find(line, "EVENTS"))
		return false;
	lm_span_skip(&line, "LOST ");
	int64_t count = lm_ftrace_leading_number(line);
	lm_stats_add_range(stats, (struct lm_stat_count){ count > 0 ? LM_STAT_FTRACE_LOST_EVENTS
								    : LM_STAT_FTRACE_HAS_LOSS,
							  (int32_t)cpu, LM_MAX(count, 1),
							  nearest_time(text, notice, cpu, true),
							  nearest_time(text, notice, cpu, false) });
	return true;
}

bool lm_ftrace_notice(struct lm_span line, struct lm_span text, struct lm_stats *stats)
{
	/* A frame of a stack trace, and what atrace and trace-cmd print around the text. */
	static const char *const openings[] = { "=> ",	 "capturing trace", "TRACE:",
						"cpus=", "version = ",	    "CPU " };
	line = lm_span_trim(line);
	if (!line.size || line.at[0] == '#') {
		note_header(line, stats);
		return true;
	}
	for (size_t i = 0; i < LM_COUNT(openings); i++)
		if (lm_span_starts(line, openings[i]))
			return true;
	return note_loss(line, text, stats);
}

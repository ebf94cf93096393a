#include "read/ftrace/syncs.h"

#include <float.h>

#include "wire/systrace.h"

#define MARK "trace_event_clock_sync: "
#define MILLISECOND 1000000

/* atrace gives the monotonic clock's seconds as a float, and the wall clock's milliseconds. */
static void read_sync(struct lm_span value, int64_t ts, struct lm_strings *strings,
		      struct lm_clock_offsets *out)
{
	struct lm_span key = lm_span_split(&value, '=');
	struct lm_clock_offset offset = { .ahead = ts };
	double number = 0;
	bool is_time = value.size && lm_span_to_double(value, &number) && number > 0;
	if (value.size && lm_span_is(key, "name")) {
		offset.marker = lm_intern(strings, value);
	} else if (is_time && lm_span_is(key, "parent_ts") &&
		   number < (double)LM_LATEST_TIME / 1e9) {
		offset.clock = LM_SHARED_MONOTONIC;
		offset.ahead -= (int64_t)(number * 1e9);
		offset.error = (int64_t)(number * 1e9 * FLT_EPSILON) + MILLISECOND / 10;
	} else if (is_time && lm_span_is(key, "realtime_ts") &&
		   number < (double)LM_LATEST_TIME / 1e6) {
		offset.clock = LM_SHARED_REALTIME;
		offset.ahead -= (int64_t)number * MILLISECOND;
		offset.error = 2 * MILLISECOND;
	} else {
		return;
	}
	lm_clock_offsets_add(out, offset);
}

void lm_ftrace_find_syncs(struct lm_span text, struct lm_strings *strings,
			  struct lm_clock_offsets *out)
{
	for (const char *mark; text.size && (mark = lm_span_find(text, MARK));) {
		const char *newline = memrchr(text.at, '\n', (size_t)(mark - text.at));
		text = lm_span_between(newline ? newline + 1 : text.at, lm_span_end(text));
		struct lm_span line = lm_ftrace_take_line(&text);
		struct lm_ftrace_line parsed;
		if (mark + strlen(MARK) < lm_span_end(line) && lm_ftrace_line_parse(line, &parsed))
			read_sync(lm_span_trim(
					  lm_span_between(mark + strlen(MARK), lm_span_end(line))),
				  parsed.ts, strings, out);
	}
}

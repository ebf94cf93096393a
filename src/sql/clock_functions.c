/* clock_functions.c - a trace's times on the machine's other clocks, and as text. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/sort.h"
#include "sql/connection.h"

#define SECOND 1000000000

/* A clock runs with the trace's from one snapshot on, but not past what it read at the next: the
 * monotonic one stands still while the machine is suspended. */
static bool convert(const struct lm_clock_samples *samples, sqlite3_value *time, int64_t *ret)
{
	size_t count = samples->table.count;
	int64_t ts = sqlite3_value_int64(time), since;
	if (!count || sqlite3_value_type(time) == SQLITE_NULL || ts == INT64_MAX)
		return false;
	size_t next = LM_MAX(lm_lower_bound(samples->ts, count, ts + 1), 1);
	if (__builtin_sub_overflow(ts, samples->ts[next - 1], &since) ||
	    __builtin_add_overflow(samples->clock_value[next - 1], since, ret))
		return false;
	if (next < count && since > 0)
		*ret = LM_MIN(*ret, samples->clock_value[next]);
	return true;
}

static const struct lm_trace *trace_of(sqlite3_context *context)
{
	return ((struct lm_sql *)sqlite3_user_data(context))->trace;
}

static void to_monotonic(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	int64_t ns;
	if (convert(&trace_of(context)->monotonic_samples, arguments[0], &ns))
		sqlite3_result_int64(context, ns);
}

static void to_realtime(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	int64_t ns;
	if (convert(&trace_of(context)->realtime_samples, arguments[0], &ns))
		sqlite3_result_int64(context, ns);
}

static void abs_time_str(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	int64_t ns;
	if (!convert(&trace_of(context)->realtime_samples, arguments[0], &ns))
		return;
	int fraction = (int)(ns % SECOND + SECOND) % SECOND;
	time_t seconds = ns / SECOND - (ns % SECOND < 0);
	struct tm utc;
	char text[64];
	size_t size = gmtime_r(&seconds, &utc) ? strftime(text, sizeof(text), "%FT%T", &utc) : 0;
	snprintf(text + size, sizeof(text) - size, ".%09d", fraction);
	if (size)
		sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

static void to_timecode(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	int64_t ts = sqlite3_value_int64(arguments[0]);
	uint64_t ns = ts < 0 ? 0 - (uint64_t)ts : (uint64_t)ts, seconds = ns / SECOND;
	unsigned fraction = (unsigned)(ns % SECOND);
	char text[64];
	snprintf(text, sizeof(text), "%s%02" PRIu64 ":%02u:%02u %03u %03u %03u", ts < 0 ? "-" : "",
		 seconds / 3600, (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60),
		 fraction / 1000000, fraction / 1000 % 1000, fraction % 1000);
	if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
		sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

int lm_sql_add_clocks(struct lm_sql *sql, struct lm_error *err)
{
	static const struct {
		const char *name;
		lm_sql_function_fn *call;
	} functions[] = { { "to_monotonic", to_monotonic },
			  { "to_realtime", to_realtime },
			  { "abs_time_str", abs_time_str },
			  { "to_timecode", to_timecode } };
	int rc = 0;
	for (size_t i = 0; !rc && i < LM_COUNT(functions); i++)
		rc = lm_sql_add_function(sql, functions[i].name, 1, functions[i].call, err);
	return rc;
}

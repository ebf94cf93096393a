#include "support/script.h"

#include <stdlib.h>

#include "sql/results.h"

#define MOST_ROUNDS 60
#define LONGEST_VALUE 100000

static const char trace_text[] =
	"[{\"ph\":\"X\",\"name\":\"outer\",\"ts\":1,\"dur\":9,\"pid\":1,\"tid\":1,\"args\":{\"n\":["
	"1]}},"
	" {\"ph\":\"X\",\"name\":\"inner\",\"ts\":2,\"dur\":3,\"pid\":1,\"tid\":1},"
	" {\"ph\":\"C\",\"name\":\"level\",\"ts\":3,\"pid\":1,\"args\":{\"v\":2.5}}]";

static bool count_round(void *rounds)
{
	return ++*(int *)rounds > MOST_ROUNDS;
}

static int discard(const struct lm_buf *part, bool is_raw, struct lm_error *err)
{
	(void)is_raw;
	return part->failed ? lm_fail_memory(err) : 0;
}

void test_exercise_script(struct lm_span script)
{
	struct lm_error err;
	struct lm_source *source;
	struct lm_trace *trace;
	struct lm_sql *sql;
	struct lm_read_options options = { .threads = 1 };
	if (lm_source_open_memory("trace", lm_span_of(trace_text), &options, &err, &source) ||
	    lm_trace_create(source, &err, &trace) || lm_sql_create(trace, &err, &sql))
		abort();

	lm_sql_confine(sql);
	sqlite3_limit(lm_sql_database(sql), SQLITE_LIMIT_LENGTH, LONGEST_VALUE);

	/* Twice, since the prompt goes on after an error with whatever the script left behind. */
	for (size_t run = 0; run < 2; run++) {
		struct lm_result_style style = { .format = (script.size + run) % 3,
						 .write = discard };
		int rounds = 0;
		lm_sql_limit(sql, (struct lm_sql_limits){ 0, count_round, &rounds });
		err.message[0] = '\0';
		if (lm_sql_print(sql, "script", script, &style, &err) && !err.message[0])
			abort();
	}
	lm_sql_destroy(sql);
	lm_trace_destroy(trace);
}

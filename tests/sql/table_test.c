/* Our tables must answer every query as SQLite's own do. Each is compared with a plain copy, on
 * random constraints, orders and joins whose values are chosen to sit on the edges of types. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/host.h"
#include "sql/sql.h"
#include "support/unit.h"

#define ROWS 300
#define QUERIES 500

LM_ROWS(rows, (ts, I64, LM_COLUMN_SORTED), (wide, I64), (medium, I32), (small, I16), (tiny, I8),
	(owner, ID), (name, STR), (value, F64), (unused, I64, LM_COLUMN_OPTIONAL));

/* "given" is the table above. "stored" adds a mixed column, and holds the same in its own way. */
static const char setting_up[] =
	"CREATE PERFETTO TABLE stored AS SELECT *,"
	"  CASE id % 7 WHEN 0 THEN name WHEN 1 THEN value WHEN 2 THEN x'35' WHEN 3 THEN wide"
	"    WHEN 4 THEN -9223372036854775808 ELSE small END AS mixed FROM given;"
	"CREATE TABLE plain(id INTEGER, ts INTEGER, wide INTEGER, medium INTEGER, small INTEGER,"
	"  tiny INTEGER, owner INTEGER, name TEXT, value REAL, unused INTEGER, mixed);"
	"INSERT INTO plain SELECT * FROM stored;";

static const char *const names[] = { "id",    "ts",   "wide", "medium", "small",  "tiny",
				     "owner", "name", "name", "value",	"unused", "mixed" };
static const char *const texts[] = { NULL,  "",	  "5",	 "5.0",	   " 5",     "05", "2.5", "-1",
				     "a",   "A",  "ab",	 "abc",	   "b",	     "a*", "a%",  "é",
				     "1e1", "10", "0.3", "binder", "Binder", "inf" };
static const int64_t integers[] = {
	LM_NULL_I64, INT64_MIN + 1, INT64_MAX, 9007199254740992, 9007199254740993, -1, 0, 1, 2, 5,
	10,	     4000000000
};
static const double reals[] = { NAN,  INFINITY, -INFINITY, 0x1p63, -0x1p63, 0x1p53, 0.0,
				-0.0, 2.5,	-2.5,	   5,	   10,	    0.3,    1 };
static const char *const literals[] = {
	"NULL",
	"0",
	"1",
	"2",
	"5",
	"10",
	"-1",
	"40",
	"299",
	"300",
	"2.5",
	"-2.5",
	"5.0",
	"-0.0",
	"(0.1 + 0.2)",
	"9e999",
	"-9e999",
	"9223372036854775807",
	"-9223372036854775808",
	"9223372036854775808.0",
	"-9223372036854775808.0",
	"9007199254740993",
	"9007199254740992.0",
	"4294967295",
	"4294967301",
	"-128",
	"-32768",
	"'5'",
	"'5.0'",
	"' 5'",
	"'2.5'",
	"''",
	"'a'",
	"'A'",
	"'ab'",
	"'b'",
	"'a*'",
	"'a%'",
	"'*b*'",
	"'[ab]*'",
	"'_'",
	"'binder'",
	"'missing'",
	"x'35'",
	"CAST(5 AS TEXT)",
	"CAST('5' AS INTEGER)",
	"abs(-5)",
	"lower('A')",
	"'a' COLLATE NOCASE",
	"'5 ' COLLATE RTRIM",
};
static const char *const operators[] = { "=", "=",  "=",  "!=",	    "<",    "<=",
					 ">", ">=", "IS", "IS NOT", "GLOB", "LIKE" };

#define PICK(seed, array) ((array)[test_below(seed, LM_COUNT(array))])

struct fixture {
	struct lm_trace *trace;
	struct lm_sql *sql;
	int fills;
};

static void run(struct lm_sql *sql, const char *script, lm_sql_row_fn *on_row, void *context)
{
	struct lm_error err;
	if (lm_sql_run(sql, "test", lm_span_of(script), on_row, context, &err))
		fail_msg("%s", err.message);
}

static int fill(const struct lm_table_job *job)
{
	struct fixture *fixture = job->context;
	struct rows *rows = job->rows;
	uint64_t seed = 7;
	fixture->fills++;
	for (int64_t ts = -3; rows->table.count < ROWS; ts += test_below(&seed, 3) == 0) {
		uint32_t row = lm_table_add_null(&rows->table);
		rows->ts[row] = ts;
		rows->wide[row] = PICK(&seed, integers);
		rows->name[row] = lm_intern_text(fixture->trace->strings, PICK(&seed, texts));
		rows->value[row] = PICK(&seed, reals);
		if (test_below(&seed, 8) == 0)
			continue;
		rows->medium[row] = (int32_t)test_below(&seed, 200) - 20;
		rows->small[row] = (int16_t)(test_below(&seed, 12) - 1);
		rows->tiny[row] = (int8_t)test_below(&seed, 2);
		rows->owner[row] = test_below(&seed, 6);
	}
	return 0;
}

static int set_up(void **state)
{
	static struct fixture fixture;
	fixture = (struct fixture){ 0 };
	struct lm_error err;
	struct lm_source *source;
	struct lm_span text = lm_span_of("[{\"ph\":\"X\",\"name\":\"a\",\"ts\":1,\"dur\":1}]");
	assert_int_equal(lm_source_open_memory("test", text, NULL, &err, &source), 0);
	assert_int_equal(lm_trace_create(source, &err, &fixture.trace), 0);
	assert_int_equal(lm_sql_create(fixture.trace, &err, &fixture.sql), 0);
	static const struct lm_computed_table given = LM_COMPUTED("given", rows, fill);
	assert_int_equal(lm_sql_add_computed(fixture.sql, &given, 1, &fixture, &err), 0);
	*state = &fixture;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	lm_sql_destroy(fixture->sql);
	lm_trace_destroy(fixture->trace);
	return 0;
}

static int append_row(void *out, sqlite3_stmt *row, struct lm_error *err)
{
	(void)err;
	for (int i = 0; i < sqlite3_column_count(row); i++) {
		const char *text = (const char *)sqlite3_column_text(row, i);
		lm_buf_printf(out, "%s|", text ? text : "NULL");
	}
	return 0;
}

/* The query is the body of a macro. $t is the table, and $plus keeps SQLite's optimiser, which has
 * faults of its own on these edges, away from the conditions on the plain table. */
static void assert_same_rows(struct lm_sql *sql, const char *table, struct lm_buf *query)
{
	struct lm_buf results[2] = { 0 }, script = { 0 };
	const char *tables[] = { table, "plain" };
	for (size_t i = 0; i < 2; i++) {
		script.size = 0;
		lm_buf_printf(&script,
			      "CREATE OR REPLACE PERFETTO MACRO q(t TableOrSubquery, plus Expr)"
			      " RETURNS TableOrSubquery AS %s; q!(%s, %s)",
			      lm_buf_text(query), tables[i], i ? "+" : "");
		run(sql, lm_buf_text(&script), append_row, &results[i]);
	}
	if (!lm_span_equal(lm_buf_span(&results[0]), lm_buf_span(&results[1])))
		fail_msg("on %s: %s\n%.200s\nbut SQLite gives\n%.200s", table, lm_buf_text(query),
			 lm_buf_text(&results[0]), lm_buf_text(&results[1]));
	lm_buf_deinit(&results[0]);
	lm_buf_deinit(&results[1]);
	lm_buf_deinit(&script);
}

struct writer {
	uint64_t seed;
	uint32_t name_count;
	struct lm_buf query;
};

static const char *any_column(struct writer *writer)
{
	return names[test_below(&writer->seed, writer->name_count)];
}

static void put_condition(struct writer *writer, bool is_join)
{
	uint64_t *seed = &writer->seed;
	struct lm_buf *out = &writer->query;
	lm_buf_printf(out, " AND a.%s ", any_column(writer));
	uint32_t form = test_below(seed, 10);
	if (form == 0) {
		lm_buf_puts(out, test_below(seed, 2) ? "IS NULL" : "IS NOT NULL");
	} else if (form == 1) {
		lm_buf_printf(out, "IN (%s", PICK(seed, literals));
		lm_buf_printf(out, ", %s, 5)", PICK(seed, literals));
	} else {
		lm_buf_puts(out, PICK(seed, operators));
		if (is_join && form > 3)
			lm_buf_printf(out, " b.%s", any_column(writer));
		else
			lm_buf_printf(out, " %s", PICK(seed, literals));
	}
}

static void put_conditions(struct writer *writer, uint32_t most, bool is_join)
{
	lm_buf_puts(&writer->query, "$plus (1");
	for (uint32_t left = test_below(&writer->seed, most + 1); left; left--)
		put_condition(writer, is_join);
	lm_buf_puts(&writer->query, ")");
}

static void write_filter(struct writer *writer)
{
	lm_buf_puts(&writer->query, "SELECT id FROM $t a WHERE ");
	put_conditions(writer, 3, false);
	lm_buf_puts(&writer->query, " ORDER BY +id");
}

static void write_join(struct writer *writer)
{
	lm_buf_printf(&writer->query,
		      "SELECT count(*), total(a.id * (b.id + 1)) FROM $t b %s JOIN $t a ON ",
		      test_below(&writer->seed, 2) ? "CROSS" : "LEFT");
	put_conditions(writer, 3, true);
	lm_buf_printf(&writer->query, " WHERE b.id %% 10 = %u", test_below(&writer->seed, 10));
}

static void write_ordering(struct writer *writer)
{
	struct lm_buf *out = &writer->query;
	const char *first = any_column(writer), *second = any_column(writer);
	const char *direction = test_below(&writer->seed, 2) ? "DESC" : "ASC";
	uint32_t form = test_below(&writer->seed, 4);
	if (form == 0)
		lm_buf_printf(out, "SELECT count(*), min(+id) FROM $t a WHERE ");
	else if (form == 1)
		lm_buf_printf(out, "SELECT %s(%s) + 0.0 = %s FROM $t a WHERE ",
			      *direction == 'A' ? "min" : "max", first,
			      PICK(&writer->seed, literals));
	else
		lm_buf_puts(out, "SELECT id FROM $t a WHERE ");
	put_conditions(writer, 1, false);
	if (form == 0)
		lm_buf_printf(out, " GROUP BY %s, %s", first, second);
	else if (form == 2)
		lm_buf_printf(out, " ORDER BY %s %s, id %s", first, direction, direction);
	else if (form == 3)
		lm_buf_printf(out, " ORDER BY %s, %s %s, id LIMIT 40", first, second, direction);
}

static void compare_with_sqlite(struct fixture *fixture, void (*write)(struct writer *writer))
{
	run(fixture->sql, setting_up, NULL, NULL);
	struct writer writer = { .seed = 1 };
	for (int i = 0; i < QUERIES; i++) {
		bool is_stored = i % 2;
		writer.name_count = LM_COUNT(names) - !is_stored;
		writer.query.size = 0;
		write(&writer);
		assert_same_rows(fixture->sql, is_stored ? "stored" : "given", &writer.query);
	}
	lm_buf_deinit(&writer.query);
}

static void filters_keep_sqlites_meaning(void **state)
{
	compare_with_sqlite(*state, write_filter);
}

static void joins_keep_sqlites_meaning(void **state)
{
	compare_with_sqlite(*state, write_join);
}

static void orders_and_groups_are_sqlites(void **state)
{
	compare_with_sqlite(*state, write_ordering);
}

static void a_table_is_filled_once_and_only_on_use(void **state)
{
	struct fixture *fixture = *state;
	struct lm_buf counts = { 0 };
	run(fixture->sql, "SELECT * FROM slice", NULL, NULL);
	assert_int_equal(fixture->fills, 0);
	run(fixture->sql, "SELECT count(*) FROM given", append_row, &counts);
	run(fixture->sql, "SELECT count(id) FROM given", append_row, &counts);
	assert_int_equal(fixture->fills, 1);
	assert_string_equal(lm_buf_text(&counts), "300|300|");
	lm_buf_deinit(&counts);
}

/* Steps of SQLite's machine stand in for time. */
static int count_steps(struct lm_sql *sql, const char *script)
{
	struct lm_error err;
	struct lm_query *query;
	assert_int_equal(lm_query_create(sql, "test", lm_span_of(script), &err, &query), 0);
	while (lm_query_step(query, &err) > 0)
		;
	int steps = sqlite3_stmt_status(lm_query_statement(query), SQLITE_STMTSTATUS_VM_STEP, 0);
	lm_query_destroy(query);
	return steps;
}

static void work_follows_the_answer(void **state)
{
	struct lm_sql *sql = ((struct fixture *)*state)->sql;
	assert_in_range(count_steps(sql, "SELECT (SELECT count(*) FROM given) AS n"), 1, 40);
	assert_in_range(count_steps(sql, "SELECT min(ts) FROM given WHERE owner = 3"), 1, 40);
	assert_in_range(count_steps(sql, "SELECT id FROM given WHERE name GLOB 'x*'"), 1, 40);
	assert_in_range(count_steps(sql, "SELECT count(*) FROM given a JOIN given b"
					 " ON a.medium = b.medium"),
			ROWS, 30 * ROWS);
}

static void a_grouped_join_needs_no_sort_of_sqlites(void **state)
{
	struct lm_sql *sql = ((struct fixture *)*state)->sql;
	struct lm_buf plan = { 0 };
	run(sql,
	    "CREATE PERFETTO TABLE owners AS SELECT DISTINCT owner FROM given;"
	    "EXPLAIN QUERY PLAN SELECT sum(ts) FROM given JOIN owners USING (owner) GROUP BY owner",
	    append_row, &plan);
	assert_non_null(strstr(lm_buf_text(&plan), "SCAN given"));
	assert_null(strstr(lm_buf_text(&plan), "B-TREE"));
	lm_buf_deinit(&plan);
}

static void a_read_only_query_binds_names_and_changes_nothing(void **state)
{
	struct lm_sql *sql = ((struct fixture *)*state)->sql;
	struct lm_error err;
	struct lm_query *query;
	struct lm_span text = lm_span_of("INCLUDE PERFETTO MODULE slices.with_context;\n"
					 "SELECT count(*) FROM given WHERE id < :limit;");
	assert_int_equal(lm_query_create_read_only(sql, "a.sql", text, &err, &query), 0);
	sqlite3_stmt *statement = lm_query_statement(query);
	sqlite3_bind_int(statement, sqlite3_bind_parameter_index(statement, ":limit"), 7);
	assert_int_equal(lm_query_step(query, &err), 1);
	assert_int_equal(sqlite3_column_int(statement, 0), 7);
	lm_query_destroy(query);

	run(sql, "CREATE TABLE kept(x)", NULL, NULL);
	static const char *const refused[] = {
		"DROP TABLE kept",
		"WITH n AS (SELECT 1) INSERT INTO kept SELECT * FROM n",
		"SELECT 1; SELECT 2",
		"CREATE PERFETTO TABLE t AS SELECT 1 AS x",
		"PRAGMA case_sensitive_like = 1",
		"-- nothing",
	};
	for (size_t i = 0; i < LM_COUNT(refused); i++)
		assert_int_equal(lm_query_create_read_only(sql, "a.sql", lm_span_of(refused[i]),
							   &err, &query),
				 LM_EUSAGE);
}

#define ENDLESS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"

static void assert_fails(struct lm_sql *sql, const char *script, int code, const char *words)
{
	struct lm_error err;
	assert_int_equal(lm_sql_run(sql, "test", lm_span_of(script), NULL, NULL, &err), code);
	assert_non_null(strstr(err.message, words));
}

static void *cancel_soon(void *host)
{
	usleep(20000);
	((struct lm_host *)host)->is_cancelled = true;
	return NULL;
}

static bool stops_when_counted_down(void *looks)
{
	return --*(int *)looks < 0;
}

static void work_can_be_stopped(void **state)
{
	struct lm_sql *sql = ((struct fixture *)*state)->sql;
	struct lm_host host = { 0 };
	pthread_t thread;
	lm_host_enter(&host);
	assert_int_equal(pthread_create(&thread, NULL, cancel_soon, &host), 0);
	assert_fails(sql, ENDLESS, LM_ECANCELLED, "cancelled");
	pthread_join(thread, NULL);
	lm_host_enter(NULL);

	lm_sql_limit(sql, (struct lm_sql_limits){ .seconds = 0.02 });
	assert_fails(sql, ENDLESS, LM_EUSAGE, "time limit of 0.02 s");

	/* SQLite takes next to no steps here; the 90,000 pairs are all our own work. */
	lm_sql_limit(sql, (struct lm_sql_limits){ 0 });
	run(sql,
	    "CREATE PERFETTO TABLE a AS SELECT 0 AS ts, 9 AS dur FROM given;"
	    "CREATE VIRTUAL TABLE pairs USING SPAN_JOIN(a, a)",
	    NULL, NULL);
	int looks = 2; /* before the statement, and before the table */
	lm_sql_limit(sql, (struct lm_sql_limits){ 0, stops_when_counted_down, &looks });
	assert_fails(sql, "SELECT 1 FROM pairs LIMIT 1", LM_EUSAGE, "interrupted");

	struct lm_buf count = { 0 };
	lm_sql_limit(sql, (struct lm_sql_limits){ 0 });
	run(sql, "SELECT count(*) FROM pairs", append_row, &count);
	assert_string_equal(lm_buf_text(&count), "90000|");
	lm_buf_deinit(&count);
}

static void listing_kernel_events_can_be_stopped(void **state)
{
	(void)state;
	struct lm_error err;
	struct lm_source *source;
	struct lm_trace *trace;
	struct lm_sql *sql;
	struct lm_span text = lm_span_of("a-1 (1) [000] .... 1.000000: fan: speed=5\n");
	assert_int_equal(lm_source_open_memory("test", text, NULL, &err, &source), 0);
	assert_int_equal(lm_trace_create(source, &err, &trace), 0);
	assert_int_equal(lm_sql_create(trace, &err, &sql), 0);
	int looks = 2; /* before the statement, and before the table */
	lm_sql_limit(sql, (struct lm_sql_limits){ 0, stops_when_counted_down, &looks });
	assert_fails(sql, "SELECT 1 FROM ftrace_event", LM_EUSAGE, "interrupted");
	assert_int_equal(trace->kernel_events.table.count, 0);

	struct lm_buf rows = { 0 };
	lm_sql_limit(sql, (struct lm_sql_limits){ 0 });
	run(sql, "SELECT name, extract_arg(arg_set_id, 'speed') FROM ftrace_event", append_row,
	    &rows);
	assert_string_equal(lm_buf_text(&rows), "fan|5|");
	lm_buf_deinit(&rows);
	lm_sql_destroy(sql);
	lm_trace_destroy(trace);
}

static void a_confined_connection_reaches_no_file(void **state)
{
	struct lm_sql *sql = ((struct fixture *)*state)->sql;
	lm_sql_confine(sql);
	static const char *const refused[] = { "ATTACH ':memory:' AS other",
					       "VACUUM INTO ':memory:'", "PRAGMA temp_store = FILE",
					       "PRAGMA hard_heap_limit",
					       "SELECT * FROM pragma_temp_store" };
	for (size_t i = 0; i < LM_COUNT(refused); i++)
		assert_fails(sql, refused[i], LM_EUSAGE, "can open no file");
	assert_fails(sql, "SELECT load_extension('none')", LM_EUSAGE, "not authorized");
	run(sql,
	    "INCLUDE PERFETTO MODULE android.binder; CREATE TEMP TABLE t AS SELECT * FROM given;"
	    "CREATE PERFETTO VIEW v AS SELECT * FROM given; CREATE PERFETTO TABLE p AS SELECT * "
	    "FROM v;"
	    "SELECT * FROM p, pragma_table_info('p')",
	    NULL, NULL);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(filters_keep_sqlites_meaning),
		TEST(joins_keep_sqlites_meaning),
		TEST(orders_and_groups_are_sqlites),
		TEST(a_table_is_filled_once_and_only_on_use),
		TEST(work_follows_the_answer),
		TEST(a_grouped_join_needs_no_sort_of_sqlites),
		TEST(a_read_only_query_binds_names_and_changes_nothing),
		TEST(work_can_be_stopped),
		cmocka_unit_test(listing_kernel_events_can_be_stopped),
		TEST(a_confined_connection_reaches_no_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

"""The statements that PerfettoSQL adds, and the errors of all SQL."""
from support.case import Case
from support.systrace import Systrace, Thread

TRACE = Systrace().slice(1, 4, Thread("app", 7, 7), "work")


class SqlCase(Case):
    def ask(self, sql):
        return self.rows(TRACE, sql)

    def error(self, sql):
        done = self.lagmap("query", self.write("trace", TRACE), sql, status=2)
        self.assertEqual(done.stdout, "")
        return done.stderr.removeprefix("lagmap: error: ")


class Scripts(SqlCase):
    def test_the_last_statement_gives_the_rows(self):
        self.assertEqual(self.ask("SELECT 1; ;; SELECT ';' /* ; */, [a;b] -- ;\n"
                                  "FROM (SELECT 2 AS [a;b]); -- the end"), [(";", 2)])
        self.assertEqual(self.ask("SELECT 1; CREATE TABLE t(x)"), [])

    def test_a_trigger_keeps_its_semicolons(self):
        self.assertEqual(self.ask("""
            CREATE TABLE a(x); CREATE TABLE b(x);
            CREATE TRIGGER copy AFTER INSERT ON a BEGIN
              INSERT INTO b VALUES (CASE WHEN new.x THEN 5 END); INSERT INTO b VALUES (6);
            END;
            INSERT INTO a VALUES (1); SELECT x FROM b"""), [(5,), (6,)])

    def test_double_quotes_may_hold_a_string(self):
        self.assertEqual(self.ask('CREATE PERFETTO VIEW v AS SELECT dur FROM slice '
                                  'WHERE name = "work"; SELECT * FROM v'), [(4000000,)])

    def test_count_means_whatever_the_name_means(self):
        self.assertEqual(self.ask("WITH slice AS (VALUES (1), (2), (3)) "
                                  "SELECT count(*) FROM slice"), [(3,)])
        done = self.lagmap("query", "trace", "SELECT COUNT( * ) FROM slice", "--format", "csv")
        self.assertEqual(done.stdout, "COUNT( * )\r\n1\r\n")
        self.assertEqual(self.ask("SELECT (SELECT count(1) n FROM counter) a, count(*) b "
                                  "FROM counters"), [(0, 0)])


class TablesAndViews(SqlCase):
    def test_a_table_is_computed_once_and_read_only(self):
        script = ("CREATE TABLE base(x); INSERT INTO base VALUES (1);"
                  "CREATE PERFETTO TABLE t AS SELECT x FROM base;"
                  "CREATE PERFETTO VIEW v AS SELECT x FROM base; INSERT INTO base VALUES (2);")
        self.assertEqual(self.ask(script + "SELECT (SELECT sum(x) FROM t) a, sum(x) FROM v"),
                         [(1, 3)])
        self.assertIn("may not be modified", self.error(script + "DELETE FROM t"))

    def test_declared_columns_match_by_name(self):
        self.assertEqual(self.ask("""
            CREATE PERFETTO TABLE t(b STRING, a JOINID(slice.id), c DOUBLE) AS
            SELECT 1 AS a, 'x' AS b, 3 AS c; SELECT a, b, c / 2 FROM t"""), [(1, "x", 1.5)])
        self.assertIn("1:24: the query has no column b",
                      self.error("CREATE PERFETTO VIEW v(b LONG) AS SELECT 1 AS a"))
        self.assertIn("column b is not declared",
                      self.error("CREATE PERFETTO TABLE t(a LONG) AS SELECT 1 AS a, 2 AS b"))
        self.assertIn("a is declared as a number but holds text",
                      self.error("CREATE PERFETTO TABLE t(a LONG) AS SELECT 'x' AS a"))
        self.assertIn("two columns are named a",
                      self.error("CREATE PERFETTO TABLE t AS SELECT 1 AS a, 2 AS a"))

    def test_replacing_and_dropping(self):
        self.assertEqual(self.ask("""
            CREATE PERFETTO VIEW t AS SELECT 1 AS x;
            CREATE PERFETTO FUNCTION f() RETURNS LONG AS SELECT x FROM t; SELECT f();
            CREATE OR REPLACE PERFETTO TABLE t AS SELECT x + 1 AS x FROM t; SELECT f();
            CREATE OR REPLACE PERFETTO TABLE "T" AS SELECT x * 10 AS x FROM t;
            CREATE PERFETTO TABLE u AS SELECT f() AS x;
            DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT 5 AS x;
            CREATE TABLE IF NOT EXISTS u(y); SELECT x, f() FROM u"""), [(20, 5)])

    def test_a_name_is_not_taken_twice(self):
        for script in ("CREATE PERFETTO TABLE t AS SELECT 1 x; CREATE VIEW t AS SELECT 2",
                       "CREATE TABLE t(x); CREATE PERFETTO TABLE t AS SELECT 1 x",
                       "CREATE PERFETTO VIEW slice AS SELECT 1"):
            self.assertIn("already exists", self.error(script))
        self.assertIn("slice is built in", self.error("DROP TABLE slice"))

    def test_an_index_is_checked(self):
        table = "CREATE PERFETTO TABLE t AS SELECT 1 AS x;"
        self.assertEqual(self.ask(table + "CREATE PERFETTO INDEX i ON t(x);"
                                  "DROP PERFETTO INDEX i ON t; SELECT * FROM t"), [(1,)])
        self.assertIn("t has no column y", self.error(table + "CREATE PERFETTO INDEX i ON t(y)"))


class Functions(SqlCase):
    def test_scalar(self):
        self.assertEqual(self.ask("""
            CREATE PERFETTO FUNCTION fact(n LONG) RETURNS LONG AS
            SELECT iif($n < 2, 1, $n * fact($n - 1));
            CREATE PERFETTO FUNCTION dur_of(name STRING) RETURNS DURATION AS
            SELECT dur FROM slice WHERE name = $name;
            SELECT fact(10), dur_of('work'), dur_of('none')"""), [(3628800, 4000000, None)])

    def test_a_table_function_in_joins(self):
        self.assertEqual(self.ask("""
            CREATE PERFETTO FUNCTION upto(n LONG) RETURNS TABLE(square LONG, i LONG) AS
            WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < $n)
            SELECT i, i * i AS square FROM c;
            SELECT a.i, b.square FROM upto(a.i) b, upto(2) a ORDER BY 1, 2"""), [
            (1, 1), (2, 1), (2, 4)])

    def test_faults(self):
        define = "CREATE PERFETTO FUNCTION f(x LONG) RETURNS "
        self.assertIn("1:59: $y is no parameter of f", self.error(define + "LONG AS SELECT $y"))
        self.assertIn("one column", self.error(define + "LONG AS SELECT 1, 2"))
        self.assertIn("more than one row",
                      self.error(define + "LONG AS VALUES (1), (2); SELECT f(1)"))
        self.assertIn("nest more than 100 deep",
                      self.error(define + "LONG AS SELECT f($x); SELECT f(1)"))
        self.assertIn("nest more than 100 deep",
                      self.error(define + "TABLE(y LONG) AS SELECT y FROM f($x);"
                                 "SELECT * FROM f(1)"))
        self.assertIn("lacks argument 1",
                      self.error(define + "TABLE(y LONG) AS SELECT 1 y; SELECT * FROM f"))


class Macros(SqlCase):
    def test_arguments_are_tokens(self):
        self.assertEqual(self.ask("""
            CREATE PERFETTO MACRO minus(x Expr) RETURNS Expr AS -$x;
            CREATE PERFETTO MACRO pick(t TableOrSubquery, c ColumnName) RETURNS TableOrSubquery
            AS (SELECT minus!($c) AS v, '$c' AS text FROM $t);
            SELECT v, text, minus!(-1), minus !(max(1, 2)), 1 != (2), cast_int!(minus!(2.5))
            FROM pick!((SELECT 3 AS n, 4 AS m), n)"""), [(-3, "$c", 1, -2, 1, -2)])

    def test_faults(self):
        define = "CREATE PERFETTO MACRO m(x Expr) RETURNS Expr AS "
        self.assertIn("takes 1 argument, not 2", self.error(define + "$x; SELECT m!(1, 2)"))
        self.assertIn("never closed", self.error(define + "$x; SELECT m!((1)"))
        self.assertIn("nest more than", self.error(define + "m!($x); SELECT m!(1)"))
        self.assertIn("more than 1000000 tokens", self.error(define + "m!($x $x); SELECT m!(1)"))
        self.assertIn("did you mean cast_int?", self.error("SELECT cast_itn!(1)"))


class Modules(SqlCase):
    def test_including_twice_by_prefix_and_through_another(self):
        self.assertEqual(self.ask("INCLUDE PERFETTO MODULE android.binder;"
                                  "include perfetto module android.*;"
                                  "SELECT tid FROM thread_slice"), [(7,)])

    def test_advice(self):
        self.assertIn("did you mean android.binder?",
                      self.error("INCLUDE PERFETTO MODULE android.bindre"))
        self.assertIn("it needs INCLUDE PERFETTO MODULE android.startup.startups",
                      self.error("SELECT * FROM android_startups"))


class Errors(SqlCase):
    def test_line_and_caret_in_a_later_statement(self):
        self.assertEqual(self.error("SELECT 1;\nSELECT 'é',\tnmae\nFROM slice"),
                         "query:2:13: no such column: nmae; did you mean name?\n"
                         "  SELECT 'é', nmae\n"
                         "              ^\n")

    def test_places_that_sqlite_does_not_give(self):
        self.assertIn("query:1:15: no such table: slcie; did you mean slice?",
                      self.error("SELECT * FROM slcie"))
        self.assertIn("query:1:14: incomplete input", self.error("SELECT * FROM"))
        self.assertIn("query:1:11: the piece must", self.error("SELECT 1, STR_SPLIT('a', ',', -1)"))
        self.assertIn("query:1:24: expected AS", self.error("CREATE PERFETTO VIEW v SELECT 1"))

    def test_inside_a_macro(self):
        self.assertEqual(self.error("CREATE PERFETTO MACRO m(x Expr) RETURNS Expr AS\n"
                                    "$x + oops;\nSELECT m!(1)"),
                         "query:2:6: no such column: oops\n  $x + oops;\n       ^\n"
                         "in the macro called at query:3:8\n")
        self.assertIn("query:1:18: no such column", self.error("SELECT cast_int!(oops)"))

    def test_inside_a_function_of_another_file(self):
        self.write("lib.sql", "\nCREATE PERFETTO FUNCTION f(x LONG) RETURNS STRING AS\n"
                              "SELECT str_split('a', ',', $x);")
        done = self.lagmap("query", self.write("trace", TRACE), "-f", "lib.sql", " SELECT f(-1)",
                           status=2)
        self.assertRegex(done.stderr, r"(?s)lib.sql:3:8: the piece.*statement at query:1:2\n$")

    def test_a_long_line_is_shown_around_the_place(self):
        _, line, caret = self.error("SELECT " + "1, " * 200 + "oops" + ", 1" * 200).splitlines()
        self.assertLess(len(line), 160)
        self.assertEqual(line[caret.index("^"):][:4], "oops")

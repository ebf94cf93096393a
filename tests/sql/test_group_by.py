"""Aggregates worked out beside SQLite, against SQLite's own over the same rows."""
import json
import random
import sqlite3

from support.case import Case
from support.systrace import Systrace, Thread

TRACE = Systrace().slice(1, 4, Thread("app", 7, 7), "work")
ROWS = """
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
    SELECT i, nullif('k' || (i * 7 % 11), 'k3') AS word, nullif(i % 13, 5) AS small,
           iif(i % 13 = 2, NULL, i * i % 1009 - 500) AS x, i / 8.0 AS real,
           9000000000000000000 + i AS huge FROM n"""
TABLES = f"CREATE PERFETTO TABLE t AS {ROWS}; CREATE TABLE plain AS SELECT * FROM t;"
FAST = [
    "SELECT word, count(*), sum(x) FROM @ GROUP BY word ORDER BY 3 DESC LIMIT 4",
    "SELECT small, count(x), min(x), MAX( x ), avg(x), count(word) n FROM @ GROUP BY 1",
    "SELECT round(sum(x) / 1e3, 1) AS x, 'a' FROM @ GROUP BY small HAVING count(*) > 76",
    "SELECT word FROM @ GROUP BY word HAVING count(*) < '5' ORDER BY max(i) DESC",
    "SELECT DISTINCT count(*) FROM @ GROUP BY small ORDER BY 1",
    "SELECT word, sum(i) AS x FROM @ WHERE i != 7 AND word GLOB 'k*' GROUP BY word ORDER BY x",
    "SELECT word, sum(real), min(word), total(x), avg(real) FROM @ GROUP BY word",
    "SELECT word, count(*), count(DISTINCT small) FROM @ GROUP BY word, small % 2",
    "SELECT word, count(*) FROM @ WHERE x > 0 AND (small = 1 OR small > 7) GROUP BY word",
    "SELECT count(*), sum(x), avg(x), total(x), max(x) FROM @ WHERE i < 0",
    "SELECT DISTINCT upper(word), small > 3 FROM @",
    "SELECT o.value, sum(s.x) FROM @ s LEFT JOIN json_each('[1,1,2]') o ON o.value = s.small "
    "GROUP BY 1",
    "WITH g AS (SELECT small, sum(x) FROM @ GROUP BY 1) SELECT * FROM g WHERE small > 2",
    "CREATE PERFETTO TABLE g AS SELECT small, count(*) FROM @ GROUP BY 1; SELECT * FROM g",
]
AS_WRITTEN = [
    "SELECT word, i, max(x) FROM @ GROUP BY word",
    "SELECT word, max(small) FROM @",
    'SELECT word, "i", max(x) FROM @ GROUP BY word',
    "SELECT word, sum(i) AS x FROM @ GROUP BY word HAVING x < 0",
    "SELECT word, count(*), sum(1), length(group_concat(word)) FROM @ GROUP BY word",
    "SELECT word, count(*) OVER () FROM @ GROUP BY word",
    "SELECT o.value, count(*) FROM json_each('[1,5]') o LEFT JOIN @ ON o.value = small GROUP BY 1",
    "SELECT count(*) BETWEEN 300 AND 700 FROM @ WHERE random() > 0",
    "SELECT count(*) FROM @ WHERE small BETWEEN 0 AND small = 1",
    "SELECT count(*) FROM @ WHERE small = 1 AND x > 0 OR small = 2",
    "SELECT i, count(*) FROM @ GROUP BY i",
    "SELECT *, max(i) FROM @ GROUP BY word",
]
WAS_FAST = "SELECT count(*) AS n FROM pragma_module_list WHERE name GLOB '(groups *'"


class GroupBy(Case):
    def ask(self, sql, status=0):
        return self.lagmap("query", self.write("trace", TRACE), TABLES + sql, "--format", "json",
                           status=status)

    def test_rows_and_names_are_sqlites(self):
        for sql in FAST + AS_WRITTEN:
            with self.subTest(sql):
                self.assertEqual(self.ask(sql.replace("@", "t")).stdout,
                                 self.ask(sql.replace("@", "plain")).stdout)

    def test_the_plain_forms_take_the_shortcut(self):
        for sql in FAST:
            self.assertEqual(self.rows(TRACE, f"{TABLES} {sql.replace('@', 't')}; {WAS_FAST}"),
                             [(1,)], sql)

    def test_an_overflow_is_still_an_error(self):
        self.assertIn("overflow", self.ask("SELECT sum(huge) FROM t GROUP BY word", 2).stderr)

    def test_names_that_mislead(self):
        rows = "SELECT small AS k, x + 1 AS v FROM t"
        for table, sql in [
                (rows, "SELECT *, max(v) FROM @ GROUP BY k"),
                (rows, "SELECT @.*, max(v) FROM @ GROUP BY k"),
                ("SELECT small, x AS [1] FROM t", "SELECT small, sum(1) FROM @ GROUP BY small"),
                ("SELECT small, x AS [NULL] FROM t", "SELECT count(NULL) FROM @ GROUP BY small"),
                ("SELECT small, x AS ['a'] FROM t", "SELECT max('a') FROM @ GROUP BY small"),
                ("SELECT small AS [2] FROM t", "SELECT count(*), 'a' FROM @ GROUP BY 2"),
                ("SELECT x AS _row_count FROM t", "SELECT count(*) FROM @"),
                (rows, "CREATE TABLE [(groups 0)](k); SELECT k, sum(v) FROM @ GROUP BY k"),
                (rows, "WITH @ AS (SELECT 1) SELECT count(*) FROM @"),
                (rows, "WITH u AS (SELECT 1 UNION SELECT 2) SELECT (SELECT count(*) FROM u) "
                       "FROM @ AS u"),
                (rows, "SELECT (SELECT count(*) FROM @) AS n FROM @ AS other"),
                (rows, "SELECT (SELECT count(*) FROM @) ISNULL, (SELECT count(*) FROM @ LIMIT 0)"),
                (rows, "SELECT count(*) NOTNULL FROM @"),
                (rows, "CREATE PERFETTO FUNCTION sum(x LONG) RETURNS LONG AS SELECT 7;"
                       "SELECT k, sum(v) FROM @ GROUP BY k")]:
            with self.subTest(sql):
                ours, plain = (self.ask(f"CREATE {kind} w AS {table}; {sql.replace('@', 'w')}")
                               for kind in ("PERFETTO TABLE", "TABLE"))
                self.assertEqual(ours.stdout, plain.stdout)

    def test_random_statements_against_plain_sqlite(self):
        rng = random.Random(1)
        pools = {"word": ["'a'", "'A'", "''", "'1'", "'01'", "NULL"],
                 "small": ["0", "1", "-1", "NULL"], "x": ["5", "-7", "1 << 40", "NULL"],
                 "low": ["-9223372036854775807 - 1", "0", "NULL"],
                 "real": ["0.0", "-0.0", "1.5", "-9e999", "NULL"],
                 "mixed": ["1", "1.0", "'1'", "x'31'", "NULL"], "none": ["NULL"]}
        source = "SELECT " + ", ".join(f"column{i + 1} AS {name}" for i, name in enumerate(pools))
        source += " FROM (VALUES " + ", ".join(
            f"({', '.join(rng.choice(pool) for pool in pools.values())})" for _ in range(600)) + ")"
        other = "SELECT column1 AS small, column2 AS tag FROM (VALUES (0, 7), (0, 8), (1, NULL))"
        plain = sqlite3.connect(":memory:")
        self.addCleanup(plain.close)
        plain.executescript(f"CREATE TABLE r AS {source}; CREATE TABLE o AS {other}")

        def aggregate():
            return rng.choice(["count(*)", f"count(r.{rng.choice(list(pools))})", *(
                f"{call}({rng.choice(['r.small', 'x', 'none', 'real'])})"
                for call in ("sum", "min", "max", "avg", "total")), "min(low)", "max(word)"])

        def condition():
            return rng.choice([
                f"{rng.choice(['r.small', 'x', 'real'])} {rng.choice(['=', '<>', '<', '>='])} "
                + rng.choice(["0", "-1", "1.5", "1e3 * 2", "1 << 3", "1 = 0"]), "word = 'a'",
                "word GLOB '[aA]'", "word < 'a'", "x IS NULL", "low IS NOT NULL", "NOT x = 5",
                "word = 'a' COLLATE NOCASE", "r.small IN (0, 1)", "x = 5 OR x = -7"])

        queries = []
        for _ in range(150):
            key = rng.choice(["word", "r.small", "x", "low", "none"])
            queries.append(
                f"SELECT {key} AS a, {aggregate()} {rng.choice(['', '* 2', '> 1'])} AS "
                f"{rng.choice(['b', 'x', 'small'])}, {aggregate()} AS c FROM "
                + rng.choice(["r", "r JOIN o USING (small)", "r LEFT JOIN o ON o.small < r.small",
                              "o LEFT JOIN r ON o.small = r.x", "o, r"])
                + f" WHERE {' AND '.join(condition() for _ in range(rng.randrange(1, 3)))}"
                + f" GROUP BY {key} "
                + rng.choice(["", "", f"HAVING {aggregate()} > 0", "HAVING c < '1'",
                              "HAVING x IS NOT NULL" * (key == "x"), "COLLATE BINARY"])
                + rng.choice([" ORDER BY 1", " ORDER BY c DESC, a LIMIT 2",
                              f" ORDER BY {aggregate()}, a COLLATE NOCASE, 1"]))
        script = f"CREATE PERFETTO TABLE r AS {source}; CREATE PERFETTO TABLE o AS {other};"
        script += "CREATE TABLE answers(n, a, b, c);" + "".join(
            f"CREATE OR REPLACE PERFETTO TABLE g AS SELECT * FROM ({sql});"
            f"INSERT INTO answers SELECT {n}, * FROM g;" for n, sql in enumerate(queries))
        ours = self.rows(TRACE, script + "SELECT * FROM answers")
        for n, sql in enumerate(queries):
            self.assertEqual([row[1:] for row in ours if row[0] == n],
                             plain.execute(sql).fetchall(), sql)
        self.assertGreater(self.rows(TRACE, script + WAS_FAST)[0][0], 60)

    def test_whole_tables_are_counted(self):
        done = self.ask("SELECT (SELECT count(*) FROM t) AS t, (SELECT count(1) n FROM slice) s, "
                        "(SELECT COUNT(*) FROM counter)")
        self.assertEqual(json.loads(done.stdout),
                         [{"t": 1000, "s": 1, "(SELECT COUNT(*) FROM counter)": 0}])

    def test_a_table_of_sqlites_hides_ours(self):
        for kind in "TABLE", "TEMP TABLE":
            for end in "", "GROUP BY word":
                done = self.ask(f"SELECT * FROM t; CREATE {kind} u AS SELECT 'only' AS word;"
                                f"ALTER TABLE u RENAME TO T; SELECT count(*) AS n FROM t {end}")
                self.assertEqual(json.loads(done.stdout), [{"n": 1}])

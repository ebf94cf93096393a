"""Aggregates worked out beside SQLite, against SQLite's own over the same rows."""
import json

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
]
AS_WRITTEN = [
    "SELECT word, i, max(x) FROM @ GROUP BY word",
    'SELECT word, "i", max(x) FROM @ GROUP BY word',
    "SELECT word, sum(i) AS x FROM @ GROUP BY word HAVING x < 0",
    "SELECT word, count(*), sum(1), length(group_concat(word)) FROM @ GROUP BY word",
    "SELECT word, sum(real), min(word) FROM @ GROUP BY word",
    "SELECT word, count(*) OVER () FROM @ GROUP BY word",
    "SELECT word, count(*) FROM @ GROUP BY word, small",
    "SELECT word, count(*) FROM @ WHERE x > 0 GROUP BY word",
    "SELECT i, count(*) FROM @ GROUP BY i",
    "SELECT *, max(i) FROM @ GROUP BY word",
]
WAS_FAST = "SELECT count(*) AS n FROM pragma_module_list WHERE name GLOB '_groups_*'"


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

    def test_a_table_of_sqlites_hides_ours(self):
        done = self.ask("CREATE TABLE u AS SELECT 'only' AS word; ALTER TABLE u RENAME TO t;"
                        "SELECT word, count(*) AS n FROM t GROUP BY word")
        self.assertEqual(json.loads(done.stdout), [{"word": "only", "n": 1}])

"""A condition in the ON clause of a LEFT JOIN drops no row of the tables on its left."""
import random
import sqlite3

from support.case import Case
from support.systrace import Systrace, Thread

TRACE = Systrace().slice(1, 4, Thread("app", 7, 7), "work")
SETUP = """
    CREATE @ t AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 11)
    SELECT i * 10 AS ts, nullif(i * 7 % 5 * 10, 20) - 1 AS dur, i % 3 AS k,
           nullif(char(97 + i % 4), 'c') AS name FROM n;
    CREATE VIEW v AS SELECT ts, dur, k, name, ts + dur AS ts_end, name GLOB 'a' AS is_a FROM t;"""
CONDITIONS = [
    "{0}.name GLOB 'a*'", "{0}.name LIKE {1}.name", "glob('a', {0}.name)", "{0}.dur != 9",
    "9 <> {0}.dur", "{0}.dur IS NOT NULL", "{0}.name NOT NULL", "{0}.name NOTNULL", "{0}.is_a",
    "{0}.dur IS DISTINCT FROM NULL", "{0}.ts + {0}.dur > 50", "{0}.ts_end < {1}.ts + 20",
    "{0}.ts BETWEEN {1}.ts AND {1}.ts + {1}.dur", "{0}.k NOT BETWEEN 1 AND 1", "{0}.k = {1}.k",
    "CASE WHEN {0}.k > 0 AND {1}.k != 2 THEN 1 END != 0",
    "EXISTS (SELECT 1 FROM t x LEFT JOIN t y ON x.k != 1 AND y.k = 9 WHERE x.ts = {0}.ts)"]
FORMS = ["{}", "{} AND {}", "({} AND {})", "likely({} AND {})", "{} AND {} OR {} AND {}",
         "NOT ({} OR {})"]


class OuterJoins(Case):
    def test_random_joins_against_plain_sqlite(self):
        rng = random.Random(1)

        def condition(labels):
            return rng.choice(FORMS).format(*(
                rng.choice(CONDITIONS).format(*rng.choices(labels, k=2)) for _ in range(4)))

        joins = ["LEFT JOIN", "LEFT OUTER JOIN", "LEFT JOIN", "JOIN", "RIGHT JOIN", "FULL JOIN"]
        queries = [f"SELECT count(*) AS n, sum(a.ts) AS x, sum(b.ts) AS y, sum(c.ts) AS z FROM v a "
                   f"{rng.choice(joins)} v b ON {condition('ab')} "
                   f"{rng.choice(joins)} v AS c ON {condition('abc')}" for _ in range(200)]
        plain = sqlite3.connect(":memory:")
        self.addCleanup(plain.close)
        plain.executescript(SETUP.replace("@", "TABLE"))
        script = SETUP.replace("@", "PERFETTO TABLE") + "CREATE TABLE answers(n, x, y, z);"
        script += "".join(f"INSERT INTO answers {sql};" for sql in queries)
        ours = self.rows(TRACE, script + "SELECT * FROM answers")
        self.assertEqual(list(zip(queries, ours)),
                         [(sql, plain.execute(sql).fetchone()) for sql in queries])

    def test_in_a_view_and_in_a_function(self):
        body = "SELECT count(*) AS n FROM v a LEFT JOIN (SELECT 1) ON name GLOB 'a' AND dur != 9"
        for script in (f"CREATE VIEW w AS {body}; SELECT * FROM w",
                       f"CREATE PERFETTO VIEW w AS {body}; SELECT * FROM w",
                       f"CREATE PERFETTO FUNCTION f() RETURNS LONG AS {body}; SELECT f()",
                       f"CREATE PERFETTO FUNCTION f() RETURNS TABLE(n LONG) AS {body};"
                       "SELECT * FROM f()"):
            self.assertEqual(self.rows(TRACE, SETUP.replace("@", "PERFETTO TABLE") + script),
                             [(12,)], script)

"""Overlap and containment joins, against an SQLite that has none of our indexes and hints."""
import json
import random
import sqlite3

from support.case import Case
from support.systrace import Systrace, Thread

TRACE = Systrace().slice(1, 4, Thread("app", 7, 7), "work")
TOP = 2 ** 63 - 1
CONDITIONS = [
    "b.ts < a.ts + a.dur AND b.ts + b.dur > a.ts",
    "a.ts + a.dur >= b.ts AND a.ts <= (b.dur + b.ts)",
    "b.ts >= a.ts AND b.ts + b.dur <= a.ts + a.dur",
    "(b.ts <= a.ts) AND (b.ts + b.dur >= a.ts + a.dur)",
    "a.ts BETWEEN b.ts AND b.ts + b.dur",
    "b.ts + b.dur BETWEEN a.ts - 3 AND a.ts + 2.5",
    "b.ts < a.ts_end AND b.ts_end > a.ts",
    "b.ts + b.dur = a.ts",
]
ODD_CONDITIONS = [
    "b.ts + a.dur > a.ts AND a.ts + b.dur > b.ts",
    "NOT (b.ts + b.dur > a.ts AND b.k = 1) AND b.ts > a.ts - 20",
    "(b.dur = -1 OR b.ts + b.dur > a.ts) AND b.ts < a.ts",
    "b.ts + b.dur > CAST(a.ts AS TEXT) OR b.ts + b.dur < '5' AND b.id = a.id",
    "b.ts + b.dur < '' || a.ts AND b.id < 9",
    "b.k BETWEEN 0 AND b.ts + b.dur > a.ts AND b.id < 50",
    "b.ts + b.dur << 1 > a.ts AND b.ts + b.dur * 2 < a.ts",
    "b.ts + b.dur > a.ts = 0 AND b.ts + b.dur NOT BETWEEN 0 AND a.ts - 9",
]
VIEWS = ["SELECT * FROM t", "SELECT id, k, dur AS ts, ts AS dur, ts_end FROM t WHERE k != 2",
         "SELECT id, k, ts, iif(dur = -1, 900, dur) AS dur, ts_end FROM t",
         "SELECT id, k, ts, dur, ts + dur AS ts_end FROM t WHERE ts + dur > 9",
         "SELECT id, k, ts + 1 AS ts, dur, ts + dur AS ts_end FROM t",
         "SELECT id, k, ts, dur, ts + k ts_end FROM t",
         "SELECT x.id, x.k, x.ts, y.dur, y.ts_end FROM t x LEFT JOIN t y ON y.id = x.id + 1"]


def spans(rng, count, kind):
    rows = [[rng.choice([0, 0, 0, 1, 2, None]), rng.randrange(-5, 3 * count),
             rng.choice([-1, 0, 0, 1, 3, 8, 20, rng.randrange(count), None])] for _ in range(count)]
    if kind != "shuffled":
        rows.sort(key=lambda row: row[1])
    for row in rng.sample(rows, 4):
        if kind == "huge":
            row[1:] = rng.choice([(TOP - 1, 5), (-TOP, -1), (TOP, 0), (-TOP, -9), (9, TOP)])
        elif kind == "shuffled":
            row[1] = None
    for row in rows if kind == "real" else ():
        row[2] = row[2] if row[2] is None else row[2] / 2
    return ("SELECT key AS id, value ->> 0 AS k, value ->> 1 AS ts, value ->> 2 AS dur, "
            f"max(-{TOP}, min({TOP}, CAST((value ->> 1) + (value ->> 2) AS INT))) AS ts_end "
            f"FROM json_each('{json.dumps(rows)}')")


class Intervals(Case):
    def test_random_joins_against_plain_sqlite(self):
        rng = random.Random(1)
        for kind in "sorted", "shuffled", "huge", "real":
            source = spans(rng, 240, kind)
            views = "".join(f"CREATE @ VIEW v{i} AS {view};" for i, view in enumerate(VIEWS))
            plain = sqlite3.connect(":memory:")
            self.addCleanup(plain.close)
            plain.executescript(f"CREATE TABLE t AS {source}; {views.replace('@', '')}")
            queries = []
            for condition in CONDITIONS * 3 + ODD_CONDITIONS:
                table = rng.choice(["t", f"v{rng.randrange(len(VIEWS))}"])
                condition += rng.choice(["", " AND a.k = b.k", " AND b.k = 0 AND b.dur > 0"])
                queries.append(rng.choice([
                    f"SELECT total(a.id * 999 + b.id + 1) FROM t a {join} {table} b ON {condition}"
                    for join in ("JOIN", "CROSS JOIN", "LEFT JOIN")] + [
                    f"SELECT total(a.id * (SELECT b.id FROM {table} b WHERE {condition} "
                    "ORDER BY b.id DESC LIMIT 1)) FROM t a"]))
            ours = self.rows(TRACE, f"CREATE PERFETTO TABLE t AS {source};"
                             + views.replace("@", "PERFETTO") + " UNION ALL ".join(queries))
            for query, row in zip(queries, ours, strict=True):
                self.assertEqual(row, plain.execute(query).fetchone(), f"{kind}: {query}")

    def test_the_work_follows_the_answer(self):
        """Nested loops would take 10,000 steps for each row."""
        setup = """
            CREATE PERFETTO TABLE t AS
            WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2999)
            SELECT i * 7919 % 3000 * 10 AS ts, 15 AS dur, i * 7919 % 3000 * 10 + 15 AS ts_end
            FROM n;
            CREATE PERFETTO VIEW v AS SELECT * FROM t WHERE dur > 0;"""
        steps = "(SELECT max(nstep) FROM sqlite_stmt)"
        for condition in CONDITIONS:
            join = f"SELECT count(*) FROM v a CROSS JOIN v b ON {condition}"
            for sql in f"CREATE PERFETTO FUNCTION f() RETURNS LONG AS {join}", (
                    f"CREATE PERFETTO VIEW j AS {join};"
                    "CREATE PERFETTO FUNCTION f() RETURNS LONG AS SELECT * FROM j"):
                (_, taken), = self.rows(TRACE, f"{setup} {sql}; SELECT f(), {steps}")
                self.assertTrue(3000 < taken < 3000 * 150, f"{taken}: {sql}")

    def test_an_end_that_a_view_computes(self):
        body = "SELECT ts, dur, ts + dur AS e FROM t"
        join = "SELECT count(*) FROM t a CROSS JOIN {} b ON b.ts < a.ts + 5 AND b.e > a.ts"
        setup = f"""
            CREATE PERFETTO TABLE t AS
            WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
            SELECT i * 10 AS ts, 15 AS dur FROM n; CREATE VIEW v AS {body};
            CREATE PERFETTO FUNCTION f() RETURNS LONG AS """
        for sql in f"WITH w AS ({body}) " + join.format("w"), join.format(f"({body})"), (
                join.format("v")):
            (count, steps), = self.rows(
                TRACE, f"{setup} {sql}; SELECT f(), (SELECT max(nstep) FROM sqlite_stmt)")
            self.assertEqual(count, 1999)
            self.assertLess(steps, 150_000)
        for other in ("SELECT ts, dur, ts + 25 AS e FROM t",
                      "SELECT ts, 0 AS dur, ts + dur + 10 AS e FROM t",
                      "SELECT *, ts + dur AS e FROM (SELECT *, ts + 25 AS e FROM t)"):
            self.assertEqual(self.rows(TRACE, f"{setup} {join.format('v')}; DROP VIEW v;"
                                       f"CREATE VIEW v AS {other}; SELECT f()"), [(2997,)])

    def test_names_and_errors_are_as_written(self):
        inner = "(SELECT count(*) FROM slice b WHERE b.ts + b.dur > a.ts)"
        sql = f"SELECT {inner}, {inner} + 1, {inner} n, {inner} AS m FROM slice a"
        trace = self.write("trace", TRACE)
        for script in sql, f"CREATE PERFETTO VIEW v AS {sql}; SELECT * FROM v":
            done = self.lagmap("query", trace, script, "--format", "json")
            self.assertEqual(json.loads(done.stdout),
                             [{inner: 1, f"{inner} + 1": 2, "n": 1, "m": 1}])
        done = self.lagmap("query", trace, "SELECT 1 FROM slice s WHERE s.ts + s.dru > 5", status=2)
        self.assertIn("1:36: no such column: s.dru; did you mean s.dur?", done.stderr)

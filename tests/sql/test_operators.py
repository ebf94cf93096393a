"""The interval macros, against the same thing worked out moment by moment."""
import itertools
import random
from collections import Counter

from support.case import Case
from support.systrace import Systrace, Thread

TRACE = Systrace().slice(0, 0.001, Thread("app", 7, 7), "work")
END = 1000
INCLUDE = "INCLUDE PERFETTO MODULE intervals.*; INCLUDE PERFETTO MODULE counters.intervals;"


def spans(rng, count):
    return [(n, rng.randrange(60), rng.choice([0, 0, 1, 2, 5, 20]), rng.choice(["x", "y", 1, None]))
            for n in range(count)]


def table(name, rows, columns="id, ts, dur, k"):
    values = ", ".join(str(row).replace("None", "NULL") for row in rows)
    return (f"CREATE PERFETTO TABLE {name} AS "
            f"WITH t({columns}) AS (VALUES {values}) SELECT * FROM t;")


def runs(moments):
    """(ts, dur) of each run of consecutive numbers."""
    groups = itertools.groupby(enumerate(sorted(moments)), lambda pair: pair[1] - pair[0])
    return [(run[0][1], len(run)) for run in (list(group) for _, group in groups)]


class Operators(Case):
    def setUp(self):
        super().setUp()
        rng = random.Random(5)
        self.a, self.b, self.c = (spans(rng, 40) for _ in range(3))
        self.tables = INCLUDE + table("a", self.a) + table("b", self.b) + table("c", self.c)

    def check(self, sql, expected):
        self.assertTrue(expected)
        self.assertEqual(Counter(self.rows(TRACE, self.tables + sql)), Counter(expected))

    def failure(self, sql):
        return self.lagmap("query", self.write("t", TRACE), self.tables + sql, status=2).stderr

    def test_intersections_of_three_tables(self):
        for keys in "", "k":
            expected = []
            for rows in itertools.product(self.a, self.b, self.c):
                start = max(ts for _, ts, _, _ in rows)
                if keys and len({row[3] for row in rows}) > 1:
                    continue
                if all(start < ts + dur or start == ts for _, ts, dur, _ in rows):
                    dur = min(ts + dur for _, ts, dur, _ in rows) - start
                    expected.append((start, dur, *(row[0] for row in rows),
                                     *rows[0][3:3 + len(keys)]))
            self.check(f"SELECT * FROM _interval_intersect!((a, b, (SELECT * FROM c)), ({keys}))",
                       expected)

    def test_an_unfinished_interval_reaches_the_end_and_a_null_one_is_left_out(self):
        self.check(table("t", [(1, 900, -1, 0), (2, None, 5, 0), (3, 950, None, 0)]) +
                   "SELECT * FROM _interval_intersect_single!(0, 5000, t)", [(1, 900, END - 900)])

    def test_an_unfinished_interval_that_begins_before_0_reaches_the_end_too(self):
        self.check(table("t", [(1, -300, -1, 0)]) +
                   "SELECT * FROM _interval_intersect_single!(0, 5000, t)", [(1, 0, END)])

    def test_a_macro_may_depend_on_the_outer_row(self):
        self.check("""SELECT id, (SELECT count(*) FROM _interval_intersect_single!(x, 1, b))
                      FROM (SELECT id, ts AS x FROM a)""",
                   [(n, sum(ts <= x < ts + dur or ts == x for _, ts, dur, _ in self.b))
                    for n, x, _, _ in self.a])

    def test_counts_of_overlaps(self):
        self.check("SELECT * FROM intervals_overlap_count_by_group!(a, ts, dur, k)", {
            (at, sum(k == key and ts <= at < ts + dur for _, ts, dur, k in self.a), key)
            for _, start, length, key in self.a for at in (start, start + length)})

    def test_self_intersection(self):
        edges = sorted({at for _, ts, dur, _ in self.a for at in (ts, ts + dur)})
        self.check("SELECT * FROM interval_self_intersect!(a)", [
            (at, following - at, number, n, at == ts + dur)
            for number, (at, following) in enumerate(zip(edges, edges[1:] + edges[-1:]), 1)
            for n, ts, dur, _ in self.a if ts <= at <= ts + dur])

    def test_merging_and_gaps(self):
        lasting = [row for row in self.a if row[2]]
        covered = {key: {at for _, ts, dur, k in lasting if k == key for at in range(ts, ts + dur)}
                   for _, _, _, key in lasting}
        source = "(SELECT * FROM a WHERE dur)"
        self.check(f"SELECT * FROM interval_merge_overlapping_partitioned!({source}, (k))",
                   [(*run, key) for key in covered for run in runs(covered[key])])
        self.check(f"SELECT * FROM _intervals_fill_gaps!((k), (id), {source})",
                   [(ts, dur, k, n) for n, ts, dur, k in lasting] +
                   [(*run, key, None) for key in covered
                    for run in runs({*range(END)} - covered[key])])
        self.check(table("t", [(0, 2), (4, 1), (8, 1)], "ts, dur") +
                   "SELECT * FROM interval_merge_overlapping!(t, 2)", [(0, 5), (8, 1)])

    def test_starts_paired_with_ends(self):
        ends = [row[1] for row in self.b]
        self.check("SELECT * FROM _interval_create!(a, b)", [
            (ts, min(end for end in ends if end > ts) - ts)
            for _, ts, _, _ in self.a if ts < max(ends)])

    def test_flattening(self):
        self.check(table("r", [(9, 0, 10, 1), (8, 20, 5, 1)]) +
                   table("t", [(2, 1, 0, 4, 1), (1, None, 0, 4, 1), (3, None, 8, 14, 1)],
                         "id, parent_id, ts, dur, k") + """SELECT * FROM _intervals_flatten!(
                       _intervals_merge_root_and_children_by_intersection!(r, t, k))""",
                   [(9, 2, 0, 4), (9, 9, 4, 4), (9, 3, 8, 2), (8, 3, 20, 2), (8, 8, 22, 3)])

    def test_counter_intervals_shorten_runs(self):
        rows = [(n, 10 * n, 4, value) for n, value in enumerate([1, 1, 1, 1, 1, 3, 3, 3])]
        self.check(table("t", rows[::-1] + [(9, 5, 6, 2.5)], "id, ts, track_id, value") +
                   "SELECT * FROM counter_leading_intervals!(t)", [
                       (0, 0, 10, 4, 1, 1, None), (1, 10, 30, 4, 1, 1, 0), (4, 40, 10, 4, 1, 3, 0),
                       (5, 50, 10, 4, 3, 3, 2), (6, 60, END - 60, 4, 3, None, 0),
                       (9, 5, END - 5, 6, 2.5, None, None)])

    def test_bad_input_is_explained(self):
        for call, cause in {
            "_interval_intersect!((a, (SELECT 1 id, 5 ts, -7 dur)), ())": "ts 5 has a dur of -7",
            "_interval_intersect!((a, (SELECT 1 id, 5 ts, 9e99 dur)), ())": "too long",
            "_interval_intersect!((a, (SELECT 1 id, 'x' ts, 1 dur)), ())": "must be numbers",
            "_interval_intersect!((a, b), k)": "expected a list in parentheses",
            "_interval_intersect!((a, b), (utid))": "no such column: utid",
            f"_interval_intersect!(({'a, ' * 14}b), ())": "at most 14 items",
            "_operator('merge', 0, 1, 2)": "no such operator of 2 tables",
        }.items():
            self.assertIn(cause, self.failure("SELECT * FROM " + call))

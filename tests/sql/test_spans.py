"""SPAN_JOIN and its kin, against a count of every moment."""
import random

from support.case import Case
from support.systrace import Systrace, Thread

TRACE = Systrace().slice(1, 1, Thread("app", 7, 7), "work")
END = 40


def table(name, rows):
    """Rows are (ts, dur, partition, label)."""
    values = "".join(f"INSERT INTO {name} VALUES {row};".replace("None", "NULL") for row in rows)
    return f"CREATE TABLE {name}(ts, dur, {name}_part, {name}_label); {values}"


def sides(a, b, kind="SPAN_JOIN", partitioned=(False, False)):
    script = table("a", a) + table("b", b)
    for name, is_partitioned in zip("ab", partitioned):
        part = f"{name}_part AS part," if is_partitioned else ""
        script += f"CREATE VIEW {name}_in AS SELECT ts, dur, {part} {name}_label FROM {name};"
    a_by, b_by = ("PARTITIONED part" if each else "" for each in partitioned)
    return script + f"CREATE VIRTUAL TABLE j USING {kind}(a_in {a_by}, b_in {b_by});"


def random_spans(rng, partitions):
    """They nest, cross, abut and repeat, and some have no length."""
    places = [(rng.randrange(-END, END - 20, 5), rng.choice([0, 3, 5, 10, 20]), partition)
              for partition in partitions for _ in range(rng.randint(1, 6))]
    rng.shuffle(places)
    return [(*place, label) for label, place in enumerate(places)]


def moments(span):
    """Time counts in halves, so that a span of no length has a moment of its own."""
    return range(2 * span[0], 2 * span[0] + max(2 * span[1], 1))


def uncovered(span, others):
    """As (ts, dur). A span of no length among the others cuts a piece in two."""
    taken = {now for other in others for now in moments(other)}
    pieces = []
    for now in set(moments(span)) - taken:
        if now == moments(span)[0] or now - 1 in taken:
            end = next(later for later in range(now, 999)
                       if later in taken or later not in moments(span))
            if end // 2 > now // 2 or not span[1]:
                pieces.append((now // 2, end // 2 - now // 2))
    return pieces


def by_moments(a, b, kind, partitioned):
    partitions = {span[2] for spans, has in zip((a, b), partitioned) if has for span in spans}
    rows = []
    for partition in partitions if any(partitioned) else [None]:
        part = (partition,) * any(partitioned)
        left, right = ([span for span in spans if span[2] == partition or not has]
                       for spans, has in zip((a, b), partitioned))
        for x in left:
            for y in right:
                if both := sorted(set(moments(x)) & set(moments(y))):
                    rows.append((both[0] // 2, len(both) // 2, *part, x[3], y[3]))
            if kind != "SPAN_JOIN":
                rows += [(*piece, *part, x[3], None) for piece in uncovered(x, right)]
        for y in right if kind == "SPAN_OUTER_JOIN" else []:
            rows += [(*piece, *part, None, y[3]) for piece in uncovered(y, left)]
    return rows


class SpanJoins(Case):
    def joined(self, *args, **kwargs):
        return self.rows(TRACE, sides(*args, **kwargs) + "SELECT * FROM j")

    def test_every_kind_and_partitioning(self):
        rng = random.Random(1)
        for kind in "SPAN_JOIN", "SPAN_LEFT_JOIN", "SPAN_OUTER_JOIN":
            for partitioned in [(x, y) for x in (False, True) for y in (False, True)] * 4:
                a, b = (random_spans(rng, rng.sample(range(-1, 5), 4) if has else [0])
                        for has in partitioned)
                with self.subTest(kind=kind, a=a, b=b):
                    rows = self.joined(a, b, kind, partitioned)
                    self.assertCountEqual(rows, by_moments(a, b, kind, partitioned))
                    order = [(row[2] if any(partitioned) else 0, row[0]) for row in rows]
                    self.assertEqual(order, sorted(order))

    def test_instants_and_unfinished_spans(self):
        a = [(0, 10, 0, 1), (20, 0, 0, 2), (30, -1, 0, 3)]
        b = [(5, 0, 0, 11), (10, 0, 0, 12), (20, 0, 0, 13), (31, 5, 0, 14)]
        self.assertEqual(self.joined(a, b), [(5, 0, 1, 11), (20, 0, 2, 13)])
        self.assertEqual(self.joined(a[1:], [(20, 0, 0, 13), (30, 0, 0, 14)], "SPAN_LEFT_JOIN"),
                         [(20, 0, 2, 13), (30, -1, 3, 14), (30, -1, 3, None)])

    def test_a_null_partition_and_an_empty_side(self):
        a = [(0, 10, None, 1), (0, 10, 4, 2)]
        self.assertEqual(self.joined(a, [], "SPAN_LEFT_JOIN", (True, True)), [(0, 10, 4, 2, None)])
        self.assertEqual(self.joined(a, [], "SPAN_JOIN", (True, True)), [])

    def test_columns_of_every_type_are_carried(self):
        self.assertEqual(self.rows(TRACE, """
            CREATE VIEW a AS SELECT 0 AS ts, 9 AS dur;
            CREATE VIEW b AS
            SELECT column1 AS ts, 1 AS dur, column1 AS place, column1 + 0.5 AS real, 'x' AS text,
              column2 AS mixed, NULL AS absent
            FROM (VALUES (0, 'y'), (1, 7));
            CREATE VIRTUAL TABLE j USING SPAN_LEFT_JOIN(a, b); SELECT * FROM j"""), [
            (0, 1, 0, 0.5, "x", "y", None), (1, 1, 1, 1.5, "x", 7, None),
            (2, 7, None, None, None, None, None)])

    def test_later_changes_to_an_input_show(self):
        self.assertEqual(self.rows(TRACE, sides([(0, 10, 0, 1)], []) + """
            SELECT * FROM j; INSERT INTO b VALUES (5, 10, 0, 2); SELECT * FROM j"""), [
            (5, 5, 1, 2)])

    def test_an_input_of_sqlites_hides_ours(self):
        self.assertEqual(self.rows(TRACE, """
            CREATE PERFETTO TABLE a AS SELECT 0 AS ts, 9 AS dur; SELECT * FROM a;
            CREATE TABLE u AS SELECT 2 AS ts, 3 AS dur; ALTER TABLE u RENAME TO a;
            CREATE TABLE b AS SELECT 0 AS ts, 99 AS dur;
            CREATE VIRTUAL TABLE j USING SPAN_JOIN(a, b); SELECT * FROM j"""), [(2, 3)])

    def test_faults(self):
        self.write("trace", TRACE)
        for inputs, message in (
                ("slice, thread", "thread has no column ts"),
                ("slice, sched", "both tables have a column id"),
                ("slice PARTITIONED utid, sched", "slice has no column utid"),
                ("sched PARTITIONED cpu, t PARTITIONED name", "partitioned by the same name"),
                ("sched, t PARTITIONED name", "name must hold integers"),
                ("nothing, t", "no such table: nothing"),
                ("t", "a comma and the second table")):
            done = self.lagmap("query", "trace", "CREATE VIEW t AS SELECT ts, dur, name FROM slice;"
                               f"CREATE VIRTUAL TABLE j USING SPAN_JOIN({inputs}); SELECT * FROM j",
                               status=2)
            self.assertIn(message, done.stderr)

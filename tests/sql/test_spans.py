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
    spans = []
    for partition in partitions:
        edges = sorted(rng.sample(range(-END, END), 9))
        spans += [(ts, end - ts, partition, len(spans) * 100 + ts + END)
                  for ts, end in zip(edges, edges[1:]) if rng.random() < 0.6]
    rng.shuffle(spans)
    return spans


def by_moments(a, b, kind, partitioned):
    def label(spans, is_partitioned, partition, now):
        return next((name for ts, dur, part, name in spans
                     if ts <= now < ts + dur and (part == partition or not is_partitioned)), None)

    partitions = {span[2] for spans, has in zip((a, b), partitioned) if has for span in spans}
    rows = []
    for partition in sorted(partitions) if any(partitioned) else [None]:
        for now in range(-END, END):
            left = label(a, partitioned[0], partition, now)
            right = label(b, partitioned[1], partition, now)
            if (left is None and (kind != "SPAN_OUTER_JOIN" or right is None)
                    or right is None and kind == "SPAN_JOIN"):
                continue
            rest = ([partition] if any(partitioned) else []) + [left, right]
            if rows and rows[-1][2:] == rest and sum(rows[-1][:2]) == now:
                rows[-1][1] += 1
            else:
                rows.append([now, 1, *rest])
    return list(map(tuple, rows))


class SpanJoins(Case):
    def joined(self, *args, **kwargs):
        return self.rows(TRACE, sides(*args, **kwargs) + "SELECT * FROM j")

    def test_every_kind_and_partitioning(self):
        rng = random.Random(1)
        for kind in "SPAN_JOIN", "SPAN_LEFT_JOIN", "SPAN_OUTER_JOIN":
            for partitioned in [(x, y) for x in (False, True) for y in (False, True)] * 2:
                a, b = (random_spans(rng, rng.sample(range(-1, 5), 4) if has else [0])
                        for has in partitioned)
                with self.subTest(kind=kind, a=a, b=b):
                    self.assertEqual(self.joined(a, b, kind, partitioned),
                                     by_moments(a, b, kind, partitioned))

    def test_instants_and_unfinished_spans(self):
        a = [(0, 10, 0, 1), (20, 0, 0, 2), (30, -1, 0, 3)]
        b = [(5, 0, 0, 11), (10, 0, 0, 12), (20, 0, 0, 13), (31, 5, 0, 14)]
        self.assertEqual(self.joined(a, b), [(5, 0, 1, 11), (20, 0, 2, 13)])

    def test_a_null_partition_and_an_empty_side(self):
        a = [(0, 10, None, 1), (0, 10, 4, 2)]
        self.assertEqual(self.joined(a, [], "SPAN_LEFT_JOIN", (True, True)), [(0, 10, 4, 2, None)])
        self.assertEqual(self.joined(a, [], "SPAN_JOIN", (True, True)), [])

    def test_later_changes_to_an_input_show(self):
        self.assertEqual(self.rows(TRACE, sides([(0, 10, 0, 1)], []) + """
            SELECT * FROM j; INSERT INTO b VALUES (5, 10, 0, 2); SELECT * FROM j"""), [
            (5, 5, 1, 2)])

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

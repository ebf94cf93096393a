"""--method-map: names for the ids of instrumented methods, and repair of their lost ends."""
import json
import random

from support.case import ROOT, Case
from support.findings import detector_of
from support.protobuf import packets
from support.systrace import MS, Systrace, Thread

MAIN, WORKER = Thread("shop", 7, 7), Thread("worker", 8, 7)
MAP = "1,1,a.A one ()V\n2,8,a.A two (La.B;)I\n3,2,a.B <init> ()V\n"
ONE, TWO, THREE = "a.A.one", "a.A.two", "a.B.<init>"
FLAG = ("--method-map", "map.txt")
SLICES = f"""SELECT name, ts / {MS} AS at, iif(dur < 0, -1, dur / {MS}) AS ms,
             coalesce(extract_arg(arg_set_id, 'debug.repaired'), 0) AS repaired FROM slice"""
STATS = """SELECT name, value FROM stats WHERE value AND name IN
           ('method_ids_unknown', 'slice_ends_repaired', 'method_ends_unmatched')"""


def steps(script):
    """'B#1@0 E@9' as (phase, name, ms)."""
    for word in script.split():
        head, ms = word.split("@")
        yield head[0], head[1:], int(ms)


def markers(script, thread=MAIN, trace=None):
    trace = trace or Systrace()
    for phase, name, ms in steps(script):
        trace.marker(ms, thread, f"{phase}|{thread.pid}" + (f"|{name}" if name else ""))
    return trace


def track_events(script):
    return packets({10: 1, 60: {1: 5, 4: {1: 7, 2: 7}}}, *(
        {8: ms * MS, 10: 1, 11: {9: 1 + (phase == "E"), 11: 5} | ({23: name} if name else {})}
        for phase, name, ms in steps(script)))


def chrome_json(script):
    return json.dumps([{"ph": phase, "ts": ms * 1000, "pid": 7, "tid": 7}
                       | ({"name": name} if name else {}) for phase, name, ms in steps(script)])


class MethodMaps(Case):
    def setUp(self):
        super().setUp()
        self.write("map.txt", MAP)

    def check(self, script, slices, **stats):
        for build in (markers, track_events, chrome_json):
            with self.subTest(build.__name__):
                self.assertEqual(self.rows(build(script), SLICES, *FLAG), slices)
                self.assertEqual(dict(self.rows(build(script), STATS, *FLAG)), stats)

    def test_an_end_closes_the_slices_above_its_own(self):
        self.check("B#1@0 B#2@1 B#3@2 E#1@9", [(ONE, 0, 9, 0), (TWO, 1, 8, 1), (THREE, 2, 7, 1)],
                   slice_ends_repaired=2)

    def test_in_recursion_the_innermost_match_wins(self):
        self.check("B#1@0 B#1@1 Bdraw@2 E#1@5 B#2@6 E@7 E#1@9",
                   [(ONE, 0, 9, 0), (ONE, 1, 4, 0), ("draw", 2, 3, 1), (TWO, 6, 1, 0)],
                   slice_ends_repaired=1)

    def test_an_id_that_is_not_open_closes_nothing(self):
        self.check("E#3@0 B#1@1 B#2@2 E#2@3 E#2@4 E#1@9", [(ONE, 1, 8, 0), (TWO, 2, 1, 0)],
                   method_ends_unmatched=2)

    def test_bare_numbers_count_only_if_mapped_and_unknown_ids_stay(self):
        self.check("B2@0 B44@1 E@2 B#44@3 B#02@4 E@5 B#1048574@6 E#44@7 E2@8",
                   [(TWO, 0, 8, 0), ("44", 1, 1, 0), ("#44", 3, 4, 0), ("#02", 4, 1, 0),
                    ("android.os.Handler.dispatchMessage", 6, 1, 1)],
                   method_ids_unknown=1, slice_ends_repaired=1)

    def test_threads_keep_apart(self):
        trace = markers("B#2@1 E#1@3 E#2@4", WORKER, markers("B#1@0 E#1@9"))
        self.assertEqual(self.rows(trace, SLICES, *FLAG), [(ONE, 0, 9, 0), (TWO, 1, 3, 0)])

    def test_without_a_map_an_end_closes_the_innermost_slice(self):
        self.assertEqual(self.rows(markers("B#1@0 B#2@1 E#1@9"), SLICES),
                         [("#1", 0, -1, 0), ("#2", 1, 8, 0)])

    def test_a_forgotten_map_is_pointed_out(self):
        for script, flags, is_told in (("B#1@0", [], True), ("B#1@0", FLAG, False),
                                       ("B1@0", [], False)):
            done = self.lagmap("query", self.write("trace", markers(script)), "SELECT 1", *flags)
            self.assertEqual("--method-map" in done.stderr, is_told)

    def test_repairs_and_unknown_ids_are_told(self):
        self.write("trace", markers("B#1@0 B#9@1 E#1@90"))
        done = self.lagmap("analyze", "trace", *FLAG, "--json")
        self.assertIn("not in the method map: 1; is map.txt from the build", done.stderr)
        self.assertIn("lost their end", done.stderr)
        self.assertIn("lost their end", json.dumps(json.loads(done.stdout)["data_loss"]))
        self.assertIn(ONE, done.stdout)

    def test_the_thread_that_runs_javas_main_counts_as_the_main_thread(self):
        trace = markers("B#1@0 E#1@90", Thread("java", 9, 7), markers("B#2@0 E#2@95", WORKER))
        self.write("trace", trace.run(0, 1, Thread("java", 7, 7)))
        report = json.loads(self.lagmap("analyze", "trace", *FLAG, "--json").stdout)
        rows = detector_of(report, "main_thread_block")["rows"]
        self.assertEqual([row["location"] for row in rows], [ONE])

    def test_random_losses_against_a_plain_stack(self):
        rng, script, stack, slices = random.Random(9), [], [], []
        for ms in range(5000):
            id_ = rng.randint(1, 3)
            if rng.random() < 0.55:
                script.append(f"B#{id_}@{ms}")
                slices.append([(ONE, TWO, THREE)[id_ - 1], ms, -1, 0])
                stack.append((id_, slices[-1]))
                continue
            script.append(f"E#{id_}@{ms}")
            closed = id_ if all(id_ != each for each, _ in stack) else None
            while closed != id_:
                closed, row = stack.pop()
                row[2:] = ms - row[1], int(closed != id_)
        self.assertEqual(self.rows(markers(" ".join(script)), SLICES, *FLAG),
                         list(map(tuple, slices)))

    def test_converted_and_cut_traces_need_no_map_and_take_one(self):
        script = "B#1@0 B#2@1 E#3@2 B#3@3 E#1@8 B#2@9 E#2@10"
        sql = f"SELECT name, at, ms FROM ({SLICES})"
        whole = [(ONE, 0, 8), (TWO, 1, 7), (THREE, 3, 5), (TWO, 9, 1)]
        for build in (markers, track_events):
            self.write("trace", build(script))
            for name in ("out.txt", "out.json", "out.pftrace"):
                self.lagmap("convert", "trace", "-o", name, *FLAG)
                for flags in ((), FLAG):
                    self.assertEqual(self.rows(self.folder / name, sql, *flags), whole)
            self.lagmap("cut", "trace", "-o", "cut", "--around", THREE, *FLAG)
            self.assertIn((THREE, 3, 5), self.rows(self.folder / "cut", sql))

    def test_spellings_of_a_map(self):
        text = "# v2\r\n2,8,a/Ü sums (all) items (La/B;)I \r\n\r\n 1, 1, a.A one\r\n1,1,a.A one"
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.write("map.txt", text.encode(encoding))
            self.assertEqual(self.rows(markers("B#1@0 B#2@1"), "SELECT name FROM slice", *FLAG),
                             [(ONE,), ("a.Ü.sums (all) items",)])

    def test_a_bad_map_is_refused_at_its_line(self):
        self.write("trace", markers("B#1@0"))
        for text, message in (("", "map.txt: the method map is empty"),
                              ("ignore methods:\n", "map.txt:1: 'ignore methods:' is not 'id,"),
                              (MAP + "4,1,a.C cut (La.", "map.txt:4: '4,1,a.C cut (La.' is not"),
                              (MAP + "4,1,a.C", "map.txt:4:"),
                              ("1,1,a.A \0\x1b ()V", "map.txt:1:"),
                              ("1048576,1,a.A b ()V", "outside 1 to 1048575"),
                              (MAP + "\n2,1,a.C d ()V", "map.txt:5: '2,1,a.C d ()V' has the id")):
            self.write("map.txt", text)
            done = self.lagmap("convert", "trace", "-o", "out.txt", *FLAG, status=3)
            self.assertIn(message, done.stderr)
            self.assertNotIn("\x1b", done.stderr)
            self.assertFalse((self.folder / "out.txt").exists())

    def test_stored_maps_still_open(self):
        paths = list(ROOT.glob("tests/project/stored/*/methodMapping.txt"))
        self.assertTrue(paths)
        for path in paths:
            self.assertEqual(self.rows(markers("B#2@0"), "SELECT name FROM slice", "--method-map",
                                       path), [("com.shop.Cart.add",)])

"""Several traces of one scenario, merged."""
import json

from support.findings import MAIN, WORKER, App, ReportCase, detector_of, warning_ids


def run(*lengths, name="load"):
    trace = App().slice(900, 1, MAIN, "other")
    for i, length in enumerate(lengths):
        trace.slice(10 + 200 * i, length, MAIN, name)
    return trace


def blocks(report):
    return detector_of(report, "main_thread_block")


class Merging(ReportCase):
    def test_medians_are_over_the_repeats_that_fired(self):
        (row,) = blocks(self.report(run(20), run(10), run(30, 60), run(), run(25, 25)))["rows"]
        self.assertEqual((row["runs"], row["count"], row["self_ms"], row["max_ms"]),
                         ("3/5", 2, 50, 60))
        self.assertEqual(row["spread"], {"min": 0, "max": 90, "values": [20, 10, 90, 0, 50]})

    def test_groups_that_never_fired_are_below(self):
        below = blocks(self.report(run(5), run(7)))["below"]
        self.assertEqual([(row["location"], row["spread"]["values"]) for row in below],
                         [("load", [5, 7]), ("other", [1, 1])])

    def test_below_keeps_the_hundred_largest_of_many(self):
        trace = App(length=20000)
        names = [f"{i:o}".translate(str.maketrans("01234567", "abcdefgh")) for i in range(2500)]
        for i, name in enumerate(names):
            trace.slice(1 + 5 * i, 0.01 * (1 + i * 7 % 400), MAIN, name)
        below = blocks(self.report(trace))["below"]
        expected = sorted((1 + i * 7 % 400 for i in range(2500)), reverse=True)[:100]
        self.assertEqual([round(100 * row["spread"]["max"]) for row in below], expected)

    def test_spellings_that_differ_between_repeats_pair_by_family(self):
        (row,) = blocks(self.report(run(20, name="frame 11"), run(40, name="frame 97")))["rows"]
        self.assertEqual((row["location"], row["runs"], row["self_ms"]), ("frame #", "2/2", 30))

    def test_detail_is_the_worst_repeats(self):
        traces = [App().run(10, length, WORKER).slice(10, 10, WORKER, "a") for length in (50, 100)]
        (row,) = detector_of(self.report(*traces), "uninstrumented_cpu")["rows"]
        self.assertEqual(row["detail"], "90.0% of CPU outside slices")

    def test_runs_count_the_repeats_that_could_look(self):
        found = blocks(self.report(run(20), App().run(1, 5, MAIN), run(30)))
        self.assertEqual(found["rows"][0]["runs"], "2/2")
        self.assertIn("could not look in 1 of 3", found["note"])

    def test_header_merges_by_median(self):
        traces = [App(length=length).launch(10, length / 10, kind) for length, kind in
                  ((500, "warm"), (1100, "cold"), (600, "cold"))]
        report = self.report(*traces)
        startup = report["window"]["startup"]
        self.assertEqual((report["runs"], report["window"]["dur_ms"]), (3, 600))
        self.assertEqual((startup["type"], startup["dur_ms"], startup["spread"]["values"]),
                         ("cold", 60, [50, 110, 60]))
        self.assertEqual(warning_ids(report), ["windows_differ", "startups_differ"])


class Sets(ReportCase):
    def test_directory_with_an_unreadable_trace(self):
        for name, content in (("run10", run(40)), ("run2", run(20)), ("run3", b"\0junk"),
                              (".hidden", b"")):
            self.write(f"set/{name}", content)
        done = self.lagmap("analyze", "set", "--json", "--out", "set")
        report = json.loads(done.stdout)
        self.assertEqual(report["traces"], ["set/run2", "set/run10"])
        self.assertEqual(warning_ids(report), ["skipped_trace"])
        for text in (done.stderr, (self.folder / "set/report.md").read_text()):
            self.assertIn("left out set/run3", text)
        self.assertEqual((self.folder / "set/report.json").read_text(), done.stdout)
        self.assertEqual(self.lagmap("analyze", "set", "--json").stdout, done.stdout)

    def test_nothing_readable(self):
        self.write("set/a", b"")
        self.write("set/b", b"")
        (self.folder / "empty").mkdir()
        for path, cause in (("set", "none of the 2 traces"), ("empty", "no traces"),
                            ("absent", "absent")):
            self.assertIn(cause, self.lagmap("analyze", path, status=3).stderr)
        self.assertFalse((self.folder / ".lagmap").exists())

    def test_standard_input(self):
        done = self.lagmap("analyze", "-", "--json", stdin=bytes(run(20)))
        self.assertEqual(blocks(json.loads(done.stdout))["status"], "fired")

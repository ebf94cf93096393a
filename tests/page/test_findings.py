"""From the report's rows to their evidence, and the pages of blocks and of comparisons."""
import json
from support import reports
from support.audio import Capture
from support.case import ROOT
from support.findings import MAIN, SYSTEM, WORKER, App
from support.pages import PageCase
from support.protobuf import packets
from support.reports import app_trace
from support.systrace import MS
from why.test_functions import request

CONTENTION = ("monitor contention with owner worker-1 (101) at void com.ex.Repo.save()(Repo.kt:4) "
              "waiters=0 blocking from void com.ex.Repo.load()(Repo.kt:3)")
REPO = "package com.ex\nclass Repo {\n  fun load() {}\n  fun save() {}\n}\n"


class Findings(PageCase):
    def choose(self, detector, location):
        self.click(f"[data-detector={detector}] .finding[title^='{location}\\a ']")

    def assert_fitted(self, start, length):
        left, right = self.fragment()["view"]
        self.assertTrue(left < start < start + length < right < left + 1.5 * length, (left, right))

    def assert_selects(self, table, condition):
        """The longest of the table's rows that meet the condition."""
        (row, start, length), = self.sql(f"""SELECT id, ts - trace_start() AS start, dur
            FROM {table} WHERE {condition} ORDER BY dur DESC LIMIT 1""")
        self.assertEqual(self.fragment().get(table.removeprefix("thread_")), [row])
        self.assert_fitted(start, length)

    def test_each_finding_of_the_demo_selects_what_sql_says_is_worst(self):
        self.view(ROOT / "examples/gallery.trace.gz")
        for name in ("sort_by_date", "load_cover"):
            self.choose("main_thread_block", name)
            self.assert_selects("slice", f"name = '{name}'")
        named = "utid IN (SELECT utid FROM thread WHERE name = '%s')"
        for name in ("gallery", "backup"):
            self.choose("runnable_starvation", name)
            self.assert_selects("thread_state", f"state = 'R' AND {named % name}")
        self.choose("uninstrumented_cpu", "backup")
        self.assert_selects("thread_state", f"state = 'Running' AND {named % 'backup'}")
        self.choose("main_thread_waits", "decoder")
        self.assertRegex(self.facts()["Woken by"], "^decoder")

    def test_slices_elsewhere_and_outside_the_window_are_passed_over(self):
        trace = App("dalvik", "binder_driver", length=2000).slice(10, 300, MAIN, "draw 0")
        trace.slice(400, 1, MAIN, "go").slice(1900, 1, MAIN, "stop")
        for i, length in enumerate((5, 6, 90, 5, 45, 4)):
            trace.slice(500 + 100 * i, length, MAIN, f"draw {i + 1}")
        trace.slice(500, 200, WORKER, "draw 9").slice(500, 400, SYSTEM, "binder transaction")
        for ms, length in ((1200, 12), (1300, 30), (1400, 20)):
            trace.slice(ms, length, WORKER, "binder transaction")
            trace.slice(ms, length, MAIN, "GC: Wait For Completion Alloc")
            trace.slice(ms + 40, length, WORKER, "AGENTTMP_save")
        self.write(".lagmap/detectors/mine.sql", """-- name: mine
            SELECT 'draw #' AS location, 1 AS count, 1 AS total_ms, 1 AS max_ms""")
        self.view(trace, "--process", MAIN.name, "--start", "go", "--end", "stop")
        for detector, location, worst in (
                ("main_thread_block", "draw #", "name = 'draw 3'"),
                ("main_thread_outlier", "draw #", "name = 'draw 3'"),
                ("binder_txn", "worker-1", "name GLOB 'binder*' AND dur < 1e8"),
                ("gc_pressure", "GC: Wait For Completion Alloc", "name GLOB 'GC*'"),
                ("markers", "AGENTTMP_save", "name GLOB 'AGENT*'"),
                ("mine", "draw #", "name = 'draw 9'")):
            self.choose(detector, location)
            self.assert_selects("slice", worst)

    def test_waits_and_stalls_lead_to_their_time_on_the_thread(self):
        trace = App(length=7000).sleep(100, 30, SYSTEM, "D", 1).sleep(200, 50, SYSTEM, "D", 1)
        trace.sleep(300, 40, WORKER, "D", 0).sleep(400, 20, WORKER, "D", 0)
        self.view(trace.run(1000, 3000, MAIN, "R").run(4001, 2500, MAIN), "--process", MAIN.name)
        for detector, location, state, start, length in (
                ("io_wait", MAIN.name, "Waiting for disk", 200, 50),
                ("main_thread_kernel_waits", "worker-1", "Uninterruptible sleep", 300, 40)):
            self.choose(detector, location)
            self.assertEqual((self.selected(), self.facts()["Blocked in"]), (state, "lock_page"))
            self.assert_fitted(start * MS, length * MS)
        self.click("[data-detector=anr_risk] .finding")
        self.assertEqual(self.fragment()["range"], [1000 * MS, 6501 * MS])

    def test_a_finding_shows_its_file_and_line(self):
        self.write("app/src/com/ex/Repo.kt", REPO)
        self.view(App("dalvik").slice(100, 50, MAIN, CONTENTION), "--process", MAIN.name)
        self.choose("monitor_contention", MAIN.name)
        self.assertEqual(self.texts("[aria-current=true] code"),
                         ["owner at Repo.kt:4 · blocked at Repo.kt:3"])
        facts = self.facts()
        self.assertEqual((facts["owner"], facts["blocked"]),
                         ("app/src/com/ex/Repo.kt:4", "app/src/com/ex/Repo.kt:3"))

    def test_a_function_shows_its_file_and_line(self):
        place = {1: 1, 2: "src/fft.c", 4: 42}
        self.view(packets({60: {1: 1, 4: {1: 1, 2: 1}}},
                          {8: 10, 10: 1, 11: {9: 1, 11: 1, 23: "fft", 33: place}},
                          {8: 90, 10: 1, 11: {9: 2, 11: 1}}), fragment="#slice=0")
        self.assertEqual(self.facts()["Source"], "src/fft.c:42")

    def test_the_launch_is_the_first_view_and_the_bars_add_up(self):
        trace = App("am").launch(200, 300).run(250, 200, MAIN)
        trace.slice(250, 100, MAIN, "bindApplication")
        self.view(trace.slice(360, 50, MAIN, "activityResume"))
        self.assert_fitted(200 * MS, 300 * MS)
        self.assertEqual(self.texts(".heading"), ["cold start300 ms", "Main thread1 s"])
        self.assertIn("Bind application100 ms40%", self.texts(".summary li"))
        self.assertIn("Running200 ms20%", self.texts(".summary li"))
        for widths in self.each(".bar", "[...e.children].map((s) => parseFloat(s.style.width))"):
            self.assertAlmostEqual(sum(widths), 100, places=1)
        self.assertRegex(" ".join(self.texts(".others summary")), r"\d+ detectors could not look")

    def test_of_repeats_the_page_shows_the_median(self):
        for ms in (90, 30, 60):
            self.write(f"runs/{ms}.txt", app_trace(ms))
        self.write("runs/99.txt", app_trace(99, "rare"))
        self.lagmap("analyze", "runs", "--html")
        self.open(".lagmap/out/report.html")
        self.assertEqual(self.texts("#title"), ["60.txt"])
        self.choose("main_thread_block", "load")
        self.assertEqual(self.facts()["Duration"], "60 ms")
        self.assertIn("in 1/4 repeats · not in the one shown", "".join(self.texts(".remarks")))

    def test_blocks_stand_against_their_budget_and_misses_have_their_cause(self):
        generation = Capture().generation().blocks(*range(5))
        generation.miss(5, stages=(1 * MS, 0, 0, 6 * MS), scheduled_ns=10**12).blocks(6, 7)
        generation.miss(8, "device_lost", pre_submit_ns=-1).blocks(9)
        self.view(generation.counters())
        self.assertEqual(self.texts("[data-detector=blocks] .finding .name"),
                         ["device_loss", "completion_observation"])
        self.assertEqual(self.texts(".scale"), ["budget 5.33 ms; not placed by time"])

        self.click(".finding:has-text('completion_observation')")
        facts = self.facts()
        self.assertEqual([self.selected(), facts["Took"], facts["Used"], facts["Delivery"]],
                         ["Block 5, missed: completion_observation", "7 ms", "131%",
                          "silence_delivered (deadline_exceeded)"])
        self.press("f")
        x = self.box("#ink")["x"] + self.box("#ink")["width"] / 2
        column = [self.pixel(x, self.y_of("Blocks", offset)) for offset in (8, 35, 70, 86)]
        self.assertEqual(column, [self.color("cause-completion_observation")] * 3
                         + [self.color("cause-cpu_admission")])
        self.press("ArrowRight", "ArrowRight", "ArrowRight")
        self.assertEqual((self.selected(), self.facts()["Took"]),
                         ("Block 8, missed: device_loss", "not observed"))

    def test_a_stall_stands_at_its_time_under_the_name_of_its_first_miss(self):
        """The worker takes these blocks after their silence was delivered and drained."""
        generation = Capture().generation()
        for sequence in range(3):
            generation.eligible(sequence).delivery(sequence, "silence_delivered")
        for sequence, wait in enumerate((9 * MS, 5, 5)):
            generation.admission(sequence).terminal(sequence, "late_rejected", (wait, 1, 1, 1),
                                                    scheduled_ns=1070 + sequence)
        self.view(generation.counters())
        self.assertEqual(self.texts(".scale"), ["budget 5.33 ms"])
        self.assertEqual(self.drawn()[:1], ["cpu_admission"])
        self.assertEqual(self.texts(".label.gathered .name"), ["Blocks", "Critical path"])
        self.assert_answers_as()

    def test_a_comparison_has_a_dot_for_each_repeat(self):
        name = "<img src=x onerror=alert(1)>"
        sides = {"before": [50, 52, 54, 51, 53], "after": [90, 95, 100, 92, 97, 99]}
        for side, lengths in sides.items():
            for repeat, ms in enumerate(lengths):
                self.write(f"{side}/{repeat}.txt", app_trace(ms, name))
        self.lagmap("compare", *sides, "--html")
        self.open(".lagmap/out/comparison.html")
        first = "#moved tbody tr:first-child"
        self.assertEqual(self.texts("#verdict"), ["4 regressed"])
        self.assertEqual(self.each(f"{first} td:not(:has(.plot))", "e.firstChild.textContent"),
                         [name, "52.00 ms", "96.00 ms", "+44.00 ms", "regressed, fails the gate"])
        for side, lengths in sides.items():
            self.assertEqual(self.each(f"{first} .{side} .dot", "parseFloat(e.style.left)"),
                             lengths)
        self.assertIn("repeats", *self.texts("#banner"))

    def compare(self, before, after):
        for name, rows in ("a.json", before), ("b.json", after):
            made = reports.report(reports.detector(*(reports.row(*each) for each in rows.items())))
            self.write(name, json.dumps(made))
        self.lagmap("compare", "a.json", "b.json", "--html")
        self.open(".lagmap/out/comparison.html")

    def test_rows_that_fail_the_gate_come_first_and_are_red(self):
        self.compare({"loud": [500, 900, 300, 700, 400], "culprit": [50, 51, 52, 53, 54]},
                     {"loud": [800, 950, 350, 750, 900], "culprit": [70, 71, 72, 73, 74]})
        self.assertEqual(self.each("#moved .where", "e.firstChild.textContent"),
                         ["culprit", "loud"])
        colours = self.each("#moved .where", "getComputedStyle(e).color.match(/\\d+/g).map(Number)")
        self.assertEqual([red > 1.5 * green for red, green, _ in colours], [True, False])

    def test_sides_that_cannot_be_judged_are_not_said_to_be_steady(self):
        self.compare({"load": [50, 51]}, {"load": [50, 51]})
        self.assertRegex(*self.texts("#verdict"), "^Cannot judge: too few repeats")

    def test_sides_that_are_not_comparable_say_so(self):
        for name, process in ("a.json", "shop"), ("b.json", "bank"):
            made = reports.report(reports.detector(reports.row("load", [50, 51, 52, 53, 54])))
            self.write(name, json.dumps(made | {"process": made["process"] | {"name": process}}))
        self.lagmap("compare", "a.json", "b.json", "--html")
        self.open(".lagmap/out/comparison.html")
        self.assertRegex(*self.texts("#verdict"), "^Not comparable")

    def test_a_comparison_names_the_cause_that_grew_and_draws_it_red(self):
        for side, changes in ("before", {"sleep": 60}), ("after", {"locked": 150}):
            for repeat in range(5):
                self.write(f"{side}/{repeat}.txt", request(parse=10 + repeat, **changes))
        self.lagmap("compare", "before", "after", "--html")
        self.open(".lagmap/out/comparison.html")
        self.assertRegex(" ".join(self.texts("#causes p")), r"50.00 ms → 150.*for worker, in comp")
        self.click(".mode:text('Run time')")
        tones = dict(self.each(".call", "[e.title.split(', ')[0], e.style.background]"))
        self.assertIn("grew) 100%", tones["compact at store.c:15: 50 ms → 150 ms (+100 ms)"])
        self.assertIn("shrank) 40%", tones["[sleeps]: 60 ms → 20 ms (−40 ms)"])

"""What the gate sees beyond the detectors' rows, from traces and from saved reports alike."""
import json

from support.case import Case
from support.findings import MAIN, RENDER, WORKER, App, detector_of
from support.reports import validate
from support.systrace import Thread

DEVICE = "benchmark/connected/Pixel 8 - 15"


def sections(*each):
    """Of (name, ms, thread), one after the other."""
    trace, now = App(length=9000), 10
    for name, ms, thread in each:
        trace.slice(now, ms, thread, name)
        now += ms + 1
    return trace


def letters(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


LOAD = ("load", 100, MAIN)


class Gating(Case):
    def side(self, name, trace, repeats=5):
        for repeat in range(repeats):
            self.write(name.format(repeat), trace)

    def gate(self, *words, status):
        self.done = self.lagmap("compare", *words, "--json", "--fail-on-regression", status=status)
        return validate(json.loads(self.done.stdout))

    def judge(self, status, *flags):
        """Compares a/ with b/, and their saved reports, which must give the same."""
        for side in "ab":
            validate(json.loads(
                self.lagmap("analyze", side, "--json", "-o", f"saved-{side}", *flags).stdout))
        saved = self.gate("saved-a", "saved-b/report.json", status=status)
        comparison = self.gate("a", "b", *flags, status=status)
        self.assertEqual((saved["rows"], saved["gate"]), (comparison["rows"], comparison["gate"]))
        return comparison

    def failures(self, before, after, status=1):
        self.side("a/{}.txt", before)
        self.side("b/{}.txt", after)
        return {(row["detector"], row["location"]): (row["before"], row["after"])
                for row in self.judge(status, "--process", MAIN.name)["rows"] if row["gates"]}


class Work(Gating):
    def test_an_async_section_that_stops_ending_is_no_gain(self):
        def fetch(length=9000):
            return App(length=length).slice(10, 100, MAIN, "load").marker(20, MAIN, "S|100|fetch|1")
        self.assertEqual(self.failures(fetch().marker(70, MAIN, "F|100|fetch|1"), fetch()),
                         {("sections", "fetch"): (50, 8980)})
        self.assertEqual(self.failures(fetch(1000), fetch(), status=0), {})

    def test_a_section_on_a_worker(self):
        self.assertEqual(
            self.failures(sections(LOAD, ("decode", 50, WORKER)),
                          sections(LOAD, ("decode", 500, WORKER))),
            {("sections", "decode"): (50, 500), ("thread_sections", WORKER.name): (50, 500),
             ("thread_sections", "all threads"): (150, 600)})

    def test_cpu_time_of_a_worker(self):
        def build(ms):
            return sections(LOAD, ("job", 400, WORKER)).run(10, 100, MAIN).run(111, ms, WORKER)
        self.assertEqual(self.failures(build(100), build(300))["thread_cpu", WORKER.name],
                         (100, 300))

    def test_an_async_section(self):
        def build(ms):
            return sections(LOAD).async_slice(10, ms, MAIN, "request")
        self.assertEqual(self.failures(build(200), build(900)),
                         {("sections", "request"): (200, 900)})

    def test_small_growths_add_up_on_a_thread_and_over_threads(self):
        def build(ms, thread):
            return sections(LOAD, *((letters(i), ms, thread(i)) for i in range(40)))
        self.assertEqual(self.failures(build(1, lambda _: MAIN), build(4, lambda _: MAIN)),
                         {("thread_sections", "main thread"): (140, 260)})

        def own(i):
            return Thread(letters(i), 200 + i, MAIN.pid)
        self.assertEqual(self.failures(build(1, own), build(4, own)),
                         {("thread_sections", "all threads"): (140, 260)})

    def test_work_that_leaves_the_main_thread_is_no_regression(self):
        self.failures(sections(LOAD, ("parse", 300, MAIN)),
                      sections(LOAD, ("parse", 300, WORKER)), status=0)
        self.assertIn(("sections", "parse"), self.failures(
            sections(LOAD, ("parse", 300, MAIN)), sections(LOAD, ("parse", 900, WORKER))))

    def test_a_temporary_marker_adds_no_work(self):
        self.failures(sections(LOAD), sections(LOAD, ("AGENTTMP_probe", 300, WORKER)), status=0)

    def test_a_side_that_lost_its_sections_is_not_passed(self):
        self.failures(sections(LOAD).run(10, 100, MAIN), sections().run(10, 100, MAIN), status=4)
        self.assertIn("could be measured before, but not after", self.done.stderr)

    def test_a_report_without_measures_still_compares(self):
        self.side("a/{}.txt", sections(LOAD))
        self.side("b/{}.txt", sections(("load", 200, MAIN)))
        stored = json.loads(self.lagmap("analyze", "a", "--json").stdout)
        del stored["measures"]
        self.write("old.json", json.dumps(stored))
        self.assertIn("thread_sections is not compared: not stored before",
                      str(self.gate("old.json", "b", status=1)["warnings"]))
        self.gate("a", "old.json", status=0)


class FullDisplay(Gating):
    def launch(self, drawn_at=None):
        trace = sections(LOAD).launch(5, 200)
        if drawn_at:
            trace.slice(drawn_at, 1, MAIN, "reportFullyDrawn() for com.example.app/.Main")
            trace.slice(drawn_at + 4, 3, MAIN, "Choreographer#doFrame 7")
            trace.slice(drawn_at + 6, 4, RENDER, "DrawFrames 7")
        return trace

    def test_it_lasts_to_the_end_of_the_frame(self):
        self.assertEqual(self.failures(self.launch(500), self.launch(2500)),
                         {("full_display", "time to full display"): (505, 2505)})

    def test_the_window_of_the_launch_does_not_hide_it(self):
        self.write("lagmap.yml", "scenario: {name: start, window: launch}")
        self.failures(self.launch(500), self.launch(2500))

    def test_a_build_that_never_gets_there_is_not_passed(self):
        self.failures(self.launch(500), self.launch(), status=4)
        self.assertIn("full_display", self.done.stderr)


def results(*tests, model="Pixel 8"):
    return json.dumps({"context": {"build": {"model": model}, "cpuCoreCount": 8},
                       "benchmarks": list(tests)})


def benchmark(name, sampled=None, **metrics):
    return {"name": name, "params": {}, "className": "com.ex.Bench",
            "metrics": {key: {"runs": runs} for key, runs in metrics.items()},
            "sampledMetrics": {key: {"runs": runs} for key, runs in (sampled or {}).items()}}


def near(value):
    return [value * factor for factor in (1, 1.01, 0.99, 1.02, 0.98)]


class Macrobenchmark(Gating):
    def outputs(self, side, device=DEVICE, **tests):
        for test, ms in tests.items():
            self.side(f"{side}/{device}/Bench_{test}_iter{{:03}}_2026-02-03-04-05-06"
                      ".perfetto-trace", sections(("load", ms, MAIN)))
        for name in ("additionaltestoutput.benchmark.message_com.ex.Bench.cold.txt", "log.txt",
                     "Bench_cold_iter000-methodTracing-2026-02-03-04-05-06.trace"):
            self.write(f"{side}/{device}/{name}", "no trace")

    def test_tests_that_regress_alike_do_not_hide_each_other(self):
        for side, ms in ("a", 100), ("b", 200):
            self.write(f"{side}-benchmarkData.json", results(
                *[benchmark(name, timeToInitialDisplayMs=near(ms)) for name in ("cold", "warm")]))
        rows = self.gate("a-benchmarkData.json", "b-benchmarkData.json", status=1)["rows"]
        self.assertEqual([row["verdict"] for row in rows], ["regressed"] * 2)

    def test_tests_are_compared_apart(self):
        self.outputs("a", cold=100, scroll=20, warm=50)
        self.outputs("b", cold=100, scroll=30, warm=50)
        comparison = self.judge(1)
        self.assertEqual({row["test"] for row in comparison["rows"] if row["gates"]},
                         {"Bench_scroll"})
        self.assertEqual(comparison["warnings"], [])
        self.assertIn("slower: Bench_scroll: load", self.done.stderr)
        self.gate(f"a/{DEVICE}", f"b/{DEVICE}", status=1)
        for before in "a", "saved-a":
            self.gate(before, "b", "--test", "*_cold", status=0)

    def test_analyze_reports_on_each_test(self):
        self.outputs("a", cold=100, scroll=20)
        first = json.loads(self.lagmap("analyze", "a", "--json").stdout)
        self.assertEqual(
            [(each["test"], each["runs"],
              detector_of(each, "main_thread_block")["rows"][0]["self_ms"])
             for each in (first, *first["other_tests"])],
            [("Bench_cold", 5, 100), ("Bench_scroll", 5, 20)])
        self.assertIn("Bench_scroll", self.lagmap("analyze", "a").stdout)
        self.assertIn("Bench_scroll", self.lagmap("report").stdout)
        self.assertIn("Bench_scroll", self.lagmap("calibrate", "a", status=2).stderr)
        self.lagmap("calibrate", "a", "--test", "Bench_scroll")
        self.lagmap("analyze", "a", "--test", "none", status=2)

    def test_devices_are_no_repeats_of_each_other(self):
        for side, ms in ("a", 300), ("b", 400):
            self.outputs(side, "fast", cold=100)
            self.outputs(side, "slow", cold=ms)
        self.assertEqual({row["test"] for row in self.judge(1)["rows"] if row["gates"]},
                         {"slow/Bench_cold"})

    def test_a_test_that_is_missing_after_is_not_passed(self):
        self.outputs("a", cold=100, scroll=20)
        self.outputs("b", cold=100)
        self.assertIn("Bench_scroll", self.judge(4)["gate"]["reason"])
        self.gate("b", "a", status=0)

    def test_two_different_tests_cannot_be_judged(self):
        self.outputs("a", warm=50)
        self.outputs("b", cold=100)
        self.assertIn("different tests", self.judge(4)["gate"]["reason"])

    def test_results_beside_the_traces_are_compared_too(self):
        for side, ms in ("a", 300), ("b", 400):
            self.outputs(side, cold=100)
            self.write(f"{side}/{DEVICE}/com.ex-benchmarkData.json",
                       results(benchmark("cold", timeToFullDisplayMs=near(ms))))
        self.assertEqual([(row["test"], row["location"], row["before"], row["after"])
                          for row in self.judge(1)["rows"] if row["gates"]],
                         [("Bench_cold", "timeToFullDisplayMs", 300, 400)])

    def metrics(self, before, after, status):
        self.write("a.json", results(*before))
        self.write("b.json", results(*after))
        return {(row["location"], row["detail"]): (row["after"], row["verdict"])
                for row in self.gate("a.json", "b.json", status=status)["rows"]}

    def test_sampled_metrics_go_by_each_iterations_percentiles(self):
        def build(worst):
            runs = [[2] * 10 + [ms] for ms in near(worst)]
            return [benchmark("scroll", {"frameDurationCpuMs": runs + [[]]})]
        self.assertEqual(self.metrics(build(4), build(12), 1), {
            ("frameDurationCpuMs", "P50"): (2, "steady"),
            ("frameDurationCpuMs", "P90"): (2, "steady"),
            ("frameDurationCpuMs", "P95"): (7, "regressed"),
            ("frameDurationCpuMs", "P99"): (11, "regressed")})

    def test_only_costs_fail_the_gate_and_however_small(self):
        for name, status in ("timeNs", 1), ("parseSumMs", 1), ("memoryHeapSizeMaxKb", 1), (
                "frameCount", 0):
            self.metrics(*([benchmark("t", otherMs=near(9), **{name: near(value)})]
                           for value in (0.4, 0.8)), status)

    def test_each_of_many_tests_can_fail_with_five_iterations(self):
        def build(factor):
            return [benchmark(f"t{i}", timeMs=near(100 * factor ** i)) for i in range(6)]
        self.metrics(build(1), build(1.3), 1)
        self.assertIn("failed on 5 rows", self.done.stderr)

    def test_damaged_results_name_the_place(self):
        self.write("a.json", results(benchmark("t", timeMs=[1, "x"])))
        self.assertIn("a.json: not Macrobenchmark's results: .benchmarks[0].metrics.timeMs.runs[1]",
                      self.lagmap("compare", "a.json", "a.json", status=3).stderr)


class Sides(Gating):
    def test_each_has_its_own_method_map(self):
        for side, number in ("a", 1), ("b", 2):
            self.side(side + "/{}.txt", sections((f"#{number}", 100, MAIN)))
            self.write(f"{side}.map", f"{number},1,com.ex.Feed load ()V\n"
                                      f"{3 - number},1,com.ex.Feed other ()V\n")
        self.gate("a", "b", "--method-map", "a.map", status=1)
        self.gate("a", "b", "--method-map", "a.map", "--method-map", "b.map", status=0)
        for side in "ab":
            (self.folder / f"{side}.map").rename(self.folder / side / "methodMapping.txt")
        self.assertIn("Feed.load", str(self.gate("a", "b", status=0)["rows"]))

    def test_each_has_its_own_mapping(self):
        for side, short in ("a", "p.a"), ("b", "p.b"):
            name = (f"monitor contention with owner io (101) at void {short}.c()(SourceFile:1) "
                    f"waiters=0 blocking from void {short}.d()(SourceFile:2)")
            self.side(side + "/{}.txt", sections((name, 100, MAIN)))
            self.write(f"{side}.map", f"com.ex.Db -> {short}:\n    1:1:void save():10:10 -> c\n"
                                      "    2:2:void load():20:20 -> d\n")

        def unconfirmed(*flags):
            return self.gate("a", "b", *flags, status=0)["summary"]["unconfirmed"]
        self.assertEqual(unconfirmed("--mapping", "b.map"), 2)
        self.assertEqual(unconfirmed("--mapping", "a.map", "--mapping", "b.map"), 0)
        for side in "ab":
            (self.folder / f"{side}.map").rename(self.folder / side / "mapping.txt")
        self.assertEqual(unconfirmed(), 0)

    def test_too_many_repeats_are_refused_before_any_is_read(self):
        self.side("a/{}.txt", b"no trace")
        self.side("b/{}.txt", b"", repeats=1001)
        self.assertIn("b: 1001 repeats", self.lagmap("compare", "a", "b", status=3).stderr)

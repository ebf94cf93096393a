"""probe, names and calibrate, and names that must stay text in every output."""
import json
import re

from support.findings import HEAP, MAIN, WORKER, App, ReportCase, detector_of
from support.systrace import IDLE, Systrace


class Probe(ReportCase):
    def test_document(self):
        trace = App().launch(5, 40).run(10, 5, MAIN).run(100, 80, WORKER).counter(0, WORKER, "x", 1)
        trace.slice(10, 3, MAIN, "frame 1").slice(20, 9, MAIN, "frame 2")
        trace.async_slice(10, 300, MAIN, "load").begin(995, MAIN, "open")
        probe = json.loads(self.lagmap("probe", self.write("t", trace), "--json").stdout)
        self.assertEqual((probe["format"], probe["dur_ms"]), ("ftrace", 1000))
        self.assertEqual(probe["launches"],
                         [{"package": MAIN.name, "type": "cold", "offset_ms": 5, "dur_ms": 40}])
        self.assertEqual(probe["processes"][0],
                         {"pid": 100, "name": MAIN.name, "cpu_ms": 85, "slices": 3, "async": 1})
        self.assertEqual([(each["name"], each["cpu_ms"], each["slices"])
                          for each in probe["threads"]], [("worker-1", 80, 0), (MAIN.name, 5, 3)])
        self.assertEqual([(each["name"], each["dur_ms"], each["thread"])
                          for each in probe["anchors"]],
                         [("load", 300, "(async)"), ("frame 2", 9, MAIN.name),
                          ("open", 5, MAIN.name)])
        self.assertIn("sched", probe["sources"]["present"])
        self.assertIn("wakers", [each["name"] for each in probe["sources"]["missing"]])
        self.assertRegex(self.lagmap("probe", "t").stdout, r"worker-1 +101 +80.00 +0\n")

    def test_cpu_time_is_unknown_without_sched(self):
        self.write("t", App().slice(1, 1, MAIN, "a"))
        probe = json.loads(self.lagmap("probe", "t", "--json").stdout)
        self.assertIsNone(probe["threads"][0]["cpu_ms"])


class Names(ReportCase):
    GC = "Background young concurrent copying GC"

    def setUp(self):
        super().setUp()
        trace = App().async_slice(1, 5, MAIN, "warmup GC")
        trace.slice(500, 0, MAIN, "binder transaction async")
        for i, name in enumerate([self.GC, "waitWhileAllocatingLocked", "binder reply",
                                  "Lock contention on InternTable lock (owner tid: 9)",
                                  "LZ4 decompress block", "buf 0x7fA0 1.5ms", "AGENTTMP_v4",
                                  "com.ex.Home2 (Home.kt:41)"]):
            trace.slice(10 + 20 * i, 10 - i, HEAP, name)
        self.write("t", trace.slice(300, 2, MAIN, "buf 0x1 22.0ms"))

    def names(self, *flags):
        found = json.loads(self.lagmap("names", "t", "--json", *flags).stdout)
        self.missed = [each["family"] for each in found["missed"]]
        return {each["family"]: (section["name"], each["masks"], each["threads"])
                for section in found["sections"] for each in section["families"]}

    def test_sections_masks_and_missed(self):
        heap, lock = [HEAP.name], "Lock contention on InternTable lock (owner tid: #)"
        self.assertEqual(self.names("--min-ms", "0"), {
            self.GC: ("gc", ["gc_pressure"], heap),
            "waitWhileAllocatingLocked": ("gc", [], heap),
            lock: ("locks", [], heap),
            "binder reply": ("binder", [], heap),
            "binder transaction async": ("binder", ["binder_txn (excluded)"], [MAIN.name]),
            "LZ# decompress block": ("other", [], heap),
            "buf 0x# #.#ms": ("other", [], [HEAP.name, MAIN.name]),
            "AGENTTMP_v4": ("other", [], heap),
            "com.ex.Home2 (Home.kt:41)": ("other", ["composables"], heap),
            "warmup GC": ("other", [], ["(async)"])})
        self.assertEqual(self.missed, ["waitWhileAllocatingLocked", "binder reply", lock])

    def test_config_and_users_masks(self):
        self.write("lagmap.yml", "detectors: {gc_pressure: false}")
        self.write(".lagmap/detectors/a.sql",
                   "-- name: ui\n-- param: thread_glob = com.*\nSELECT 1")
        self.assertEqual(self.names()["buf 0x# #.#ms"][1], ["ui"])
        self.assertIn(self.GC, self.missed)

    def test_filters(self):
        self.assertNotIn("binder transaction async", self.names())
        self.assertEqual(list(self.names("--grep", r"\.kt:|async$")),
                         ["binder transaction async", "com.ex.Home2 (Home.kt:41)"])
        self.assertIn("… and 4 more", self.lagmap("names", "t", "--top", "1").stdout)
        self.assertIn("--grep", self.lagmap("names", "t", "--grep", "(", status=2).stderr)


class Calibrate(ReportCase):
    @staticmethod
    def healthy(scale, groups=12):
        trace = App()
        for i in range(groups):
            trace.slice(1 + 70 * i, scale * (i + 1), MAIN, "abcdefghijkl"[i])
        return trace

    def calibrate(self, *traces, flags=()):
        paths = [self.write(f"run{i}", trace) for i, trace in enumerate(traces)]
        return self.lagmap("calibrate", *paths, *flags).stdout

    def test_output_is_a_config(self):
        text = self.calibrate(self.healthy(1), self.healthy(2), self.healthy(5))
        self.assertIn("min_slice_ms: 9  # top10(self_ms) = 6.00 in a sample of 12 groups", text)
        self.assertIn("# io_wait could not look", text)
        self.write("lagmap.yml", text)
        found = detector_of(self.report(self.healthy(1)), "main_thread_block")
        self.assertEqual((found["params"], len(found["rows"])), ({"min_slice_ms": 9}, 4))

    def test_keeps_a_default_with_the_reason(self):
        text = self.calibrate(self.healthy(1, groups=9))
        self.assertRegex(text, "# min_slice_ms stays 16: .*sample of 10 groups, and there are 9")
        self.write("lagmap.yml", text)
        self.assertRegex(self.calibrate(self.healthy(0.01)), "# min_slice_ms stays 16: .*near zero")

    def test_percentile(self):
        self.write(".lagmap/detectors/a.sql", """-- name: mine
            -- param: limit_ms = 1
            -- calibrate: limit_ms = p75(max_ms) * 2
            SELECT name AS location, count, 0 AS total_ms, ms(max_dur) AS max_ms
            FROM window_slice_group""")
        self.assertIn("limit_ms: 6 ",
                      self.calibrate(self.healthy(1, groups=4), flags=("--min-sample", 4)))

    def test_no_process(self):
        self.write("t", Systrace().event(1, IDLE, "cpu_frequency", "state=1000 cpu_id=0"))
        self.lagmap("calibrate", "t", status=4)


class HostileNames(ReportCase):
    NAME = "AGENTTMP_a|b `c` \"d\" 'e' <script>[f](g) \\ %s \x1b[31m"

    def test_stay_text(self):
        main = MAIN._replace(name="<b>|`%n")
        trace = Systrace().slice(1, 50, main, self.NAME).run(100, 90, main)
        report = self.report(trace, process=None)
        self.assertEqual(report["process"]["name"], main.name)
        self.assertEqual(report["markers"][0]["location"], self.NAME)
        self.assertEqual(detector_of(report, "main_thread_block")["rows"][0]["location"], self.NAME)

        bare = re.sub(r"\\.", "", self.markdown())
        self.assertNotRegex(bare, "[<`\\[\x1b]")
        for table in re.findall(r"(?:^\|.*\n)+", bare, re.M):
            self.assertEqual(len({line.count("|") for line in table.splitlines()}), 1, table)
        for command in ("analyze", "probe", "names"):
            done = self.lagmap(command, "run0.txt")
            self.assertIn(self.NAME.replace("\x1b", "\\x1b"), done.stdout)
            self.assertNotIn("\x1b", done.stdout + done.stderr)
            self.assertIn(json.dumps(self.NAME), self.lagmap(command, "run0.txt", "--json").stdout)

    def test_stray_bytes_in_a_threads_name(self):
        trace = bytes(Systrace().slice(1, 50, MAIN, "work")).replace(b"example", b"ex\xffple")
        self.assertEqual(self.report(trace, process=None)["process"]["name"], "com.ex\ufffdple.app")

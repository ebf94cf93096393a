"""The detectors that read slices: a planted problem, its near miss, and missing data."""
import json

from support.findings import (HEAP, MAIN, RENDER, WORKER, WORKER_2, App, DetectorCase, detector_of,
                              looper, numbers)
from support.protobuf import packets
from support.systrace import MS


def only_sched():
    return App().run(10, 5, MAIN)


class MainThreadBlock(DetectorCase):
    name = "main_thread_block"

    def test_self_time_is_summed_by_family(self):
        trace = App().slice(10, 100, MAIN, "load").slice(20, 30, MAIN, "parse 1")
        trace.slice(60, 10, MAIN, "parse 0x1f").slice(75, 20, MAIN, "parse 22")
        trace.slice(200, 16, MAIN, "page 7").slice(10, 500, WORKER, "background")
        self.assertEqual([(*numbers(row), row["self_ms"], row["detail"]) for row in
                          self.fired(trace)],
                         [("parse #", 2, 50, 30, 50, MAIN.name),
                          ("load", 1, 100, 100, 40, MAIN.name),
                          ("page 7", 1, 16, 16, 16, MAIN.name)])

    def test_recursion_counts_once(self):
        trace = App().slice(10, 100, MAIN, "f").slice(20, 70, MAIN, "g").slice(25, 60, MAIN, "f")
        (row,) = self.fired(trace)
        self.assertEqual((*numbers(row), row["self_ms"]), ("f", 1, 100, 100, 90))

    def test_unfinished_slice_lasts_to_the_windows_end(self):
        (row,) = self.fired(App().begin(900, MAIN, "stuck"))
        self.assertEqual((*numbers(row), row["unfinished"]), ("stuck", 1, 100, 100, True))
        self.assertIn("≥100.00", self.markdown())

    def test_a_loopers_poll_is_no_work_but_its_callbacks_are(self):
        (row,) = self.fired(looper())
        self.assertEqual(numbers(row), ("onTouch", 1, 200, 200))

    def test_a_poll_inside_work_is_work(self):
        trace = App().slice(10, 300, MAIN, "sys_epoll_pwait").slice(400, 101, MAIN, "fetch")
        (row,) = self.fired(trace.slice(400.5, 100, MAIN, "sys_epoll_pwait"))
        self.assertEqual(numbers(row), ("sys_epoll_pwait", 1, 100, 100))

    def test_overlapping_slices_share_the_threads_time(self):
        events = [{"ph": "X", "pid": 100, "tid": 100, "name": name,
                   "ts": 1000 * ts, "dur": 1000 * n}
                  for name, ts, n in [("a", 0, 100), ("a", 50, 100), ("b", 120, 60)]]
        rows = detector_of(self.report(json.dumps(events), process="100"), self.name)["rows"]
        self.assertEqual([(*numbers(row), row["self_ms"]) for row in rows],
                         [("a", 2, 150, 100, 120), ("b", 1, 60, 60, 60)])

    def test_a_threads_tracks_make_one_tree(self):
        def section(track, ms, length, name):
            return [{8: ms * MS, 10: 1, 11: {9: 1, 11: track, 23: name}},
                    {8: (ms + length) * MS, 10: 1, 11: {9: 2, 11: track}}]
        trace = packets({60: {1: 1, 4: {1: 100, 2: 100}}}, {60: {1: 2, 5: 1, 2: "second"}},
                        *section(2, 10, 70, "inner"), *section(1, 10, 100, "outer"))
        rows = detector_of(self.report(trace, process="100"), self.name)["rows"]
        self.assertEqual([(row["location"], row["self_ms"]) for row in rows],
                         [("inner", 70), ("outer", 30)])

    def test_without_slices_on_the_main_thread(self):
        self.assert_blind(App().slice(1, 90, WORKER, "work"), "the main thread has no slices")

    def test_near_miss(self):
        trace = App().slice(10, 15.99, MAIN, "quick").async_slice(100, 500, MAIN, "async")
        self.assertEqual(self.assert_clean(trace)["below"][0]["spread"]["values"], [15.99])

    def test_without_slices(self):
        self.assert_unavailable(only_sched(), "atrace_apps")


class MainThreadOutlier(DetectorCase):
    name = "main_thread_outlier"

    @staticmethod
    def calls(*lengths):
        trace = App(length=3000)
        for i, length in enumerate(lengths):
            trace.slice(1 + 200 * i, length, MAIN, f"bind {i}")
        return trace

    def test_numbers_cover_the_outliers(self):
        (row,) = self.fired(self.calls(9, 10, 10, 0, 0, 0, 11, 39, 40, 124, 8))
        self.assertEqual((*numbers(row), row["detail"]),
                         ("bind #", 2, 164, 124, "median 10.0 ms of 8 · worst 12.4×"))

    def test_near_misses(self):
        self.assert_clean(self.calls(5, 5, 5, 5, 39.9))
        self.assert_clean(self.calls(20, 20, 20, 20, 79.9))

    def test_too_few_to_tell(self):
        self.assert_blind(self.calls(5, 5, 5, 0, 100), "no slice occurs 5 times")

    def test_without_slices(self):
        self.assert_unavailable(only_sched(), "atrace_apps")


class GcPressure(DetectorCase):
    name = "gc_pressure"
    YOUNG = "Background young concurrent copying GC"

    def cycles(self, count):
        trace = App()
        for i in range(count):
            trace.slice(10 + 20 * i, 2, HEAP, self.YOUNG).slice(10.5 + 20 * i, 1, HEAP, "Phase GC")
        return trace

    def test_frequent_long_and_stalling(self):
        trace = self.cycles(15).slice(500, 120, HEAP, "NativeAlloc concurrent mark compact GC")
        trace.slice(510, 16, MAIN, "GC: Wait For Completion Alloc")
        self.assertEqual([(*numbers(row), row["detail"]) for row in self.fired(trace)],
                         [("NativeAlloc concurrent mark compact GC", 1, 120, 120, HEAP.name),
                          (self.YOUNG, 15, 30, 2, HEAP.name),
                          ("GC: Wait For Completion Alloc", 1, 16, 16, MAIN.name)])

    def test_near_misses(self):
        trace = self.cycles(14).slice(310, 15.9, MAIN, "GC: Wait For Completion")
        for i, name in enumerate(["TrimSpaces", "Code cache collection", "GarbageCollectCache",
                                  "waitWhileAllocatingLocked"]):
            trace.slice(350 + 150 * i, 140, HEAP, name)
        self.assert_clean(trace)

    def test_without_the_category(self):
        self.assert_unavailable(App().slice(1, 200, MAIN, "MajorGC"), "dalvik")


class MonitorContention(DetectorCase):
    name = "monitor_contention"
    SHORT = "Lock contention on a monitor lock (owner tid: 101)"
    LONG = ("monitor contention with owner worker-1 (101) at void a.Repo.put()(Repo.kt:30) "
            "waiters=0 blocking from void a.Repo.get()(Repo.kt:61)")

    def test_nested_forms_are_one_wait(self):
        trace = App().slice(10, 20, MAIN, self.LONG).slice(10.5, 19, MAIN, self.SHORT)
        trace.slice(50, 3, MAIN, self.SHORT)
        (row,) = self.fired(trace)
        self.assertEqual((*numbers(row), row["detail"]), (MAIN.name, 2, 23, 20, self.LONG))

    def test_agrees_with_the_module(self):
        trace = App().slice(10, 20, MAIN, self.LONG).slice(10.5, 19, MAIN, self.SHORT)
        trace.slice(50, 9, MAIN, self.LONG)
        self.assertEqual([numbers(row) for row in self.fired(trace)], self.rows(trace, """
            INCLUDE PERFETTO MODULE android.monitor_contention;
            SELECT blocked_thread_name, count(*), round(sum(dur) / 1e6), round(max(dur) / 1e6)
            FROM android_monitor_contention"""))

    def test_a_wait_whose_end_was_lost_is_none(self):
        self.assert_clean(App().slice(10, 90, MAIN, self.LONG).slice(20, 50, MAIN, "inflate"))

    def test_a_wait_that_never_ended_counts_once(self):
        trace = App().slice(1, 99, WORKER, "work").begin(10, MAIN, self.LONG)
        (row,) = self.fired(trace.begin(11, MAIN, self.SHORT))
        self.assertEqual((row["count"], row["unfinished"]), (1, True))

    def test_short_waits_add_up_over_a_pool(self):
        trace = App()
        for i in range(10):
            trace.slice(10 + 10 * i, 5, (WORKER, WORKER_2)[i % 2], self.SHORT)
        self.assertEqual([numbers(row) for row in self.fired(trace)], [("worker-#", 10, 50, 5)])

    def test_near_misses(self):
        self.assert_clean(App().slice(10, 7.9, MAIN, self.SHORT).slice(
            50, 90, MAIN, "Lock contention on InternTable lock (owner tid: 9)"))

    def test_without_the_category(self):
        self.assert_unavailable(App().slice(1, 2, MAIN, "work"), "dalvik")


class BinderTxn(DetectorCase):
    name = "binder_txn"

    def test_by_thread_and_role(self):
        trace = App().slice(10, 10, MAIN, "binder transaction")
        for i in range(10):
            trace.slice(100 + 10 * i, 5, WORKER, "binder transaction")
        self.assertEqual([(*numbers(row), row["detail"]) for row in self.fired(trace)],
                         [("worker-1", 10, 50, 5, "background"),
                          (MAIN.name, 1, 10, 10, "main thread")])

    def test_near_misses(self):
        trace = App().slice(10, 9.9, MAIN, "binder transaction")
        trace.slice(50, 80, MAIN, "binder transaction async").slice(200, 80, MAIN, "binder reply")
        self.assert_clean(trace)

    def test_without_the_category(self):
        self.assert_unavailable(App().slice(1, 2, MAIN, "work"), "binder_driver")


class AppInit(DetectorCase):
    name = "app_init"

    def test_rows_share_out_the_stretch(self):
        trace = App().slice(0, 300, MAIN, "bindApplication").slice(5, 20, MAIN, "setup")
        trace.slice(50, 50, MAIN, "makeApplication").slice(100, 70, MAIN, "Startup")
        trace.slice(100, 60, MAIN, "WorkInitializer").slice(110, 25, MAIN, "DbInitializer")
        trace.slice(180, 30, MAIN, "Firebase").slice(185, 20, MAIN, "inner")
        trace.slice(215, 4, MAIN, "Lcom/ex/Repo;").slice(216, 2, MAIN, "Lcom/ex/Base;")
        trace.slice(220, 6, MAIN, "VerifyClass com.ex.Repo")
        trace.slice(230, 12, MAIN, "binder transaction")
        self.assertEqual([(*numbers(row), row["self_ms"]) for row in self.fired(trace)],
                         [("(no section)", 1, 78, 78, 78), ("WorkInitializer", 1, 60, 60, 35),
                          ("Firebase", 1, 30, 30, 30), ("DbInitializer", 1, 25, 25, 25),
                          ("class initialization (ART)", 2, 10, 6, 10)])

    def test_says_when_makeApplication_is_absent(self):
        (row,) = self.fired(App().slice(10, 80, MAIN, "bindApplication"))
        self.assertEqual(numbers(row), ("(no section)", 1, 80, 80))
        self.assertIn("no makeApplication", row["detail"])

    def test_near_miss(self):
        self.assert_clean(App().slice(0, 300, MAIN, "bindApplication")
                          .slice(10, 210.1, MAIN, "makeApplication"))

    def test_warm_start(self):
        self.assert_blind(App("am"), "no bindApplication")

    def test_without_the_category(self):
        self.assert_unavailable(App().slice(1, 2, MAIN, "work"), "category am")


class RepeatedWork(DetectorCase):
    name = "repeated_work"

    @staticmethod
    def calls(name, *calls):
        trace = App()
        for i, (caller, length) in enumerate(calls):
            if caller:
                trace.slice(200 * i + 1, 150, WORKER, caller)
            trace.slice(200 * i + 2, length, WORKER, name)
        return trace

    def test_one_job_from_several_callers(self):
        (row,) = self.fired(self.calls("parse", ("sync", 20), ("boot", 30), (None, 25)))
        self.assertEqual((*numbers(row), row["detail"]),
                         ("parse", 3, 75, 30, "from (top level), boot, sync · on worker-1"))

    def test_work_that_each_frame_needs(self):
        for thread, frames in ((MAIN, ["Choreographer#doFrame"] * 2), (RENDER, ["a", "b"])):
            trace = App()
            for at, frame, caller in zip((1, 201), frames, ("draw", "animate")):
                trace.slice(at, 99, thread, frame).slice(at + 1, 40, thread, caller)
                trace.slice(at + 2, 30, thread, "layout")
            self.assert_clean(trace)
            self.fired(trace.slice(250, 30, thread, "layout"))

    def test_a_resumed_coroutine_is_one_call(self):
        first = ("a.B$main$1.invokeSuspend", 30)
        self.assert_clean(self.calls("a.B.load", first, ("a.B$load$1.invokeSuspend", 30)))
        self.assert_clean(self.calls("a.B.load-gIAlu", first, ("a.B$load$1.invokeSuspend", 30)))
        self.fired(self.calls("a.B.load", first, ("a.C$load$1.invokeSuspend", 30)))

    def test_calls_that_only_the_window_makes_even(self):
        trace = self.calls("parse", ("a", 100), ("b", 30)).async_slice(72, 300, MAIN, "w")
        self.assert_clean(trace, "--start", "w", "--end", "w")

    def test_uneven_marker_is_a_near_miss_row(self):
        (row,) = self.fired(self.calls("AGENTTMP_fill", ("a", 10), ("b", 40)))
        self.assertTrue(row["detail"].startswith("near miss"))

    def test_marker_prefix_follows_the_config(self):
        self.write("lagmap.yml", "instrumentation: {temp_prefix: TMP_}")
        self.fired(self.calls("TMP_fill", ("a", 10), ("b", 40)))
        self.assert_clean(self.calls("AGENTTMP_fill", ("a", 10), ("b", 40)))

    def test_near_misses(self):
        for trace in (self.calls("parse", ("a", 20), ("b", 19.9)),
                      self.calls("parse", ("a", 20), ("b", 30.1)),
                      self.calls("parse", ("frame 1", 30), ("frame 2", 30)),
                      self.calls("parse", *[(caller, 30) for caller in "abcd"]),
                      self.calls("binder transaction", ("a", 30), ("b", 30)),
                      self.calls("Phase", ("Alloc semispace GC", 30), ("Explicit GC", 30))):
            self.assert_clean(trace)

    def test_without_slices(self):
        self.assert_unavailable(only_sched(), "atrace_apps")


class Composables(DetectorCase):
    name = "composables"
    HOME, ROW = "com.ex.Home2 (Home.kt:41)", "com.ex.Row (Row.kt:7)"
    TEXT = "androidx.compose.material.Text (Text.kt:90)"

    def test_library_time_stays_with_the_caller(self):
        trace = App()
        for at, occasion in ((0, "traversal"), (100, "Recomposer:recompose"),
                             (200, "Recomposer:recompose"), (300, "AndroidOwner:onMeasure")):
            trace.slice(at + 1, 50, MAIN, occasion).slice(at + 2, 40, MAIN, "Compose:recompose")
            trace.slice(at + 3, 30, MAIN, self.HOME).slice(at + 4, 20, MAIN, self.TEXT)
            trace.slice(at + 5, 5, MAIN, self.ROW)
        trace.slice(500, 4, MAIN, self.ROW)
        passes = "2 in a frame, 1 during measure, "
        self.assertEqual([(*numbers(row), row["self_ms"], row["detail"]) for row in
                          self.fired(trace)],
                         [(self.HOME, 4, 120, 30, 100, passes + "1 in a first composition"),
                          (self.ROW, 5, 24, 5, 24,
                           passes + "1 elsewhere, 1 in a first composition")])

    def test_the_apps_package_is_ours_even_under_a_library_prefix(self):
        self.write("lagmap.yml", "project: {package: com.google.sample.debug}")
        main = MAIN._replace(name="le.sample.debug")
        trace = App().slice(1, 9, main, "com.google.sample.Feed (Feed.kt:3)")
        trace.slice(20, 9, main, "com.google.maps.Map (Map.kt:3)").counter(1001, main, "x", 0)
        (found,) = [each for each in self.report(trace, process=None)["detectors"]
                    if each["name"] == self.name]
        self.assertEqual([row["location"] for row in found["rows"]],
                         ["com.google.sample.Feed (Feed.kt:3)"])

    def test_near_misses(self):
        self.assert_clean(App().slice(1, 7.9, MAIN, self.HOME).slice(20, 90, MAIN, self.TEXT)
                          .slice(200, 90, WORKER, self.ROW))

    def test_without_names(self):
        self.assert_unavailable(App().slice(1, 90, MAIN, "Compose:recompose"), "runtime-tracing")

"""What a report says of causes: its episodes, their totals, and what each row waited for."""
import json

from support.findings import (MAIN, RENDER, SYSTEM, WORKER, WORKER_2, App, ReportCase,
                              detector_of)
from support.reports import validate
from support.systrace import IDLE, Systrace, Thread

DBD = Thread("dbd", 200, 200)
HOG = Thread("mixer", 300, 300)


def jobs(*waits, server=DBD, section="run_query", work=5):
    """A job every 500 ms works, and then waits that long for the server."""
    trace = Systrace().run(1, 1, MAIN)
    for i, wait in enumerate(waits):
        at = 10 + 500 * i
        trace.switch(at, IDLE, "R", MAIN).slice(at, work + wait + 1, MAIN, "job")
        if wait:
            trace.switch(at + work, MAIN, "S", IDLE).run(at + work, wait + 0.5, server, cpu=1)
            trace.slice(at + work, wait, server, section)
            trace.waking(at + work + wait, server, MAIN, cpu=1)
            trace.switch(at + work + wait, IDLE, "R", MAIN)
        trace.switch(at + work + wait + 2, MAIN, "S", IDLE)
    return trace


def identity(cause):
    return cause["kind"], cause["thread"], cause["section"]


class Episodes(ReportCase):
    def test_the_report_opens_with_the_worst_and_their_totals(self):
        report = validate(self.report(jobs(0, 100, 0, 0, 240, 0, 60, 0, 80, 0, 0)))
        self.assertEqual((report["episode_count"], report["episodes_ms"]), (4, 504))
        self.assertEqual([each["lost_ms"] for each in report["episodes"]], [240, 100, 80])
        self.assertEqual([(*identity(cause), cause["ms"]) for cause in report["causes"]],
                         [("running", "dbd", "run_query", 480), ("running", MAIN.name, "job", 24)])
        text = self.markdown()
        self.assertLess(text.index("dbd ran, in run"), text.index("**Trace:**"))
        self.assertIn("over all 4 episodes", self.lagmap("report").stdout)

    def test_totals_fold_numbers_and_average_over_repeats(self):
        report = self.report(jobs(0, 100, 0, server=WORKER, section="query 7"), jobs(0, 0, 0),
                             jobs(0, 200, 0, server=WORKER_2, section="query 12"))
        top = report["causes"][0]
        self.assertEqual((*identity(top), top["ms"], top["values"]),
                         ("running", "worker-#", "query #", 100, [100, 0, 200]))
        self.assertEqual([each["trace"][-8:] for each in report["episodes"]], ["run2.txt"])

    def test_an_instant_of_two_episodes_counts_once(self):
        trace = App().launch(100, 300).run(90, 400, MAIN).slice(100, 300, MAIN, "bindApplication")
        trace.launch(300, 180, number=2)
        report = self.report(trace)
        self.assertEqual(report["episodes_ms"], sum(cause["ms"] for cause in report["causes"]))
        self.assertLessEqual(report["episodes_ms"], 380)

    def test_without_an_episode_the_longest_section_stands_in(self):
        report = self.report(jobs(100, 101, 100))
        self.assertEqual((report["episode_count"], report["causes"]), (0, []))
        self.assertEqual(report["episodes"][0]["causes"][0]["thread"], "dbd")
        self.assertIn("longest section", self.markdown())
        self.assertEqual(self.report(jobs(0, 0))["episodes"], [])

    def test_a_main_thread_that_only_joins_its_worker_waits_for_nobody(self):
        trace = Systrace().run(1, 1, DBD).run(500, 1, DBD)
        worker = Thread("audio", 201, DBD.pid)
        trace.slice(3, 1, worker, "process").waking(499, worker, DBD, cpu=1)
        found = detector_of(self.report(trace, process="dbd"), "main_thread_waits")
        self.assertEqual(found["status"], "clean")


class Rows(ReportCase):
    def test_a_section_that_slept_is_no_work(self):
        (row,) = detector_of(self.report(jobs(100, 140)), "main_thread_block")["rows"]
        self.assertEqual((row["self_ms"], row["running_ms"], row["waiting_ms"]), (252, 12, 240))
        self.assertEqual((row["cause"]["thread"], row["cause"]["stack"]), ("dbd", ["run_query"]))
        self.assertNotIn("Self ms", self.markdown())

    def test_an_overrun_is_split_as_its_frame_is(self):
        trace = bytes(jobs(74, 0)).replace(b"|job", b"|Choreographer#doFrame")
        (row,) = detector_of(self.report(trace), "frame_jank")["rows"]
        self.assertEqual((row["total_ms"], row["running_ms"], row["waiting_ms"]),
                         (63.33, 4.75, 58.58))
        self.assertEqual(row["cause"]["thread"], "dbd")

    def test_a_frame_waits_on_renderthread_too(self):
        trace = App().run(9, 4, MAIN).slice(10, 2, MAIN, "Choreographer#doFrame 1")
        trace.run(11, 2, RENDER, cpu=1).slice(12, 78, RENDER, "DrawFrames 1")
        trace.run(12, 78, DBD, cpu=2).waking(89, DBD, RENDER, cpu=2).run(89, 2, RENDER, cpu=1)
        (row,) = detector_of(self.report(trace), "frame_jank")["rows"]
        self.assertEqual((row["running_ms"], row["cause"]["thread"]), (3.17, "dbd"))

    def test_without_scheduler_events_nothing_is_split(self):
        (row,) = detector_of(self.report(App().slice(10, 50, MAIN, "job")),
                             "main_thread_block")["rows"]
        self.assertEqual((row["running_ms"], row["waiting_ms"]), (None, None))
        self.assertIn("Self ms", self.markdown())

    def test_a_waker_that_waited_itself_is_not_the_cause(self):
        trace = App().slice(10, 110, MAIN, "job").sleep(11, 101, WORKER)
        trace.run(5, 6, WORKER, cpu=1).run(111, 2, WORKER, cpu=1).run(11, 100.5, DBD, cpu=2)
        trace.waking(110.9, DBD, WORKER, cpu=2)
        (row,) = detector_of(self.report(trace), "main_thread_waits")["rows"]
        self.assertEqual((row["location"], row["cause"]["thread"]), (WORKER.name, "dbd"))

    def test_starvation_names_who_held_the_cpu_longest_in_all(self):
        trace = App().switch(1, IDLE, "R", MAIN)
        for at, length, holder in (10, 30, SYSTEM), (100, 20, HOG), (200, 20, HOG):
            trace.switch(at, MAIN, "R+", holder).switch(at + length, holder, "S", MAIN)
        (row,) = detector_of(self.report(trace), "runnable_starvation")["rows"]
        self.assertEqual((row["cause"]["kind"], row["cause"]["thread"], row["cause"]["ms"]),
                         ("cpu_contention", "mixer", 40))
        self.assertIn("57% of the wait: mixer held CPU 0", self.markdown())

    def test_binder_names_the_server_and_the_method(self):
        trace = App()
        for i, (length, method) in enumerate(((30, "a"), (20, "b"), (20, "b"))):
            at = 100 * (i + 1)
            trace.event(at, MAIN, "binder_transaction", f"transaction={2 * i + 1} dest_node=1 "
                        "dest_proc=50 dest_thread=0 reply=0 flags=0x10 code=0x1")
            trace.event(at + 1, SYSTEM, "binder_transaction_received", f"transaction={2 * i + 1}")
            trace.slice(at + 2, 5, SYSTEM, f"AIDL::java::IStore::{method}::server")
            trace.event(at + length, SYSTEM, "binder_transaction", f"transaction={2 * i + 2} "
                        "dest_node=0 dest_proc=100 dest_thread=100 reply=1 flags=0x0 code=0x0")
            trace.event(at + length, MAIN, "binder_transaction_received",
                        f"transaction={2 * i + 2}")
        (row,) = detector_of(self.report(trace), "binder_txn")["rows"]
        self.assertEqual((row["server"], row["method"], row["server_ms"], row["total_ms"]),
                         ("system_server", "IStore::b", 40, 70))

    def test_tables_go_by_time_and_the_rest_is_short(self):
        trace = Systrace().run(10, 30, MAIN).slice(10, 20, MAIN, "a").run(50, 900, WORKER)
        self.lagmap("analyze", self.write("t", trace), "--process", "100")
        text = self.markdown()
        self.assertLess(text.index("## uninstrumented"), text.index("## main"))
        self.assertLessEqual(text.split("The other detectors")[1].count("\n- "), 4)

    def test_advice_is_for_the_platform_of_the_trace(self):
        linux = Systrace().run(1, 60, DBD)
        text = self.lagmap("analyze", self.write("t", linux), "--json").stdout
        self.assertIn("sched_stat_iowait", text)
        self.assertNotIn("atrace", text)
        self.assertNotIn("sched_stat_iowait", json.dumps(self.report(App().run(1, 60, MAIN))))


class OneProcess(ReportCase):
    def test_repeats_take_the_process_that_most_chose(self):
        traces = [Systrace().run(1, 60, DBD).run(100, hog, HOG) for hog in (90, 10, 20)]
        report = self.report(*traces, process=None)
        self.assertEqual((report["process"]["name"], report["process"]["chosen_by"],
                          report["warnings"]), ("dbd", "busiest", []))
        (row,) = detector_of(report, "uninstrumented_cpu")["rows"]
        self.assertEqual(row["spread"]["values"], [60, 60, 60])

    def test_the_sides_of_a_comparison_agree(self):
        sides = [self.write(f"side{hog}", Systrace().run(1, 60, DBD).run(100, hog, HOG))
                 for hog in (10, 90)]
        comparison = json.loads(self.lagmap("compare", *sides, "--json").stdout)
        self.assertEqual((comparison["comparable"], comparison["after"]["process"]), (True, "dbd"))


class Growth(ReportCase):
    def compare(self, before, after, *flags, status=0):
        for side, make in ("old", before), ("new", after):
            for i in range(5):
                self.write(f"{side}/{i}", make(i))
        return self.lagmap("compare", "old", "new", "--process", MAIN.name, *flags, status=status)

    def causes(self, done, location):
        rows = validate(json.loads(done.stdout))["rows"]
        return next(row["causes"] for row in rows if row["location"] == location)

    def test_every_occurrence_waits_and_none_is_an_episode(self):
        done = self.compare(lambda i: jobs(0, 0, 0), lambda i: jobs(80, 80, 78 + i))
        line = "job +240 ms: now waits for dbd, in run_query (0 → 240 ms)"
        self.assertIn(line, done.stdout)
        self.assertEqual(done.stdout.count("waits for dbd"), 1)
        for side in "old", "new":
            self.lagmap("analyze", side, "--process", MAIN.name, "--out", f"saved-{side}")
        self.assertIn(line, self.lagmap("compare", "saved-old", "saved-new").stdout)

    def test_the_cause_that_grew_and_not_the_largest(self):
        done = self.compare(lambda i: jobs(200 + i), lambda i: jobs(200 + i, work=60), "--json")
        (cause,) = self.causes(done, "job")
        self.assertEqual((cause["text"], cause["delta_ms"]), ("now runs", 55))

    def test_small_waits_in_many_sections_add_up_in_their_thread(self):
        def many(wait):
            trace = bytes(jobs(*[wait] * 20))
            for letter in b"abcdefghijklmnopqrst":
                trace = trace.replace(b"|job\n", b"|job_%c\n" % letter, 1)
            return trace
        done = self.compare(lambda i: many(0), lambda i: many(3))
        self.assertIn("main thread +60 ms: now waits for dbd, in run_query (0 → 60", done.stdout)

    def test_an_async_section_is_not_its_namesake(self):
        def load(wait):
            return jobs(wait, 30).marker(10, MAIN, "S|100|job|1").marker(16 + wait, MAIN,
                                                                         "F|100|job|1")
        done = self.compare(lambda i: load(0), lambda i: load(80), "--json")
        (row,) = [row for row in json.loads(done.stdout)["rows"] if row["detector"] == "sections"]
        self.assertEqual([(cause["text"], cause["after"]) for cause in row["causes"]],
                         [("now waits for dbd, in run_query", 80)])

    def test_a_section_that_changes_threads_is_not_new(self):
        def work(thread, length):
            return App().run(1, 1, MAIN).run(9, length + 2, thread).slice(10, length, thread, "job")
        other = Thread("decoder", 109, MAIN.pid)
        done = self.compare(lambda i: work(WORKER, 100), lambda i: work(other, 150), "--json")
        self.assertEqual([(cause["text"], cause["delta_ms"]) for cause in self.causes(done, "job")],
                         [("runs longer", 50)])

    def test_a_launch(self):
        def launch(wait):
            trace = jobs(wait).slice(9, wait + 8, MAIN, "bindApplication")
            return App.launch(trace, 9, wait + 8).slice(0, 0, SYSTEM, "start")
        done = self.compare(lambda i: launch(50 + i), lambda i: launch(150 + i), "--json")
        self.assertEqual(self.causes(done, "startup")[0]["text"],
                         "waits longer for dbd, in run_query")

    def test_frames(self):
        def frames(wait):
            return bytes(jobs(wait, 0, wait)).replace(b"|job", b"|Choreographer#doFrame")
        done = self.compare(lambda i: frames(0), lambda i: frames(60 + i), "--json")
        self.assertEqual(self.causes(done, "Late frame, UI thread (estimate)")[0]["thread"], "dbd")

    def test_a_stall_in_some_repeats(self):
        done = self.compare(lambda i: jobs(0, work=40 + i),
                            lambda i: jobs(500 * (i < 2), work=40 + i), "--json")
        (cause,) = self.causes(done, "job")
        self.assertEqual((cause["thread"], cause["delta_ms"]), ("dbd", 200))

    def test_thousands_of_short_waits_are_sampled_truly(self):
        done = self.compare(lambda i: jobs(*[0] * 600, work=1),
                            lambda i: jobs(*[0.5, 1.5, 0.25] * 200, work=1), "--json")
        (cause,) = self.causes(done, "job")
        self.assertAlmostEqual(cause["delta_ms"], 450, delta=5)

    def test_another_cause_of_the_same_time_fails_no_gate(self):
        self.compare(lambda i: jobs(100 + i), lambda i: jobs(100 + i, server=HOG, section="mix"),
                     "--fail-on-regression")

    def test_a_launch_too_short_for_a_stall_is_no_lost_data(self):
        def busy(length):
            return Systrace().run(1, length, MAIN).slice(1, length, MAIN, "load")
        self.compare(lambda i: busy(6000 + i), lambda i: busy(900 + i), "--fail-on-regression")

"""The choice of process and window, and the facts that open a report."""
import json

from support.findings import MAIN, SYSTEM, WORKER, App, ReportCase, detector_of, warning_ids
from support.protobuf import bundle, packets
from support.systrace import IDLE, MS, Systrace, Thread

OTHER = Thread("com.other", 200, 200)


class Process(ReportCase):
    def chosen(self, trace, process=None):
        return tuple(self.report(trace, process=process)["process"].values())[:3]

    def test_order_of_choice(self):
        trace = App().run(1, 500, SYSTEM).run(600, 50, OTHER).run(700, 10, MAIN)
        trace.counter(0, OTHER, "alive", 1)
        self.assertEqual(self.chosen(trace), ("com.other", 200, "busiest"))
        trace.launch(100, 50).slice(110, 5, MAIN, "activityResume")
        self.assertEqual(self.chosen(trace), (MAIN.name, 100, "launch"))
        self.write("lagmap.yml", "project: {package: com.other}")
        self.assertEqual(self.chosen(trace), ("com.other", 200, "config"))
        self.assertEqual(self.chosen(trace, "system_*"), ("system_server", 50, "flag"))
        self.assertEqual(self.chosen(trace, "100"), (MAIN.name, 100, "flag"))

    def test_who_froze_drew_late_or_drew_comes_before_the_busiest(self):
        drawing, late, frozen, declared = [Thread(f"com.app{pid}", pid, pid) for pid in range(1, 5)]
        bar = Thread("com.android.systemui", 9, 9)
        trace = App(length=4000).run(1, 900, MAIN).slice(1, 90, bar, "Choreographer#doFrame")
        self.assertEqual(self.chosen(trace), (bar.name, 9, "late_frames"))
        for at in (10, 30, 50):
            trace.slice(at, 2, drawing, "Choreographer#doFrame")
        self.assertEqual(self.chosen(trace), (drawing.name, 1, "frames"))
        trace.slice(10, 60, late, "Choreographer#doFrame")
        self.assertEqual(self.chosen(trace), (late.name, 2, "late_frames"))
        trace.slice(10, 3000, frozen, "activityStart")
        self.assertEqual(self.chosen(trace), (frozen.name, 3, "freeze"))
        trace.run(950, 1, declared).counter(990, SYSTEM, "ErrorId:com.app4 4#ab", 1)
        process = self.report(trace, process=None)["process"]
        self.assertEqual([(each["pid"], each["chosen_by"])
                          for each in (process, *process["runners_up"])],
                         [(4, "freeze"), (3, "freeze"), (2, "late_frames"), (1, "frames")])
        self.assertIn("next come com.app3 (pid 3), com.app2 (pid 2)", self.markdown())

    def test_the_page_comes_before_the_browser(self):
        events = []
        for pid, thread, dur in (1, "Browser", 900), (2, "Renderer", 9), (3, "Renderer", 90):
            events += [{"ph": "M", "pid": pid, "tid": pid, "name": "thread_name",
                        "args": {"name": f"Cr{thread}Main"}},
                       {"ph": "X", "pid": pid, "tid": pid, "ts": 5, "dur": dur, "name": "RunTask"}]
        self.assertEqual(self.chosen(json.dumps(events))[1:], (3, "page"))
        events.append({"ph": "I", "pid": 1, "tid": 1, "ts": 1, "name": "TracingStartedInBrowser",
                       "args": {"data": {"frames": [{"processId": 2}]}}})
        self.assertEqual(self.chosen(json.dumps(events))[1:], (2, "page"))

    def test_a_program_goes_by_its_file_name(self):
        events = []
        for pid, name in enumerate(["/bin/mixer", "/opt/player", "player", "a_very_long_pro"], 1):
            events += [{"ph": "M", "pid": pid, "name": "process_name", "args": {"name": name}},
                       {"ph": "X", "pid": pid, "tid": pid, "ts": 5, "dur": 1, "name": "work"}]
        for asked, pid in ("mixer", 1), ("player", 3), ("./bin/a_very_long_program", 4):
            self.assertEqual(self.chosen(json.dumps(events), asked)[1], pid)

    def test_slices_decide_without_sched(self):
        trace = App().slice(1, 1, MAIN, "a").slice(3, 1, OTHER, "a").slice(5, 1, OTHER, "a")
        self.assertEqual(self.chosen(trace), ("com.other", 200, "busiest"))

    def test_system_process_only_if_nothing_else(self):
        self.assertEqual(self.chosen(Systrace().slice(1, 1, SYSTEM, "a"))[0], "system_server")

    def test_only_kthreadds_children_are_the_systems(self):
        for parent, chosen in ("kthreadd", "less"), ("bash", "more"):
            processes = [{1: 2, 3: parent}, {1: 30, 2: 2, 3: "more"}, {1: 40, 2: 1, 3: "less"}]
            marks = [(ms * 10**6, pid, 3, {2: f"{'BE'[ms % 2]}|{pid}|a"})
                     for ms, pid in enumerate((30, 30, 30, 30, 40, 40), 2)]
            trace = packets({8: 1, 2: {1: processes}}, bundle(*marks))
            self.assertEqual(self.chosen(trace)[0], chosen)

    def test_lagmaps_own_threads_are_neither_chosen_nor_found(self):
        recorder, writer = Thread("lagmap", 300, 300), Thread("lagmap", 109, MAIN.pid)
        trace = Systrace().run(1, 500, recorder).run(600, 5, SYSTEM)
        self.assertEqual(self.chosen(trace)[0], "system_server")
        trace.run(700, 60, MAIN).run(800, 300, writer).run(1200, 70, OTHER)
        trace.run(1300, 90, Thread("lagmap", 301, 300))
        self.assertEqual(self.chosen(trace)[0], "com.other")
        for process, found in ("100", [(MAIN.name, 60)]), ("lagmap", [("lagmap", 590)]):
            rows = detector_of(self.report(trace, process=process), "uninstrumented_cpu")["rows"]
            self.assertEqual([(row["location"], row["total_ms"]) for row in rows], found)

    def test_choices_are_said(self):
        trace = App().slice(1, 1, MAIN, "a").slice(3, 1, OTHER, "a").slice(5, 1, OTHER, "a")
        self.write("t", trace)
        self.assertIn("chose com.other (pid 200), the busiest", self.lagmap("analyze", "t").stderr)
        self.assertRegex(self.lagmap("analyze", "t", "--process", "com.*").stderr,
                         r"chose com.other .*also matches com.example.app \(pid 100\)")
        refused = self.lagmap("analyze", "t", "--process", "nope", status=2)
        self.assertIn("com.example.app (pid 100)", refused.stderr)

    def test_threads_without_a_process(self):
        trace = Systrace().run(1, 80, Thread("dd", 7, 0)).run(90, 5, Thread("sh", 8, 0))
        report = self.report(trace, process=None)
        self.assertEqual(report["process"]["name"], "dd")
        self.assertEqual(warning_ids(report), ["threads_without_process"])
        self.assertEqual(detector_of(report, "uninstrumented_cpu")["status"], "fired")

    def test_no_process_is_not_clean(self):
        trace = Systrace().event(1, IDLE, "cpu_frequency", "state=1000 cpu_id=0")
        report = self.report(trace, process=None)
        self.assertEqual(report["process"], {"name": None, "pid": None, "chosen_by": None})
        self.assertEqual({each["status"] for each in report["detectors"]}, {"unavailable"})

    def test_android_detectors_go_unmentioned_elsewhere(self):
        main = Thread("server", 7, 7)
        report = self.report(Systrace().slice(1, 20, main, "work"), process=None)
        self.assertEqual(detector_of(report, "main_thread_block")["status"], "fired")
        self.assertNotIn("binder_txn", self.markdown())

    def test_main_thread_whose_tid_is_not_the_pid(self):
        events = [{"ph": "X", "pid": 1, "tid": 9, "ts": 0, "dur": 90000, "name": "a"}]
        report = self.report(json.dumps(events), process=None)
        self.assertEqual(detector_of(report, "main_thread_block")["status"], "unavailable")
        events.append({"ph": "M", "pid": 1, "tid": 9, "name": "thread_name",
                       "args": {"name": "CrBrowserMain"}})
        report = self.report(json.dumps(events), process=None)
        self.assertEqual(detector_of(report, "main_thread_block")["status"], "fired")

    def test_a_traced_app_comes_before_a_process_without_a_name(self):
        trace = App().slice(1, 1, MAIN, "a").run(1, 5, MAIN).run(10, 90, Thread("pool", 301, 300))
        self.assertEqual(self.chosen(trace)[0], MAIN.name)


class Window(ReportCase):
    def window(self, trace, *flags):
        report = self.report(trace, flags=flags)
        window = report["window"]
        return (window["dur_ms"], window["start"]["matched"], window["end"]["matched"],
                warning_ids(report))

    def test_anchors(self):
        trace = App().slice(50, 10, MAIN, "draw 1").async_slice(100, 20, MAIN, "open[1]")
        trace.slice(300, 40, WORKER, "draw 2").slice(310, 5, MAIN, "draw 3")
        trace.slice(20, 1, SYSTEM, "open[1]")
        self.assertEqual(self.window(trace), (1000, None, None, []))
        self.assertEqual(self.window(trace, "--start", "open[1]", "--end", "draw*"),
                         (240, True, True, []))
        self.assertEqual(self.window(trace, "--start", "no", "--end", "draw*"),
                         (60, False, True, ["unmatched_start"]))
        self.assertEqual(self.window(trace, "--start", "open*", "--end", "draw 1"),
                         (900, True, False, ["unmatched_end"]))

    def test_slices_are_clipped(self):
        trace = App().slice(10, 100, MAIN, "long").slice(20, 30, MAIN, "early child")
        trace.async_slice(40, 110, MAIN, "w").slice(150, 90, MAIN, "later")
        self.write("lagmap.yml", "domains: [{slice: long}, {slice: 'lo*'}, {slice: long}]")
        report = self.report(trace, flags=("--start", "w", "--end", "w"))
        (row,) = detector_of(report, "main_thread_block")["rows"]
        for each in (row, *report["markers"]):
            self.assertEqual((each["location"], each["total_ms"], each["self_ms"]),
                             ("long", 70, 60))
        self.assertEqual((len(report["markers"]), report["markers_absent"]), (1, []))

    def test_launch_as_window(self):
        self.write("lagmap.yml", "scenario: {window: launch}")
        self.assertEqual(self.window(App()), (1000, None, None, ["no_launch"]))
        self.assertEqual(self.window(App().launch(100, 250)), (250, None, None, []))

    def test_budget_sums_to_the_window(self):
        trace = App().waking(10, SYSTEM, MAIN).run(15, 20, MAIN, "D").blocked(65, MAIN, 1)
        trace.run(65, 5, MAIN, "D").run(77, 3, MAIN, "T").run(90, 10, MAIN)
        self.assertEqual(self.report(trace)["window"]["budget"],
                         {"running": 38, "runnable": 5, "io": 30, "kernel": 7, "sleeping": 900,
                          "other": 10, "unknown": 10})

    def test_a_line_dated_zero_does_not_open_the_window(self):
        trace = Systrace().slice(5_000_000, 30, MAIN, "a")
        trace.marker(0, IDLE, "trace_event_clock_sync: parent_ts=0.0")
        self.assertEqual(self.window(trace)[0], 30)

    def test_scheduler_events_that_begin_late(self):
        trace = App(length=9000).slice(10, 50, MAIN, "early").run(8000, 5, MAIN)
        self.assertEqual(self.window(trace)[3], ["late_sched"])
        report = self.report(trace, flags=("--end", "early"))
        self.assertEqual(detector_of(report, "runnable_starvation")["status"], "unavailable")

    def test_budget_without_sched(self):
        self.assertIsNone(self.report(App())["window"]["budget"])
        self.assertIn("**Main thread:** not recorded", self.markdown())


class Startup(ReportCase):
    def test_equals_the_modules_rows(self):
        trace = App().launch(100, 200).launch(600, 50, "hot", 2).run(120, 100, MAIN)
        trace.slice(130, 50, MAIN, "bindApplication").slice(140, 10, MAIN, "binder transaction")
        trace.slice(200, 10, MAIN, "activityResume").run(400, 1, MAIN)
        startup = self.report(trace)["window"]["startup"]
        self.assertEqual((startup["type"], startup["dur_ms"], startup["start_offset_ms"],
                          startup["end_offset_ms"]), ("cold", 200, 100, -700))
        self.assertEqual(list(startup["reasons"].items()),
                         [("S", 80), ("Running", 40), ("bind_application", 40),
                          ("launch_delay", 20), ("activity_resume", 10), ("binder", 10)])
        self.assertEqual(startup["reasons"], dict(self.rows(trace, """
            INCLUDE PERFETTO MODULE android.startup.startup_breakdowns;
            SELECT reason, round(sum(dur) / 1e6, 2) FROM android_startup_opinionated_breakdown
            WHERE startup_id = 1 GROUP BY reason""")))

    def test_shares_are_of_the_whole_launch(self):
        trace = App().launch(100, 200).run(100, 50, MAIN)
        self.report(trace.slice(100, 50, MAIN, "activityResume"))
        self.assertIn("activity_resume 50.00 ms (25%) · not known 150.00 ms (75%)", self.markdown())

    def test_launch_is_chosen_by_the_window(self):
        trace = App().launch(100, 200).launch(600, 50, "hot", 2)
        trace.slice(610, 5, MAIN, "second").slice(900, 5, MAIN, "late")
        report = self.report(trace, flags=("--start", "second"))
        self.assertEqual((report["window"]["startup"]["type"], warning_ids(report)), ("hot", []))
        report = self.report(trace, flags=("--start", "late"))
        self.assertEqual((report["window"]["startup"]["type"], warning_ids(report)),
                         ("cold", ["launch_outside_window"]))

    def test_another_apps_launch(self):
        trace = App().launch(100, 200, package=OTHER.name).slice(110, 5, OTHER, "activityResume")
        self.assertIsNone(self.report(trace)["window"]["startup"])


class Device(ReportCase):
    def test_unknown_is_null(self):
        self.assertEqual(self.report(App())["environment"],
                         {"cpu_mhz": None, "max_temp_c": None, "throttled": None,
                          "min_free_mb": None, "sampling": None, "compose_names": False})

    def test_values_hold_into_the_window(self):
        trace = App().async_slice(100, 200, MAIN, "w").run(100, 40, MAIN).run(500, 99, MAIN)
        for ms, cpu, khz in ((1, 0, 300000), (50, 0, 1000000), (130, 0, 2000000), (1, 1, 9)):
            trace.event(ms, IDLE, "cpu_frequency", f"state={khz} cpu_id={cpu}")
        for ms, degrees in ((1, 90), (60, 45), (200, 40), (400, 95)):
            trace.event(ms, IDLE, "thermal_temperature",
                        f"thermal_zone=cpu id=0 temp_prev=0 temp={degrees * 1000}")
        trace.event(1, IDLE, "cdev_update", "type=cpufreq-0 target=0")
        trace.event(400, IDLE, "cdev_update", "type=cpufreq-0 target=2")
        device = self.report(trace, flags=("--start", "w", "--end", "w"))["environment"]
        self.assertEqual((device["cpu_mhz"], device["max_temp_c"], device["throttled"]),
                         (1250, 45, False))
        self.assertTrue(self.report(trace)["environment"]["throttled"])

    def test_memory_and_samples_without_stacks(self):
        trace = packets(bundle((MS, 100, 3, {2: "B|100|a"}), (9 * MS, 100, 3, {2: "E|100"})),
                        {8: 2 * MS, 7: {1: [{1: 2, 2: 1024}, {1: 3, 2: 512 * 1024}]}},
                        {8: 3 * MS, 10: 1, 66: {1: 0, 2: 100, 3: 100}})
        report = self.report(trace, process="100")
        self.assertEqual(report["environment"]["min_free_mb"], 512)
        self.assertEqual(report["environment"]["sampling"], {"samples": 1, "with_stack_pct": 0})
        self.assertEqual(warning_ids(report), ["no_stacks"])

    def test_sampling_that_was_asked_for(self):
        self.write("lagmap.yml", "runner: {sampling: true}")
        self.assertEqual(warning_ids(self.report(App())), ["no_samples"])


class DataLoss(ReportCase):
    def test_comes_first_and_qualifies_clean(self):
        trace = App().slice(10, 1, MAIN, "a").slice(500, 1, MAIN, "b")
        trace.lines.append((200, "CPU:3 [LOST 12 EVENTS]\n"))
        self.write("t", trace)
        done = self.lagmap("analyze", "t")
        self.assertRegex(done.stderr.splitlines()[0], "warning: t: .*12 on CPU 3")
        self.assertRegex(done.stdout.splitlines()[0], "^Data loss: .*12 on CPU 3")
        self.assertIn("clean (data was lost): ", done.stdout)
        (loss,) = self.report(trace)["data_loss"]
        self.assertEqual((loss["kind"], loss["count"], loss["cpu"]),
                         ("ftrace_cpu_lost_events", 12, 3))

    def test_says_whether_the_window_is_touched(self):
        def marks(ms, name):
            return ((ms * MS, 100, 3, {2: f"B|100|{name}"}), (ms * MS + MS, 100, 3, {2: "E|100"}))

        lossy = bundle(*marks(20, "b"))
        lossy[1] |= {3: 1, 10: 11 * MS}
        trace = packets(bundle(*marks(10, "a")), lossy, bundle(*marks(30, "c")))
        for flags, touched in (((), True), (("--start", "c"), False)):
            (loss,) = self.report(trace, flags=flags, process="100")["data_loss"]
            self.assertEqual(loss["in_window"], touched)


class Markers(ReportCase):
    def test_by_exact_name_on_threads_and_async(self):
        self.write("lagmap.yml", "domains: [{slice: 'feed_*'}, {slice: gone}]")
        trace = App().slice(10, 50, MAIN, "feed_1").slice(20, 10, MAIN, "child")
        trace.slice(35, 20, MAIN, "feed_1").slice(100, 5, WORKER, "feed_1")
        trace.async_slice(10, 200, MAIN, "feed_2").slice(300, 0.5, MAIN, "AGENTTMP_x1")
        report = self.report(trace)
        self.assertEqual([(row["location"], row["count"], row["self_ms"], row["total_ms"],
                           row["max_ms"], row["threads"]) for row in report["markers"]],
                         [("feed_2", 1, 200, 200, 200, ["(async)"]),
                          ("feed_1", 2, 45, 55, 50, [MAIN.name, "worker-1"]),
                          ("AGENTTMP_x1", 1, 0.5, 0.5, 0.5, [MAIN.name])])
        self.assertEqual(report["markers_absent"], ["gone"])
        self.assertIn("not in the window: gone", self.markdown())

    def test_a_long_list_of_absent_ones_is_cut_for_people(self):
        self.write("lagmap.yml", "domains:\n" + "".join(f"- slice: s{n}\n" for n in range(25)))
        self.assertEqual(len(self.report(App().slice(1, 1, MAIN, "a"))["markers_absent"]), 25)
        self.assertIn("s18, s19 and 5 more", self.markdown())

    def test_left_out_when_empty(self):
        self.assertEqual(self.report(App().slice(1, 1, MAIN, "a"))["markers"], [])
        self.assertNotIn("Markers", self.markdown())

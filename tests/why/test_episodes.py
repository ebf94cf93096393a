"""Which stretches are episodes, and how they are chosen."""
import json
import os
import pty
import random
import re
import subprocess
import termios

from support.audio import Capture
from support.case import LAGMAP
from support.findings import MAIN, RENDER, SYSTEM, App
from support.schedules import APP, HELPER, HOG, SERVER, WORKER, Schedule, WhyCase, summary, way
from support.systrace import IDLE, Systrace, Thread


def jobs(*lengths, thread=APP):
    trace = Schedule()
    for n, length in enumerate(lengths):
        at = 1000 * n + n * n * 50
        trace.on(0, thread, at, at + length + 2).slice(at + 1, length, thread, f"job {n}")
    return trace


def loop(late=0, long=0, marked=True, seed=1, priorities=None, jitter=1):
    """200 cycles of 8 ms on a worker, with jitter. Number 100 begins late or lasts long."""
    dice, trace, free = random.Random(seed), Schedule(priorities).on(1, APP, 0, 1), 0
    for n in range(200):
        due, length = 10 + 8 * n + round(dice.uniform(0, jitter), 2), 1 + long * (n == 100)
        begin = due + 0.05 + late * (n == 100)
        if due > free:
            trace.timer(due, WORKER).on(0, WORKER, begin, free := begin + length + 0.2)
            if marked:
                trace.slice(begin + 0.1, length, WORKER, "mix")
            if late and n == 100:
                trace.on(0, HOG, due - 0.5, begin)
    return trace


class EpisodeCase(WhyCase):
    def episodes(self, trace, *flags):
        document = self.why(trace, "--top", 100, *flags)
        return [] if document["stands_in"] else document["answers"]

    def kinds(self, trace, *flags):
        return [(each["episode"], each["name"], round(each["lost_ms"]))
                for each in self.episodes(trace, *flags)]


class Sections(EpisodeCase):
    def test_the_worst_come_first_beside_a_usual_one(self):
        trace = jobs(9, 60, 10, 11, 300, 10, 10)
        self.assertEqual(self.kinds(trace),
                         [("slow_section", "job 4", 290), ("slow_section", "job 1", 50)])
        first = self.why(trace)["answers"][0]
        self.assertEqual((first["usual_ms"], summary(first["usual"]["causes"][0])),
                         (10, ("running", "app", 10)))
        self.assertIn("1 more episode", self.text("--top", 1))

    def test_sections_inside_main_count(self):
        trace = jobs(10, 10, 300, 10).slice(0.5, 3461, APP, "main")
        self.assertEqual(self.kinds(trace), [("slow_section", "job 2", 290)])

    def test_a_far_longer_section_that_occurs_once_is_named(self):
        document = self.why(jobs(10, 10, 100, 10).slice(20, 900, APP, "start_up"))
        self.assertEqual(document["longer_section"], {"name": "start_up", "ms": 900})
        self.assertIn("start_up took 900 ms", self.text())
        self.assertNotIn("longer_section",
                         self.why(jobs(10, 10, 300, 10).slice(0.5, 3461, APP, "main")))

    def test_a_background_thread_is_no_episode(self):
        self.assertEqual(self.kinds(jobs(10, 10, 300, 10, thread=WORKER).on(1, APP, 0, 1)), [])

    def test_without_an_episode_the_longest_section_stands_in(self):
        document = self.why(jobs(10, 12, 11))
        self.assertEqual((document["stands_in"], document["episodes"],
                          document["answers"][0]["name"]),
                         (True, 0, "job 1"))
        self.assertIn("longest section", self.text())

    def test_and_without_a_section_the_whole_time(self):
        answer, = self.why(Schedule().on(0, APP, 5, 55, "X").on(1, HOG, 0, 20))["answers"]
        self.assertEqual((answer["episode"], answer["dur"]), ("stretch", 50 * 10**6))
        self.assertIn("whole time", self.text())


class Cycles(EpisodeCase):
    def test_a_healthy_loop_has_no_episode(self):
        for seed in range(5):
            for marked in True, False:
                self.assertEqual(self.kinds(loop(marked=marked, seed=seed), "--process", "app"), [])

    def test_a_late_cycle_runs_from_when_it_was_due(self):
        for marked in True, False:
            answer, = self.episodes(loop(late=40, marked=marked), "--process", "app")
            self.assertEqual((answer["episode"], answer["thread"], answer["cycles"]["late"]),
                             ("late_cycle", "worker", 1))
            self.assertAlmostEqual(answer["lost_ms"], 40, delta=1)
            self.assertAlmostEqual(answer["cycles"]["period_ms"], 8, delta=0.2)
            self.assertGreater(answer["cycles"]["max_ms"], 45)
            self.assertEqual(summary(answer["causes"][0])[:2], ("cpu_contention", "hog"))

    def test_a_loop_that_jitters_by_most_of_its_period_still_has_a_beat(self):
        for seed in range(3):
            answer = self.episodes(loop(late=40, seed=seed, jitter=6.5), "--process", "app")[0]
            self.assertEqual((answer["episode"], summary(answer["causes"][0])[:2]),
                             ("late_cycle", ("cpu_contention", "hog")))

    def test_work_that_comes_at_random_has_none(self):
        dice, trace, at = random.Random(1), Systrace(), 0
        for _ in range(300):
            trace.slice(at := at + 1.1 + dice.expovariate(1 / 8), 1, APP, "request")
        self.assertEqual(self.kinds(trace), [])

    def test_a_binder_thread_has_no_beat_of_its_own(self):
        trace = bytes(loop(late=40)).replace(b"worker", b"binder:100_1")
        self.assertEqual(self.kinds(trace, "--process", "app"), [])

    def test_a_long_cycle_is_one_episode(self):
        answer, = self.episodes(loop(long=40), "--process", "app")
        self.assertEqual((answer["name"], answer["causes"][0]["kind"]), ("mix", "running"))

    def test_the_system_may_stop_its_loops_for_a_moment(self):
        for name, pause, late in (("surfaceflinger", 50, 0), ("surfaceflinger", 8, 0),
                                  ("player", 8, 1)):
            trace = Systrace()
            for n in range(200):
                trace.slice(8 * n + pause * (n >= 100), 1, Thread(name, 100, 100), "tick")
            self.assertEqual(len(self.kinds(trace, "--process", 100)), late)

    def test_a_timer_without_flags_that_lands_on_a_stranger_keeps_the_beat(self):
        trace = Schedule().on(1, HOG, 800, 900)
        for at in range(10, 1600, 8):
            trace.waking(at, HOG if 800 < at < 900 else IDLE, APP, 1).on(0, APP, at + 0.1, at + 1)
        self.assertEqual(self.kinds(bytes(trace).replace(b" .... ", b" "), "--process", "app"), [])

    def test_a_paused_loop_is_not_late(self):
        trace = Systrace()
        for n in range(200):
            trace.slice(8 * n + 5000 * (n >= 100), 1, APP, "mix")
        self.assertEqual(self.kinds(trace), [])


def drawing(slow_ms=0, pause=0):
    """Thirty frames at 60 Hz. RenderThread takes `slow_ms` more for number 20."""
    trace, at = App("view", "am", length=3000), 10
    for n in range(1, 31):
        length = 4 + slow_ms * (n == 20)
        trace.waking(at - 0.2, IDLE, MAIN).run(at - 0.1, 4, MAIN)
        trace.slice(at, 3, MAIN, f"Choreographer#doFrame {n}").waking(at + 2, MAIN, RENDER)
        trace.run(at + 2.2, length + 1, RENDER, cpu=1).slice(at + 2.5, length, RENDER,
                                                             f"DrawFrames {n}")
        at += 16.667 * (1 + length // 16) + pause * (n == 10)
    return trace


class Android(EpisodeCase):
    def test_an_app_that_draws_on_demand_or_idles_has_no_episode(self):
        self.assertEqual(self.kinds(drawing(pause=400)), [])

    def test_a_late_frame_passes_to_renderthread(self):
        answer, = self.episodes(drawing(slow_ms=50))
        first = answer["causes"][0]
        self.assertEqual((answer["episode"], answer["id"], round(answer["lost_ms"])),
                         ("late_frame", 20, 40))
        self.assertEqual((summary(first), way(first)),
                         (("running", "RenderThread", 54), [(MAIN.name, "frame")]))

    def test_a_long_message_is_a_freeze_with_or_without_a_section(self):
        marked = drawing().run(1000, 902, MAIN).slice(1001, 900, MAIN, "broadcastReceiveReg")
        self.assertEqual(self.kinds(marked), [("freeze", "broadcastReceiveReg", 900)])
        self.assertEqual(self.kinds(drawing().run(1000, 900, MAIN)),
                         [("freeze", "work outside any section", 900)])

    def test_an_anr_runs_from_the_start_of_its_timeout(self):
        trace = App("am", length=9000).counter(8000, SYSTEM, f"ErrorId:{MAIN.name} 100#u", 1)
        answer, = self.episodes(trace.run(100, 1, MAIN, "D"))
        self.assertEqual((answer["episode"], answer["name"], answer["at_ms"], answer["dur"]),
                         ("freeze", "ANR", 3000, 5 * 10**9))

    def test_a_launch_waits_for_the_system_and_gives_full_display(self):
        trace = App("am").launch(100, 200).run(50, 1, MAIN).run(90, 151, SYSTEM, cpu=1)
        trace.waking(240, SYSTEM, MAIN, 1).run(240, 60, MAIN).slice(241, 58, MAIN, "activityResume")
        answer, = self.episodes(trace.slice(699, 1, MAIN, "reportFullyDrawn() for a"), "--launch")
        self.assertEqual((answer["name"], answer["lost_ms"], answer["full_display_ms"]),
                         ("cold launch", 200, 600))
        self.assertEqual(summary(answer["causes"][0]), ("running", "system_server", 140))


class Blocks(EpisodeCase):
    def capture(self, offset=0):
        """Blocks of 4 ms. The worker is kept off its CPU for 30 ms when number 5 is due."""
        generation, trace = Capture().generation(), Schedule()
        for n in range(12):
            at = max(1 + 4 * n, 51 + (n - 5) / 2 if n >= 5 else 0)
            stamp = {"scheduled_ns": round((at + 0.1) * 1e6) + offset}
            if 5 <= n <= 9:
                generation.miss(n, **stamp)
            else:
                generation.admission(n).terminal(n, **stamp).eligible(n).delivery(n)
            trace.timer(21 if n == 5 else at - 0.1, WORKER).on(0, WORKER, at, at + 0.3)
        trace.on(0, HOG, 20, 51).on(1, HELPER, 0, 3)
        self.write("kernel.txt", trace)
        self.lagmap("convert", "kernel.txt", "-o", "kernel.pftrace")
        return (self.folder / "kernel.pftrace").read_bytes() + bytes(generation.counters())

    def test_a_run_of_misses_is_one_episode_of_the_worker(self):
        answer, = self.episodes(self.capture(), "--process", 100)
        self.assertEqual((answer["episode"], answer["id"], answer["tid"]), ("missed_block", 5, 101))
        self.assertEqual(summary(answer["causes"][0])[:2], ("cpu_contention", "hog"))

    def test_misses_on_another_clock_are_not_passed_over_in_silence(self):
        document = self.why(self.capture(offset=10**12), "--process", 100)
        self.assertIn("another clock", document["missing"][-1]["missing"])


class Choosing(EpisodeCase):
    def test_slices_come_slowest_first_and_from_any_process_if_need_be(self):
        trace = jobs(10, 30, 20).on(1, SERVER, 0, 8).slice(1, 5, SERVER, "serve")
        self.assertEqual([each["name"] for each in self.episodes(trace, "--slice", "job*")],
                         ["job 1", "job 2", "job 0"])
        self.assertEqual(self.episodes(trace, "--slice", "serve")[0]["thread"], "server")
        self.assertIn("no section of the process matches 'serve'",
                      self.lagmap("why", "trace", "--slice=serve", "--process=app",
                                  status=4).stderr)

    def test_a_frame_that_was_on_time_can_be_asked_about(self):
        self.assertEqual(self.kinds(drawing(), "--frame", 3), [("frame", "frame 3", 0)])

    def test_a_time_counts_from_the_start_unless_it_is_a_bare_ts(self):
        trace = Schedule().on(0, APP, 5000, 6000)
        for words in ("100ms", "0.3s"), (5100000000, 5300000000):
            answer, = self.episodes(trace, "--thread", "a*", "--from", words[0], "--to", words[1])
            self.assertEqual((answer["ts"], answer["dur"]), (5100000000, 200000000))

    def test_wrong_questions_say_what_is_wrong(self):
        self.write("trace", jobs(10, 10).on(0, APP, 5000, 5001))
        for flags, status, words in [(["--from", "soon"], 2, "'soon' is not a time"),
                                     (["--from", "2s", "--to", "1s"], 2, "not after"),
                                     (["--from", "1min"], 4, "outside the trace"),
                                     (["--launch", "--frame", 1], 2, "only one of"),
                                     (["--launch"], 4, "no launch"),
                                     (["--frame", 9], 4, "no frame 9"),
                                     (["--thread", "nobody"], 4, "no thread matches 'nobody'")]:
            self.assertIn(words, self.lagmap("why", "trace", *flags, status=status).stderr)
        self.lagmap("why", self.write("empty", Systrace()), status=4)

    def test_names_stay_text(self):
        self.write("trace", json.dumps([{"ph": "X", "pid": 1, "tid": 1, "ts": 0, "dur": 9000,
                                         "name": "::error::\x1b[2J%s" + "é" * 90}]))
        self.assertNotRegex(self.text(), "\x1b|(?m:^::error)")


class Text(EpisodeCase):
    def test_sections_that_read_alike_are_summed(self):
        trace = Schedule().on(0, APP, 0, 102).slice(1, 100, APP, "job")
        for at, outer in (2, "first"), (24, "second"):
            trace.slice(at, 21, APP, outer).slice(at, 20, APP, "save").slice(at, 20, APP, "sync")
        self.why(trace)
        self.assertEqual(re.findall(r"(\d+) ms of it in save › sync", self.text()), [])
        self.why(trace.slice(50, 30, APP, "load"))
        self.assertEqual(re.findall(r"(\d+) ms of it in save › sync", self.text()), ["40"])

    def test_long_lines_wrap_under_their_indent_at_a_terminal(self):
        name = "a section with a name of many words, and then some more"
        self.why(Schedule().on(0, APP, 0, 102).slice(1, 100, APP, name))
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 50))
        subprocess.run([LAGMAP, "why", "trace"], cwd=self.folder, stdout=theirs, check=True,
                       stderr=subprocess.DEVNULL)
        shown = os.read(ours, 65536).decode()
        os.close(ours)
        os.close(theirs)
        self.assertEqual(shown.split(), self.text().split())
        self.assertLessEqual(max(map(len, shown.splitlines())), 50)
        self.assertRegex(shown, r"100%  app ran.*\n {17}\w")


class Sql(EpisodeCase):
    def test_episodes_join_their_paths(self):
        rows = self.rows(jobs(10, 10, 300, 10), """
            SELECT e.kind, e.name, lost_dur, usual_dur, p.kind, p.dur, p.slice_id = e.slice_id,
            depth
            FROM episode e, critical_path(e.utid, e.ts, e.dur) p""")
        self.assertEqual(rows, [("slow_section", "job 2", 290000000, 10000000,
                                 "running", 300000000, 1, 0)])

    def test_odd_arguments_give_no_rows(self):
        for arguments in "NULL, 0, 5", "99, 0, 5", "-1, 0, 5", "1, 0, -7", "1, 1e30, 5":
            self.assertEqual(self.rows(jobs(10), f"SELECT * FROM critical_path({arguments})"), [])

    def test_a_script_may_have_tables_of_those_names(self):
        self.assertEqual(self.rows(jobs(10), """CREATE PERFETTO TABLE episode AS SELECT 1 a;
            CREATE VIEW critical_path AS SELECT 2 b; SELECT * FROM episode,
            critical_path"""), [(1, 2)])

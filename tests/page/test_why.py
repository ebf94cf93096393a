"""The chain, "Why?", the lists and the flame graphs. The answers must be the command's."""
from page.test_findings import CONTENTION, REPO
from support.findings import MAIN, WORKER, App
from support.pages import LANE, PADDING, STATE_LANE, WHOLE, PageCase
from support.protobuf import packets
from support.scenes import inversion, scrolling
from support.schedules import APP
from support.systrace import MS
from why.test_functions import request
from why.test_properties import random_schedule

FIRST_LANE = PADDING + STATE_LANE + LANE // 2


class Chain(PageCase):
    def gathered(self):
        self.settle()
        return self.texts(".label.gathered .name")

    def assert_shows(self, start, end):
        left, right = self.fragment()["view"]
        self.assertTrue(left < start < end < right < left + 1.5 * (end - start), (left, right))

    def test_it_opens_on_the_worst_episode_with_its_chain(self):
        self.write("job.c", 'void mix(void) {\n\tATRACE_BEGIN("resample");\n}\n')
        self.view(inversion(), "--root", ".")
        self.assert_answers_as("--root", ".")
        self.assertEqual(self.answer()[1], "60 ms 75% helper held CPU 1, in resample (job.c:2)")
        self.assertEqual(self.gathered(), ["Critical path", "app", "worker", "helper"])
        self.assert_shows(300 * MS, 380 * MS)
        self.assertLessEqual({"helper held the CPU", "waits for worker",
                              "has no CPU: it is held by helper"}, set(self.drawn()))
        held, ran, woken = self.x_of(350 * MS, 376 * MS, 378 * MS)
        y = self.y_of("Critical path", 6)
        self.assertEqual([self.pixel(held, y), self.pixel(ran, y)],
                         [self.color("why-cpu_contention"), self.color("running")])
        arrow = [self.pixel(woken + x, self.y_of("app 100", 30), "ink") for x in (-2, -1, 0)]
        self.assertGreater(max(alpha for *_, alpha in arrow), 150)
        self.assertRegex(*self.texts(".choice"), "^The process is a guess: lagmap chose app")

        self.click(".cause")
        self.assertEqual((self.selected(), self.facts()["Duration"]),
                         ("helper held the CPU", "60 ms"))
        self.press("Escape", "Escape")
        self.assertEqual(self.gathered(), [])
        self.back()
        self.assertEqual(len(self.gathered()), 4)

    def test_a_slice_a_state_and_a_dragged_range_have_why(self):
        self.view(inversion(), fragment=WHOLE)
        self.click_at(330 * MS, "worker", FIRST_LANE)
        self.click("#why")
        self.assert_answers_as("--slice", "flush")
        self.assertEqual(self.gathered(), ["Critical path", "worker", "helper"])

        self.go(WHOLE)
        self.click_at(330 * MS, "app 100 main", PADDING + 5)
        self.press("y")
        self.assert_answers_as("--thread", APP.tid, "--from", "302ms", "--to", "378ms")

        self.go(WHOLE)
        self.drag(*((x, self.y_of("app 100 main")) for x in self.x_of(200 * MS, 400 * MS)))
        self.click("#why")
        _, start, end = self.fragment()["stretch"]
        self.assert_answers_as("--thread", APP.tid, "--from", f"{start}ns", "--to", f"{end}ns")
        self.browser.call("reload")
        self.browser.call("waitForSelector", ".cause")
        self.assert_answers_as("--thread", APP.tid, "--from", f"{start}ns", "--to", f"{end}ns")

    def test_a_lock_has_both_call_sites(self):
        self.write("app/src/com/ex/Repo.kt", REPO)
        trace = App("dalvik").sleep(101, 48, WORKER).run(90, 70, WORKER, cpu=1)
        self.view(trace.slice(100.5, 49, MAIN, CONTENTION), "--process", MAIN.name)
        (slice_id,), = self.sql("SELECT id FROM slice WHERE name GLOB 'monitor*'")
        self.go(f"why={slice_id}")
        self.assert_answers_as("--process", MAIN.name, "--slice", "monitor*")
        self.assertIn("(owner at Repo.kt:4 · blocked at Repo.kt:3)", self.answer()[2])

    def test_slices_of_one_name_are_each_at_their_own_line(self):
        events = [{60: {1: 1, 4: {1: 100, 2: 100, 5: "app"}}}]
        for start, end, file, line in (10, 20, "net.c", 2), (30, 200, "db.c", 3):
            self.write(file, "\n" * (line - 1) + "static void init(void) {}\n")
            begin = {9: 1, 11: 1, 23: "init", 33: {2: file, 4: line}}
            events += [{8: start * MS, 10: 1, 11: begin}, {8: end * MS, 10: 1, 11: {9: 2, 11: 1}}]
        self.view(packets(*events), "--root", ".", fragment="#why=1")
        self.assertIn("(db.c:3)", self.answer()[1])
        self.assert_answers_as("--root", ".", "--slice", "init")
        self.go("why=0")
        self.assertIn("(net.c:2)", self.answer()[1])
        self.go(f"range=0,{190 * MS}&tab=Flame+graph")
        self.assertRegex(self.each(".call", "e.title")[1], "^init at db.c:3: ")

    def test_random_schedules_with_lost_events_are_answered_as_the_command_does(self):
        for seed in range(3):
            lines = bytes(random_schedule(seed)[0]).decode().splitlines(keepends=True)
            lines[300:330] = [line for line in lines[300:330] if "[001]" not in line]
            lines[330:330] = ["CPU:1 [LOST 9 EVENTS]\n"] * (seed % 2)
            self.view("".join(lines))
            for utid, tid in self.sql("SELECT utid, tid FROM thread WHERE tid IN (100, 103, 105)"):
                self.go(f"stretch={utid},{5 * MS},{390 * MS}")
                self.assert_answers_as("--thread", tid, "--from", "5ms", "--to", "390ms")

    def test_estimated_frames_have_a_row_and_a_click_fits_both_threads(self):
        self.view(scrolling(), "--process", MAIN.name, fragment=WHOLE)
        self.assertEqual(self.texts(".choice"), [])
        (start, end), = self.sql("SELECT ts, ts + dur FROM slice WHERE name = 'DrawFrames 5'")
        self.click_at(start + 5 * MS, "Frames estimated")
        self.assert_answers_as("--process", MAIN.name, "--frame", "5")
        self.assertEqual(self.gathered(), ["Frames", "Critical path", MAIN.name, "RenderThread"])
        self.assert_shows(start - 2 * MS, end)
        self.assertIn("DrawFrames 5", self.drawn())
        self.press("ArrowRight")
        self.assert_answers_as("--process", MAIN.name, "--frame", "6")

    def test_episodes_are_listed_sorted_and_stepped_through(self):
        self.view(scrolling(((5, 30), (9, 40), (12, 50))), "--process", MAIN.name)

        def shown():
            return self.answer()[0].split(" on ")[0], *self.texts("#place")

        self.assertEqual(shown(), ("frame 12", "1 of 3"))
        self.click("#next")
        self.assertEqual(shown(), ("frame 9", "2 of 3"))
        self.press("Shift+N", "Shift+N")
        self.assertEqual(shown(), ("frame 5", "3 of 3"))
        self.click("text=List all 3")
        self.click(".sort:text('Start')")
        self.assertEqual([row[0] for row in self.table()],
                         [f"Late frame: frame {number}" for number in (5, 9, 12)])
        self.press("n")
        self.assertEqual(self.texts("td[aria-current=true], #place"),
                         ["2 of 3", "Late frame: frame 9"])
        self.click("[data-detector=frame_jank] .finding")
        self.assertEqual(shown(), ("frame 12", "1 of 3"))

    def test_the_worst_occurrence_is_so_in_the_rows_own_measure(self):
        trace = App().slice(100, 200, MAIN, "draw").slice(110, 180, MAIN, "inner")
        trace.slice(400, 90, MAIN, "draw").slice(600, 50, MAIN, "draw")
        self.view(trace, "--process", MAIN.name)
        row = "[data-detector=main_thread_block] .finding[title^=draw]"
        self.assertIn("3× · worst 90 ms", *self.texts(row))
        self.click(row)
        self.assertEqual(self.facts()["Start"], "400 ms")
        self.click(".tab:text('List')")
        self.assertEqual([each[3:] for each in self.table()],
                         [(90 * MS, 90 * MS), (50 * MS, 50 * MS), (200 * MS, 20 * MS)])

    def test_a_range_totals_states_and_counters(self):
        self.view(inversion(), fragment=f"#range={300 * MS},{380 * MS}")
        self.click(".tab:text('States')")
        self.assertEqual(self.texts("#details th")[:4],
                         ["Thread", "Running, ms", "Runnable, ms", "Sleeping, ms"])
        self.assertEqual([row[:4] for row in self.table()], [
            ("helper 102", 60 * MS, 0, 15 * MS), ("worker 101", 19 * MS, 60 * MS, 1 * MS),
            ("app 100", 4 * MS, 0, 76 * MS)])
        self.click(".tab:text('Counters')")
        self.assertEqual(self.table(), [("queue", "1", "2", "10", "2", "8", "10")])

    def test_flame_graphs_on_and_off_the_cpu(self):
        self.view(request())
        self.assert_answers_as()
        self.click("text=Flame graph of all")

        def calls():
            return self.each(".call", "e.title.replace(/, [\\d.]+%$/, '')")

        self.assertLessEqual({"hash at /src/app.c:13: 32 samples",
                              "compact at /src/store.c:15: 51 samples"}, set(calls()))
        self.browser.call("fill", ".controls input", "store.c")
        self.assertEqual(self.texts(".controls output"), ["55% match"])
        self.click(".invert")
        self.assertEqual(calls()[1:4], ["compact at /src/store.c:15: 51 samples",
                                        "hash at /src/app.c:13: 32 samples",
                                        "parse at /src/app.c:14: 10 samples"])
        self.click(".invert")
        self.click(".mode:text('Off the CPU')")
        self.assertLessEqual({"lookup at /src/store.c:16: 50 ms", "retry at /src/app.c:17: 20 ms"},
                             set(calls()))

    def test_a_sample_counts_by_its_weight(self):
        self.view("".join(
            f"app 100/100 [000] 1.00{ms}000: {cycles} cycles: \n\t{0x1000 + cycles:x} {name}+0x1 "
            "(/bin/app)\n\n" for ms, (name, cycles)
            in enumerate([("warm", 10), ("warm", 10), ("warm", 10), ("work", 970)])))
        self.click("text=Flame graph of all")
        self.assertEqual(self.each(".call", "e.title")[1:],
                         ["work: 970 cycles, 97%", "warm: 30 cycles, 3.0%"])

    def test_profiles_without_sections_have_a_differential_flame_graph(self):
        for side, count in ("before", 50), ("after", 150):
            for repeat in range(5):
                self.write(f"{side}/{repeat}.folded",
                           f"main;parse {100 + repeat}\nmain;hash {count + repeat}\n")
        self.lagmap("compare", "before", "after", "--html")
        self.open(".lagmap/out/comparison.html")
        self.assertIn("hash+100 ms", self.texts(".call"))

    def test_without_samples_slices_stand_for_stacks(self):
        self.view(inversion(), fragment=f"#range={300 * MS},{380 * MS}&tab=Flame+graph")
        self.assertEqual(self.each(".call", "e.title.split(',')[0]"), [
            "On the CPU: 83 ms", "resample: 58 ms", "flush: 18 ms", "job: 4 ms"])
        self.click(".mode:text('Off the CPU')")
        self.assertLessEqual({"job: 76 ms", "flush: 60 ms", "[Runnable (preempted)]: 60 ms"},
                             set(self.each(".call", "e.title.split(',')[0]")))

"""The detectors that read thread states: a planted problem, its near miss, and missing data."""
from support.findings import (BINDER, MAIN, RENDER, SYSTEM, WORKER, WORKER_2, App, DetectorCase,
                              looper, numbers)


def app(length=1000):
    """Its markers tie each thread to the process."""
    trace = App(length=length)
    for thread in (WORKER, WORKER_2, RENDER, BINDER):
        trace.counter(0, thread, "alive", 1)
    return trace


def only_slices():
    return App().slice(10, 5, MAIN, "work")


def details(rows):
    return [(*numbers(row), row["detail"]) for row in rows]


class RunnableStarvation(DetectorCase):
    name = "runnable_starvation"

    def test_by_pool_and_state(self):
        trace = app().run(10, 1, MAIN, "R+").run(41, 1, MAIN)
        trace.waking(100, MAIN, WORKER).run(112, 1, WORKER)
        trace.waking(200, MAIN, WORKER_2).run(208, 1, WORKER_2)
        self.assertEqual(details(self.fired(trace)),
                         [(MAIN.name, 1, 30, 30, "state R+"), ("worker-#", 2, 20, 12, "state R")])

    def test_states_are_clipped_to_the_window(self):
        trace = app().waking(10, WORKER, MAIN).run(200, 1, MAIN).async_slice(50, 25, MAIN, "w")
        (row,) = self.fired(trace, "--start", "w", "--end", "w")
        self.assertEqual(numbers(row), (MAIN.name, 1, 25, 25))

    def test_a_wait_whose_end_was_lost_is_not_counted(self):
        trace = app().waking(10, WORKER, MAIN).switch(500, MAIN, "S", WORKER)
        self.assert_clean(trace.switch(501, WORKER, "S", SYSTEM))

    def test_near_miss(self):
        self.assert_clean(app().waking(10, WORKER, MAIN).run(29.9, 1, MAIN)
                          .waking(50, MAIN, SYSTEM).run(500, 1, SYSTEM))

    def test_scheduler_events_that_miss_the_process_or_the_window(self):
        self.assert_blind(only_slices().run(1, 900, SYSTEM), "no scheduler events")
        trace = app().run(1, 5, MAIN).async_slice(500, 100, MAIN, "w")
        self.assertEqual(self.look(trace, "--start", "w")["status"], "unavailable")

    def test_says_that_it_lacks_wakeups(self):
        self.assertIn("sched_waking", self.assert_clean(app().run(10, 1, MAIN))["note"])

    def test_without_sched(self):
        self.assert_unavailable(only_slices(), "sched_switch")


class UninstrumentedCpu(DetectorCase):
    name = "uninstrumented_cpu"

    def test_cpu_outside_top_level_slices(self):
        trace = app().run(100, 60, WORKER).run(200, 40, WORKER).run(300, 50, RENDER)
        trace.slice(110, 5, WORKER, "a").slice(157, 30, WORKER, "b").slice(130, 0, WORKER, "tick")
        self.assertEqual([(*row, covered["covered_ms"]) for covered in self.fired(trace)
                          for row in details([covered])],
                         [("worker-1", 3, 100, 42, "92.0% of CPU outside slices", 8),
                          ("RenderThread", 0, 50, 50, "100.0% of CPU outside slices", 0)])

    def test_near_misses(self):
        self.assert_clean(app().run(10, 49.9, WORKER).run(100, 100, MAIN).slice(150, 50, MAIN, "a"))

    def test_without_sched(self):
        self.assert_unavailable(only_slices(), "sched_switch")


class IoWait(DetectorCase):
    name = "io_wait"

    def test_by_thread_and_role(self):
        trace = app().sleep(10, 15, SYSTEM, "D", 1).sleep(50, 10, SYSTEM, "D|K", 1)
        trace.sleep(100, 20, SYSTEM, "D", 1, thread=WORKER)
        self.assertEqual(details(self.fired(trace)),
                         [(MAIN.name, 2, 25, 15, "main · lock_page"),
                          ("worker-1", 1, 20, 20, "background · lock_page")])

    def test_near_misses(self):
        self.assert_clean(app().sleep(10, 19.9, SYSTEM, "D", 1).sleep(100, 90, SYSTEM, "D", 0))

    def test_without_the_flag(self):
        self.assert_unavailable(app().sleep(10, 90, SYSTEM, "D"), "sched_blocked_reason")


class MainThreadWaits(DetectorCase):
    name = "main_thread_waits"

    def test_blocked_idle_and_both(self):
        loader, pool = WORKER._replace(name="loader"), WORKER_2._replace(name="pool")
        timer = RENDER._replace(name="timer")
        trace = App().slice(0, 1000, MAIN, "whole run")
        trace.slice(5, 50, MAIN, "onCreate").slice(8, 45, MAIN, "await").sleep(10, 40, loader)
        trace.slice(98, 35, MAIN, "join").sleep(100, 30, pool).sleep(200, 10, pool)
        trace.sleep(300, 16, timer)
        self.assertEqual(details(self.fired(trace)),
                         [("loader", 1, 40, 40, "blocked in await"),
                          ("pool", 2, 40, 30, "blocked in join 75% · idle 25%"),
                          ("timer", 1, 16, 16, "idle")])

    def test_near_misses(self):
        trace = app().sleep(10, 15.9, WORKER).sleep(100, 50, RENDER).sleep(200, 50, BINDER)
        trace.sleep(300, 50, SYSTEM).sleep(600, 50, WORKER, "D")
        trace.slice(398, 60, MAIN, "monitor contention with owner x (1)").sleep(400, 50, WORKER)
        trace.slice(498, 60, MAIN, "binder transaction").sleep(500, 50, WORKER)
        self.assert_clean(trace)

    def test_a_looper_waits_for_nobody(self):
        self.assert_clean(looper().sleep(10, 5000, WORKER))
        between_jobs = app().slice(1, 2, MAIN, "job").sleep(10, 500, WORKER)
        self.assert_clean(between_jobs)
        self.fired(between_jobs.async_slice(5, 600, MAIN, "w"), "--start", "w", "--end", "w")

    def test_an_interrupt_blames_no_thread(self):
        trace = app().slice(5, 90, MAIN, "nap").run(9, 1, MAIN)
        self.assert_clean(trace.waking(60, WORKER, MAIN, cpu=1, flags="d.h2").run(60, 1, MAIN))

    def test_without_flags_a_running_handler_tells_an_interrupt(self):
        def trace(handler_cpu):
            made = app().slice(5, 90, MAIN, "nap").run(9, 1, MAIN).run(50, 20, WORKER, cpu=1)
            made.event(59, WORKER, "softirq_entry", "vec=1 [action=TIMER]", cpu=handler_cpu)
            made.event(61, WORKER, "softirq_exit", "vec=1 [action=TIMER]", cpu=handler_cpu)
            return made.waking(60, WORKER, MAIN, cpu=1, flags="").run(60, 1, MAIN)
        self.assert_clean(trace(1))
        self.fired(trace(2))

    def test_without_wakers(self):
        self.assert_unavailable(app().run(10, 1, MAIN).run(90, 1, MAIN), "sched_waking")


class MainThreadKernelWaits(DetectorCase):
    name = "main_thread_kernel_waits"

    def test_names_both_sides(self):
        trace = app().slice(5, 40, MAIN, "inflate").slice(1, 50, RENDER, "upload")
        trace.sleep(10, 30, RENDER, "D", 0).slice(98, 20, MAIN, "inflate")
        trace.sleep(100, 10, RENDER, "D", 0)
        self.assertEqual(details(self.fired(trace)), [
            ("RenderThread", 2, 40, 30,
             "waker in upload 75% · main thread in inflate 100% · lock_page")])

    def test_mainline_kernels_flag_only_io(self):
        trace = app().sleep(10, 20, WORKER, "D").sleep(100, 50, WORKER, "D")
        trace.event(149, WORKER, "sched_stat_iowait", f"comm=x pid={MAIN.tid} delay=49000000 [ns]")
        self.assertEqual([numbers(row) for row in self.fired(trace)], [("worker-1", 1, 20, 20)])

    def test_near_misses(self):
        trace = app().sleep(10, 15.9, WORKER, "D", 0).sleep(100, 50, RENDER, "D", 1)
        self.assert_clean(trace.sleep(200, 50, SYSTEM, "D", 0).sleep(300, 50, BINDER))

    def test_without_the_flag(self):
        self.assert_unavailable(app().sleep(10, 90, WORKER, "D"), "sched_blocked_reason")


class AnrRisk(DetectorCase):
    name = "anr_risk"

    def test_states_and_slices_unite_across_gaps(self):
        trace = app(9000).slice(0, 9000, MAIN, "marker").run(100, 2000, MAIN, "R+")
        trace.run(2600, 400, MAIN).slice(3002, 2098, MAIN, "query").slice(3100, 5, MAIN, "step")
        self.assertEqual(details(self.fired(trace)), [
            ("query", 1, 5000, 5000,
             "2400.0 ms on CPU · 500.0 ms runnable · 2100.0 ms neither · 2 slices")])

    def test_uninstrumented_work(self):
        (row,) = self.fired(app(9000).run(100, 6000, MAIN))
        self.assertEqual(numbers(row), ("uninstrumented work on the main thread", 1, 6000, 6000))

    def test_top_level_wait_without_sched(self):
        found = self.look(App(length=9000).slice(100, 5500, MAIN, "binder transaction"))
        self.assertEqual(details(found["rows"]), [("binder transaction", 1, 5500, 5500, "1 slice")])
        self.assertIn("no scheduler events", found["note"])

    def test_near_misses(self):
        broken = app(9000).run(100, 3000, MAIN).run(3102.1, 3000, MAIN)
        self.assert_clean(broken)
        self.fired(broken, "--set", "anr_risk.max_gap_ms=2.1")
        self.assert_clean(app(9000).run(100, 4999, MAIN))

    def test_asleep_in_a_top_level_slice(self):
        (row,) = self.fired(app(9000).slice(100, 8000, MAIN, "onClick").run(100, 1, MAIN))
        self.assertEqual(numbers(row), ("onClick", 1, 8000, 8000))

    def test_loops_and_markers_are_no_stall(self):
        self.assert_clean(looper())
        marked = app(9000).slice(100, 8000, MAIN, "session")
        self.assert_clean(marked.slice(200, 5, MAIN, "Choreographer#doFrame 1"))
        loop = app(9000).slice(100, 8000, MAIN, "run")
        for at in (200, 300, 400):
            loop.slice(at, 5, MAIN, "tick")
        self.assert_clean(loop)

    def test_a_message_whose_end_was_lost_is_no_stall(self):
        trace = app(9000).begin(100, MAIN, "activityStart")
        self.fired(trace)
        self.assert_clean(trace.slice(200, 5, MAIN, "Choreographer#doFrame 1"))

    def test_window_too_short_for_a_stall(self):
        self.assert_blind(app().run(100, 800, MAIN), "shorter than a stall of 5000 ms")

    def test_without_either(self):
        self.assert_unavailable(App().async_slice(1, 5, MAIN, "async"), "sched_switch")

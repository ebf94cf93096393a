"""Wakeups that only a thread's other wakeups explain."""
import re

from support.schedules import APP, HOG, IN_IRQ, WORKER, Schedule, WhyCase, summary


class Bystanders(WhyCase):
    def blamed(self, slept, waker=HOG, timers=0, more=lambda trace: trace, flags=False):
        """The app sleeps from 20 ms on, and has that many timed sleeps afterwards."""
        end = 20 + slept
        trace = Schedule().on(0, APP, 10, 20).on(1, waker, 0, 200).waking(end, waker, APP, 1)
        for at in range(300, 300 + 10 * timers, 10):
            trace.timer(at, APP).on(0, APP, at, at + 1)
        text = bytes(more(trace.on(0, APP, end, 150)))
        text = text if flags else re.sub(rb"(\[\d+\]) \S{4} ", rb"\1 ", text)
        return summary(self.causes(text, 20, end)[0])[:2]

    def test_a_stranger_that_ends_a_round_sleep_is_innocent(self):
        self.assertEqual(self.blamed(100.1), ("sleep", "app"))
        self.assertEqual(self.blamed(103.7), ("running", "hog"))

    def test_so_is_one_that_wakes_a_thread_that_lives_on_timers(self):
        self.assertEqual(self.blamed(103.7, timers=12), ("sleep", "app"))

    def test_a_sibling_a_thread_that_was_asked_and_a_waker_by_the_flags_are_not(self):
        def ask(trace):
            return trace.waking(149, APP, HOG).on(2, HOG, 210, 211).waking(209, APP, HOG)

        self.assertEqual(self.blamed(100.1, WORKER, 12), ("running", "worker"))
        self.assertEqual(self.blamed(100.1, timers=12, more=ask), ("running", "hog"))
        self.assertEqual(self.blamed(100.1, timers=12, flags=True), ("running", "hog"))


class Timers(WhyCase):
    def blamed(self, work):
        """Every 20 ms the worker runs, and near its end an interrupt on it wakes the app."""
        trace = Schedule()
        for at in range(0, 600, 20):
            trace.on(1, WORKER, at, at + work).waking(at + work - 0.5, WORKER, APP, 1, IN_IRQ)
            trace.on(0, APP, at + work - 0.5, at + work)
        return summary(self.causes(trace, 200, 200 + work - 0.5)[0])[:2]

    def test_a_timer_that_always_lands_on_one_sibling_was_set_by_it(self):
        self.assertEqual(self.blamed(5), ("running", "worker"))

    def test_unless_that_one_nearly_always_runs(self):
        self.assertEqual(self.blamed(19), ("sleep", "app"))

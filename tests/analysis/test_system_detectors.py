"""The detectors that read what the system says of an app: late frames and ANRs."""
from support.findings import MAIN, RENDER, SYSTEM, App, DetectorCase, numbers
from support.protobuf import packets
from support.systrace import MS

NO_JANK, DISPLAY_HAL, APP_MISSED = 1, 8, 64


def timeline(*frames, layers=1):
    """Each frame is (its length in ms against a deadline of 16, its jank type)."""
    events = [{2: {1: {1: MAIN.pid, 2: 1, 3: MAIN.name}}}]
    for token, (length, jank) in enumerate(frames, 1):
        start, ids = token * 200 * MS, {2: token, 3: token, 4: MAIN.pid, 5: "layer"}
        events += [{8: start, 76: {3: {1: 10 * token, **ids}}},
                   {8: start + 16 * MS, 76: {5: {1: 10 * token}}}]
        for cookie in range(10 * token + 1, 10 * token + 1 + layers):
            events += [{8: start, 76: {4: {1: cookie, **ids, 6: 2, 9: jank}}},
                       {8: start + round(length * MS), 76: {5: {1: cookie}}}]
    return packets(*events)


class FrameJank(DetectorCase):
    name = "frame_jank"

    def test_timeline(self):
        (row,) = self.fired(timeline((20, APP_MISSED), (86, APP_MISSED), (30, APP_MISSED),
                                     (10, NO_JANK), (40, DISPLAY_HAL)))
        self.assertEqual((*numbers(row), row["detail"]),
                         ("App Deadline Missed", 3, 88, 70,
                          "Self Jank · 3 of 5 frames · longest 86.0 ms"))
        self.assertNotIn("estimate", row)

    def test_near_misses(self):
        self.assert_clean(timeline((30, APP_MISSED), (30, APP_MISSED), (19.9, APP_MISSED),
                                   *[(50, NO_JANK)] * 3))

    def test_a_frame_on_two_layers_counts_once(self):
        self.assert_clean(timeline((30, APP_MISSED), (30, APP_MISSED), layers=2))

    @staticmethod
    def frames(ui, render):
        trace = App()
        for i in range(3):
            trace.slice(100 * i + 1, ui, MAIN, f"Choreographer#doFrame {i}")
            trace.slice(100 * i + 1.5, 1, MAIN, "Choreographer#doFrame - resynced to 9 in 2ms")
            trace.slice(100 * i + ui, render, RENDER, f"DrawFrames {i}")
        return trace

    def test_estimate_blames_the_longer_part(self):
        (row,) = self.fired(self.frames(26.67, 1))
        self.assertEqual((*numbers(row), row["estimate"]),
                         ("Late frame, UI thread (estimate)", 3, 30, 10, True))
        (row,) = self.fired(self.frames(5, 32.67))
        self.assertEqual(numbers(row), ("Late frame, RenderThread (estimate)", 3, 60, 20))

    def test_estimate_takes_its_deadline_from_vsync(self):
        trace = self.frames(13, 1)
        self.assert_clean(trace)
        for i in range(9):
            trace.counter(8 * i, SYSTEM, "VSYNC-app", i % 2)
        self.assertEqual(numbers(self.fired(trace)[0])[1:], (3, 15, 5))

    def test_estimate_agrees_with_the_module(self):
        trace = App()
        for i in range(3):
            trace.slice(100 * i + 1, 5, MAIN, "Choreographer#doFrame")
            trace.slice(100 * i + 5, 30 + i, RENDER, "DrawFrame")
        (row,) = self.fired(trace, "--set", "frame_jank.frame_budget_ms=16")
        self.assertEqual([numbers(row)[1:]], self.rows(trace, """
            INCLUDE PERFETTO MODULE android.frames.timeline;
            SELECT count(*), round(sum(dur / 1e6 - 16)), round(max(dur / 1e6 - 16))
            FROM android_frames"""))

    def test_estimate_survives_a_frame_whose_end_was_lost(self):
        trace = self.frames(26.67, 1).begin(0.5, MAIN, "Choreographer#doFrame 9")
        self.assertEqual(numbers(self.fired(trace)[0])[1:], (3, 30, 10))

    def test_without_frames(self):
        self.assert_unavailable(App().slice(1, 2, MAIN, "work"), "frametimeline")


class Anr(DetectorCase):
    name = "anr"
    SUBJECT = "Input dispatching timed out (Main is not responding)"

    def declared(self, victim):
        trace = App().async_slice(100, 200, MAIN, "window")
        trace.counter(700, SYSTEM, f"ErrorId:{victim}#ab-12", 1)
        return trace.counter(700, SYSTEM, f"Subject(for ErrorId ab-12):{self.SUBJECT}", 1)

    def test_record_outside_the_window_fires(self):
        trace = self.declared("com.example.app 100")
        trace.slice(690, 1, SYSTEM, "expired(1,100,10001,SERVICE_TIMEOUT,20000)")
        (row,) = self.fired(trace, "--start", "window", "--end", "window")
        self.assertEqual((*numbers(row), row["detail"]),
                         (self.SUBJECT, 1, 20000, 20000, "after the window, by 400.0 ms · ab-12"))

    def test_old_record_matches_by_name(self):
        (row,) = self.fired(self.declared("com.example.app"))
        self.assertEqual((*numbers(row), row["detail"]),
                         (self.SUBJECT, 1, 0, 0, "inside the window, at 700.0 ms · ab-12"))

    def test_another_apps_record(self):
        self.assert_clean(self.declared("com.example.app2 200"))

    def test_without_the_category(self):
        self.assert_unavailable(App().slice(1, 2, MAIN, "work"), "category am")

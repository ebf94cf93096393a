"""Late frames: by the frame timeline, by doFrame and DrawFrame, and by the cadence of buffers."""
from support.findings import MAIN, RENDER, SYSTEM, WORKER, App, DetectorCase, numbers
from support.protobuf import packets
from support.systrace import MS

NO_JANK, DISPLAY_HAL, APP_MISSED, STUFFING, DISPLAY_OFF = 1, 8, 64, 128, 8192


def timeline(*frames, layers=1, delay=0, expired=False, at=0):
    """Each frame is (its length in ms against a deadline of 16, its jank type)."""
    events = [{2: {1: {1: MAIN.pid, 2: 1, 3: MAIN.name}}}]
    for token, (length, jank) in enumerate(frames, 1):
        start, ids = (at + token * 200) * MS, {2: token, 3: token, 4: MAIN.pid, 5: "layer"}
        if not expired:
            events += [{8: start, 76: {3: {1: 10 * token, **ids}}},
                       {8: start + 16 * MS, 76: {5: {1: 10 * token}}}]
        start += delay * MS
        for cookie in range(10 * token + 1, 10 * token + 1 + layers):
            events += [{8: start, 76: {4: {1: cookie, **ids, 6: 2, 9: jank, 10: 1 + expired}}},
                       {8: start + round(length * MS), 76: {5: {1: cookie}}}]
    return packets(*events)


class FrameJank(DetectorCase):
    name = "frame_jank"

    def test_timeline(self):
        (row,) = self.fired(timeline((20, APP_MISSED), (86, APP_MISSED), (30, APP_MISSED),
                                     (10, NO_JANK), (40, DISPLAY_HAL)))
        self.assertEqual((*numbers(row), row["detail"]),
                         ("App Deadline Missed", 3, 88, 70,
                          "Self Jank · 3 of 5 frames · worst: frame 2 +70.0 ms, "
                          "frame 3 +14.0 ms, frame 1 +4.0 ms"))
        self.assertNotIn("estimate", row)

    def test_an_id_that_comes_again_is_another_frame(self):
        joined = timeline((116, APP_MISSED)) + timeline((66, APP_MISSED), at=5000)
        (row,) = self.fired(joined)
        self.assertEqual(numbers(row)[1:], (2, 150, 100))

    def test_near_misses(self):
        self.assert_clean(timeline((30, APP_MISSED), (30, APP_MISSED), (19.9, APP_MISSED),
                                   *[(50, NO_JANK)] * 3))

    def test_a_frame_on_two_layers_counts_once(self):
        self.assert_clean(timeline((30, APP_MISSED), (30, APP_MISSED), layers=2))

    def test_a_short_frame_that_began_late_is_late(self):
        (row,) = self.fired(timeline(*[(10, APP_MISSED)] * 3, delay=20))
        self.assertEqual(numbers(row)[1:], (3, 42, 14))

    def test_one_badly_late_frame(self):
        (row,) = self.fired(timeline((10, NO_JANK), (116, DISPLAY_HAL | STUFFING)))
        self.assertEqual(numbers(row)[1:], (1, 100, 100))

    def test_mixed_jank_types_add_up(self):
        rows = self.fired(timeline((30, APP_MISSED), (30, APP_MISSED), (30, APP_MISSED | STUFFING)))
        self.assertEqual([row["count"] for row in rows], [2, 1])

    def test_an_expired_prediction_counts(self):
        (row,) = self.fired(timeline((2, APP_MISSED), expired=True))
        self.assertIn("frame 1 expired", row["detail"])

    def test_nobody_sees_a_display_that_is_off(self):
        self.assert_clean(timeline((90, DISPLAY_OFF), (90, DISPLAY_OFF | APP_MISSED)))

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

    def test_estimate_follows_a_change_of_refresh_rate(self):
        trace = App()
        for i, at in enumerate([*range(0, 400, 16), *range(400, 1000, 8)]):
            trace.counter(at, SYSTEM, "VSYNC-app", i % 2)
        for at in range(100, 1000, 200):
            trace.slice(at, 14, MAIN, "Choreographer#doFrame")
        self.assertEqual(numbers(self.fired(trace)[0])[1:], (3, 18, 6))

    def test_estimate_sees_120_hz_in_the_frames_themselves(self):
        trace = App()
        for i in range(40):
            if i % 10 != 6:
                trace.slice(8 * i + 1, 14 if i % 10 == 5 else 3, MAIN, "Choreographer#doFrame")
        self.assertEqual(numbers(self.fired(trace)[0])[1:], (4, 24, 6))

    def test_overrun_is_clipped_to_the_window(self):
        trace = App().slice(100, 200, MAIN, "Choreographer#doFrame").async_slice(200, 50, MAIN, "w")
        (row,) = self.fired(trace, "--start", "w", "--end", "w")
        self.assertEqual(numbers(row)[1:], (1, 50, 50))

    @staticmethod
    def engine(pause):
        """A buffer each 20 ms, with a pause after the one that is queued at 201 ms."""
        trace = App()
        for i in range(20):
            trace.slice(20 * i + (pause if i > 10 else 0), 1, WORKER, "queueBuffer")
        return trace

    def test_engine_misses_its_cadence(self):
        self.assert_clean(self.engine(0))
        (row,) = self.fired(self.engine(40))
        self.assertEqual(numbers(row), ("Late buffer (estimate)", 1, 40, 40))

    def test_engine_is_late_after_a_long_pause_only_if_it_was_busy(self):
        self.assert_clean(self.engine(400))
        (row,) = self.fired(self.engine(400).run(205, 390, MAIN))
        self.assertEqual(numbers(row)[1:], (1, 400, 400))

    def test_engine_that_asked_for_no_frame_is_not_late(self):
        trace = self.engine(60)
        for i in range(1, 20):
            trace.slice(20 * i - 10 + (60 if i > 10 else 0), 1, MAIN, "Choreographer#doFrame")
        self.assert_clean(trace)

    def test_without_frames(self):
        self.assert_blind(App("view").slice(1, 2, MAIN, "work"), "drew no frame")
        self.assert_unavailable(App().slice(1, 2, MAIN, "work"), "frametimeline")

"""The modules on frames, input and time to display, on traces with known answers."""
from support.case import Case
from support.protobuf import bundle, packets
from support.systrace import MS, Systrace, Thread

SYSTEM = Thread("system_server", 100, 100)
DISPATCHER = Thread("InputDispatcher", 101, 100)
MAIN = Thread("com.app", 200, 200)
RENDER = Thread("RenderThread", 201, 200)


class Timeline:
    """A protobuf trace of sections and of the frame timeline. Times are in milliseconds."""

    def __init__(self):
        self.events, self.others = [], []

    def slice(self, ms, length, thread, name):
        self.events += [(ms * MS, thread.tid, 3, {2: f"B|{thread.pid}|{name}\n"}),
                        ((ms + length) * MS, thread.tid, 3, {2: f"E|{thread.pid}\n"})]
        return self

    def span(self, ms, length, kind, fields):
        cookie = len(self.others) + 1
        self.others += [{8: ms * MS, 76: {kind: {1: cookie, **fields}}},
                        {8: (ms + length) * MS, 76: {5: {1: cookie}}}]
        return self

    def layer(self, ms, length, vsync, name="TX - main#7", present=1):
        return self.span(ms, length, 4, {2: vsync, 3: vsync + 900, 4: 200, 5: name, 6: present})

    def frame(self, ms, vsync, length, present=1):
        """Due in 16 ms. It begins 1 ms late, with 3 ms of doFrame and 4 ms of DrawFrames."""
        self.span(ms, 16, 3, {2: vsync, 3: vsync + 900, 4: 200, 5: "TX - main#7"})
        self.slice(ms + 1, 3, MAIN, f"Choreographer#doFrame {vsync}")
        self.slice(ms + 3, 4, RENDER, f"DrawFrames {vsync}")
        return self.layer(ms + 1, length, vsync, present=present)

    def __bytes__(self):
        return packets(bundle(*sorted(self.events, key=lambda event: event[0])), *self.others)


class AndroidCase(Case):
    def ask(self, trace, sql):
        return self.rows(bytes(trace), "INCLUDE PERFETTO MODULE android.*;" + sql)


class Frames(AndroidCase):
    def test_a_row_for_each_layer(self):
        trace = Timeline().frame(10, 5, 9).layer(11, 20, 5, "SurfaceView[a]#1(BLAST)#42")
        self.assertEqual(self.ask(trace, """
            SELECT frame_id, ts / 1000000, ts_end / 1000000, layer_id FROM android_frames_layers
            ORDER BY layer_id"""), [(5, 11, 20, 7), (5, 11, 31, 42)])

    def test_the_first_frame_after_a_time(self):
        trace = Timeline().frame(10, 5, 9).frame(30, 6, 9).frame(50, 7, 9)
        self.assertEqual(
            self.ask(trace, f"SELECT frame_id FROM android_first_frame_after({11 * MS})"), [(6,)])

    def test_times_and_flags(self):
        trace = Timeline().frame(10, 5, 9).frame(30, 6, 70).slice(40, 50, RENDER, "DrawFrames 6")
        self.assertEqual(self.ask(trace, "SELECT * FROM android_cpu_time_per_frame"), [
            (5, MS, 3 * MS, 4 * MS, 8 * MS), (6, MS, 3 * MS, 54 * MS, 58 * MS)])
        self.assertEqual(self.ask(trace, "SELECT * FROM android_frame_stats"), [
            (5, -6 * MS, 8 * MS, 3 * MS, None, None, None, None),
            (6, 55 * MS, 58 * MS, 3 * MS, 1, 1, 1, None)])

    def test_an_id_that_comes_again_is_another_frame(self):
        trace = Timeline().frame(10, 5, 9).frame(2010, 5, 30).frame(4010, 5, 40)
        self.assertEqual(self.ask(trace, """
            SELECT dur / 1000000, draw_frame_count, (SELECT count(*) FROM android_frames_layers)
            FROM android_frames"""), [(9, 1, 3), (30, 1, 3), (40, 1, 3)])
        self.assertEqual(self.ask(trace, "SELECT overrun / 1000000 FROM android_frame_stats"),
                         [(-6,), (15,), (25,)])

    def test_ids_without_a_timeline(self):
        trace = Systrace().slice(10, 3, MAIN, "Choreographer#doFrame 5")
        trace.slice(12, 4, RENDER, "DrawFrames 5")
        self.assertEqual(self.ask(trace, """
            SELECT frame_id, dur, pid FROM android_frames JOIN process USING (upid)"""), [
            (5, 6 * MS, 200)])

    def test_whose_fault(self):
        self.assertEqual(self.ask(Timeline().frame(10, 5, 9), """
            SELECT android_is_app_jank_type(column1), android_is_sf_jank_type(column1),
              android_is_missed_frame_type(column1)
            FROM (VALUES ('App Deadline Missed, Buffer Stuffing'), ('Buffer Stuffing'),
              ('SurfaceFlinger GPU Deadline Missed'), ('Dropped Frame'), (NULL))"""), [
            (1, 0, 1), (0, 0, 0), (0, 1, 1), (0, 0, 1), (None, None, None)])


class Display(AndroidCase):
    def launch(self, trace, ms, number):
        trace.async_slice(ms, 40, SYSTEM, f"launchingActivity#{number}")
        trace.slice(ms + 40, 0, SYSTEM, f"launchingActivity#{number}:completed-warm:com.app")
        return trace.slice(ms + 5, 5, MAIN, "activityResume")

    def draw(self, trace, ms, vsync):
        trace.slice(ms, 5, MAIN, f"Choreographer#doFrame {vsync}")
        trace.slice(ms + 3, 7, RENDER, f"DrawFrames {vsync}")

    def test_a_launch_does_not_take_the_report_of_the_next(self):
        trace = Systrace()
        for number, ms in enumerate((100, 1000)):
            self.launch(trace, ms, number + 1)
            self.draw(trace, ms + 20, ms + 1)
            self.draw(trace, ms + 200, ms + 2)
        trace.slice(1150, 1, MAIN, "reportFullyDrawn() for com.app/.Main")
        self.assertEqual(self.ask(trace, """
            SELECT startup_id, time_to_initial_display, time_to_full_display, ttid_frame_id,
              ttfd_frame_id
            FROM android_startup_time_to_display"""), [
            (1, 30 * MS, None, 101, None), (2, 30 * MS, 210 * MS, 1001, 1002)])

    def test_the_slices_of_a_launch(self):
        trace = self.launch(Systrace(), 100, 1).slice(111, 2, MAIN, "Lcom/app/Main;")
        trace.slice(111, 3, RENDER, "Lcom/app/Other;").slice(300, 3, MAIN, "Lcom/app/Late;")
        self.assertEqual(self.ask(trace, """
            SELECT count(*), android_sum_dur_for_startup_and_slice(1, 'L*'),
              android_sum_dur_on_main_thread_for_startup_and_slice(1, 'L*')
            FROM android_class_loading_for_startup"""), [(2, 5 * MS, 2 * MS)])


def message(trace, ms, thread, verb, channel, kind, seq=1):
    trace.slice(ms, 1, thread, f"{verb}Message(inputChannel={channel}, seq={seq:#x}, type={kind})")


def round_trip(trace, times, channel, ends=("", ""), kinds=("MOTION", "FINISHED")):
    message(trace, times[0], DISPATCHER, "send", channel + ends[0], kinds[0])
    message(trace, times[1], MAIN, "receive", channel + ends[1], kinds[0])
    message(trace, times[2], MAIN, "send", channel + ends[1], kinds[1])
    message(trace, times[3], DISPATCHER, "receive", channel + ends[0], kinds[1])
    return trace


class Input(AndroidCase):
    LATENCIES = """
        SELECT dispatch_latency_dur / 1000000, handling_latency_dur / 1000000,
          ack_latency_dur / 1000000, total_latency_dur / 1000000, tid, normalized_event_channel
        FROM android_input_events"""

    def test_both_spellings_and_a_number_that_comes_again(self):
        trace = round_trip(Systrace(), (10, 12, 20, 23), "ab12 Popup:cd34")
        round_trip(trace, (50, 55, 60, 62), "ab12 Popup:cd34")
        round_trip(trace, (11, 14, 16, 18), "[Gesture Monitor] swipe", (" (server)", " (client)"),
                   ("0x1", "0x2"))
        message(trace, 70, DISPATCHER, "send", "ab12 Popup:cd34", "MOTION", seq=2)
        self.assertEqual(self.ask(trace, self.LATENCIES), [
            (2, 8, 3, 13, 200, "Popup"), (3, 2, 2, 7, 200, "[Gesture Monitor] swipe"),
            (5, 5, 2, 12, 200, "Popup")])

    def test_from_the_read_to_the_first_frame_that_is_shown(self):
        trace = Timeline().slice(2, 1, SYSTEM, "UnwantedInteractionBlocker::notifyMotion(id=0x7b)")
        trace.slice(4, 4, DISPATCHER, "prepareDispatchCycleLocked(inputChannel=ab12 app, id=0x7b)")
        round_trip(trace, (5, 9, 17, 19), "ab12 app")
        trace.slice(11, 4, MAIN, "dispatchInputEvent MotionEvent ACTION_UP deviceId=2")
        trace.slice(12, 2, MAIN, "deliverInputEvent src=0x1002 eventTimeNano=1500 id=0x7b")
        trace.frame(20, 5, 9, present=4).frame(40, 6, 9).span(50, 15, 2, {2: 906, 3: 300})
        self.assertEqual(self.ask(trace, """
            SELECT input_event_id, read_time, event_action, event_time, frame_id,
              is_speculative_frame, end_to_end_latency_dur
            FROM android_input_events"""), [("0x7b", 2 * MS, "ACTION_UP", 1500, 5, 1, 63 * MS)])

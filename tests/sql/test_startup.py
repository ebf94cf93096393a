"""android.startup.*: each generation's marks, and the reasons for the main thread's time."""
from support.case import Case
from support.protobuf import bundle, packets
from support.systrace import IDLE, MS, Systrace, Thread

SYSTEM = Thread("system_server", 100, 100)
APP = Thread("com.app", 200, 200)
RENDER = Thread("RenderThread", 201, 200)
INTENT = "MetricsLogger:launchObserverNotifyIntentStarted"
FINISHED = "MetricsLogger:launchObserverNotifyActivityLaunchFinished"
STEPS = {"cold": ("bindApplication", "activityStart", "activityResume"),
         "warm": ("activityStart", "activityResume"), "hot": ("activityResume",)}


def steps(trace, ms, kind, thread=APP):
    for number, name in enumerate(STEPS[kind]):
        trace.slice(ms + number, 1, thread, name)
    return trace


def launch(trace, ms, length, number, completion="completed:com.app"):
    trace.async_slice(ms, length, SYSTEM, f"launchingActivity#{number}", ms)
    return trace.marker(ms + length, SYSTEM, f"I|100|launchingActivity#{number}:{completion}")


class Startups(Case):
    def startups(self, trace, columns="ts / 1000000, dur / 1000000, package, startup_type"):
        return self.rows(trace, "INCLUDE PERFETTO MODULE android.startup.startups;"
                         f"SELECT {columns} FROM android_startups")

    def test_sdk_33_states_the_type_or_leaves_it_to_the_main_thread(self):
        trace = steps(launch(Systrace(), 10, 20, 1, "completed-hot:com.app"), 11, "cold")
        for ms, kind in (40, "cold"), (70, "warm"), (100, "hot"):
            steps(launch(trace, ms, 20, ms), ms + 1, kind)
        launch(trace, 130, 5, 8, "completed:com.other")
        launch(trace, 140, 5, 9, "completed-same-process:com.app")
        self.assertEqual(self.startups(trace), [
            (10, 20, "com.app", "hot"), (40, 20, "com.app", "cold"), (70, 20, "com.app", "warm"),
            (100, 20, "com.app", "hot"), (130, 5, "com.other", None)])

    def test_a_repeated_id_takes_the_nearest_completion_and_a_new_number(self):
        trace = launch(Systrace(), 10, 5, 7, "completed-cold:com.a")
        launch(launch(trace, 20, 5, 7, "completed-hot:com.b"), 30, 5, 8, "completed-warm:com.c")
        self.assertEqual(self.startups(trace, "startup_id, package"),
                         [(7, "com.a"), (9, "com.b"), (8, "com.c")])

    def test_a_trampoline_is_left_out(self):
        trace = launch(Systrace(), 10, 30, 1).async_slice(11, 5, SYSTEM, "launching: com.shim")
        trace.async_slice(18, 22, SYSTEM, "launching: com.app")
        self.assertEqual(self.startups(trace, "dur, dur_without_trampoline"), [(30 * MS, 22 * MS)])

    def test_sdk_29_needs_one_launch_that_finished(self):
        trace = Systrace()
        for ms, launches, finishes in (10, 1, True), (40, 2, True), (70, 1, False):
            trace.slice(ms, 1, SYSTEM, INTENT)
            for number in range(launches):
                trace.async_slice(ms + 2 + number, 10, SYSTEM, "launching: com.app", number)
            trace.slice(ms + 20, 1, SYSTEM, FINISHED if finishes else "other")
        self.assertEqual(self.startups(steps(trace, 14, "warm")), [(10, 12, "com.app", "warm")])

    def test_sdk_28_adds_resumes_outside_a_launch(self):
        trace = steps(Systrace().async_slice(10, 20, SYSTEM, "launching: com.app"), 12, "cold")
        steps(trace, 50, "hot").slice(53, 2, APP, "Choreographer#doFrame")
        trace.slice(54, 4, RENDER, "DrawFrame")
        self.assertEqual(self.startups(trace),
                         [(10, 20, "com.app", "cold"), (50, 8, "com.app", "hot")])

    def test_the_package_list_decides_whose_process_it_is(self):
        def marks(*each):
            return bundle(*((ms * MS, pid, 3, {2: text + "\n"}) for ms, pid, text in each))

        trace = packets(
            {2: {1: [{1: 100, 3: "system_server"}, {1: 200, 3: "renamed", 5: 10050},
                     {1: 300, 3: "com.app.other", 5: 10051}]}},
            {47: {1: [{1: "com.app", 2: 10050}, {1: "com.app.other", 2: 10051}]}},
            marks((10, 100, "S|100|launching: com.app|0"), (11, 200, "B|200|activityResume"),
                  (12, 200, "E|200"), (13, 300, "B|300|activityResume"), (14, 300, "E|300"),
                  (20, 100, "F|100|launching: com.app|0"), (21, 200, "S|200|launching: com.app|0"),
                  (22, 200, "B|200|activityResume"), (23, 200, "E|200"),
                  (24, 200, "F|200|launching: com.app|0")))
        self.assertEqual(self.rows(trace, """INCLUDE PERFETTO MODULE android.startup.startups;
            SELECT pid, startup_type, slice_name FROM android_startup_processes p,
              android_slices_for_startup_and_slice_name(p.startup_id, 'act*')"""), [
            (200, "hot", "activityResume")])


class Breakdown(Case):
    def pieces(self, trace):
        return self.rows(trace, """INCLUDE PERFETTO MODULE android.startup.startup_breakdowns;
            SELECT ts / 1000000, dur / 1000000, reason FROM android_startup_opinionated_breakdown
            ORDER BY ts""")

    def test_each_moment_has_its_first_reason(self):
        trace = launch(Systrace(), 10, 30, 1).run(12, 8, APP, "D").run(25, 30, APP)
        trace.event(22, IDLE, "sched_blocked_reason", "pid=200 iowait=1 caller=read_page")
        trace.waking(23, SYSTEM, APP)
        trace.slice(14, 14, APP, "bindApplication").slice(15, 4, APP, "unknown")
        trace.slice(16, 2, APP, "Lock contention on a monitor lock (owner tid: 1)")
        trace.slice(30, 2, APP, "Lock contention on InternTable lock")
        trace.slice(35, 10, APP, "activityResume")
        self.assertEqual(self.pieces(trace), [
            (10, 2, "launch_delay"), (12, 2, "Running"), (14, 2, "bind_application"),
            (16, 2, "monitor_contention"), (18, 2, "bind_application"), (20, 3, "io"),
            (23, 2, "bind_application"), (25, 3, "bind_application"), (28, 2, "Running"),
            (30, 2, "art_lock_contention"), (32, 3, "Running"), (35, 5, "activity_resume")])

    def test_time_is_not_given_to_two_launches(self):
        trace = launch(launch(Systrace(), 10, 10, 1), 12, 10, 2).run(5, 30, APP)
        self.assertEqual(self.pieces(steps(trace, 15, "hot")),
                         [(10, 5, "Running"), (15, 1, "activity_resume"), (16, 4, "Running")])

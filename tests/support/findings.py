"""Planted Android traces, and a test case that reads their reports."""
import json

from support.case import Case
from support.systrace import IDLE, Systrace, Thread

MAIN = Thread("com.example.app", 100, 100)
WORKER = Thread("worker-1", 101, 100)
WORKER_2 = Thread("worker-2", 102, 100)
RENDER = Thread("RenderThread", 103, 100)
BINDER = Thread("binder:100_1", 104, 100)
HEAP = Thread("HeapTaskDaemon", 105, 100)
SYSTEM = Thread("system_server", 50, 50)

# One slice of each atrace category.
CATEGORY_SIGNS = {"dalvik": "JIT compiling void a.B.c()", "am": "serviceCreate: x",
                  "binder_driver": "binder reply", "view": "Choreographer#doFrame 1"}


class App(Systrace):
    """A trace from 0 to `length` ms, in which the system shows that categories were recorded."""

    def __init__(self, *categories, length=1000):
        super().__init__()
        self.counter(0, MAIN, "alive", 1).counter(length, MAIN, "alive", 0)
        self.slice(0, 0, SYSTEM, "start").slice(length, 0, SYSTEM, "end")
        for category in categories:
            self.slice(0, 0, SYSTEM, CATEGORY_SIGNS[category])

    def blocked(self, ms, thread, io_wait, function="lock_page"):
        return self.event(ms, IDLE, "sched_blocked_reason",
                          f"pid={thread.tid} iowait={io_wait} caller={function}")

    def sleep(self, ms, length, waker, state="S", io_wait=None, thread=MAIN):
        """The thread runs for 1 ms before and after a sleep, which `waker` ends."""
        self.run(ms - 1, 1, thread, state)
        if io_wait is not None:
            self.blocked(ms + length, thread, io_wait)
        return self.waking(ms + length, waker, thread, cpu=1).run(ms + length, 1, thread)

    def launch(self, ms, length, kind="cold", number=1, package=MAIN.name):
        self.async_slice(ms, length, SYSTEM, f"launchingActivity#{number}")
        return self.marker(ms + length, SYSTEM,
                           f"I|{SYSTEM.pid}|launchingActivity#{number}:completed-{kind}:{package}")


def looper():
    """Sampled stacks of a main thread that waits for messages, but for one touch."""
    trace = App(length=9000).slice(1, 8990, MAIN, "void android.os.Looper.loop()")
    trace.slice(2, 8980, MAIN, "void android.os.MessageQueue.nativePollOnce(long, int)")
    return trace.slice(3, 6000, MAIN, "__epoll_pwait").slice(7000, 200, MAIN, "onTouch")


def numbers(row):
    return row["location"], row["count"], row["total_ms"], row["max_ms"]


def detector_of(report, name):
    (found,) = [each for each in report["detectors"] if each["name"] == name]
    return found


def warning_ids(report):
    return [warning["id"] for warning in report["warnings"]]


class ReportCase(Case):
    def report(self, *traces, flags=(), process=MAIN.name):
        paths = [self.write(f"run{i}.txt", trace) for i, trace in enumerate(traces)]
        chosen = ("--process", process) if process else ()
        return json.loads(self.lagmap("analyze", *paths, "--json", *chosen, *flags).stdout)

    def markdown(self):
        return (self.folder / ".lagmap/out/report.md").read_text()


class DetectorCase(ReportCase):
    """Tests of the detector called `name`."""
    name = None

    def look(self, trace, *flags):
        return detector_of(self.report(trace, flags=flags), self.name)

    def fired(self, trace, *flags):
        found = self.look(trace, *flags)
        self.assertEqual(found["status"], "fired", found)
        return found["rows"]

    def assert_clean(self, trace, *flags):
        found = self.look(trace, *flags)
        self.assertEqual((found["status"], found["rows"]), ("clean", []))
        return found

    def assert_unavailable(self, trace, remedy):
        found = self.look(trace)
        self.assertEqual((found["status"], found["rows"]), ("unavailable", []))
        self.assertIn(remedy, found["how_to_record"])

    def assert_blind(self, trace, cause):
        found = self.look(trace)
        self.assertEqual((found["status"], found["rows"]), ("unavailable", []))
        self.assertIn(cause, found["missing"])

"""Builds ftrace text. Times are in milliseconds; lines may be added in any order."""
from collections import namedtuple

Thread = namedtuple("Thread", "name tid pid")
IDLE = Thread("swapper", 0, 0)
MS = 10**6


class Systrace:
    def __init__(self):
        self.lines = []

    def event(self, ms, thread, name, body, cpu=0, flags="...."):
        seconds, micros = divmod(round(ms * 1000), 10**6)
        task = thread.name if thread.tid else "<idle>"
        self.lines.append((ms, f"{task:>16}-{thread.tid:<5} ({thread.pid or '-----':>5}) "
                               f"[{cpu:03}] {flags} {seconds}.{micros:06}: {name}: {body}\n"))
        return self

    def marker(self, ms, thread, text):
        return self.event(ms, thread, "tracing_mark_write", text)

    def begin(self, ms, thread, name):
        return self.marker(ms, thread, f"B|{thread.pid}|{name}")

    def end(self, ms, thread):
        return self.marker(ms, thread, f"E|{thread.pid}")

    def slice(self, ms, length, thread, name):
        """Add a parent before its children."""
        return self.begin(ms, thread, name).end(ms + length, thread)

    def async_slice(self, ms, length, thread, name, cookie=0):
        self.marker(ms, thread, f"S|{thread.pid}|{name}|{cookie}")
        return self.marker(ms + length, thread, f"F|{thread.pid}|{name}|{cookie}")

    def counter(self, ms, thread, name, value):
        return self.marker(ms, thread, f"C|{thread.pid}|{name}|{value}")

    def switch(self, ms, prev, state, to, cpu=0):
        return self.event(ms, prev, "sched_switch",
                          f"prev_comm={prev.name} prev_pid={prev.tid} prev_prio=120 "
                          f"prev_state={state} ==> next_comm={to.name} next_pid={to.tid} "
                          "next_prio=120", cpu)

    def run(self, ms, length, thread, end_state="S", cpu=0):
        """The thread takes an idle CPU and gives it back."""
        self.switch(ms, IDLE, "R", thread, cpu)
        return self.switch(ms + length, thread, end_state, IDLE, cpu)

    def waking(self, ms, waker, woken, cpu=0, flags="...."):
        return self.event(ms, waker, "sched_waking",
                          f"comm={woken.name} pid={woken.tid} prio=120 target_cpu=000", cpu, flags)

    def __bytes__(self):
        ordered = sorted(self.lines, key=lambda line: line[0])
        return ("# tracer: nop\n#\n" + "".join(text for _, text in ordered)).encode()

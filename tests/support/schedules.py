"""Builds a schedule thread by thread, and a test case that asks `lagmap why` about it."""
import json
from collections import defaultdict

from support.case import Case
from support.reports import validate
from support.systrace import IDLE, Systrace, Thread

APP = Thread("app", 100, 100)
WORKER = Thread("worker", 101, 100)
HELPER = Thread("helper", 102, 100)
SERVER = Thread("server", 200, 200)
HOG = Thread("hog", 300, 300)
IN_IRQ, IN_SOFTIRQ = "d.h1", "..s1"


class Schedule(Systrace):
    """A CPU idles between the runs that it is given. Times are in milliseconds.

    Of events at one time, switches come last.
    """

    def __init__(self, priorities=None):
        super().__init__()
        self.runs, self.priorities = defaultdict(list), priorities or {}

    def on(self, cpu, thread, begin, end, then="S"):
        self.runs[cpu].append((begin, end, thread, then))
        return self

    def timer(self, ms, woken, cpu=0):
        return self.waking(ms, IDLE, woken, cpu, IN_IRQ)

    def irq(self, ms, length, name, thread=IDLE, cpu=0):
        self.event(ms, thread, "irq_handler_entry", f"irq=9 name={name}", cpu, IN_IRQ)
        return self.event(ms + length, thread, "irq_handler_exit", "irq=9 ret=handled", cpu, IN_IRQ)

    def softirq(self, ms, length, vector, thread=IDLE, cpu=0):
        self.event(ms, thread, "softirq_entry", f"vec={vector}", cpu, IN_SOFTIRQ)
        return self.event(ms + length, thread, "softirq_exit", f"vec={vector}", cpu, IN_SOFTIRQ)

    def born(self, ms, parent, child, cpu=0):
        flags = "3d0f00" if child.pid == parent.pid else "1200000"
        return self.event(ms, parent, "task_newtask",
                          f"pid={child.tid} comm={child.name} clone_flags={flags} oom_score_adj=0",
                          cpu)

    def switches(self):
        trace = Systrace()

        def switch(ms, cpu, old, state, new):
            old_prio, new_prio = (self.priorities.get(thread, 120) for thread in (old, new))
            trace.event(ms, old, "sched_switch",
                        f"prev_comm={old.name} prev_pid={old.tid} prev_prio={old_prio} "
                        f"prev_state={state} ==> next_comm={new.name} next_pid={new.tid} "
                        f"next_prio={new_prio}", cpu)

        for cpu, runs in sorted(self.runs.items()):
            runs, old, state = sorted(runs), IDLE, "R"
            for (begin, end, thread, then), after in zip(runs, runs[1:] + [(None,)]):
                switch(begin, cpu, old, state, thread)
                old, state = (thread, then) if after[0] == end else (IDLE, "R")
                if after[0] != end:
                    switch(end, cpu, thread, then, IDLE)
        return trace.lines

    def __bytes__(self):
        whole = Systrace()
        whole.lines = self.lines + self.switches()
        return bytes(whole)


def summary(cause):
    return cause["kind"], cause["thread"], cause["ms"]


def way(cause):
    return [(hop["thread"], hop["link"]) for hop in cause["via"]]


class WhyCase(Case):
    def why(self, trace, *flags):
        """The document, which must keep to its schema and add up."""
        done = self.lagmap("why", self.write("trace", trace), "--json", *flags)
        document = validate(json.loads(done.stdout))
        for answer in document["answers"]:
            causes = answer["causes"]
            self.assertAlmostEqual(sum(cause["ms"] for cause in causes), answer["dur"] / 1e6,
                                   delta=0.001 * len(causes))
            self.assertEqual(len({(cause["kind"], cause["tid"]) for cause in causes}), len(causes))
        return document

    def causes(self, trace, begin, end, thread=APP):
        """Of a stretch of one thread."""
        document = self.why(trace, "--thread", thread.tid, "--from", round(begin * 1e6),
                            "--to", round(end * 1e6))
        return document["answers"][0]["causes"]

    def text(self, *flags):
        """About the last trace."""
        return self.lagmap("why", "trace", *flags).stdout

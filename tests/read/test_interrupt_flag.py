"""Whether a wakeup came from an interrupt: in every format, and through convert and cut."""
from pathlib import Path

from support.case import Case
from support.protobuf import packed, packets
from support.systrace import IDLE, MS, Systrace, Thread
from support.tracedat import TASK, TraceDat

WAKER = Thread("waker", 5, 5)
CONTEXTS = ("SELECT irq_context FROM thread_state JOIN thread USING (utid) "
            "WHERE state = 'R' AND waker_utid IS NOT NULL ORDER BY tid")
BITS = {0x01: 0, 0x09: 1, 0x11: 1, 0x19: 1, 0x49: 1, 0x81: 0, 0x25: 0}
LETTERS = {"d..2": 0, "d.h2": 1, "dNs3": 1, "d.H.": 1, "d.Z1": 1, "d..2.": 0, "d.h1.": 1,
           "b..1.": 0, "D..21": 0, "D.s2.": 1, "dBh..": 1, "d.Lh1..": 1, "d...2..": 0, "": None}


def text(letters):
    trace = Systrace().switch(1000, IDLE, "R", WAKER)
    for at, flags in enumerate(letters):
        trace.waking(1001 + at, WAKER, Thread("app", 100 + at, 100), flags=flags)
    return trace.switch(1100, WAKER, "S", IDLE)


def compact(flags):
    count = len(BITS)
    lists = {1: packed([1000 * MS, 100 * MS]), 2: packed([0, 1]), 3: packed([5, 0]),
             4: packed([120, 120]), 5: "app", 6: packed([0, 0]),
             7: packed([1001 * MS] + [MS] * (count - 1)), 8: packed(range(100, 100 + count)),
             9: packed([0] * count), 10: packed([120] * count), 11: packed([0] * count)}
    return packets({1: {1: 0, 4: lists | flags}})


class InterruptFlag(Case):
    def check(self, trace, expected):
        expected = [(context,) for context in expected]
        self.assertEqual(self.rows(trace, CONTEXTS), expected)
        for command in (*(["convert", "--to", to] for to in ("perfetto", "systrace", "json")),
                        ["cut", "--from", "0ms"], ["cut", "--from", "50ms"]):
            with self.subTest(command=command):
                self.lagmap(*command, "trace", "-o", "out")
                self.assertEqual(self.rows(Path("out"), CONTEXTS), expected)

    def test_text_in_every_width(self):
        self.check(text(LETTERS), LETTERS.values())

    def test_protobuf(self):
        events = [{1: (1001 + at) * MS, 2: 5, 20: {1: "app", 2: 100 + at}} | flags
                  for at, flags in enumerate([{5: bits} for bits in BITS] + [{}])]
        last = {1: 1100 * MS, 2: 5, 3: {2: "B|5|last"}}
        self.check(packets({1: {1: 0, 2: events + [last]}}), [*BITS.values(), None])

    def test_compact_sched(self):
        self.check(compact({12: packed(BITS)}), BITS.values())

    def test_compact_sched_from_before_it_had_flags(self):
        self.check(compact({}), [None] * len(BITS))

    def test_trace_dat(self):
        trace = TraceDat().describe("sched_waking", TASK).marker(1100 * MS, 5, "B|5|last", cpu=1)
        for at, bits in enumerate(BITS):
            trace.event((1001 + at) * MS, 5, "sched_waking", "app", 100 + at, 120, 0, flags=bits)
        self.check(trace, BITS.values())

"""Traces with a known cause, for the tests of the pages."""
from support.findings import MAIN, RENDER, App
from support.schedules import APP, HELPER, WORKER, Schedule


def inversion():
    """Of five jobs the fourth waits for the worker, whose CPU the helper holds for 60 ms."""
    trace = Schedule({APP: 49, HELPER: 79})
    for ms in (10, 110, 210, 510):
        trace.timer(ms - 1, APP).on(0, APP, ms - 1, ms + 6).slice(ms, 5, APP, "job")
    trace.timer(299, APP).on(0, APP, 299, 302).slice(300, 80, APP, "job")
    trace.on(1, WORKER, 290, 305, "R+").on(1, HELPER, 305, 365).on(1, WORKER, 365, 379)
    trace.slice(291, 87, WORKER, "flush").slice(306, 58, HELPER, "resample")
    trace.counter(0, APP, "queue", 2).counter(320, APP, "queue", 10).counter(600, APP, "queue", 0)
    return trace.waking(378, WORKER, APP, 1).on(0, APP, 378, 381)


def scrolling(late=((5, 30), (12, 50))):
    """Frames without a timeline. `late` has the numbers of those that draw slowly, and how long."""
    trace, ms = App(length=1000), 100
    for number in range(1, 21):
        draw = dict(late).get(number, 4)
        trace.run(ms, 4, MAIN).slice(ms, 3, MAIN, f"Choreographer#doFrame {number}")
        trace.waking(ms + 2, MAIN, RENDER).run(ms + 2, draw + 1, RENDER, cpu=1)
        trace.slice(ms + 2, draw, RENDER, f"DrawFrames {number}")
        ms += 16.6 * (1 + (draw + 3) // 16.6)
    return trace

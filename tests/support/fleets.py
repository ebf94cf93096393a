"""Builds fleets of small, noisy traces, and a test case that asks `lagmap fleet` about them."""
import json
import random

from support.case import Case
from support.protobuf import bundle, packets
from support.reports import validate
from support.schedules import APP, HOG, Schedule
from support.systrace import Thread

PHONE = "google/oriole/oriole:14/AP1A/1:user/release-keys"


def session(seed, stall_ms=0, noise=0.1):
    """Seven jobs of about 10 ms. Now and then one loses its CPU, sleeps or just runs longer.

    With `stall_ms`, one more waits that long for a thread of a pool.
    """
    dice, trace, ms = random.Random(seed), Schedule(), 10
    for _ in range(7):
        work = round(dice.lognormvariate(2.3, 0.15), 2)
        delay = round(25 + dice.expovariate(1 / 20), 2) if dice.random() < noise / 7 else 0
        kind = dice.choice(("hog", "sleep", "run")) if delay else "run"
        trace.slice(ms + 0.1, work + delay, APP, "job")
        if kind == "run":
            trace.on(0, APP, ms, ms + work + delay + 0.2)
        else:
            trace.on(0, APP, ms, ms + 1, "R" if kind == "hog" else "S")
            trace.on(0, APP, ms + 1 + delay, ms + work + delay + 0.2)
            if kind == "hog":
                trace.on(0, HOG, ms + 1, ms + 1 + delay)
            else:
                trace.timer(ms + 1 + delay, APP)
        ms = round(ms + work + delay + dice.uniform(5, 90))
        trace.timer(ms, APP)
    if stall_ms:
        pool = Thread(f"db-{dice.randrange(1, 9)}", 110, APP.pid)
        trace.slice(ms + 0.1, stall_ms + 10, APP, "job").on(0, APP, ms, ms + 1)
        trace.on(1, pool, ms, ms + stall_ms + 3).waking(ms + 1 + stall_ms, pool, APP, 1)
        trace.slice(ms + 0.5, stall_ms + 2, pool, f"migrate {dice.randrange(1000)}")
        trace.on(0, APP, ms + 1 + stall_ms, ms + stall_ms + 11)
    return trace


def redacted(version, fingerprint=PHONE, sdk=34):
    """As Android's ProfilingManager leaves it: one package, and for all other processes one that
    is made up, with a nameless thread on each CPU. That one is far the busiest, and takes the
    app's CPU for 80 ms."""
    app, other, ms = 100, 4194305, 10**6

    def switch(at, old, state, new):
        names = {app: "com.example.app"}
        return at * ms, old, 4, {1: names.get(old, ""), 2: old, 3: 120, 4: state,
                                 5: names.get(new, ""), 6: new, 7: 120}

    events = [switch(1, 0, 0, other), switch(1000, other, 0, app)]
    for begin, end in (1001, 1010), (1011, 1020), (1021, 1030), (1031, 1120):
        events += [(begin * ms, app, 3, {2: f"B|{app}|bind\n"}),
                   (end * ms, app, 3, {2: f"E|{app}\n"})]
    events += [switch(1035, app, 0, other), switch(1115, other, 0, app),
               switch(1121, app, 1, other), switch(3000, other, 1, 0)]
    return packets(
        {45: {2: fingerprint, 5: sdk}}, {47: {1: {1: "com.example.app", 2: 10123, 5: version}}},
        {2: {1: [{1: app, 2: 1, 3: "com.example.app", 5: 10123},
                 {1: other - 1, 2: 1, 3: "Other-Processes", 5: 1000}],
             2: [{1: other, 2: "cpu-0", 3: other - 1}]}},
        bundle(*sorted(events, key=lambda event: event[0])))


def brief(cause):
    return cause["kind"], cause["thread"], cause["section"], cause["traces"], cause["ms"]


class FleetCase(Case):
    def fill(self, folder, stalls, seed=0, noise=0.1):
        """A trace for each stall, of which 0 is none."""
        for number, stall in enumerate(stalls):
            self.write(f"{folder}/{number}.trace", session(seed + number, stall, noise))

    def fleet(self, *words, **how):
        """The document, which must keep to its schema."""
        self.done = self.lagmap("fleet", *words, "--json", **how)
        return validate(json.loads(self.done.stdout))

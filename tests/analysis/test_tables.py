"""The interval tables against a slow, plain computation, on seeded random traces."""
import random
from itertools import groupby

from support.findings import MAIN, App, ReportCase, detector_of

LENGTH = 400


def random_slices(rng, start, end, above=()):
    """Nested (ts, length, name, the enclosing ones), parents first, on whole milliseconds."""
    while start < end and len(above) < 4:
        ts = start + rng.randint(1, 12)
        length = rng.randint(1, 60 >> len(above))
        if ts + length >= end:
            return
        made = (ts, length, rng.choice("abc"), above)
        yield made
        yield from random_slices(rng, ts, ts + length, (*above, made))
        start = ts + length


def runs_of(moments):
    """The (first, count) of each run of consecutive integers."""
    runs = [list(run) for _, run in groupby(enumerate(sorted(moments)), lambda x: x[1] - x[0])]
    return [(run[0][1], len(run)) for run in runs]


def moments_of(spans):
    return {moment for ts, length, *_ in spans for moment in range(ts, ts + length)}


class Sweeps(ReportCase):
    def tables(self, trace, queries):
        """Each query gives one column of text, through a detector of its own."""
        for i, query in enumerate(queries):
            self.write(f".lagmap/detectors/q{i}.sql",
                       f"-- name: q{i}\nWITH q(location) AS ({query}) "
                       "SELECT location, 1 AS count, 1 AS total_ms, 1 AS max_ms FROM q")
        report = self.report(trace)
        return [sorted(row["location"] for row in detector_of(report, f"q{i}")["rows"])
                for i in range(len(queries))]

    def check(self, rng):
        slices = list(random_slices(rng, 0, LENGTH))
        running = runs_of(moments_of((rng.randint(1, LENGTH - 9), rng.randint(1, 7))
                                     for _ in range(30)))
        trace, gap = App(length=LENGTH), rng.randint(0, 6)
        for ts, length, name, _ in slices:
            trace.slice(ts, length, MAIN, name)
        for ts, length in running:
            trace.run(ts, length, MAIN)
        groups, coverage, stretches, sleeps, states = self.tables(trace, [
            "SELECT printf('%s %d %g %g %g', name, count, ms(total_dur), ms(self_dur), "
            "ms(median_dur)) FROM window_slice_group",
            "SELECT printf('%g %g', ms(covered_dur), ms(max_uncovered_dur)) FROM window_thread",
            "SELECT printf('%g %g %g', ms(ts), ms(dur), ms(running_dur)) FROM main_thread_stretch "
            f"WHERE inner_gap <= ns({gap}) AND outer_gap > ns({gap})",
            "SELECT printf('%g %s', ms(ts), coalesce(slice, '-')) FROM main_thread_sleep",
            "SELECT printf('%g %g', ms(ts), ms(dur)) FROM window_state WHERE state = 'Running'"])

        def deepest(moment):
            around = [name for ts, length, name, _ in slices if ts <= moment < ts + length]
            return around[-1] if around else "-"

        def is_loop(outer):
            calls = [name for _, _, name, above in slices if above == (outer,)]
            return any(calls.count(name) >= 3 for name in calls)

        expected = []
        for name in sorted({each[2] for each in slices}):
            outer = sorted(length for _, length, own, above in slices
                           if own == name and all(each[2] != name for each in above))
            own_time = sum(deepest(moment) == name for moment in range(LENGTH))
            expected.append(f"{name} {len(outer)} {sum(outer)} {own_time} "
                            f"{outer[(len(outer) - 1) // 2]}")
        self.assertEqual(groups, expected)

        on_cpu, inside = moments_of(running), moments_of(slices)
        longest = max((count for _, count in runs_of(on_cpu - inside)), default=0)
        self.assertEqual(coverage, [f"{len(on_cpu & inside)} {longest}"])

        busy = on_cpu | moments_of(each for each in slices if not is_loop(each))
        idle = runs_of(set(range(min(busy), max(busy))) - busy)
        bridged = busy | moments_of(pause for pause in idle if pause[1] <= gap)
        self.assertEqual(stretches, sorted(f"{ts} {count} {len(on_cpu & moments_of([(ts, count)]))}"
                                           for ts, count in runs_of(bridged)))
        self.assertEqual(sleeps, sorted(f"{ts + n} {deepest(ts + n)}" for ts, n in running))
        self.assertEqual(states, sorted(f"{ts} {length}" for ts, length in running))

    def test_random_traces(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                self.check(random.Random(seed))

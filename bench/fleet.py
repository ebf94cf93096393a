"""A fleet: what a trace costs beside its loading, a second worker's gain, and memory."""
from __future__ import annotations

import os
import shutil
from dataclasses import replace
from pathlib import Path

from tests.support.protobuf import bundle, packets

from .engine import LOAD, generated
from .measure import Bench, Command, Cost, run_once, side_by_side

REAL_MEGABYTES = 4
REAL_TRACES = 200
MOST_BYTES = 800e6
LINKS_TO_A_FILE = 1000


def copies(bench: Bench, trace: Path, count: int) -> Path:
    """Hard links, in two builds."""
    folder = bench.folder / f"fleet-{trace.name}-{count}"
    shutil.rmtree(folder, ignore_errors=True)
    for number in range(count):
        path = folder / f"build-{number % 2}" / f"{number}.trace"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number % LINKS_TO_A_FILE:
            os.link(folder / "build-0" / f"{number - number % LINKS_TO_A_FILE}.trace", path)
        else:
            shutil.copyfile(trace, path)
    return folder


def small_trace(bench: Bench) -> Path:
    """Of a thread's four jobs, the last loses the CPU to another for 80 ms."""
    def switch(ms: int, old: int, new: int) -> tuple[int, int, int, object]:
        return ms * 10**6, old, 4, {1: f"t{old}", 2: old, 4: 0, 5: f"t{new}", 6: new}

    events = [switch(1, 0, 7), switch(35, 7, 8), switch(115, 8, 7), switch(121, 7, 0)]
    for begin, end in (2, 10), (11, 20), (21, 30), (31, 120):
        events += [(begin * 10**6, 7, 3, {2: "B|7|job\n"}), (end * 10**6, 7, 3, {2: "E|7\n"})]
    path = bench.folder / "small"
    path.write_bytes(packets(bundle(*sorted(events, key=lambda event: event[0]))))
    return path


def afresh(bench: Bench, folder: Path, *flags: str) -> Command:
    return ["sh", "-c", 'rm -rf "$0" && exec "$@" --out "$0"', bench.folder / "fleet-out",
            bench.lagmap, "fleet", folder, *flags]


def rank(bench: Bench, trace: Path, has_targets: bool = False) -> None:
    """Loading is that of `query` on one core. A worker saves the program's start, so the second
    figure, against a fleet that only counts rows, is the stricter."""
    count = max(round(bench.scale * min(REAL_TRACES, MOST_BYTES / trace.stat().st_size)), 2)
    folder = copies(bench, trace, count)
    core = str(min(os.sched_getaffinity(0)))
    loading: Command = ["taskset", "-c", core, "sh", "-c",
                        'for trace in "$1"/*/*; do "$0" query "$trace" "$2"; done',
                        bench.lagmap, folder, LOAD]
    one, two, counting, load = side_by_side(
        bench.runs, afresh(bench, folder, "-j1"), afresh(bench, folder, "-j2"),
        afresh(bench, folder, "-j1", "--sql", LOAD), loading)
    print(f"fleet of {count} x {trace.name}: {1000 * one.seconds / count:.1f} ms a trace")
    for what, ratio, unit, most in (
            ("a trace", one.seconds / load.seconds, "x loading", 1.5),
            ("a trace", one.seconds / counting.seconds, "x loading in a worker", 1.5),
            ("two workers", two.seconds / one.seconds, "x one's time", 1 / 1.8)):
        bench.scores.add(what, ratio, unit, most if has_targets else None)


def peak(bench: Bench, folder: Path) -> Cost:
    """A child of Python begins with Python's peak memory, which is more than a fleet's."""
    kilobytes = bench.folder / "fleet-peak"
    cost = run_once(["time", "-f", "%M", "-o", kilobytes,
                     *afresh(bench, folder, "--by", "folder", "--process", "7")])
    return replace(cost, megabytes=int(kilobytes.read_text()) * 1024 / 1e6)


def bench_fleet(bench: Bench) -> None:
    rank(bench, generated(bench, "protobuf", REAL_MEGABYTES), has_targets=True)
    small = small_trace(bench)
    few, many = (peak(bench, copies(bench, small, max(round(count * bench.scale), 10)))
                 for count in (1000, 100_000))
    size = (bench.folder / "fleet-out/fleet.db").stat().st_size
    print(f"fleet of small traces: {few}; of 100 times as many: {many}, {size / 1e6:.0f} MB stored")
    bench.scores.add("memory", many.megabytes / few.megabytes, "x as much", 2)

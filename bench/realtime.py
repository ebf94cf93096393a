"""Real-time block tracing: what a callback pays, and how long a proof takes."""
from __future__ import annotations

import subprocess
from pathlib import Path
from statistics import median

from .measure import Bench, side_by_side

CALLBACKS = 400_000
BLOCKS = 1_000_000


def run_blocks(bench: Bench, task: str, trace: Path, count: int) -> str:
    program = bench.lagmap.parent / "with-sdk/bench/blocks"
    return subprocess.run([program, task, trace, str(max(int(count * bench.scale), 100))],
                          check=True, stdout=subprocess.PIPE, text=True).stdout


def bench_publish(bench: Bench) -> None:
    trace = bench.folder / "publish.pftrace"
    bursts = [list(map(int, line.split()))
              for line in run_blocks(bench, "time", trace, CALLBACKS).splitlines()]
    clock = median(burst[0] for burst in bursts)
    singles = sorted(time - clock for burst in bursts for time in burst[1:-1])
    print(f"publish a callback's eligible marker and its delivery, less {clock} ns for the clock")
    bench.scores.add("median", median(singles), "ns", 25)
    bench.scores.add("p99.9", singles[len(singles) * 999 // 1000], "ns")
    bench.scores.add("timed in a row",
                     median((burst[-1] - clock) / (len(burst) - 2) for burst in bursts), "ns", 25)
    bench.scores.add("first after sleep", median(burst[1] for burst in bursts) - clock, "ns")
    trace.unlink()


def bench_lifecycle(bench: Bench) -> None:
    small, large = bench.folder / "blocks-small.pftrace", bench.folder / "blocks.pftrace"
    run_blocks(bench, "write", small, BLOCKS // 10)
    run_blocks(bench, "write", large, BLOCKS)
    tenth, whole, load = side_by_side(
        bench.runs, [bench.lagmap, "lifecycle", small], [bench.lagmap, "lifecycle", large],
        [bench.lagmap, "query", large, "SELECT count(*) FROM slice"])
    print(f"lifecycle {large.name} ({large.stat().st_size / 1e6:.0f} MB): {whole}")
    bench.scores.add("time", whole.seconds / load.seconds, "x loading", 3)
    bench.scores.add("growth", whole.seconds / tenth.seconds, "x a tenth of it", 12)
    small.unlink()
    large.unlink()

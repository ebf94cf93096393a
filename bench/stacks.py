"""What sampling stacks costs a program, and the size of the file, beside perf at the same rate."""
from __future__ import annotations

import shutil
import sys
import tempfile
from pathlib import Path

from .functions import output_of
from .measure import Bench, Command

PERF = ["perf", "record", "-q", "-N", "--call-graph", "dwarf", "-e", "cpu-clock/period=1000000/"]
PERF_WAITS = ["-e", "context-switches/period=1/"]

# Rounds, the keys that each sorts, and whether two threads take turns.
WORKLOADS = {
    "computing": (100, 100_000, 0),
    "a wait for each 0.4 ms or so": (2000, 6000, 1),
    "nothing but waits": (400_000, 1, 1),
}


def bench_stacks(bench: Bench) -> None:
    if not shutil.which("perf"):
        sys.exit("perf is missing; `scripts/setup bench` installs it")
    program = bench.folder.resolve() / "stacks"
    output_of(["cc", "-D_GNU_SOURCE", "-O2", "-g", "-pthread", Path(__file__).with_suffix(".c"),
               "-o", program])
    for name, (count, keys, waits) in WORKLOADS.items():
        print(f"stacks: {name}")
        work: Command = [program, str(max(int(count * bench.scale), 2)), str(keys), str(waits)]
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            ours, theirs = Path(folder, "ours.pftrace"), Path(folder, "perf.data")
            commands: list[Command] = [
                work,
                ["env", f"LAGMAP_TRACEFS={folder}/none", bench.lagmap, "record", "-o", ours, "--",
                 *work],
                [*PERF, "-o", theirs, "--", *work],
                *([[*PERF, *PERF_WAITS, "-o", "/dev/null", "--", *work]] if waits else []),
            ]
            rounds = [[float(output_of(command)) for command in commands]
                      for _ in range(bench.runs)]
            size = ours.stat().st_size / theirs.stat().st_size
        alone, lagmap, perf, *perf_with_waits = (min(times) for times in zip(*rounds))
        bench.scores.add("alone", alone, "s")
        bench.scores.add("under perf", perf / alone, "times that")
        bench.scores.add("under lagmap", lagmap / alone, "times that")
        bench.scores.add("beside perf", lagmap / perf, "of its time", 1)
        for time in perf_with_waits:
            bench.scores.add("if it takes waits", lagmap / time, "of its time", 1)
        bench.scores.add("file", 100 * size, "% of perf's", 10)

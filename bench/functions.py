"""The cost of a traced C function, beside uftrace's, on the same program."""
from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .measure import Bench, Command

CALLS = 4_000_000  # many times what a ring holds, so that writing the file must keep up


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def build(bench: Bench) -> Path:
    """With the shared library, whose hooks uftrace's preloaded ones replace."""
    program, libraries = bench.folder.resolve() / "functions", bench.lagmap.parent
    output_of(["cc", "-O2", "-finstrument-functions", Path(__file__).with_suffix(".c"), "-o",
               program, f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-llagmap-functions"])
    return program


def cost_of(command: Command, calls: int) -> tuple[float, float]:
    """Nanoseconds per call: as the program felt them, and until the tracer had finished."""
    start = time.perf_counter()
    felt = float(output_of([*command, str(calls)]))
    return felt, (time.perf_counter() - start) * 1e9 / calls


def bench_functions(bench: Bench) -> None:
    calls = max(int(CALLS * bench.scale), 1)
    print(f"functions: {calls} calls of an empty function")
    if not shutil.which("uftrace"):
        sys.exit("uftrace is missing; `scripts/setup bench` installs it")
    program = build(bench)
    rounds = []
    for _ in range(bench.runs):
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            trace = Path(folder, "calls.pftrace")
            commands: list[Command] = [
                ["uftrace", "record", "--no-libcall", "--no-event", f"-d{folder}/data", program],
                ["env", f"LAGMAP_OUTPUT={trace}", program],
                [program],
                ["env", f"LAGMAP_TRACEFS={folder}/none", bench.lagmap, "record",
                 "--sample-rate", "0", "-o", f"{folder}/named.pftrace", "--", program],
            ]
            rounds.append([cost_of(command, calls) for command in commands])
            slices = output_of([bench.lagmap, "query", trace, "SELECT count(*) FROM slice",
                                "--format", "csv"])
            if int(slices.split()[-1]) != calls + 1:
                sys.exit("the trace lacks calls")
    theirs, ours, idle, named = ([min(each) for each in zip(*costs)] for costs in zip(*rounds))
    bench.scores.add("uftrace", theirs[0], "ns per call")
    bench.scores.add("lagmap", ours[0], "ns per call")
    bench.scores.add("not recording", idle[0], "ns per call")
    bench.scores.add("in the program", ours[0] / theirs[0], "of uftrace's", 0.5)
    bench.scores.add("start to exit", ours[1] / theirs[1], "of uftrace's")
    bench.scores.add("with symbolizing", named[1] / theirs[1], "of uftrace's", 0.5)

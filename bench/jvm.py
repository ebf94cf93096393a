"""What the probes of `lagmap instrument` add to a call."""
from __future__ import annotations

import os
import subprocess
from pathlib import Path

from .measure import Bench, run_once

CALLS = 200_000  # in each of ProbeCost's rounds


def call_ns(bench: Bench, classes: Path, **settings: str) -> float:
    command = ["java", "-cp", f"{classes}:{bench.lagmap.with_name('lagmap.jar')}", "ProbeCost",
               str(max(int(CALLS * bench.scale), 1))]
    env = {name: value for name, value in os.environ.items() if not name.startswith("LAGMAP_")}
    return min(float(subprocess.check_output(command, env=env | settings))
               for _ in range(bench.runs))


def bench_probes(bench: Bench) -> None:
    plain, traced = bench.lagmap.parent / "java/bench", bench.folder / "jvm/classes"
    run_once([bench.lagmap, "instrument", plain, "-o", traced])
    trace = bench.folder / "jvm/probes.pftrace"
    alone = call_ns(bench, plain)
    print(f"a JVM probe pair, on a method that takes {alone:.1f} ns without")
    modes: dict[str, dict[str, str]] = {
        "not recording": {},
        "flight": {"LAGMAP_OUTPUT": str(trace), "LAGMAP_FLIGHT": "1"},
        "to a file": {"LAGMAP_OUTPUT": str(trace)},
    }
    for mode, settings in modes.items():
        bench.scores.add(mode, call_ns(bench, traced, **settings) - alone, "ns", 100)
    trace.unlink()

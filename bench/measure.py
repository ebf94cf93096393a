"""Times whole processes, and holds figures against their targets."""
from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

Command = Sequence["str | Path"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # peak resident memory, mapped files included
    processor_seconds: float  # of all its threads

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def run_once(command: Command) -> Cost:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))}: exit status {child.returncode}\n"
                     + errors.read().decode(errors="replace"))
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime)


def side_by_side(runs: int, *commands: Command) -> list[Cost]:
    """The best time and worst memory of each. They take turns, so a busy spell hits all alike."""
    rounds = [[run_once(command) for command in commands] for _ in range(runs)]
    return [Cost(min(cost.seconds for cost in costs), max(cost.megabytes for cost in costs),
                 min(cost.processor_seconds for cost in costs))
            for costs in zip(*rounds)]


class Scoreboard:
    def __init__(self) -> None:
        self.missed = 0

    def add(self, what: str, value: float, unit: str, most: float | None = None) -> None:
        verdict = ""
        if most is not None:
            verdict = f"at most {most:<5.3g} {'ok' if value <= most else 'MISSED'}"
            self.missed += value > most
        print(f"  {what:<18}{value:8.2f} {unit:<24}{verdict}".rstrip(), flush=True)


@dataclass
class Bench:
    """What every benchmark is given."""
    lagmap: Path  # the other build products lie beside it
    folder: Path  # for inputs and outputs
    runs: int
    scale: float  # multiplies the inputs' sizes
    scores: Scoreboard = field(default_factory=Scoreboard)

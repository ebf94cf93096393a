"""Applying a large R8 mapping to a thread dump."""
from __future__ import annotations

import json
import random
import subprocess
from pathlib import Path

from bench.measure import Bench, Command, side_by_side

MEGABYTES = 150
METHODS = 12  # in a class
THREADS, DEPTH = 200, 40


def class_lines(number: int) -> str:
    """As R8 writes a Kotlin class: each method has a plain range, then one inlined from afar."""
    lines = [f"com.example.feature{number % 500}.Presenter{number} -> p{number % 500}.c{number}:",
             f'# {{"id":"sourceFile","fileName":"Presenter{number}.kt"}}',
             "    kotlinx.coroutines.flow.StateFlow state -> a"]
    inlined = f"com.example.feature{number // 2 % 500}.Presenter{number // 2}"
    for method in range(METHODS):
        signature = f"void update{method}(java.lang.String,int)"
        lines += [f"    1:4:{signature}:20:23 -> m{method}",
                  f"    5:6:int {inlined}.size():70:71 -> m{method}",
                  f"    5:6:{signature}:24 -> m{method}"]
    return "\n".join(lines) + "\n"


def write_mapping(path: Path, size: float) -> int:
    """Returns the number of classes."""
    classes = 0
    with path.open("wb") as mapping:
        while mapping.tell() < size:
            mapping.write(class_lines(classes).encode())
            classes += 1
    return classes


def write_dump(path: Path, classes: int) -> None:
    generator = random.Random(1)
    with path.open("w") as dump:
        for tid in range(1, THREADS + 1):
            dump.write(f'"worker-{tid}" prio=5 tid={tid} Runnable\n')
            for number in generator.choices(range(classes), k=DEPTH):
                dump.write(f"  at p{number % 500}.c{number}.m{generator.randrange(METHODS)}"
                           f"(SourceFile:{generator.randint(1, 6)})\n")


def bench_retrace(bench: Bench) -> None:
    folder = bench.folder / "retrace"
    folder.mkdir(exist_ok=True)
    mapping, dump, config = folder / "mapping.txt", folder / "anr.txt", folder / "lagmap.yml"
    write_dump(dump, write_mapping(mapping, MEGABYTES * 1e6 * bench.scale))
    config.write_text("project: {mapping: mapping.txt}\n")
    command: Command = [bench.lagmap, "anr", dump, "--config", config, "--json"]
    ours, peer = side_by_side(bench.runs, command, ["md5sum", mapping])

    # Afterwards, since a child's peak memory starts from its parent's.
    done = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["retraced"]
    if (done["frames"], done["unplaced"]) != (THREADS * DEPTH, 0):
        raise SystemExit(f"the frames were not all retraced: {done}")
    print(f"retrace {THREADS * DEPTH} frames through {mapping.stat().st_size / 1e6:.0f} MB: {ours}")
    bench.scores.add("time", ours.seconds / peer.seconds, "x md5sum", 10)
    bench.scores.add("memory", ours.megabytes, "MB", 100)

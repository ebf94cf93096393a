"""From a perf.data to the table of hot functions, beside `perf report`."""
from __future__ import annotations

import random
import subprocess
from pathlib import Path

from .measure import Bench, Command, run_once, side_by_side

MEGABYTES = 100
LAYERS, WIDTH = 24, 120
HOT = """SELECT f.name, count(*) AS samples FROM perf_sample
  JOIN stack_profile_callsite c ON c.id = callsite_id
  JOIN stack_profile_frame f ON f.id = frame_id GROUP BY 1 ORDER BY 2 DESC"""


def program() -> str:
    """Layers of functions, each of which works a little and calls one of three in the next, mostly
    the first: a few hot paths and a long tail, as in a large program."""
    choose = random.Random(1)
    lines = ["#include <string.h>", "static unsigned state = 1; volatile unsigned sink;",
             "char buffer[4096];", "static inline unsigned next(void) "
             "{ return (state = state * 1664525 + 1013904223) >> 16; }"]
    for layer in reversed(range(LAYERS)):
        for i in range(WIDTH):
            a, b, c = (f"f{layer + 1}_{choose.randrange(WIDTH)}()" for _ in range(3))
            rest = ("memset(buffer, pick, 64 + pick % 2048);" if layer == LAYERS - 1 else
                    f"if (pick % 16 > 1) {a}; else if (pick % 16) {b}; else {c};")
            lines.append(f"__attribute__((noinline)) void f{layer}_{i}(void) {{ unsigned pick = "
                         f"next(); for (int i = 0; i < {choose.randrange(2, 40)}; i++) "
                         f"sink += pick;\n{rest} sink++; }}")
    return "\n".join(lines + ["int main(void) { for (;;) f0_0(); }\n"])


def recorded(bench: Bench, call_graph: str, rate: int) -> Path:
    binary = bench.folder / "layers"
    data = bench.folder / f"{call_graph}-{bench.scale:g}.perf.data"
    if not binary.exists():
        subprocess.run(["cc", "-O1", "-g", "-fno-omit-frame-pointer", "-xc", "-", "-o", binary],
                       input=program(), text=True, check=True)
    if not data.exists():
        # perf ends the program at that size, and passes on how it ended.
        subprocess.run(["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F",
                        str(rate), "--call-graph", call_graph, "-o", data, "--max-size",
                        f"{round(MEGABYTES * 1000 * bench.scale)}K", binary])
    return data


def bench_perf_data(bench: Bench) -> None:
    for call_graph, rate in ("fp", 20000), ("dwarf", 2000):
        data = recorded(bench, call_graph, rate)
        report: Command = ["perf", "report", "--stdio", "-i", data]
        usual = run_once(report)  # too slow to repeat
        query, why, flat = side_by_side(
            bench.runs, [bench.lagmap, "query", data, HOT], [bench.lagmap, "why", data],
            [*report, "--no-children", "-g", "none"])
        print(f"{data.name}, {data.stat().st_size / 1e6:.0f} MB: query {query}; why {why}; "
              f"perf report {usual}, flat {flat}")
        for name, cost in ("query", query), ("why", why):
            bench.scores.add(name, cost.seconds / usual.seconds, "x perf report", 1 / 3)
            bench.scores.add(name, cost.seconds / flat.seconds, "x the flat report", 1 / 3)

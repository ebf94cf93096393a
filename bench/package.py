"""The Python package: a million rows to pandas, and what Dask adds to a fleet."""
from __future__ import annotations

import argparse
import os
import sys
import time
from pathlib import Path
from typing import Callable

import lagmap

from .engine import generated
from .fleet import REAL_MEGABYTES, afresh, copies
from .measure import Bench, side_by_side

ROWS = 1_000_000
MEGABYTES = 110  # which hold that many thread states
TRACES = 2000
SQL = f"SELECT ts, dur, utid, cpu, state FROM thread_state LIMIT {ROWS}"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def bench_pandas(bench: Bench) -> None:
    """Both times include the query. The stricter figure is against SQL whose rows nobody reads."""
    import pandas  # noqa: F401 (not to be timed)
    trace = lagmap.TraceProcessor(generated(bench, "protobuf", MEGABYTES))
    count = len(trace.query(SQL))
    ways = (lambda: trace.query(f"{SQL}; SELECT 1"), lambda: trace.query(SQL),
            lambda: trace.query(SQL).to_pandas(), lambda: trace.query(SQL).as_pandas_dataframe())
    rounds = [[seconds(way) for way in ways] for _ in range(bench.runs)]
    own, kept, typed, objects = (min(times[i] for times in rounds) for i in range(len(ways)))
    print(f"{count} rows of 5 columns: query() takes {kept:.3f} s; left unread, {own:.3f} s")
    for name, taken in ("to_pandas()", typed), ("as Perfetto's", objects):
        bench.scores.add(name, taken / kept, "x query()", 2)
        bench.scores.add(name, taken / own, "x the rows unread", 2)


def bench_dask(bench: Bench) -> None:
    """From the start of Python to the last Parquet file."""
    count = max(round(TRACES * bench.scale), 10)
    folder = copies(bench, generated(bench, "protobuf", REAL_MEGABYTES / bench.scale), count)
    alone = list(afresh(bench, folder))
    program = alone.index(bench.lagmap)
    on_dask = [*alone[:program], sys.executable, "-m", "lagmap.fleet", folder]
    ours, theirs = side_by_side(min(bench.runs, 2), alone, on_dask)
    print(f"fleet of {count} x {REAL_MEGABYTES} MB on {len(os.sched_getaffinity(0))} cores: "
          f"{ours}; on Dask {theirs}")
    bench.scores.add("on Dask", theirs.seconds / ours.seconds, "x the time", 1.2)
    bench.scores.add("on Dask", theirs.processor_seconds / ours.processor_seconds, "x the CPU time")


def main() -> int:
    benchmarks = {"pandas": bench_pandas, "dask": bench_dask}
    parser = argparse.ArgumentParser(prog="python -m bench.package", description=__doc__)
    parser.add_argument("lagmap", type=Path)
    parser.add_argument("folder", type=Path, help="where generated inputs are kept")
    parser.add_argument("--only", choices=benchmarks)
    parser.add_argument("--runs", type=int, default=5, help="take the best of this many")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the inputs' sizes")
    options = parser.parse_args()
    bench = Bench(options.lagmap.resolve(), options.folder, options.runs, options.scale)
    for name in [options.only] if options.only else benchmarks:
        benchmarks[name](bench)
    print(f"targets missed: {bench.scores.missed}")
    return 1 if bench.scores.missed else 0


if __name__ == "__main__":
    sys.exit(main())

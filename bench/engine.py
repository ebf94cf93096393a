"""Loading, querying, analysing and cutting large traces."""
from __future__ import annotations

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .inputs import generate
from .measure import Bench, Command, run_once, side_by_side


@dataclass(frozen=True)
class Peer:
    """What Perfetto's trace_processor took to load a real trace, and how much faster we aim."""
    md5sums: float  # its time, in runs of md5sum on the same file
    file_sizes: float  # its peak memory, in sizes of that file
    speedup: float
    memory_share: float = 1 / 4


PROTOBUF = Peer(12.0, 409 / 75, 15)
PEERS = {"protobuf": PROTOBUF, "track-events": Peer(26.9, 387 / 80, 12, 1 / 3),
         "text": Peer(21.2, 364 / 82, 50), "json": Peer(4.4, 252 / 80, 12)}
GZIP = Peer(48.7, 291 / 20, 7, 1 / 3)
MEGABYTES = 80
MILLION_NAMES_MEGABYTES = 160
LARGE_MEGABYTES = 2000

LOAD = "SELECT " + ", ".join(f"(SELECT count(*) FROM {table})"
                             for table in ("slice", "sched", "thread_state", "counter"))

# Each with its target, from the command to the answer, as a multiple of loading alone.
QUERIES = {
    "group by name": (1.25, """
        SELECT name, count(*), sum(dur) FROM slice WHERE dur > 0
        GROUP BY name ORDER BY 3 DESC LIMIT 10"""),
    "join by thread": (1.25, """
        SELECT t.name, sum(s.dur) FROM sched s JOIN thread t USING (utid)
        GROUP BY utid ORDER BY 2 DESC LIMIT 10"""),
    "join to parent": (1.25, """
        SELECT count(*) FROM slice s JOIN slice p ON p.id = s.parent_id
        WHERE s.name GLOB 'binder*'"""),
    "span join": (5, """
        CREATE PERFETTO VIEW sections AS
        SELECT ts, dur, utid, slice.name FROM slice JOIN thread_track t ON t.id = track_id
        WHERE depth = 0 AND dur > 0 AND category IS NULL;
        CREATE PERFETTO TABLE states AS SELECT ts, dur, utid, state FROM thread_state WHERE dur > 0;
        CREATE VIRTUAL TABLE parts
        USING SPAN_JOIN(sections PARTITIONED utid, states PARTITIONED utid);
        SELECT count(*) FROM parts JOIN thread USING (utid)"""),
    "binder module": (5, """
        INCLUDE PERFETTO MODULE android.binder; SELECT count(*) FROM android_binder_txns"""),
    "overlap join": (10, """
        SELECT count(*) FROM slice s JOIN thread_track k ON k.id = s.track_id
        JOIN sched r ON r.utid = k.utid AND r.ts + r.dur > s.ts AND r.ts < s.ts + s.dur"""),
    "containment join": (10, """
        SELECT count(*) FROM slice part JOIN slice whole USING (track_id)
        WHERE part.ts BETWEEN whole.ts AND whole.ts + whole.dur AND whole.depth = 0"""),
    "args by key": (5, "SELECT count(DISTINCT arg_set_id) FROM args WHERE key GLOB 'data*'"),
}


def generated(bench: Bench, kind: str, megabytes: float = MEGABYTES) -> Path:
    return generate(bench.folder, kind, megabytes * bench.scale)


def loading(bench: Bench, trace: Path, *more: str) -> Command:
    return [bench.lagmap, "query", trace, ";".join((LOAD, *more))]


def analyzing(bench: Bench, *traces: Path) -> Command:
    return [bench.lagmap, "analyze", *traces, "--out", bench.folder / "report"]


def load(bench: Bench, trace: Path, peer: Peer | None = None) -> None:
    ours, md5sum = side_by_side(bench.runs, loading(bench, trace), ["md5sum", trace])
    print(f"load {trace.name}: {ours}")
    bench.scores.add("time", ours.seconds / md5sum.seconds, "x md5sum",
                     peer.md5sums / peer.speedup if peer else None)
    bench.scores.add("memory", ours.megabytes * 1e6 / trace.stat().st_size, "x the file",
                     peer.file_sizes * peer.memory_share if peer else None)


def analyze(bench: Bench, trace: Path, most: float | None = None) -> None:
    ours, load = side_by_side(bench.runs, analyzing(bench, trace), loading(bench, trace))
    print(f"analyze {trace.name}: {ours}")
    bench.scores.add("time", ours.seconds / load.seconds, "x loading", most)


def queries(bench: Bench, trace: Path, has_targets: bool = False) -> None:
    print(f"query {trace.name}, from the command to the answer")
    for name, (most, sql) in QUERIES.items():
        both, load = side_by_side(bench.runs, loading(bench, trace, sql), loading(bench, trace))
        bench.scores.add(name, both.seconds / load.seconds, f"x loading ({both.seconds:.2f} s)",
                         most if has_targets else None)


def growth(bench: Bench, what: str, small: Command, large: Command) -> None:
    before, after = side_by_side(bench.runs, small, large)
    print(f"{what} at ten times the size: {after}")
    bench.scores.add("time", after.seconds / before.seconds, "x as much", 12)
    bench.scores.add("memory", after.megabytes / before.megabytes, "x as much", 12)


def bench_load(bench: Bench) -> None:
    for kind, peer in PEERS.items():
        load(bench, generated(bench, kind), peer)
    plain = generated(bench, "protobuf")
    packed = plain.with_name(plain.name + ".gz")
    if not packed.exists():
        # In a child: what this process has held would count in the peak of each later one.
        subprocess.run(["gzip", "-k", plain], check=True)
    load(bench, packed, GZIP)


def bench_shapes(bench: Bench) -> None:
    """trace_processor was not measured on this, so it only has to show a clear gain."""
    peer = Peer(PROTOBUF.md5sums, PROTOBUF.file_sizes, speedup=2, memory_share=1 / 2)
    load(bench, generated(bench, "distinct-names", MILLION_NAMES_MEGABYTES), peer)


def bench_analyze(bench: Bench) -> None:
    analyze(bench, generated(bench, "protobuf"), most=2)


def bench_queries(bench: Bench) -> None:
    queries(bench, generated(bench, "protobuf"), has_targets=True)


def bench_trace_dat(bench: Bench) -> None:
    trace = generated(bench, "trace-dat", MEGABYTES / 4)
    ours, peer = side_by_side(bench.runs, loading(bench, trace),
                              ["trace-cmd", "report", "-i", trace])
    print(f"load {trace.name}: {ours}")
    bench.scores.add("time", ours.seconds / peer.seconds, "x trace-cmd report", 1)


def bench_repeats(bench: Bench) -> None:
    trace = generated(bench, "protobuf")
    repeats = [bench.folder / f"{trace.name}.repeat{n}" for n in range(20)]
    for path in repeats:
        if not path.exists():
            path.hardlink_to(trace)
    threads = min(len(os.sched_getaffinity(0)), len(repeats))
    one, twenty = run_once(analyzing(bench, trace)), run_once(analyzing(bench, *repeats))
    print(f"analyze twenty repeats of {trace.name}, {threads} threads: {twenty}")
    bench.scores.add("memory", twenty.megabytes / (threads * one.megabytes), "x one per thread", 1)


def bench_growth(bench: Bench) -> None:
    for kind in PEERS:
        small, large = generated(bench, kind), generated(bench, kind, 10 * MEGABYTES)
        growth(bench, f"load {kind}", loading(bench, small), loading(bench, large))
        if kind == "protobuf":
            growth(bench, f"analyze {kind}", analyzing(bench, small), analyzing(bench, large))
        large.unlink()


def bench_large(bench: Bench) -> None:
    trace = generated(bench, "protobuf", LARGE_MEGABYTES)
    load(bench, trace)
    analyze(bench, trace)


def bench_cut(bench: Bench) -> None:
    trace = generated(bench, "protobuf", LARGE_MEGABYTES)
    middle = int(400_000 * bench.scale)
    flags: Command = ["--from", f"{middle}ms", "--to", f"{middle + 1000}ms",
                      "-o", bench.folder / "cut.pftrace"]
    piped = 'trace=$1; shift; cat "$trace" | "$0" cut - "$@"'
    commands: dict[str, Command] = {"file": [bench.lagmap, "cut", trace, *flags],
                                    "pipe": ["sh", "-c", piped, bench.lagmap, trace, *flags]}
    for source, command in commands.items():
        cost = run_once(command)
        print(f"cut one second of {trace.name} from a {source}: {cost}")
        bench.scores.add("memory", cost.megabytes, "MB", 300)
    trace.unlink()


def convert(bench: Bench, trace: Path) -> None:
    output = bench.folder / "converted"
    for to in ("perfetto", "systrace", "json"):
        ours, load = side_by_side(bench.runs,
                                  [bench.lagmap, "convert", trace, "--to", to, "-o", output],
                                  loading(bench, trace))
        print(f"convert {trace.name} to {to}: {ours}")
        bench.scores.add("time", ours.seconds / load.seconds, "x loading", 4)
    output.unlink()


def bench_convert(bench: Bench) -> None:
    for kind in PEERS:
        convert(bench, generated(bench, kind))


def bench_trace(bench: Bench, trace: Path) -> None:
    load(bench, trace)
    analyze(bench, trace)
    convert(bench, trace)
    queries(bench, trace)

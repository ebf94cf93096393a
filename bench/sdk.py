"""liblagmap's cost per event and its size. TRACY names a prefix that holds Tracy's client."""
from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from .measure import Bench, Command

ROOT = Path(__file__).resolve().parents[1]
BURSTS = 40
# Tracy's client would otherwise also trace the kernel.
TRACY_SETTINGS = {"TRACY_NO_SYS_TRACE": "1", "TRACY_ONLY_LOCALHOST": "1", "TRACY_ONLY_IPV4": "1",
                  "TRACY_PORT": "8086"}
# It listens and broadcasts, so it gets a network of its own.
PRIVATE_NETWORK = ["unshare", "--map-root-user", "--net",
                   "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def output(command: Command) -> str:
    return subprocess.run(command, env=os.environ | TRACY_SETTINGS, stdout=subprocess.PIPE,
                          text=True, check=True).stdout


def build(bench: Bench, tracy: str | None) -> Path:
    """Both libraries are linked as shared ones."""
    program = bench.folder / "sdk_zones"
    libraries = bench.lagmap.parent
    flags = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-llagmap"]
    if tracy:
        prefix = Path(tracy).resolve()
        flags += ["-DTRACY_ENABLE", f"-I{prefix}/include/tracy", f"-L{prefix}/lib",
                  f"-Wl,-rpath,{prefix}/lib", "-lTracyClient"]
    output(["g++", "-std=c++20", "-O2", "-pthread", f"-I{ROOT}/include",
            ROOT / "bench/sdk_zones.cpp", "-o", program, *flags])
    return program


def require_no_loss(bench: Bench, trace: Path) -> None:
    """Dropping an event is cheaper than recording it."""
    lost = output([bench.lagmap, "query", trace, "--format", "csv",
                   "SELECT total(value) > 0 FROM stats WHERE severity = 'data_loss'"])
    trace.unlink()
    if lost.split()[-1] != "0":
        sys.exit("events were dropped, so the figures do not count; try on a quieter machine")


def bench_sdk(bench: Bench) -> None:
    tracy = os.environ.get("TRACY")
    trace = bench.folder / "zones.pftrace"
    lines = output([*(PRIVATE_NETWORK if tracy else []), build(bench, tracy), trace,
                    str(max(round(BURSTS * bench.scale), 1))]).splitlines()
    require_no_loss(bench, trace)
    ns = {(name, int(threads)): float(cost) for name, threads, cost in map(str.split, lines)}

    print("liblagmap: a begin/end pair in stream mode"
          + ("" if tracy else " (set TRACY to compare with Tracy)"))
    for threads, label in ((1, "one thread"), (2, "two threads")):
        bench.scores.add(label, ns["static", threads], "ns")
        if tracy:
            bench.scores.add("", ns["static", threads] / ns["tracy", threads],
                             f"x Tracy's {ns['tracy', threads]:.1f} ns", 1)
    bench.scores.add("copied name", ns["copied", 1], "ns")
    bench.scores.add("two arguments", ns["arguments", 1], "ns")
    bench.scores.add("category off", ns["category-off", 1], "ns")
    bench.scores.add("no capture", ns["disabled", 1], "ns", 2)

    stripped = bench.folder / "liblagmap.so"
    output(["strip", "-o", stripped, bench.lagmap.parent / "liblagmap.so"])
    bench.scores.add("stripped library", stripped.stat().st_size / 1000, "KB", 100)

"""The MCP server: its first answer about a large trace, and later ones."""
from __future__ import annotations

import json
import subprocess
import sys
import time
from pathlib import Path

from .engine import generated, loading
from .measure import Bench, run_once

META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {}}
LATER: dict[str, tuple[str, dict[str, object], float | None]] = {
    "why again": ("why", {}, 0.2),
    "why, ten answers": ("why", {"top": 10}, 0.2),
    "why, a stretch": ("why", {"from": "1s", "to": "2s"}, 0.2),
    "probe": ("probe", {}, 0.2),
    "query": ("query", {"sql": "SELECT name, sum(dur) FROM slice GROUP BY name"}, 0.2),
    "names": ("names", {}, 0.2),
    "analyze": ("analyze", {}, 0.2),
}


def session(bench: Bench, trace: Path) -> list[float]:
    """The seconds of the first `why`, with the server's start, and of each later call. The
    checkout is the working directory."""
    times = [time.perf_counter()]
    with subprocess.Popen([bench.lagmap, "mcp", "--root", ".", "--root", trace.resolve().parent],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdin and server.stdout
        for tool, arguments, _ in (LATER["why again"], *LATER.values()):
            given = arguments | {"trace": str(trace)}
            params = {"name": tool, "arguments": given, "_meta": META}
            print(json.dumps({"jsonrpc": "2.0", "id": len(times), "method": "tools/call",
                              "params": params}), file=server.stdin, flush=True)
            result = json.loads(server.stdout.readline())["result"]
            times.append(time.perf_counter())
            if result["isError"]:
                sys.exit(f"{tool}: {result['content'][0]['text']}")
    return [end - start for start, end in zip(times, times[1:])]


def serve(bench: Bench, trace: Path, has_targets: bool = False) -> None:
    rounds = [[run_once(loading(bench, trace)).seconds, *session(bench, trace)]
              for _ in range(bench.runs)]
    load, first, *later = [min(times[at] for times in rounds) for at in range(len(rounds[0]))]
    print(f"mcp {trace.name}: the first why in {first:.3f} s")
    bench.scores.add("first why", first / load, "x loading", 1.5 if has_targets else None)
    for (name, (_, _, most)), seconds in zip(LATER.items(), later):
        bench.scores.add(name, seconds / load, "x loading", most if has_targets else None)


def bench_mcp(bench: Bench) -> None:
    serve(bench, generated(bench, "protobuf"), has_targets=True)

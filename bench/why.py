"""Explaining every episode of a large trace."""
from __future__ import annotations

from pathlib import Path

from .engine import MEGABYTES, generated, growth, loading
from .measure import Bench, Command, side_by_side


def explaining(bench: Bench, trace: Path, *flags: str) -> Command:
    return [bench.lagmap, "why", trace, "--top", "1000000000", *flags]


def explain(bench: Bench, trace: Path) -> None:
    text, json, load = side_by_side(bench.runs, explaining(bench, trace),
                                    explaining(bench, trace, "--json"), loading(bench, trace))
    print(f"why {trace.name}, every episode: {text}")
    bench.scores.add("as text", text.seconds / load.seconds, "x loading", 1.5)
    bench.scores.add("as JSON", json.seconds / load.seconds, "x loading", 1.5)


def bench_why(bench: Bench) -> None:
    small, large = (generated(bench, "protobuf", size) for size in (MEGABYTES, 10 * MEGABYTES))
    explain(bench, small)
    growth(bench, "why", explaining(bench, small), explaining(bench, large))

"""What each table and view of the SQL modules costs, beyond loading the trace.

python3 -m bench.modules LARGE SMALL takes two traces of your own, of which the first is ten times
the second.
"""
from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

from .engine import MEGABYTES, generated, loading
from .measure import Bench, Command, side_by_side

SQL = Path(__file__).resolve().parents[1] / "sql"


def reading(bench: Bench, trace: Path, module: str, kind: str, name: str) -> str:
    """A table is computed whole when it is named, but a view only for the columns that are read."""
    include = "" if module == "prelude" else f"INCLUDE PERFETTO MODULE {module}; "
    columns = ["*"]
    if kind == "VIEW":
        listed = subprocess.check_output([
            bench.lagmap, "query", trace, "--format=json",
            include + f"SELECT name FROM pragma_table_info('{name}')"], stderr=subprocess.DEVNULL)
        columns = [f'"{row["name"]}"' for row in json.loads(listed)]
    return include + f"SELECT {', '.join(f'count({each})' for each in columns)} FROM {name}"


def queries(bench: Bench, wanted: str = "") -> dict[str, str]:
    tiny = generated(bench, "protobuf", 1)
    found = {}
    for path in sorted(SQL.glob("**/*.sql")):
        module = ".".join(path.relative_to(SQL).with_suffix("").parts)
        for kind, name in re.findall(r"(?m)^CREATE \w+ (TABLE|VIEW) ([a-z]\w*)", path.read_text()):
            if re.search(wanted, name):
                found[name] = reading(bench, tiny, module, kind, name)
    return found


def processor_seconds(bench: Bench, *commands: Command) -> list[float]:
    return [cost.processor_seconds for cost in side_by_side(bench.runs, *commands)]


def modules(bench: Bench, trace: Path, tenth: Path | None = None, wanted: str = "") -> None:
    print(f"modules on {trace.name}, by processor time:")
    for name, sql in queries(bench, wanted).items():
        alone, both, *less = processor_seconds(
            bench, loading(bench, trace), *(loading(bench, each, sql)
                                            for each in (trace, tenth) if each))
        bench.scores.add(f"{name:<58}", both / alone - 1, "x loading", 2)
        if less:
            bench.scores.add(" " * 58, both / less[0], "x a tenth, with loading", 12)


def bench_modules(bench: Bench) -> None:
    modules(bench, generated(bench, "protobuf"), generated(bench, "protobuf", MEGABYTES / 10))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.modules", description=__doc__)
    parser.add_argument("large", type=Path)
    parser.add_argument("small", type=Path)
    parser.add_argument("--tables", default="", metavar="REGEX")
    parser.add_argument("--lagmap", type=Path, default=Path("build/lagmap"))
    parser.add_argument("--runs", type=int, default=5, help="take the best of this many")
    options = parser.parse_args()
    bench = Bench(options.lagmap.resolve(), Path("build/bench"), options.runs, 1)
    bench.folder.mkdir(parents=True, exist_ok=True)
    modules(bench, options.large, options.small, options.tables)
    return 1 if bench.scores.missed else 0


if __name__ == "__main__":
    sys.exit(main())

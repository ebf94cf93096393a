"""What each table and view of the SQL modules costs, beyond loading the trace."""
from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path

from .engine import MEGABYTES, generated, loading
from .measure import Bench, Command, side_by_side

SQL = Path(__file__).resolve().parents[1] / "sql"


def reading(bench: Bench, trace: Path, module: str, kind: str, name: str) -> str:
    """A table is computed whole when it is named, but a view only for the columns that are read."""
    include = f"INCLUDE PERFETTO MODULE {module}; "
    columns = ["*"]
    if kind == "VIEW":
        listed = subprocess.check_output([
            bench.lagmap, "query", trace, "--format=json",
            include + f"SELECT name FROM pragma_table_info('{name}')"], stderr=subprocess.DEVNULL)
        columns = [f'"{row["name"]}"' for row in json.loads(listed)]
    return include + f"SELECT {', '.join(f'count({each})' for each in columns)} FROM {name}"


def queries(bench: Bench) -> dict[str, str]:
    tiny = generated(bench, "protobuf", 1)
    found = {}
    for path in sorted(SQL.glob("*/**/*.sql")):
        module = ".".join(path.relative_to(SQL).with_suffix("").parts)
        for kind, name in re.findall(r"(?m)^CREATE \w+ (TABLE|VIEW) ([a-z]\w*)", path.read_text()):
            found[name] = reading(bench, tiny, module, kind, name)
    return found


def processor_seconds(bench: Bench, *commands: Command) -> list[float]:
    return [cost.processor_seconds for cost in side_by_side(bench.runs, *commands)]


def modules(bench: Bench, trace: Path) -> None:
    print(f"modules on {trace.name}, by processor time:")
    for name, sql in queries(bench).items():
        alone, both = processor_seconds(bench, loading(bench, trace), loading(bench, trace, sql))
        bench.scores.add(f"{name:<44}", both / alone - 1, "x loading", 2)


def growth(bench: Bench, small: Path, large: Path) -> None:
    print(f"modules on {large.name} against {small.name}, by processor time with the loading:")
    for name, sql in queries(bench).items():
        before, after = processor_seconds(bench, loading(bench, small, sql),
                                          loading(bench, large, sql))
        bench.scores.add(f"{name:<44}", after / before, "x as much", 12)


def bench_modules(bench: Bench) -> None:
    trace = generated(bench, "protobuf")
    modules(bench, trace)
    growth(bench, generated(bench, "protobuf", MEGABYTES / 10), trace)

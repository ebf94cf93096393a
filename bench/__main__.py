"""Measures lagmap against its targets. Exits with 1 if one is missed."""
import argparse
import pkgutil
import sys
from pathlib import Path

from .engine import bench_trace
from .fleet import rank
from .mcp import serve
from .measure import Bench
from .modules import modules
from .suites import BENCHMARKS
from .why import explain


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("what", nargs="*", default=list(BENCHMARKS), metavar="NAME|TRACE",
                        help=f"{', '.join(BENCHMARKS)} (default: all), or a trace of your own")
    parser.add_argument("--lagmap", type=Path, default=Path("build/lagmap"))
    parser.add_argument("--folder", type=Path, default=Path("build/bench"),
                        help="where generated inputs are kept")
    parser.add_argument("--runs", type=int, default=5, help="take the best of this many")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the inputs' sizes")
    options = parser.parse_args()
    for what in options.what:
        if what not in BENCHMARKS and not Path(what).is_file():
            parser.error(f"{what} is neither a benchmark nor a file")

    options.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.lagmap.resolve(), options.folder, options.runs, options.scale)
    for what in options.what:
        if what in BENCHMARKS:
            pkgutil.resolve_name(f"{__package__}.{BENCHMARKS[what]}")(bench)
        else:
            bench_trace(bench, Path(what))
            modules(bench, Path(what))
            explain(bench, Path(what))
            serve(bench, Path(what))
            rank(bench, Path(what))
    print(f"targets missed: {bench.scores.missed}")
    return 1 if bench.scores.missed else 0


if __name__ == "__main__":
    sys.exit(main())

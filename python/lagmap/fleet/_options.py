"""The command line: flags for the cluster, and those of `lagmap fleet`, sorted by their use."""
from __future__ import annotations

import argparse
import json
from typing import Any

# The program checks their values. Workers get the first, and the summary the second.
FOR_READING = ("process start end slice findings set defaults sql test counter max-size method-map "
               "symbols timeout config scenario").split()
FOR_SUMMARY = ("by csv before after fail-on-regression floor-ms floor-pct format json html wide "
               "mapping mappings config scenario root").split()
SWITCHES = "findings defaults fail-on-regression json html wide".split()


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def storage_option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("takes KEY=VALUE, such as anon=true")
    return key, json.loads(value) if value in ("true", "false") or value[:1] == "{" else value


def parse(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m lagmap.fleet", usage="%(prog)s PATH|URL... [FLAG...]", allow_abbrev=False,
        description="Runs the shards of `lagmap fleet` on Dask, over local files or a store such "
        "as S3, and also writes Parquet.",
        epilog="These are as in `lagmap fleet --help`: "
        + ", ".join(f"--{flag}" for flag in dict.fromkeys(FOR_READING + FOR_SUMMARY)) + ".")
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH|URL", help="a trace, a folder or a glob")
    add("--list", action="append", default=[], metavar="FILE",
        help="also read the paths and URLs that this lists, one a line; - for a pipe")
    cluster = parser.add_mutually_exclusive_group()
    cluster.add_argument("--scheduler", metavar="ADDRESS",
                         help="a Dask scheduler; default a cluster inside this process")
    cluster.add_argument("-j", "--jobs", type=count, metavar="N",
                         help="that cluster's threads; default one for each core")
    add("--batch", type=count, metavar="N", help="the most traces in a task; default up to 500")
    add("--storage-option", action="append", default=[], type=storage_option, metavar="KEY=VALUE",
        help="for fsspec, such as endpoint_url=URL or anon=true; may be repeated")
    add("-o", "--out", default=".lagmap/out", metavar="DIR", help="default .lagmap/out")
    add("--db", metavar="FILE", help="the SQLite file of rows; default fleet.db in --out")
    for flag in dict.fromkeys(FOR_READING + FOR_SUMMARY):
        how: dict[str, Any] = ({"action": "append_const", "const": None} if flag in SWITCHES
                               else {"action": "append"})
        add(f"--{flag}", dest=flag, default=[], help=argparse.SUPPRESS, **how)
    options = parser.parse_intermixed_args(words)
    if not options.paths and not options.list:
        parser.error("give a PATH, a URL or --list")
    if "://" in options.out or "://" in (options.db or ""):
        parser.error("--out and --db are on this machine; copy the results afterwards")
    return options


def words_for(options: argparse.Namespace, flags: list[str]) -> list[str]:
    return [f"--{flag}" if value is None else f"--{flag}={value}"
            for flag in flags for value in getattr(options, flag)]

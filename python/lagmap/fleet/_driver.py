"""Lists the traces, deals those that are new to Dask's workers, and merges what comes back."""
from __future__ import annotations

import argparse
import logging
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, Iterator

import dask
from distributed import Client, Scheduler, SpecCluster, Worker, as_completed
from distributed.comm import inproc

from .._messages import Error, InputError, UsageError, warn
from ._listing import File, listing
from ._options import FOR_READING, FOR_SUMMARY, words_for
from ._parquet import write_views
from ._shard import PROGRAM, Parcel, Part, Reading, fetch, read_batch, run_quietly

CONFIG_NAMES = "lagmap.yml", "echolot.yml"
MOST_TRACES_IN_A_BATCH = 500
MOST_BYTES_IN_A_BATCH = 512 << 20  # a worker's thread has that much on disk
SECONDS_BETWEEN_MERGES = 2


def note(text: str) -> None:
    print(f"lagmap: {text}", file=sys.stderr, flush=True)


def operands(options: argparse.Namespace) -> Iterator[str]:
    yield from options.paths
    for name in options.list:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig",
                           "surrogateescape")
        yield from filter(None, text.replace("\r", "\n").split("\n"))


def parcels(options: argparse.Namespace) -> Iterator[Parcel]:
    """A flag whose file is missing is left for the program to refuse."""
    for flag in "method-map", "sql":
        for name in getattr(options, flag)[-1:]:
            if (flag != "sql" or name.endswith(".sql")) and os.path.isfile(name):
                path = Path(name).absolute()
                yield Parcel(flag, path.parent, {path.name: path.read_bytes()})
    names = options.config[-1:] or [*filter(os.path.lexists, CONFIG_NAMES), *CONFIG_NAMES]
    config = Path(names[0]).absolute()
    folder = config.parent
    layers = [config, folder / "local.yml"] if config.is_file() else []
    files = {str(path.relative_to(folder)): path.read_bytes()
             for path in (*layers, *folder.glob(".lagmap/detectors/*")) if path.is_file()}
    if config.name in files or files and not options.config:
        yield Parcel("config", folder, {config.name: b"", **files})


def make_reading(options: argparse.Namespace) -> Reading:
    sent = {parcel.flag: parcel for parcel in parcels(options)}
    return Reading(words_for(options, [flag for flag in FOR_READING if flag not in sent]),
                   list(sent.values()), os.getcwd(), dict(options.storage_option))


class Store:
    """fleet.db, while parts arrive. It has this machine's settings, so the program refuses the
    part of a worker that has others, as with another version."""

    def __init__(self, path: Path, reading: Reading, scratch: Path) -> None:
        self.path, self.scratch = path, scratch / "parts"
        self.scratch.mkdir()
        self.flags = reading.words(scratch)
        self.parts: list[Path] = []
        self.due = 0.0

    def start(self, traces: list[File]) -> list[File]:
        """Lists the traces that an earlier run has read, and returns the others."""
        words = ["--list=-", f"--db={self.path}", *self.flags]
        run_quietly(words)
        with closing(sqlite3.connect(self.path)) as store:
            store.text_factory = os.fsdecode
            known = set(store.execute(
                "SELECT name, size, mtime FROM reading WHERE state IN ('read', 'bad') AND NOT "
                "choice AND settings = (SELECT id FROM settings WHERE is_current)"))
        old = {file for file in traces if (file.name, file.size, file.mtime) in known}
        if old:
            run_quietly(words, b"".join(file.line(str(self.scratch / "absent")) for file in old))
            note(f"{len(old)} of {len(traces)} traces were read by an earlier run")
        return [file for file in traces if file not in old]

    def add(self, part: Part) -> None:
        self.parts.append(self.scratch / f"{len(self.parts)}.db")
        self.parts[-1].write_bytes(part.store)
        self.parts[-1].chmod(part.mode)
        if time.monotonic() >= self.due:
            self.merge()

    def merge(self) -> None:
        """A merge costs more as the store grows, so it gets at most a fifth of the time."""
        start = time.monotonic()
        parts, self.parts = self.parts, []
        if parts:
            run_quietly(["--merge", f"--db={self.path}", str(self.path), str(self.scratch)])
        for part in parts:
            part.unlink()
        end = time.monotonic()
        self.due = end + max(SECONDS_BETWEEN_MERGES, 4 * (end - start))


def batches(traces: list[File], threads: int, most: int | None) -> Iterator[list[File]]:
    """They shrink towards the end, so that all threads finish together."""
    batch: list[File] = []
    size, left = 0, len(traces)
    for file in traces:
        limit = most or min(MOST_TRACES_IN_A_BATCH, max(left // (2 * threads), 4))
        if batch and (len(batch) >= limit or size + file.size > MOST_BYTES_IN_A_BATCH):
            yield batch
            batch, size, left = [], 0, left - len(batch)
        batch.append(file)
        size += file.size
    yield batch


def local_cluster(threads: int, stack: ExitStack, scratch: Path) -> Any:
    """The work is done by child processes, so a worker's threads make a full cluster. Its parts
    talk in memory, and so no port runs another user's code. Dask insists on ports for status pages:
    those are on loopback, and serve none."""
    inproc.global_manager._ip = "127.0.0.1"  # or it asks for the route to a public address
    stack.enter_context(dask.config.set({"temporary-directory": str(scratch),
                                         "distributed.scheduler.http.routes": [],
                                         "distributed.worker.http.routes": [],
                                         "distributed.worker.profile.enabled": False}))
    both = {"protocol": "inproc://", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return stack.enter_context(SpecCluster(
        {0: {"cls": Worker, "options": {**both, "nthreads": threads, "memory_limit": 0}}},
        {"cls": Scheduler, "options": both}, silence_logs=logging.ERROR))


def read_on_cluster(client: Any, traces: list[File], reading: Reading, store: Store,
                    most: int | None) -> None:
    threads = sum(client.nthreads().values())
    if not threads:
        note("waiting for a worker")
        client.wait_for_workers(1)
    sizes = {}
    arrivals = as_completed(loop=client.loop)
    for order, batch in enumerate(batches(traces, max(threads, 1), most)):
        # Inside a partial, the arguments are not searched for Dask's keys and tasks.
        future = client.submit(partial(read_batch, batch, reading), key=f"lagmap-{uuid.uuid4()}",
                               priority=-order)
        sizes[future.key] = len(batch)
        arrivals.add(future)
    del future
    done = 0
    try:
        for arrived in arrivals:
            store.add(arrived.result())
            done += sizes[arrived.key]
            arrived.release()
            if sys.stderr.isatty():
                print(f"\r[{'#' * (30 * done // len(traces)):<30}] {done} of {len(traces)} traces",
                      end="\r\033[K" if done == len(traces) else "", file=sys.stderr, flush=True)
    except (Error, OSError):
        raise
    except Exception as error:  # Dask's own, or a worker's that lacks a package
        raise InputError(f"the cluster failed: {type(error).__name__}: {error}; "
                         "the same command resumes") from error
    finally:
        store.merge()


def beside_traces(options: argparse.Namespace, others: list[File], reading: Reading,
                  scratch: Path) -> list[str]:
    """The tables among the traces, for the merge. Unlike a --csv, one may lack the column."""
    if not options.mapping and not options.mappings:
        for file in others:
            if not file.is_local and file.name.endswith("/mapping.txt"):
                warn(f"{file.name} is not used; give a copy with --mapping or --mappings")
    tables = []
    for number, file in enumerate(others if options.by and not options.csv else []):
        if file.name.lower().endswith((".csv", ".tsv")):
            path = file.name
            if not file.is_local:  # under its URL, which tells the program whose table it is
                path = f"{scratch}/{number}/{path.replace('/..', '/__')}"
                Path(path).parent.mkdir(parents=True)
                fetch(file.url, Path(path), reading.storage)
            tables.append(path)
    return tables


def run(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    out = Path(options.out)
    database = Path(options.db or out / "fleet.db").absolute()
    if not options.db and database.is_symlink():
        raise UsageError(f"{database} is a link; name it with --db to write through it")
    reading = make_reading(options)
    traces, others = listing(operands(options), reading.storage)
    with tempfile.TemporaryDirectory(prefix="lagmap-") as made:
        scratch = Path(made)
        summary = words_for(options, FOR_SUMMARY)
        tables = beside_traces(options, others, reading, scratch)
        # The program judges all flags, and the SQL file, before the cluster has spent an hour.
        run_quietly(["--list=-", f"--db={scratch}/check.db", *reading.words(scratch),
                     *(word for word in summary if word.partition("=")[0][2:] not in FOR_READING)])
        store = Store(database, reading, scratch)
        if new := store.start(traces):
            with ExitStack() as stack:
                cluster = options.scheduler or local_cluster(
                    options.jobs or len(os.sched_getaffinity(0)), stack, scratch)
                client = stack.enter_context(Client(cluster, set_as_default=False))
                read_on_cluster(client, new, reading, store, options.batch)
        status = subprocess.call([PROGRAM, "fleet", "--merge", str(database), f"--db={database}",
                                  f"--out={out}", *summary, "--", *tables])
    if status in (0, 1, 4):  # the gate's verdicts
        out.mkdir(parents=True, exist_ok=True)
        write_views(database, out)
    return status

"""What a worker does: it fetches a batch of traces, and has the program read them."""
from __future__ import annotations

import os
import sqlite3
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import fsspec
from distributed import get_worker

from .._messages import Error, InputError, UsageError
from ._listing import METHOD_MAP, File

PROGRAM = str(Path(__file__).parents[1] / "lagmap")
FETCHES_AT_A_TIME = 8


class Parcel(NamedTuple):
    """A file that a flag names, and then those that go with it, by their paths in its folder."""
    flag: str
    folder: Path
    files: dict[str, bytes]

    def word(self, scratch: Path) -> str:
        """A worker that lacks any of them gets copies."""
        folder = self.folder
        if not all(os.path.isfile(folder / name) and (folder / name).read_bytes() == content
                   for name, content in self.files.items()):
            folder = scratch / self.flag
            for name, content in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
        return f"--{self.flag}={folder / next(iter(self.files))}"


class Reading(NamedTuple):
    """How every trace of a run is read."""
    flags: list[str]
    parcels: list[Parcel]
    directory: str
    storage: dict[str, Any]

    def words(self, scratch: Path) -> list[str]:
        return self.flags + [parcel.word(scratch) for parcel in self.parcels]


class Part(NamedTuple):
    store: bytes
    mode: int


def run_quietly(words: list[str], lines: bytes = b"", directory: str | Path | None = None) -> None:
    """Runs a shard of `lagmap fleet`, which reports nothing."""
    done = subprocess.run([PROGRAM, "fleet", "--shard=1/1", *words], input=lines, cwd=directory,
                          capture_output=True, env={**os.environ, "LAGMAP_NO_LOG": "1"})
    if done.returncode:
        message = done.stderr.decode(errors="replace").partition("lagmap: error: ")[2].strip()
        raise {2: UsageError, 3: InputError}.get(done.returncode, Error)(
            message or f"{PROGRAM} ended with status {done.returncode}")


def fetch(url: str, target: Path, storage: dict[str, Any]) -> None:
    if url.startswith("/"):
        target.symlink_to(url)
        return
    store, path = fsspec.core.url_to_fs(url, **storage)
    store.get_file(path, str(target))
    target.chmod(0o600)  # and so the results, as who may read the store is not known


def read_batch(batch: list[File], reading: Reading) -> Part:
    # Dask clears a worker's directory, even after that worker was killed.
    with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as made:
        scratch = Path(made)
        folders = {method_map: scratch / str(number) for number, method_map
                   in enumerate(dict.fromkeys(file.method_map for file in batch))}
        for folder in folders.values():
            folder.mkdir()
        failures: list[tuple[str, str]] = []
        lost: dict[str | None, str] = {}  # why a method map could not be fetched

        def bring(number: int, file: File) -> bytes:
            path = folders[file.method_map] / str(number)
            try:
                if file.method_map in lost:
                    raise OSError(lost[file.method_map])
                fetch(file.url, path, reading.storage)
            except Exception as error:  # each store has its own
                path.unlink(missing_ok=True)
                failures.append((f"cannot fetch: {type(error).__name__}: {error}", file.name))
            return file.line(str(path))

        for method_map in filter(None, folders):
            try:
                fetch(method_map, folders[method_map] / METHOD_MAP, reading.storage)
            except Exception as error:
                lost[method_map] = f"{method_map}: {error}"
        if all(file.is_local for file in batch):
            lines = b"".join(map(bring, range(len(batch)), batch))
        else:
            with ThreadPoolExecutor(FETCHES_AT_A_TIME) as pool:
                lines = b"".join(pool.map(bring, range(len(batch)), batch))

        part = scratch / "part.db"
        run_quietly(["--list=-", "--jobs=1", f"--db={part}", *reading.words(scratch)], lines,
                    reading.directory if os.path.isdir(reading.directory) else scratch)
        if failures:
            with closing(sqlite3.connect(part)) as store, store:
                store.executemany("UPDATE reading SET error = ? WHERE name = ?", failures)
        return Part(part.read_bytes(), part.stat().st_mode & 0o777)

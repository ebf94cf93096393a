"""From paths, globs and URLs to the files of a run, named as `lagmap fleet` names them."""
from __future__ import annotations

import os
import re
import time
from datetime import datetime
from typing import Any, Iterable, Iterator, NamedTuple

import fsspec

from .._messages import InputError, warn

METHOD_MAP = "methodMapping.txt"
# The program passes over these and a few more. Leaving them out here saves fetching them.
NO_TRACE = re.compile(r"(\.(csv|tsv|db|parquet|md|yml)|mapping\.txt)$", re.IGNORECASE)


class File(NamedTuple):
    name: str
    url: str  # or an absolute path
    size: int
    mtime: int  # ns
    method_map: str | None = None

    def line(self, path: str) -> bytes:
        """For `lagmap fleet --list`."""
        return os.fsencode(f"{path}\t{self.name}\t{self.size}\t{self.mtime}\n")

    @property
    def is_local(self) -> bool:
        return self.url.startswith("/")


def time_of(info: dict[str, Any]) -> int:
    """Each store has its own word for it. A file without one is read by every run."""
    for key in "mtime", "LastModified", "last_modified":
        value = info.get(key)
        seconds = value.timestamp() if isinstance(value, datetime) else value
        if isinstance(seconds, (int, float)):
            return round(seconds * 1e6) * 1000
    return time.time_ns()


def local_files(operand: str, paths: Iterable[str]) -> Iterator[File]:
    """One that cannot be opened is listed too, so that it is named as failed."""
    for path in paths:
        if os.path.isdir(path):
            continue  # a link to a folder
        name = path if os.path.isabs(operand) or "://" in operand else os.path.relpath(path)
        try:
            status = os.stat(path)
            yield File(name, path, status.st_size, status.st_mtime_ns)
        except OSError:
            yield File(name, path, 0, 0)


def find(operand: str, storage: dict[str, Any]) -> list[File]:
    store, path = fsspec.core.url_to_fs(operand, **storage if "://" in operand else {})
    found: dict[str, dict[str, Any]] = {}
    fixed = path
    # By default a folder that cannot be listed is passed over in silence.
    how = {"detail": True, "on_error": "raise"} if is_local(store) else {"detail": True}
    if store.exists(path):
        found = store.find(path, **how)
    elif re.search(r"[*?[]", path):
        fixed = re.split(r"[*?[]", path)[0].rpartition("/")[0]
        for match, info in store.glob(path, detail=True).items():
            is_walked = info["type"] == "directory" and not path.endswith("**")
            found.update(store.find(match, **how) if is_walked else {match: info})
    else:
        found = {path: {"type": "file", "size": 0, "mtime": 0}}
    found = {name: info for name, info in found.items() if info["type"] != "directory"
             and not name.endswith("/") and "/." not in name[len(fixed.rstrip("/")):]}
    if is_local(store):
        return list(local_files(operand, found))
    return [File(url, url, info["size"] or 0, time_of(info)) for name, info in found.items()
            for url in [store.unstrip_protocol(name)]]


def is_local(store: Any) -> bool:
    return "file" in ([store.protocol] if isinstance(store.protocol, str) else store.protocol)


def listing(operands: Iterable[str], storage: dict[str, Any]) -> tuple[list[File], list[File]]:
    """The traces, and the other files among them."""
    files: dict[str, File] = {}
    for operand in operands:
        try:
            found = find(operand, storage)
        except Exception as error:  # each store has its own
            raise InputError(f"{operand}: cannot list: {error}") from error
        if not found:
            warn(f"{operand}: no trace is there")
        files.update((file.name, file) for file in found)
    by_url = {file.url: file for file in files.values()}
    traces, others = [], []
    for name, file in sorted(files.items()):
        if NO_TRACE.search(name):
            others.append(file)
            continue
        beside = f"{file.url.rpartition('/')[0]}/{METHOD_MAP}"
        method_map = by_url.get(beside)
        if not method_map and file.is_local and os.path.isfile(beside):
            method_map = next(local_files(beside, [beside]))
        if method_map:
            file = file._replace(method_map=beside, size=file.size + method_map.size,
                                 mtime=max(file.mtime, method_map.mtime))
        # A line of the list holds neither a tab nor a line's end, and SQLite only UTF-8.
        name = re.sub("[\t\n\r\udc80-\udcff]", lambda odd: f"\\x{ord(odd[0]) & 255:02x}", name)
        traces.append(file._replace(name=name))
    if not traces:
        raise InputError("no trace was found")
    return traces, others

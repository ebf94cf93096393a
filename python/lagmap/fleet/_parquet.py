"""The views of fleet.db as Parquet files."""
from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any, Callable

import pyarrow
import pyarrow.parquet

VIEWS = "trace", "failed", "cause", "long_row", "result"
ROWS_IN_A_GROUP = 131072
DECLARED = {"INT": "integer", "INTEGER": "integer", "REAL": "real", "TEXT": "text"}
LARGEST_EXACT = 2**53


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def stored_types(store: sqlite3.Connection, view: str, names: list[str]) -> dict[str, set[str]]:
    """An integer that a double would round is `large`."""
    looks = (f"group_concat(DISTINCT CASE WHEN typeof({name}) = 'integer' AND {name} NOT BETWEEN "
             f"-{LARGEST_EXACT} AND {LARGEST_EXACT} THEN 'large' ELSE typeof({name}) END)"
             for name in map(quoted, names))
    found = store.execute(f"SELECT {', '.join(looks)} FROM {view}").fetchone() if names else ()
    return {name: set((types or "null").split(",")) - {"null"} for name, types in zip(names, found)}


def as_bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()


def holder(types: set[str]) -> tuple[Any, Callable[[Any], object] | None]:
    """The Arrow type that loses nothing, and what a value needs to become of that type."""
    if "blob" in types:
        return pyarrow.large_binary(), as_bytes
    if types and types <= {"integer", "large"}:
        return pyarrow.int64(), None
    if types and types <= {"integer", "real"}:
        return pyarrow.float64(), None
    return pyarrow.large_string(), None if types <= {"text"} else str


def write_view(store: sqlite3.Connection, view: str, path: str) -> None:
    declared = {row[1]: row[2] for row in store.execute(f"PRAGMA table_info({view})")}
    types = stored_types(store, view, [name for name in declared if declared[name] not in DECLARED])
    holders = [holder(types[name] if name in types else {DECLARED[declared[name]]})
               for name in declared]
    schema = pyarrow.schema([(name, kind) for name, (kind, _) in zip(declared, holders)])
    rows = store.execute(f"SELECT * FROM {view}")
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while group := rows.fetchmany(ROWS_IN_A_GROUP):
            writer.write_batch(pyarrow.record_batch([
                pyarrow.array([cell if cell is None else convert(cell) for cell in cells]
                              if convert else cells, kind)
                for cells, (kind, convert) in zip(zip(*group), holders)], schema=schema))


def write_views(database: Path, folder: Path) -> None:
    """Each is replaced whole, and has the database's permissions."""
    with closing(sqlite3.connect(database)) as store, \
            tempfile.TemporaryDirectory(dir=folder, prefix=".parquet-") as scratch:
        store.text_factory = lambda text: text.decode(errors="replace")
        present = {name for name, in store.execute("SELECT name FROM sqlite_master")}
        for view in VIEWS:
            target, made = folder / f"fleet-{view}.parquet", f"{scratch}/{view}"
            if view not in present:
                target.unlink(missing_ok=True)
                continue
            write_view(store, view, made)
            shutil.copymode(database, made)
            if os.stat(made).st_gid != database.stat().st_gid:
                os.chmod(made, os.stat(made).st_mode & ~0o070)
            os.replace(made, target)

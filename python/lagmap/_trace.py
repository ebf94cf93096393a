"""The engine's commands. Their options are the command line's flags, with _ for -."""
from __future__ import annotations

import json
import os
import shutil
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from typing import IO, Any, Iterable, Iterator, Mapping, TypeVar, Union

from . import _engine
from ._messages import UsageError
from ._rows import Rows, from_records

Path = Union[str, "os.PathLike[str]"]
Source = Union[Path, bytes, IO[bytes], Iterable[bytes]]
Option = Union[None, bool, float, Path, Iterable[Union[float, Path]]]
AnyTrace = TypeVar("AnyTrace", bound="Trace")


def encoded(options: Mapping[str, Option]) -> _engine.Arguments:
    def word(name: str, value: object) -> bytes:
        if isinstance(value, (str, bytes, os.PathLike)):
            return os.fsencode(value)
        if hasattr(value, "__float__"):  # numpy's numbers too
            return str(value).encode()
        raise TypeError(f"{name} takes text, a path or a number, not {type(value).__name__}")

    arguments: _engine.Arguments = {}
    for name, value in options.items():
        key = name.rstrip("_").encode()  # `from` is a keyword
        if isinstance(value, bool):
            arguments[key] = value
        elif isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
            arguments[key] = [word(name, item) for item in value]
        elif value is not None:
            arguments[key] = word(name, value)
    return arguments


class Report(dict[str, Any]):
    """What the command prints with --json. `str()` gives its text."""

    def __init__(self, document: Mapping[str, Any], text: str) -> None:
        super().__init__(document)
        self._text = text

    def __str__(self) -> str:
        return self._text

    @property
    def rows(self) -> Rows:
        """The causes of `why`, the findings of `analyze`, or the rows of `compare`."""
        if self["kind"] == "comparison":
            return from_records(self["rows"], ["detector", "location", "metric", "verdict"])
        if self["kind"] == "why":
            causes = [{"answer": number, "episode": answer["episode"], "name": answer["name"],
                       "ts": answer["ts"], "dur": answer["dur"], **cause}
                      for number, answer in enumerate(self["answers"])
                      for cause in answer["causes"]]
            return from_records(causes, "answer episode name ts dur kind ms thread".split())
        findings = [{"test": report.get("test"), "detector": detector["name"], **row}
                    for report in [self, *self.get("other_tests", [])]
                    for detector in report["detectors"] for row in detector["rows"]]
        return from_records(findings, ["detector", "location"])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__(requested_schema)


def run(command: str, options: Mapping[str, Option], trace: object = None) -> Report:
    document, text = _engine.run(command, encoded(options), trace)
    return Report(json.loads(document), text)


@contextmanager
def as_file(source: Any) -> Iterator[str]:
    if isinstance(source, (str, os.PathLike)):
        yield os.fsdecode(source)
        return
    with tempfile.NamedTemporaryFile(prefix="trace-") as copy:
        if hasattr(source, "read"):
            shutil.copyfileobj(source, copy)
        else:
            copy.writelines([source] if isinstance(source, (bytes, bytearray)) else source)
        copy.flush()
        yield copy.name


class Trace:
    """A trace in memory, from a path, bytes, a binary file or a generator of bytes.

    Any thread may use it. Calls on one trace take turns; different traces work side by side.
    """

    def __init__(self, trace: Source, *, counter: Option = None, max_size: Option = None,
                 method_map: Option = None, symbols: Option = None) -> None:
        self._lock = threading.Lock()
        with as_file(trace) as self._path:
            self._trace = _engine.load(encoded({
                "trace": self._path, "counter": counter, "max_size": max_size,
                "method_map": method_map, "symbols": symbols}))

    def __enter__(self: AnyTrace) -> AnyTrace:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the trace. Its results stay."""
        with self._lock:
            self._trace = None

    def query(self, sql: str) -> Rows:
        """The rows of the script's last statement. What it creates stays for later queries."""
        return Rows(self._table(sql))

    def why(self, **options: Option) -> Report:
        """Who took the time, as `lagmap why`."""
        with self._turn() as trace:
            return run("why", {**options, "trace": self._path}, trace)

    def analyze(self, **options: Option) -> Report:
        """The findings of every detector, as `lagmap analyze`."""
        with self._turn() as trace:
            return run("analyze", {**options, "trace": self._path}, trace)

    def _table(self, sql: str) -> _engine.Table:
        with self._turn() as trace:
            return _engine.query(trace, sql)

    @contextmanager
    def _turn(self) -> Iterator[object]:
        with self._lock:
            if self._trace is None:
                raise UsageError(f"{self._path}: the trace is closed")
            yield self._trace


def query(trace: Source, sql: str, **options: Option) -> Rows:
    """Loads a trace for one query. `Trace` keeps it for more."""
    with Trace(trace, **options) as loaded:
        return loaded.query(sql)


def why(trace: Source, **options: Option) -> Report:
    """Who took the time, as `lagmap why`."""
    reading = {name: options.pop(name, None)
               for name in ("counter", "max_size", "method_map", "symbols")}
    with Trace(trace, **reading) as loaded:
        return loaded.why(**options)


def analyze(*traces: Source | list[Path], **options: Option) -> Report:
    """The findings of a trace, or of repeats or a folder of them, as `lagmap analyze`."""
    with ExitStack() as files:
        paths = [files.enter_context(as_file(trace)) for given in traces
                 for trace in (given if isinstance(given, (list, tuple)) else [given])]
        report = run("analyze", {**options, "trace": paths})
    return report


def compare(before: Path | Report, after: Path | Report, **options: Option) -> Report:
    """Compares two folders of repeats, traces or reports, as `lagmap compare`."""
    def source(side: Path | Report) -> Source:
        return json.dumps(side).encode() if isinstance(side, dict) else side

    with as_file(source(before)) as first, as_file(source(after)) as second:
        return run("compare", {**options, "before": first, "after": second})

"""The part of Perfetto's Python API that loads a trace and queries it."""
from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

from . import _engine, _rows
from ._messages import Error, UsageError
from ._trace import Source, Trace

if TYPE_CHECKING:
    import pandas

TraceProcessorException = Error


@dataclass
class TraceProcessorConfig:
    """Resolvers, flags and packages are refused. The rest has no effect."""
    bin_path: str | None = None
    unique_port: bool = True
    verbose: bool = False
    ingest_ftrace_in_raw: bool = False
    enable_dev_features: bool = False
    resolver_registry: object = None
    load_timeout: int = 2
    extra_flags: list[str] | None = None
    add_sql_packages: list[str] | None = None


class QueryResultIterator(_rows.Rows):
    """Its own iterator, as Perfetto's is: a second loop goes on where the first stopped."""
    Row = _rows.Row

    def __init__(self, table: _engine.Table) -> None:
        super().__init__(table)
        self.row_count, self.column_count = len(self), len(self.column_names)
        # From a twin, so that no cycle keeps the rows until the next garbage collection.
        self._rest = _rows.Rows(table)._named(self._given_names())

    def __iter__(self) -> QueryResultIterator:
        return self

    def __next__(self) -> _rows.Row:
        return next(self._rest)

    def as_pandas_dataframe(self) -> pandas.DataFrame:
        """Columns of Python's own objects, with None for NULL, as Perfetto gives them."""
        return self._frame(self._given_names(), typed=False)

    def _given_names(self) -> list[str]:
        return [name for name, _, _ in self._columns]


class TraceProcessor(Trace):
    """Stands in for `perfetto.trace_processor.TraceProcessor`."""
    Row = _rows.Row

    def __init__(self, trace: Source | None = None, addr: str | None = None,
                 config: TraceProcessorConfig | None = None, file_path: str | None = None) -> None:
        self.config = config or TraceProcessorConfig()
        if addr:
            raise UsageError("addr: lagmap has no server; give the trace with trace=")
        if trace and file_path:
            raise UsageError("give trace or file_path, not both")
        for name in "resolver_registry", "extra_flags", "add_sql_packages":
            if getattr(self.config, name):
                raise UsageError(f"TraceProcessorConfig: lagmap has no {name}")
        source = file_path if trace is None else trace
        super().__init__(b"# tracer: nop\n" if source is None else source)

    def query(self, sql: str) -> QueryResultIterator:
        return QueryResultIterator(self._table(sql))

    def metric(self, *arguments: object, **named: object) -> NoReturn:
        raise UsageError("lagmap has neither Perfetto's metrics nor its summaries; query a module "
                         "of the standard library, or call analyze()")

    trace_summary = metric
    QueryResultIterator = QueryResultIterator

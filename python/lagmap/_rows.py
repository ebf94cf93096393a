"""Rows that the engine holds, for Python, pandas and Arrow."""
from __future__ import annotations

import json
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Iterable, Iterator

from . import _engine

if TYPE_CHECKING:
    import pandas

INTEGER, REAL, TEXT, BLOB, NULL = range(1, 6)
ROWS_AT_A_TIME = 4096


class Row(SimpleNamespace):
    """Each column is an attribute, and `vars(row)` has them all."""

    def __str__(self) -> str:
        return str(vars(self))


def distinct(names: Iterable[str]) -> list[str]:
    """A second column "name" becomes "name:1", as in the JSON of `lagmap query`."""
    taken: dict[str, None] = {}
    for name in names:
        free, repeat = name, 0
        while free in taken:
            repeat += 1
            free = f"{name}:{repeat}"
        taken[free] = None
    return list(taken)


class Rows:
    """A table in memory. It outlives its trace, and may be read any number of times."""

    def __init__(self, table: _engine.Table) -> None:
        self._rows, self._count, self._columns = table
        self.column_names = distinct(name for name, _, _ in self._columns)

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<lagmap.Rows: {len(self)} rows of {', '.join(self.column_names)}>"

    def __iter__(self) -> Iterator[Row]:
        return self._named(self.column_names)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _engine.stream(self._rows, "".join(f"{name}\0" for name in self.column_names))

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        """The rows as int, float, str, bytes and None."""
        for start in range(0, len(self), ROWS_AT_A_TIME):
            yield from zip(*(_engine.cells(self._rows, place, start, start + ROWS_AT_A_TIME)
                             for place in range(len(self._columns))))

    def to_pandas(self) -> pandas.DataFrame:
        """Needs no pyarrow. Integers among NULLs are Int64, so no timestamp is rounded."""
        return self._frame(self.column_names, typed=True)

    def _named(self, names: list[str]) -> Iterator[Row]:
        for values in self.tuples():
            row = Row()
            vars(row).update(zip(names, values))
            yield row

    def _frame(self, names: list[str], typed: bool) -> pandas.DataFrame:
        import numpy
        import pandas

        texts = None
        columns = {}
        for place, (_, seen, widest) in enumerate(self._columns):
            raw_types, raw_cells = _engine.buffers(self._rows, place)
            types = numpy.frombuffer(raw_types, "u1")
            integers, reals = numpy.frombuffer(raw_cells, "i8"), numpy.frombuffer(raw_cells, "f8")
            is_pure = seen & ~(1 << NULL) == 1 << widest
            column: Any
            if typed and widest == INTEGER:
                column = integers.copy()
                if seen & 1 << NULL:
                    column = pandas.arrays.IntegerArray(column, types == NULL)
            elif typed and widest == REAL:
                column = numpy.where(types == INTEGER, integers, reals)
                column[types == NULL] = numpy.nan
            elif is_pure and widest == TEXT:
                if texts is None:
                    texts = numpy.array(_engine.texts(self._rows), object)
                column = texts[integers]
            elif is_pure and widest in (INTEGER, REAL):
                column = (integers if widest == INTEGER else reals).astype(object)
                column[types == NULL] = None
            else:
                column = numpy.array(_engine.cells(self._rows, place, 0, len(self)), object)
            # With a type given, pandas does not look through the objects for dates or text.
            columns[place] = pandas.Series(column, dtype=column.dtype, copy=False)
        frame = pandas.DataFrame(columns, copy=False)
        frame.columns = names
        return frame


def from_records(records: list[dict[str, Any]], first: Iterable[str]) -> Rows:
    """The columns `first` are there even without a record. Lists and objects become JSON."""
    names = list(dict.fromkeys([*first, *(name for record in records for name in record)]))
    cells = (record.get(name) for record in records for name in names)
    return Rows(_engine.table(names, [json.dumps(cell) if isinstance(cell, (list, dict)) else cell
                                      for cell in cells]))

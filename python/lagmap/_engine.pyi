"""The module that python/native builds. Capsules are `object`. A trace is for one thread at a time.

SQLite's types are numbered from 1: integer, real, text, blob and NULL.
"""
from typing import Any, Union

Arguments = dict[bytes, Union[bool, bytes, list[bytes]]]
# A column's name, a bit for each type among its cells, and the type that holds them all.
Column = tuple[str, int, int]
Table = tuple[object, int, list[Column]]  # the rows, and their number

VERSION: str

def load(arguments: Arguments) -> object: ...
def run(command: str, arguments: Arguments, trace: object) -> tuple[str, str]:
    """The reply as JSON and as text. `trace` may be None."""
def query(trace: object, sql: str) -> Table: ...
def table(names: list[str], cells_row_by_row: list[Any]) -> Table: ...
def cells(rows: object, column: int, start: int, stop: int) -> list[Any]: ...
def buffers(rows: object, column: int) -> tuple[memoryview, memoryview]:
    """For each row a byte with its type, and 8 with its number or its place in texts().

    The views do not keep the rows alive.
    """
def texts(rows: object) -> list[Union[str, None]]: ...
def stream(rows: object, names_with_a_nul_after_each: str) -> object: ...

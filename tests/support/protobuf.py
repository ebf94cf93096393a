"""Builds protobuf by field number, with no schema and none of lagmap's code."""
import struct
from typing import Any, Iterable


def varint(value: int) -> bytes:
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: Any) -> bytes:
    """A dict is a nested message, a list a repeated field, a float a double."""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, dict):
        value = message(value)
    if isinstance(value, str):
        value = value.encode()
    return varint(number << 3 | 2) + varint(len(value)) + bytes(value)


def message(fields: dict[int, Any]) -> bytes:
    return b"".join(field(number, value) for number, value in fields.items())


def packed(values: Iterable[int]) -> bytes:
    return b"".join(map(varint, values))


def packets(*each: Any) -> bytes:
    """A Perfetto trace of these packets."""
    return field(1, list(each))


def bundle(*events: tuple[int, int, int, Any], cpu: int = 0) -> dict[int, Any]:
    """A packet of kernel events, each (ts, tid, the event's number, its fields)."""
    return {1: {1: cpu, 2: [{1: ts, 2: tid, number: body} for ts, tid, number, body in events]}}

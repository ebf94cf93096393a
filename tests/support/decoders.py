"""Reads lagmap's output with other people's parsers."""
import ast
import re
import subprocess


def decode_raw(path):
    """The packets of a Perfetto trace, by protoc. A message maps field numbers to lists."""
    with open(path, "rb") as trace:
        text = subprocess.run(["protoc", "--decode_raw"], stdin=trace, stdout=subprocess.PIPE,
                              check=True, text=True).stdout
    stack = [{}]
    for line in map(str.strip, text.splitlines()):
        if line == "}":
            stack.pop()
            continue
        number, value = re.fullmatch(r"(\d+)(?: \{|: (.*))", line).groups()
        item = {} if value is None else ast.literal_eval("b" * value.startswith('"') + value)
        stack[-1].setdefault(int(number), []).append(item)
        if value is None:
            stack.append(item)
    assert list(stack[0]) == [1], "a trace is a run of field 1"
    return stack[0][1]


def at(messages, *path):
    """All values at a path of field numbers."""
    for number in path:
        messages = [value for message in messages for value in message.get(number, [])]
    return messages


def take_varint(data, at):
    value = shift = 0
    while data[at] & 128:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def fields(data):
    """(number, value) of each field of a protobuf message."""
    at = 0
    while at < len(data):
        tag, at = take_varint(data, at)
        value, at = take_varint(data, at) if tag & 7 in (0, 2) else (8 if tag & 7 == 1 else 4, at)
        if tag & 7:
            value, at = data[at:at + value], at + value
        yield tag >> 3, value

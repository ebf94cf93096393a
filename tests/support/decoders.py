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

"""The engine's errors, warnings and notes, as Python's. The native module calls these."""
from __future__ import annotations

import inspect
import logging
import warnings
from typing import NoReturn


class Error(Exception):
    """Any failure that lagmap reports."""


class UsageError(Error):
    """A wrong option, config or SQL statement."""


class InputError(Error):
    """An input that is missing, foreign, damaged or past a limit."""


class NoAnswerError(Error):
    """The trace lacks what the question needs."""


class TraceWarning(UserWarning):
    """A result may be incomplete, as when the trace lost data."""


def fail(code: int, message: str) -> NoReturn:
    raise {-2: UsageError, -3: InputError, -4: NoAnswerError}.get(code, Error)(message)


def warn(text: str) -> None:
    """Blames the caller's line. Python shows a text only once for each line, and a loop over
    traces may have the same loss in many, so no record of earlier warnings is kept."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    assert frame
    warnings.warn_explicit(text, TraceWarning, frame.f_code.co_filename, frame.f_lineno,
                           frame.f_globals.get("__name__", "<unknown>"))


def deliver(_code: int, messages: str) -> None:
    for message in dict.fromkeys(messages.split("\0")[:-1]):
        if message[0] == "w":
            warn(message[1:])
        else:
            logging.getLogger(__package__).info("%s", message[1:])

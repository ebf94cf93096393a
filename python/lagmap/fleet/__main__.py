"""python -m lagmap.fleet: turns failures into the program's messages and exit statuses."""
from __future__ import annotations

import re
import sys
import warnings

from .._messages import Error, UsageError
from ._options import parse


def say(kind: str, message: object) -> None:
    """A file's name may hold what a terminal or a CI system would take for a command."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]|(?<=#)#(?=\w*\[)|(?<=:):",
                  lambda odd: f"\\u{ord(odd[0]):04x}", str(message))
    print(f"lagmap: {kind}: {text}", file=sys.stderr)


def main() -> int:
    options = parse(None)
    warnings.showwarning = lambda message, *place, **more: say("warning", message)
    try:
        from ._driver import run
        return run(options)
    except ModuleNotFoundError as error:
        say("error", f"{error}; this needs the packages distributed, fsspec and pyarrow")
        return 2
    except (Error, OSError) as error:
        say("error", error)
        return 2 if isinstance(error, UsageError) else 3
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())

"""Printing. Users' text may hold control characters, which a terminal would obey."""

import json
import sys

from carprice.cells.text import printable


def say(*lines: str) -> None:
    """Print to standard output."""
    print(*map(printable, lines), sep="\n")


def say_json(answer: object) -> None:
    """Print plain data or a msgspec struct. It is ASCII, and so holds no control character."""
    from msgspec import to_builtins

    print(json.dumps(to_builtins(answer), indent=2))


def warn(line: str) -> None:
    """Print to standard error."""
    print(printable(line), file=sys.stderr)

"""Printing. Users' text may hold control characters, which a terminal would obey."""

import sys

from carprice.cells.text import printable


def say(*lines: str) -> None:
    """Print to standard output."""
    print(*map(printable, lines), sep="\n")


def warn(line: str) -> None:
    """Print to standard error."""
    print(printable(line), file=sys.stderr)

"""Printing. Users' text may hold control characters, which a terminal would obey."""

import re
import sys

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")


def warn(line: str) -> None:
    print(printable(line), file=sys.stderr)


def show_progress(text: str) -> None:
    """Replaces the line shown before it, and "" clears that. Logs and pipes get nothing."""
    if sys.stderr.isatty():
        print(f"\r{printable(text)}\x1b[K", end="", file=sys.stderr, flush=True)

"""One line on a terminal that says what long work is doing, and how long it has taken.

Library code calls `progress` wherever it likes. Only a stage or a command turns the line on, so
Python callers, pipes and logs get nothing.
"""

import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from itertools import accumulate
from typing import Any, TextIO
from unicodedata import east_asian_width

QUIET_SECONDS = 1.0  # after the start and after any output, so quick work shows nothing
REDRAW_SECONDS = 0.2
ERASE = "\r\x1b[K"

_doing = [""]


def progress(text: str) -> None:
    """Say what is being done now, from any thread. It only stores `text`, so call it freely."""
    _doing[0] = text


@contextmanager
def showing_progress(text: str = "") -> Iterator[None]:
    """Show the latest `progress`, at first `text`, while a block or a decorated function runs."""
    if not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        yield
        return
    progress(text)
    line = _Line(sys.stderr)
    with ExitStack() as undo:
        undo.enter_context(redirect_stderr(line.beside(sys.stderr)))
        # A pipe may end on this terminal too, as with `| head`. A file cannot.
        if sys.stdout and (sys.stdout.isatty() or not sys.stdout.seekable()):
            undo.enter_context(redirect_stdout(line.beside(sys.stdout)))
        undo.callback(line.end)
        threading.Thread(target=line.keep_drawn, daemon=True).start()
        yield


class _Line:
    """A thread of its own draws it, so the clock runs through a long call of NumPy or LightGBM."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal, self._lock, self._ended = terminal, threading.RLock(), threading.Event()
        self._started = self._last_output = time.monotonic()
        self._shown, self._is_mid_line = "", False

    def keep_drawn(self) -> None:
        while not self._ended.wait(REDRAW_SECONDS):
            with self._lock, suppress(OSError):  # the terminal may have gone
                now = time.monotonic()
                is_free = now - self._last_output >= QUIET_SECONDS and not self._is_mid_line
                if is_free and not self._ended.is_set() and not _in_background(self._terminal):
                    minutes, seconds = divmod(int(now - self._started), 60)
                    self._draw(_doing[0] and self._fitted(f"[{minutes}:{seconds:02}] {_doing[0]}"))

    def end(self) -> None:
        with self._lock, suppress(OSError):
            self._ended.set()
            self._draw("")

    def beside(self, stream: TextIO) -> TextIO:
        """A stand-in for `stream`, for text or bytes, that takes the line away before it writes."""
        stream.flush()
        return io.TextIOWrapper(
            _Output(self, stream), stream.encoding, stream.errors, write_through=True
        )

    def write_above(self, stream: TextIO, content: bytes) -> None:
        with self._lock:
            self._draw("")
            stream.buffer.write(content)
            stream.buffer.flush()
            self._last_output, self._is_mid_line = time.monotonic(), not content.endswith(b"\n")

    def _draw(self, text: str) -> None:
        if text != self._shown:
            self._shown = text
            print(ERASE + text, end="", file=self._terminal, flush=True)

    def _fitted(self, text: str) -> str:
        """A line that wrapped could not be erased, and a terminal obeys control characters."""
        columns = os.get_terminal_size(self._terminal.fileno()).columns or 80
        text = text.encode(self._terminal.encoding, "replace").decode(self._terminal.encoding)
        ends = accumulate(1 + (east_asian_width(char) in "WF") for char in text)
        kept = text[: sum(end < columns for end in ends)]
        return "".join(char if char.isprintable() else "?" for char in kept)


class _Output(io.RawIOBase):
    def __init__(self, line: _Line, stream: TextIO) -> None:
        self._line, self._stream, self.name = line, stream, stream.name

    def write(self, content: Any) -> int:
        if content := bytes(content):
            self._line.write_above(self._stream, content)
        return len(content)

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()


def _in_background(terminal: TextIO) -> bool:
    """A job started with `&` would draw over the shell's prompt."""
    with suppress(OSError, AttributeError):
        return os.tcgetpgrp(terminal.fileno()) != os.getpgrp()
    return False

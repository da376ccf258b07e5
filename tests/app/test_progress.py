"""The progress line, on a real pseudo-terminal."""

import os
import pty
import sys
import termios
from contextlib import redirect_stderr, redirect_stdout

import pytest

from carprice.app.cli import main
from carprice.base import progress as module
from carprice.base.progress import ERASE, progress, showing_progress


class Screen:
    """A terminal of 30 columns. Waiting is for text to appear, so no test depends on a clock."""

    def __init__(self):
        self.fd, far_end = pty.openpty()
        termios.tcsetwinsize(far_end, (24, 30))
        self.terminal, self.received = os.fdopen(far_end, "w", encoding="utf-8"), b""

    def wait_for(self, text):
        while text.encode() not in self.received:
            self.received += os.read(self.fd, 4096)

    def lines(self):
        """What a person sees in the end."""
        print("<end>", end="", file=self.terminal, flush=True)
        self.wait_for("<end>")
        lines = self.received.decode().removesuffix("<end>").split("\r\n")
        return [line.rpartition(ERASE)[2] for line in lines]


@pytest.fixture
def screen(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(module, "QUIET_SECONDS", 0)
    monkeypatch.setattr(module, "REDRAW_SECONDS", 0.001)
    screen = Screen()
    with screen.terminal:
        yield screen
    os.close(screen.fd)


def test_it_fits_and_leaves_nothing_among_other_output(screen):
    with redirect_stdout(screen.terminal), redirect_stderr(screen.terminal), showing_progress("A"):
        screen.wait_for("] A")
        print("half", end="")
        progress("\x1b[2J" + "車" * 30)
        print(" a line")
        screen.wait_for("車")
        sys.stdout.buffer.write(b"bytes\n")
        progress("B")
        screen.wait_for("] B")
        print("a warning", file=sys.stderr)
        progress("C")
        screen.wait_for("] C")
    assert screen.lines() == ["half a line", "bytes", "a warning", ""]
    assert f"] ?[2J{'車' * 9}{ERASE}".encode() in screen.received


def test_a_commands_error_takes_the_line_away(screen, monkeypatch):
    def load_slowly(*_):
        screen.wait_for("] Loading the model")
        raise OSError("no disk")

    monkeypatch.setattr("carprice.model.PriceModel.load", load_slowly)
    with redirect_stderr(screen.terminal):
        assert main(["check", "new.csv"]) == 1
    assert screen.lines() == ["error: no disk", ""]


def test_quick_work_callers_and_logs_get_nothing(screen, monkeypatch, capfd):
    with showing_progress("To a log"):
        progress("Still to a log")
    with redirect_stderr(screen.terminal):
        progress("From a program that is not ours")
        monkeypatch.setattr(module, "QUIET_SECONDS", 3600)
        with showing_progress("Quick"):
            pass
    assert (screen.lines(), screen.received, capfd.readouterr()) == ([""], b"<end>", ("", ""))

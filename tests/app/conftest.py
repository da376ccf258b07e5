from typing import NamedTuple

import pytest

from carprice.app.cli import main
from projects import isolate


class Outcome(NamedTuple):
    out: str
    err: str


@pytest.fixture
def carprice(tmp_path, tmp_path_factory, monkeypatch, capfd):
    """Runs the command in this process, from `tmp_path`. A failure must be one line."""
    isolate(monkeypatch, tmp_path_factory.mktemp("home"))
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        capfd.readouterr()
        status = main([str(word) for word in words])
        outcome = Outcome(*capfd.readouterr())
        assert bool(status) == fails, outcome
        if fails:
            assert outcome.err.startswith("error: ")
            assert outcome.err.count("\n") == 1
        return outcome

    return run

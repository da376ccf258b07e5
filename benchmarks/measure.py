"""Time whole commands and calls, and print results as Markdown rows."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

# A child inherits its parent's peak memory, so a small process stands in between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    """Wall time, and the peak memory of the largest process."""

    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def run(command: Sequence[str | Path], folder: Path, repeats: int = 1) -> Cost:
    """The median time of some runs, with this environment first on PATH."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment["PYTHONWARNINGS"] = "ignore"  # the baseline warns at λ = 0, in mid-table
    costs = []
    for _ in range(repeats):
        watched = [sys.executable, "-c", _WATCHER, *command]
        output = subprocess.check_output(watched, cwd=folder, env=environment, text=True)
        seconds, peak = map(float, output.split())
        costs.append(Cost(seconds, peak * _BYTES_PER_UNIT / 1e9))
    return typical(costs)


def typical(costs: Sequence[Cost]) -> Cost:
    return Cost(median(c.seconds for c in costs), max(c.gigabytes for c in costs))


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)

"""Run the benchmarks: ``python -m benchmarks [PART...]``. Each prints a Markdown table."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.accuracy import accuracy, ranges, raw_files
from benchmarks.growth import growth
from benchmarks.months import next_quarter
from benchmarks.pipeline import commands, default_million, million, pipeline, shapes
from benchmarks.prediction import command_line, http, python
from benchmarks.questions import directions, questions

_PARTS = (
    *(accuracy, raw_files, ranges, questions, directions, next_quarter),
    *(pipeline, python, command_line, http),
    *(million, default_million, commands, growth, shapes),
)
PARTS = {part.__name__: part for part in _PARTS}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    names = parser.parse_args().parts or list(PARTS)
    for name in set(names) - PARTS.keys():
        parser.error(f"no part is called {name!r}; choose from {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            try:
                PARTS[name](Path(scratch))
            except FileNotFoundError as error:
                print(f"Skipped {name}: {error}")


if __name__ == "__main__":
    main()

"""The monthly commands at two sizes, to see that time and memory grow no faster than the rows.

`compare` needs two trained runs, so the recipe is `course`, which trains in seconds.
"""

import shutil
from pathlib import Path

from benchmarks import workspace
from benchmarks.measure import Cost, heading, row, run

SIZES = 100_000, 1_000_000
AUTHOR = "-c", "user.name=carprice", "-c", "user.email=carprice@localhost"


def growth(scratch: Path) -> None:
    """A project learns from half of a synthetic table, checks all of it, and adds the rest."""
    sizes = (f"{rows:,} rows" for rows in SIZES)
    heading("Growth with the rows, on `course`", "Command", *sizes, "Time", "Memory")
    small, large = (_monthly_costs(scratch, rows) for rows in SIZES)
    for name in small:
        ratios = (
            f"{after / before:.1f}×" for before, after in zip(small[name], large[name], strict=True)
        )
        row(f"`{name}`", small[name], large[name], *ratios)


def _monthly_costs(scratch: Path, rows: int) -> dict[str, Cost]:
    table = workspace.synthetic_table(scratch, rows)
    first, second = _halves(table)
    folder = workspace.trained(scratch, "course", first)
    run(["git", "add", "--all"], folder)
    run(["git", *AUTHOR, "commit", "--no-gpg-sign", "--message", "Train on the first half"], folder)
    costs = {"check": run(["carprice", "check", table], folder)}
    costs["add"] = run(["carprice", "add", second], folder)
    run(["dvc", "repro"], folder)
    costs["compare"] = run(["carprice", "compare"], folder)
    shutil.rmtree(folder)
    return costs


def _halves(table: Path) -> tuple[Path, Path]:
    header, *lines = table.read_bytes().splitlines(keepends=True)
    first, second = (table.with_stem(f"{table.stem}_{half}") for half in ("first", "second"))
    first.write_bytes(b"".join([header, *lines[: len(lines) // 2]]))
    second.write_bytes(b"".join([header, *lines[len(lines) // 2 :]]))
    return first, second

"""Compare two runs of a project, or say why they cannot be."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import msgspec
from dvc.exceptions import DvcException

from carprice.app.comparing.sides import side_of
from carprice.app.project.params_file import changes
from carprice.app.project.template import project_version
from carprice.app.runs.revision import WORKSPACE, Commit, Workspace
from carprice.app.runs.run import SCORING, Run
from carprice.base.errors import InputError
from carprice.base.progress import progress
from carprice.evaluation.comparison.contest import Contest, Segment, contest
from carprice.evaluation.comparison.paired import MIN_GROUPS, SLIGHT_PCT, Change, Verdict
from carprice.evaluation.errors import Scores

NAMED_EDITS = 3
NoVerdict = Literal["stale", "other prices", "no fair rows", "too few rows"]


class Entrant(msgspec.Struct, frozen=True):
    """A run as it was named, its commit, and its scores on the fair rows."""

    name: str
    commit: str | None
    scores: Scores | None


class Comparison(msgspec.Struct, frozen=True):
    """What `compare --json` prints. The verdict is on the new run."""

    verdict: Verdict | NoVerdict
    sentence: str
    old: Entrant
    new: Entrant
    differences: list[str]
    rows: int
    left_out: dict[str, int]
    change: Change | None
    segments: list[Segment]
    warnings: list[str]


def compare(project: Path, old_name: str, new_name: str) -> Comparison:
    """Each name is a commit, a branch, a tag, an experiment or `workspace`. Nothing is changed."""
    project_version(project)  # refuses a folder that is no project
    logging.getLogger("dvc").setLevel(logging.CRITICAL)
    with TemporaryDirectory(prefix="carprice-") as scratch:
        try:
            revisions = [
                Workspace(project) if name == WORKSPACE else Commit(project, name, Path(scratch))
                for name in (old_name, new_name)
            ]
            return _compare(*map(Run, revisions))
        except DvcException as error:
            raise InputError(f"DVC failed: {' '.join(str(error).split())}") from None


def _compare(old: Run, new: Run) -> Comparison:
    verdict: Verdict | NoVerdict
    found, warnings = Contest(0, {}, ([], [])), []
    if cause := _staleness(new, list(new.edits())) or _staleness(old, []):
        verdict, sentence = "stale", f"No verdict: {cause}."
    else:
        sides = side_of(old), side_of(new)
        progress("Scoring both runs on the rows that neither was fitted on")
        found = contest(*sides, new.params.evaluate.segments)
        verdict, sentence = _verdict(found, old.name, new.name)
        warnings = list(_warnings(old, new, found))
    return Comparison(
        verdict=verdict,
        sentence=sentence,
        old=Entrant(old.name, old.revision.commit, found.old),
        new=Entrant(new.name, new.revision.commit, found.new),
        differences=list(_differences(old, new, is_stale=bool(cause))),
        rows=found.rows,
        left_out=found.left_out,
        change=found.change,
        segments=found.segments,
        warnings=warnings,
    )


def _staleness(run: Run, edits: list[str]) -> str | None:
    """Why the run's model cannot stand for it, if so."""
    stale = f"the model and test scores of {run.name} are stale"
    if (stage := run.stopped_before()) not in (None, SCORING):
        return f"{stale}, as its run stopped before {stage}; run it to the end with `dvc repro`"
    return f"{stale}, as {_changed(edits)} since it ran; run `dvc repro`" if edits else None


def _changed(edits: list[str]) -> str:
    more = f" and {len(edits) - NAMED_EDITS} more" * (len(edits) > NAMED_EDITS)
    return f"{', '.join(edits[:NAMED_EDITS])}{more} changed"


def _verdict(found: Contest, old: str, new: str) -> tuple[Verdict | NoVerdict, str]:
    remedy = "add newer rows, or train both with one table and split"
    if not found.is_same_price:
        return "other prices", (
            f"No verdict: {old} and {new} predict different columns, or prices in another unit; "
            "compare runs with one data.target."
        )
    if not found.rows:
        return "no fair rows", (
            f"No verdict: there are no fair rows, which neither {old} nor {new} was fitted on or "
            f"filters out; {remedy}."
        )
    if not (change := found.change):
        return "too few rows", (
            f"No verdict: too few fair rows ({found.rows:,}), as it takes {MIN_GROUPS} that are "
            f"unlike each other; {remedy}."
        )
    if not (change.low or change.high):
        return change.verdict, f"Within chance: {new} gives the same prices as {old}."
    size = f"{abs(change.percent):.1f}% {'higher' if change.percent > 0 else 'lower'}"
    interval = f"95% interval {change.low:+z.1f}% to {change.high:+z.1f}%"
    figures = f"its error on {found.rows:,} fair rows is {size} ({interval})"
    if change.verdict != "within chance":
        return (
            change.verdict,
            f"{change.verdict.capitalize()}: {new} is {change.verdict} than {old}, as {figures}.",
        )
    slight = f", and retraining alone can move it {SLIGHT_PCT}%" * (change.low * change.high > 0)
    return change.verdict, f"Within chance: {new} cannot be told from {old}, as {figures}{slight}."


def _warnings(old: Run, new: Run, found: Contest) -> Iterator[str]:
    if edits := list(old.edits()):
        yield f"The run of {old.name} is stale: {_changed(edits)} since. It is taken as it ran."
    if [old.params.split.method, new.params.split.method].count("time") == 1:
        yield "Only one run has a time split. The other saw prices of these dates, which helps it."
    for run, other, absent in zip((old, new), (new, old), found.absent, strict=True):
        if run.scores_are_stale():
            yield f"The test scores of {run.name} are stale. The figures here do not use them."
        if absent:
            yield (
                f"The table of {other.name} has no {', '.join(absent)}, so {run.name} priced its "
                "rows without that."
            )


def _differences(old: Run, new: Run, is_stale: bool) -> Iterator[str]:
    yield from changes(old.sections, new.written if is_stale else new.sections)
    if old.table_hash != new.table_hash:
        yield "the table's content"
    code = [
        {path: md5 for path, md5 in run.inputs.items() if md5 != run.table_hash}
        for run in (old, new)
    ]
    if code[0] != code[1]:
        yield "the code that trained it"

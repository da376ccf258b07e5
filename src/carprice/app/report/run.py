"""The results of one whole pipeline run, checked against dvc.lock."""

from pathlib import Path
from typing import Any

import msgspec

from carprice.app.project.template import SAMPLE
from carprice.app.runs.revision import Workspace
from carprice.app.runs.run import MODEL, TEST_SCORES, Run
from carprice.base.errors import InputError

RESULTS = [
    *(f"metrics/{name}.json" for name in ("data", "val", "test")),
    *(f"reports/{name}.json" for name in ("data_issues", "predictions", "worst_misses")),
    *(f"reports/{name}_histogram.json" for name in ("price", "log1p_price")),
]


class FinishedRun(Run):
    """The project's last run, or an InputError if it is not whole. `results` are by file name.

    `model` is the one that users get. `scored` never saw the test rows, and differs from it only
    after a time split.
    """

    def __init__(self, project: Path) -> None:
        super().__init__(Workspace(project))
        if stage := self.stopped_before():
            raise InputError(f"the last run stopped before {stage}; finish it with `dvc repro`")
        self.results: dict[str, Any] = {
            Path(name).stem: msgspec.json.decode(self.fetch(name).read_bytes()) for name in RESULTS
        }
        if self.scores_are_stale():
            raise InputError(f"{TEST_SCORES} scores another model than {MODEL}; run `dvc repro`")
        if "causes" not in self.results["data_issues"] or "median_miss_pct" not in self.details:
            raise InputError("the last run was made by an earlier carprice; run `dvc repro`")
        self.model = self.shipped
        self.train, self.val, self.test = self.parts()

    @property
    def details(self) -> dict[str, Any]:
        """Those of the test scores."""
        details: dict[str, Any] = self.results["test"]["details"][0]
        return details

    @property
    def is_synthetic(self) -> bool:
        """Whether the table is the synthetic sample."""
        return Path(self.params.data.path) == Path(SAMPLE)

    def first_edit(self) -> str | None:
        """A file that has changed since the run: params.yaml, or else the table, or else code."""
        return "params.yaml" if self.written != self.sections else next(self.edits(), None)

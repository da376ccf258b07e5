"""Run the project's own stages as far as validation, once for each seed, in a scratch folder."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import yaml

from carprice.app.project.template import check_project
from carprice.base.errors import InputError
from carprice.base.params import parse_params
from carprice.base.progress import progress

ONCE, EACH_SEED = ["clean"], ["split", "featurize", "train_trees", "tune_lambda"]


def validation_scores(project: Path, seeds: list[int]) -> Iterator[tuple[int, float]]:
    """Each seed with its validation RMSE. No test row is scored, and the project is not changed."""
    check_project(project)
    text = (project / "params.yaml").read_bytes()
    params = parse_params(text, "params.yaml")
    if params.split.method == "time":
        raise InputError(
            "split.method is time, which no seed changes; set it to distinct, or see the interval "
            "that `carprice compare` gives"
        )
    settings = yaml.load(text, yaml.BaseLoader)
    settings["data"]["path"] = str(project.resolve() / params.data.path)
    with TemporaryDirectory(prefix="carprice-") as folder:
        scratch, stages = Path(folder), ONCE + EACH_SEED
        for seed in seeds:
            settings.setdefault("split", {})["seed"] = seed
            (scratch / "params.yaml").write_text(yaml.safe_dump(settings))
            for stage in stages:
                _run(stage, seed, project, scratch)
            stages = EACH_SEED
            yield seed, msgspec.json.decode((scratch / "metrics/val.json").read_bytes())["rmse_log"]


def _run(stage: str, seed: int, project: Path, scratch: Path) -> None:
    paths = [str(project.resolve()), *filter(None, [os.environ.get("PYTHONPATH")])]
    variables = {"PYTHONPATH": os.pathsep.join(paths)}
    progress(f"Seed {seed}: {stage}")
    done = subprocess.run(
        [sys.executable, "-B", "-m", f"stages.{stage}"],
        cwd=scratch,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("error: ")
        raise InputError(f"{stage} failed with seed {seed}: {cause or 'it was killed'}")

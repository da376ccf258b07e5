"""The results of one whole pipeline run, checked against dvc.lock."""

from dataclasses import dataclass
from hashlib import md5, sha256
from pathlib import Path
from typing import Any

import msgspec
import yaml

from carprice.app.project.template import SAMPLE
from carprice.base.errors import InputError
from carprice.base.params import Params, convert, parse_params
from carprice.model.saved import SavedModel, decode

MODEL, LOCK = "models/model.json", "dvc.lock"
RESULTS = [
    *(f"metrics/{name}.json" for name in ("data", "val", "test")),
    *(f"reports/{name}.json" for name in ("data_issues", "predictions", "worst_misses")),
    *(f"reports/{name}_histogram.json" for name in ("price", "log1p_price")),
]
REMEDY = "run `dvc repro`, or bring the last run back with `dvc checkout`"


@dataclass(frozen=True)
class Run:
    """`results` are by file name. `params` are the lock's own text, with no defaults filled in,
    because those may have changed since the run.
    """

    model: SavedModel
    results: dict[str, Any]
    params: dict[str, Any]
    params_are_edited: bool

    @property
    def is_synthetic(self) -> bool:
        """Whether the table is the synthetic sample."""
        return Path(self.params["data"]["path"]) == Path(SAMPLE)


def read_run(project: Path) -> Run:
    """The project's last run, or an InputError if it is not whole."""
    contents = {name: _read(project / name) for name in (MODEL, LOCK, *RESULTS)}
    model = decode(contents[MODEL], MODEL)
    results = {Path(name).stem: _parse(contents[name], name) for name in RESULTS}
    try:
        scored = results["test"]["details"][0]["model_sha256"]
    except (LookupError, TypeError):
        scored = None
    if scored != sha256(contents[MODEL]).hexdigest():
        raise InputError(f"metrics/test.json scores another model than {MODEL}; {REMEDY}")
    hashes, params = _read_lock(contents.pop(LOCK))
    for name, content in contents.items():
        if hashes.get(name) != md5(content, usedforsecurity=False).hexdigest():
            raise InputError(f"{name} is not from the run that {LOCK} records; {REMEDY}")
    try:
        current = parse_params(_read(project / "params.yaml"), "params.yaml")
        are_edited = current != convert(params, Params)
    except InputError:
        are_edited = True
    return Run(model, results, params, are_edited)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; in the project's folder, {REMEDY}") from None


def _parse(content: bytes, name: str) -> Any:
    try:
        return msgspec.json.decode(content)
    except (msgspec.DecodeError, UnicodeError):
        raise InputError(f"{name} is damaged; {REMEDY}") from None


def _read_lock(content: bytes) -> tuple[dict[str, str], dict[str, Any]]:
    """Each output's hash, and the params. A run that stopped halfway mixes two sets of both."""
    try:
        stages = yaml.load(content, yaml.BaseLoader)["stages"]
        hashes = {out["path"]: out["md5"] for s in stages.values() for out in s.get("outs", [])}
        sections: dict[str, Any] = {}
        for name, stage in stages.items():
            sections |= stage.get("params", {}).get("params.yaml", {})
            used = {dep["path"]: dep["md5"] for dep in stage.get("deps", [])}
            if any(used[path] != hashes[path] for path in used.keys() & hashes.keys()):
                raise InputError(f"the last run stopped before {name}; finish it with `dvc repro`")
    except (yaml.YAMLError, LookupError, TypeError, AttributeError):
        raise InputError(f"{LOCK} is damaged; delete it and run `dvc repro`") from None
    return hashes, sections

"""A run as dvc.lock records it: its params, whether it is stale, and its model and rows."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from carprice.app.runs.revision import Revision
from carprice.base.errors import InputError
from carprice.base.params import Params, convert
from carprice.data.store import load_table
from carprice.data.table import Table
from carprice.model import PriceModel

MODEL, SCORED_MODEL = "models/model.json", "data/interim/scored_model.json"
INTERIM, TEST_SCORES = "data/interim/", "metrics/test.json"
STAGE_COMMAND, SCORING = "python -m stages.", "evaluate_test"


class _File(msgspec.Struct):
    path: str
    md5: str = ""


class _Stage(msgspec.Struct):
    cmd: str | list[str]
    deps: list[_File] = []
    params: dict[str, dict[str, Any]] = {}
    outs: list[_File] = []

    @property
    def sections(self) -> dict[str, Any]:
        return self.params.get("params.yaml", {})


class Run:
    """`sections` are the params that it ran with, with no defaults filled in."""

    def __init__(self, revision: Revision) -> None:
        self.revision, self.name = revision, revision.name
        try:
            stages = msgspec.convert(self._yaml("dvc.lock")["stages"], dict[str, _Stage])
        except (msgspec.ValidationError, LookupError, TypeError):
            stages = {}
        self._stages = {n: s for n, s in stages.items() if str(s.cmd).startswith(STAGE_COMMAND)}
        self._outs = {out.path: out.md5 for stage in stages.values() for out in stage.outs}
        if MODEL not in self._outs:
            raise InputError(f"{self.name} has no dvc.lock with a model in it; {revision.remedy}")
        self._training = [stage for name, stage in self._stages.items() if name != SCORING]
        deps = {dep.path: dep.md5 for stage in self._training for dep in stage.deps}
        self.inputs = {path: md5 for path, md5 in deps.items() if path not in self._outs}
        # Where the stages disagree, those that trained the model come last, and so count.
        ran = {k: v for s in [*stages.values(), *self._training] for k, v in s.sections.items()}
        self.sections = {name: ran[name] for name in Params.__struct_fields__ if name in ran}
        try:
            self.params = convert(self.sections, Params)
        except InputError as error:
            raise InputError(f"dvc.lock of {self.name}: {error}") from None
        self.table_hash = deps.get(Path(self.params.data.path).as_posix(), "")

    def _yaml(self, name: str) -> Any:
        """As DVC reads it. None if it is absent or damaged."""
        with suppress(YAMLError):
            return YAML(typ="safe").load(self.revision.read(name) or b"")
        return None

    def stopped_before(self) -> str | None:
        """The first stage that has not run since its inputs were last written, if any."""
        for name, stage in self._stages.items():
            if any(self._outs.get(dep.path, dep.md5) != dep.md5 for dep in stage.deps):
                return name
        return None

    @cached_property
    def written(self) -> dict[str, Any]:
        """The sections of params.yaml, which may have been edited since."""
        found = self._yaml("params.yaml")
        return {key: found.get(key) for key in self.sections} if isinstance(found, dict) else {}

    def edits(self) -> Iterator[str]:
        """What has changed since the model was trained."""
        used = [(key, stage.sections.get(key)) for stage in self._training for key in self.sections]
        if any(section not in (None, self.written.get(key)) for key, section in used):
            yield "params.yaml"
        own = {path: md5 for path, md5 in self.inputs.items() if not path.startswith(INTERIM)}
        yield from self.revision.changed(own)

    def scores_are_stale(self) -> bool:
        """Whether metrics/test.json is about some other model, or other rows."""
        with suppress(msgspec.DecodeError, LookupError, TypeError):
            metrics = msgspec.json.decode(self.revision.read(TEST_SCORES) or b"")
            is_own = metrics["details"][0]["model_sha256"] == self.shipped.sha256
            return not is_own or self.stopped_before() is not None
        return True

    def fetch(self, name: str) -> Path:
        """A file with the bytes that the run wrote under this name."""
        if name not in self._outs:
            raise InputError(f"dvc.lock of {self.name} has no {name}; {self.revision.remedy}")
        return self.revision.fetch(name, self._outs[name])

    def parts(self) -> list[Table]:
        """Its training, validation and test rows."""
        return [load_table(self.fetch(f"{INTERIM}{n}.arrow")) for n in ("train", "val", "test")]

    @cached_property
    def shipped(self) -> PriceModel:
        """The model that users get."""
        return PriceModel(self.fetch(MODEL).read_bytes(), f"{MODEL} of {self.name}")

    @cached_property
    def scored(self) -> PriceModel:
        """The model that never saw the test rows. It is the shipped one but after a time split."""
        content = self.fetch(SCORED_MODEL).read_bytes() if SCORED_MODEL in self._outs else b""
        is_own = content.startswith(b"{")
        return PriceModel(content, f"{SCORED_MODEL} of {self.name}") if is_own else self.shipped

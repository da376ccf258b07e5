"""A run as dvc.lock records it: its params, whether it is stale, and its model and rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from carprice.app.comparing.revision import Revision
from carprice.base.columns import Array
from carprice.base.errors import InputError
from carprice.base.params import Params, convert
from carprice.base.progress import progress
from carprice.cells.text import clean_name
from carprice.data.joining.join import read_table
from carprice.data.store import load_table
from carprice.data.table import Table, concat
from carprice.evaluation.comparison.fair_rows import Side, is_reworded
from carprice.files.raw import RawTable
from carprice.model import PriceModel
from carprice.model.comparables import Comparables
from carprice.model.migration import COMPARABLES_1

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
        training = [stage for name, stage in self._stages.items() if name != SCORING]
        deps = {dep.path: dep.md5 for stage in training for dep in stage.deps}
        self.inputs = {path: md5 for path, md5 in deps.items() if path not in self._outs}
        self.sections = {k: v for s in [*stages.values(), *training] for k, v in s.sections.items()}
        self.sections = {
            k: self.sections[k] for k in Params.__struct_fields__ if k in self.sections
        }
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
        training = (stage for name, stage in self._stages.items() if name != SCORING)
        used = [(key, stage.sections.get(key)) for stage in training for key in self.sections]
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

    def side(self) -> Side:
        """The scored model and its rows."""
        progress(f"Loading the run of {self.name}")
        model, split = self.scored, self.params.split
        if model.saved.format == 1:
            fitted, held_out = self._rows_of_format_1()
        else:
            parts = (
                load_table(self.fetch(f"{INTERIM}{n}.arrow")) for n in ("train", "val", "test")
            )
            *learned, held_out = parts
            fitted = concat(learned)
        group_by = [n for n in map(clean_name, split.by) if n in fitted.columns]
        group_by = group_by if split.method == "group" else []
        return Side(model, fitted, held_out, self.params.data.filters, group_by, self._reread)

    def fetch(self, name: str) -> Path:
        """A file with the bytes that the run wrote under this name."""
        if name not in self._outs:
            raise InputError(f"dvc.lock of {self.name} has no {name}; {self.revision.remedy}")
        return self.revision.fetch(name, self._outs[name])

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

    @cached_property
    def _raw(self) -> RawTable:
        return read_table(
            self.revision.fetch(self.params.data.path, self.table_hash), self.params.data
        )

    def _read_by(self, model: PriceModel) -> Table:
        """Its whole table. Other columns are dropped, lest they pass for misspelt ones."""
        raw, known = self._raw, {*model.schema.kinds, model.schema.target.name}
        kept = [place for place, name in enumerate(model.parser.names(raw)) if name in known]
        headers, columns = [raw.headers[p] for p in kept], [raw.columns[p] for p in kept]
        own = replace(raw, headers=headers, columns=columns, spellings={})
        return model.parser.parse(own).table

    def _reread(self, model: PriceModel, row_numbers: Array) -> Table:
        table = self._read_by(model)
        order = np.argsort(table.row_numbers)
        rows = table.take(order[table.row_numbers[order[:-1]].searchsorted(row_numbers)])
        if not np.array_equal(rows.row_numbers, row_numbers):
            raise InputError(
                f"the table of {self.name} is not as it was read; {self.revision.remedy}"
            )
        return rows

    def _rows_of_format_1(self) -> tuple[Table, Table]:
        """Its comparables are the rows that it was fitted on, and the rest are in its table."""
        comparables = Comparables.beside(self.fetch(f"models/{COMPARABLES_1}"), self.shipped)
        assert comparables
        fitted, table = comparables.rows, self._read_by(self.shipped)
        names = list(fitted.columns)
        table = Table(
            {name: table.columns[name] for name in names}, table.row_numbers, table.prices
        )
        return fitted, table.take((table.prices > 0) & ~is_reworded(table, fitted, names))

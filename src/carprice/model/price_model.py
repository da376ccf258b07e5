"""The one way from raw values to a price: cells, typed rows, prices and notes."""

import math
from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np

from carprice.base.columns import Array, object_array
from carprice.base.errors import InputError
from carprice.base.writes import write_bytes
from carprice.data.parse import Parser, Record
from carprice.data.table import Table
from carprice.features.design import Design
from carprice.files.frames import frame_like, from_frame
from carprice.files.raw import RawTable
from carprice.model.field_notes import SEPARATOR
from carprice.model.notes import Notes
from carprice.model.predictor import Predictor
from carprice.model.results import Adjustment, Explanation, Quote
from carprice.model.saved import damaged, decode

if TYPE_CHECKING:
    from narwhals.typing import IntoDataFrame

Frame = TypeVar("Frame", bound="IntoDataFrame")


class PriceModel:
    """Prices a dict, or a pandas or polars frame, in any spelling. Threads may share it."""

    def __init__(self, content: bytes, source: str = "the model") -> None:
        self.content, self.saved = content, decode(content, source)
        self.schema, self.parser = self.saved.schema, Parser(self.saved.schema)
        try:
            self.predictor = Predictor(self.saved)
            self.fields, self._notes = self.predictor.whole.fields, Notes(self.predictor)
        except (ValueError, LookupError) as error:
            raise damaged(source, str(error)) from None

    @classmethod
    def load(cls, path: str | Path = "models/model.json") -> "PriceModel":
        """A model.json of any released format."""
        try:
            return cls(Path(path).read_bytes(), str(path))
        except OSError as error:
            raise InputError(
                f"{path}: {error.strerror}; train a model with `dvc repro`, "
                "or bring one back with `dvc checkout` or `dvc pull`"
            ) from None

    def save(self, path: str | Path) -> None:
        """Write the very bytes that the model was made from."""
        write_bytes(path, self.content)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return type(self), (self.content,)

    @cached_property
    def sha256(self) -> str:
        """The file's hash, by which metrics and comparables name their model."""
        return sha256(self.content).hexdigest()

    def read(self, cars: "Record | IntoDataFrame | Table") -> Table:
        """Typed rows. An unreadable cell raises CarError in a dict, and warns in a frame."""
        if isinstance(cars, (dict, Mapping)):
            return self.parser.parse_records([cars])
        return cars if isinstance(cars, Table) else self.parser.parse(from_frame(cars)).warned()

    @overload
    def predict(self, cars: Record) -> float: ...
    @overload
    def predict(self, cars: "IntoDataFrame") -> Array: ...
    def predict(self, cars: Any) -> float | Array:
        """A typical price (a median, not a mean) for a dict, or (rows,) of them for a frame."""
        prices = self.saved.spec.to_price(self.predictor.logs(self.read(cars)))
        return float(prices[0]) if isinstance(cars, (dict, Mapping)) else prices

    @overload
    def quote(self, cars: Record) -> Quote: ...
    @overload
    def quote(self, cars: Frame) -> Frame: ...
    def quote(self, cars: Any) -> Any:
        """The price with its range and notes. A frame with asking prices also gets verdicts."""
        if isinstance(cars, Mapping):
            return self.quote_rows(self.read(cars))[0]
        return frame_like(cars, self.quote_raw(from_frame(cars)))

    def quote_rows(self, table: Table) -> list[Quote]:
        """One quote for each typed row."""
        prices = np.column_stack(self.predictor.prices(table)).tolist()
        return [
            Quote(price, low, high, notes) if self.saved.ranges else Quote(price, None, None, notes)
            for (price, low, high), notes in zip(prices, self._notes.of(table), strict=True)
        ]

    def quote_raw(self, raw: RawTable) -> dict[str, Array]:
        """The columns to add to a table. A bad cell is a noted gap; a torn row has no price."""
        table, unreadable = self.parser.parse(raw, with_asking=True)
        prices, notes = self.predictor.prices(table), self._notes.of(table)
        for cell in reversed(unreadable):
            notes[cell.row].insert(0, cell.message)
        for row, reason in raw.faults.items():
            notes[row] = [reason]
            for column in prices:
                column[row] = np.nan
        added = prices._asdict() | {"notes": object_array(list(map(SEPARATOR.join, notes)))}
        has_asking = self.schema.target.name in self.parser.names(raw)
        return added | (prices.verdicts(table.prices) if has_asking else {})

    def explain(self, car: Record | Table) -> Explanation:
        """Why this price: a typical one, and what each column does to it, largest first."""
        table = self.read(car)
        typical, effects = self.predictor.attribute(table)
        typical = np.asarray(typical)
        shown = self.show(table)
        steps = [(name, shown[name], effect.item()) for name, effect in effects.items()]
        log = typical.item() + sum(effect for _, _, effect in steps)
        if excess := float(np.clip(log, *self.saved.log_limits)) - log:
            steps.append(("price limit", "reached", excess))
        steps.sort(key=lambda step: -abs(step[2]))
        (quote,), ranges = self.quote_rows(table), self.saved.ranges
        return Explanation(
            *(quote.predicted_price, quote.price_low, quote.price_high, quote.notes),
            range_level=ranges.level if ranges else None,
            typical_price=self.saved.spec.to_price(typical).item(),
            typical_log=typical.item(),
            adjustments=[Adjustment(*s, 100 * math.expm1(min(s[2], 100))) for s in steps],
            assumed=self._assumed(table),
        )

    def _assumed(self, car: Table) -> dict[str, str]:
        car, unknown = self.predictor.blanks(car)
        likely = {} if unknown is None else self.predictor.adviser.likely_values(car, unknown)
        fields = {field.name: field for field in self.fields}
        return {n: fields[n].show_roughly(likely[n]) for n in self.saved.ranked() if n in likely}

    def show(self, table: Table, row: int = 0) -> dict[str, str]:
        """One typed row's fields, as people write them."""
        record = table.record(row)
        return {field.name: field.show(record[field.name]) for field in self.fields}

    def prepare_x(self, frame: "IntoDataFrame") -> Any:
        """The matrix that `w` multiplies, (rows, weights). It is sparse if there are crosses."""
        x = Design(self.saved.spec, self.read(frame)).matrix()[:, 1:]
        return x if self.saved.spec.crosses else x.toarray()

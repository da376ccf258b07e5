"""The one way from raw values to a price: cells, typed rows, prices and notes."""

import math
from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

import msgspec
import numpy as np

from carprice.base.columns import Array, object_array
from carprice.base.errors import InputError
from carprice.base.writes import write_bytes
from carprice.data.display import Display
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

    def __init__(self, content: bytes, source: str = "the model", as_of: object = None) -> None:
        self.content, self.saved, self._as_of = content, decode(content, source), as_of
        self.schema, market = self.saved.schema, self.saved.market
        if as_of is not None and not market:
            raise InputError(f"{source} has no market level, so no date applies; set data.date")
        self.parser = Parser(self.schema, as_of)
        self.display = Display(self.schema)
        self._date = self.schema.find(market.column, "the market") if market else None
        try:
            self.predictor = Predictor(self.saved)
            used = {self.schema.date, *self.predictor.names}
            self.fields = [field for field in self.schema.fields if field.name in used]
            self._notes = Notes(self.predictor)
        except (ValueError, LookupError) as error:
            raise damaged(source, str(error)) from None

    @classmethod
    def load(cls, path: str | Path = "models/model.json", as_of: object = None) -> "PriceModel":
        """A model.json of any released format. With `as_of`, every row is priced at that date."""
        try:
            return cls(Path(path).read_bytes(), str(path), as_of)
        except OSError as error:
            raise InputError(
                f"{path}: {error.strerror}; train a model with `dvc repro`, "
                "or bring one back with `dvc checkout` or `dvc pull`"
            ) from None

    def save(self, path: str | Path) -> None:
        """Write the very bytes that the model was made from."""
        write_bytes(path, self.content)

    def __reduce__(self) -> tuple[type, tuple[bytes, str, object]]:
        return type(self), (self.content, "the model", self._as_of)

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
        if not self.saved.ranges:
            prices = [(price, None, None) for price, _, _ in prices]
        rows = zip(prices, self._notes.of(table), self.dates(table).tolist(), strict=True)
        return [Quote(price, low, high, notes, day) for (price, low, high), notes, day in rows]

    def dates(self, table: Table) -> Array:
        """The date that each row is priced for, as text, or None without a market level."""
        if not (self.saved.market and self._date):
            return np.empty(len(table), object)
        days = self.saved.market.days(table)
        return object_array(list(map(self._date.show, days.values.tolist()))).take(days.codes)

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
        if self.saved.market:
            added["as_of"] = self.dates(table)
        has_asking = self.schema.target.name in self.parser.names(raw)
        return added | (prices.verdicts(table.prices) if has_asking else {})

    def explain(self, car: Record | Table) -> Explanation:
        """Why this price: a typical one, and what each column does to it, largest first."""
        table = self.read(car)
        typical, effects = self.predictor.attribute(table)
        typical = np.asarray(typical)
        shown = self.show(table)
        log = typical.item() + sum(effect.item() for effect in effects.values())
        of_date = effects.pop(self.schema.date, np.zeros(1))  # how its segment has moved
        steps = [(name, shown[name], effect.item()) for name, effect in effects.items()]
        if excess := float(np.clip(log, *self.saved.log_limits)) - log:
            steps.append(("price limit", "reached", excess))
        (quote,), ranges = self.quote_rows(table), self.saved.ranges
        if market := self.saved.market:
            level, _ = market.at(table)
            steps.append(("market level", str(quote.as_of), (level + of_date).item()))
        steps.sort(key=lambda step: -abs(step[2]))
        return Explanation(
            *msgspec.structs.astuple(quote),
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

"""The one way from raw values to a price: cells, typed rows, prices and notes."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

import msgspec
import numpy as np

from carprice.base.columns import Array, object_array
from carprice.base.errors import CarError, InputError, suggest
from carprice.base.writes import write_bytes
from carprice.cells.text import clean_name, name_key, shorten
from carprice.data.display import Display, Naming
from carprice.data.parse import Parsed, Parser, Record
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.features.design import Design
from carprice.files.frames import frame_like, from_frame
from carprice.files.raw import RawTable
from carprice.model.field_notes import SEPARATOR
from carprice.model.notes import Notes
from carprice.model.predictor import Predictor
from carprice.model.reasons import LIMIT, MARKET, reasons
from carprice.model.results import Adjustment, Explanation, Point, Prices, Quote
from carprice.model.saved import damaged, decode
from carprice.model.what_if import MAX_POINTS, usual_values, varied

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
            self._notes = Notes(self.predictor, Naming(self.schema))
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
            return self.parser.parse_records([cars]).table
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
        """The price with its range and notes. An asking price also gets a verdict."""
        if isinstance(cars, Mapping):
            return self.quote_rows(self.parser.parse_records([cars]))[0]
        return frame_like(cars, self.quote_raw(from_frame(cars)))

    def quote_rows(self, parsed: Parsed) -> list[Quote]:
        """One quote for each typed row."""
        table, ranges = parsed.table, self.saved.ranges
        prices = self.predictor.prices(table)
        columns = [column.tolist() for column in prices[: 3 if ranges else 1]]
        columns += [[None] * len(table)] * (3 - len(columns))
        columns += [self._notes_of(parsed), self.dates(table).tolist()]
        if (table.prices > 0).any():
            verdicts, gaps = (column.tolist() for column in prices.verdicts(table.prices).values())
            columns += [[v or None for v in verdicts], [g if g == g else None for g in gaps]]
        return list(map(Quote, *columns))

    def _notes_of(self, parsed: Parsed) -> list[list[str]]:
        notes = self._notes.of(parsed.table)
        for cell in reversed(parsed.unreadable):
            notes[cell.row].insert(0, cell.message)
        return notes

    def dates(self, table: Table) -> Array:
        """The date that each row is priced for, as text, or None without a market level."""
        if not (self.saved.market and self._date):
            return np.empty(len(table), object)
        days = self.saved.market.days(table)
        return object_array(list(map(self._date.show, days.values.tolist()))).take(days.codes)

    def quote_raw(self, raw: RawTable) -> dict[str, Array]:
        """The columns to add to a table. A bad cell is a noted gap; a torn row has no price."""
        table, _ = parsed = self.parser.parse(raw, with_asking=True)
        prices, notes = self.predictor.prices(table), self._notes_of(parsed)
        for row, reason in raw.faults.items():
            notes[row] = [reason]
            for column in prices:
                column[row] = np.nan
        added = prices._asdict() | {"notes": object_array(list(map(SEPARATOR.join, notes)))}
        if self.saved.market:
            added["as_of"] = self.dates(table)
        has_asking = self.schema.target.name in self.parser.names(raw)
        return added | (prices.verdicts(table.prices) if has_asking else {})

    def explain(self, car: Record | Parsed) -> Explanation:
        """Why this price: a typical one, and what each column does to it, largest first."""
        parsed = car if isinstance(car, Parsed) else self.parser.parse_records([car])
        (quote,), ranges = self.quote_rows(parsed), self.saved.ranges
        typical, steps = reasons(self.predictor, parsed.table)
        shown = self.show(parsed.table) | {MARKET: str(quote.as_of), LIMIT: "reached"}
        path = self.saved.spec.to_price(np.cumsum([typical, *steps.values()])).tolist()
        adjustments = [
            Adjustment(name, shown[name], step, 100 * math.expm1(min(step, 100)), after - before)
            for (name, step), (before, after) in zip(steps.items(), pairwise(path), strict=True)
        ]
        likely = self.predictor.likely_values(parsed.table)
        return Explanation(
            *msgspec.structs.astuple(quote),
            range_level=ranges.level if ranges else None,
            typical_price=path[0],
            typical_log=typical,
            adjustments=adjustments,
            assumed={n: self.schema.find(n, "").show_roughly(v) for n, v in likely.items()},
        )

    def curve(self, car: Record, column: str, values: Iterable[Any] | None = None) -> Any:
        """The car's price with each of the values in `column`, by default its usual ones.

        A pandas frame of `column`, `predicted_price`, `price_low` and `price_high`.
        """
        import pandas as pd

        given = None if values is None else list(values)
        points = self.curve_points(self.read(car), column, given)
        frame = pd.DataFrame(
            map(msgspec.structs.astuple, points), columns=[column, *Prices._fields]
        )
        frame = frame.astype(dict.fromkeys(Prices._fields, float))
        return frame if given is None else frame.assign(**{column: given})

    def curve_points(self, car: Table, column: str, cells: list[Any] | None = None) -> list[Point]:
        """As `curve`, for one typed row. Values come back typed, and dates as text."""
        field = self.field(column)
        if cells is None:
            values = usual_values(self.saved, car, field)
        elif len(cells) > MAX_POINTS:
            raise InputError(f"a curve has at most {MAX_POINTS:,} values; give fewer")
        else:  # each alone, as it would be read in a car of its own
            values = [self.read({field.name: cell}).record()[field.name] for cell in cells]
        prices = np.column_stack(self.predictor.prices(varied(car, field, values))).tolist()
        named = map(field.show, values) if field.kind == "date" else values
        return [
            Point(value, price, low, high) if self.saved.ranges else Point(value, price, None, None)
            for value, (price, low, high) in zip(named, prices, strict=True)
        ]

    def field(self, label: str) -> Field:
        """The input with this name, in any spelling."""
        for field in self.fields:
            if name_key(field.name) == name_key(label):
                return field
        remedy = suggest(shorten(clean_name(label)), (field.name for field in self.fields))
        raise CarError(f"the model has no field '{shorten(label)}'; {remedy}")

    def show(self, table: Table, row: int = 0) -> dict[str, str]:
        """One typed row's fields, as people write them."""
        record = table.record(row)
        return {field.name: field.show(record[field.name]) for field in self.fields}

    def prepare_x(self, frame: "IntoDataFrame") -> Any:
        """The matrix that `w` multiplies, (rows, weights). It is sparse if there are crosses."""
        x = Design(self.saved.spec, self.read(frame)).matrix()[:, 1:]
        return x if self.saved.spec.crosses else x.toarray()

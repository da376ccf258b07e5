"""The one way from raw values to a price: cells, typed rows, prices and notes."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

import msgspec

from carprice.base.columns import Array
from carprice.base.errors import InputError
from carprice.base.writes import write_bytes
from carprice.data.display import Display, Naming
from carprice.data.parse import Parsed, Parser, Record
from carprice.data.schema import Field
from carprice.data.table import Table
from carprice.features.design import Design
from carprice.files.frames import frame_like, from_frame
from carprice.files.raw import RawTable
from carprice.model.notes import Notes
from carprice.model.predictor import Predictor
from carprice.model.results import Explanation, Point, Prices, Quote
from carprice.model.saved import damaged, decode
from carprice.model.valuation import Valuation
from carprice.model.what_if import MAX_POINTS, usual_values, varied

if TYPE_CHECKING:
    from narwhals.typing import IntoDataFrame

Frame = TypeVar("Frame", bound="IntoDataFrame")


class PriceModel:
    """Prices a dict, or a pandas or polars frame, in any spelling. Threads may share it."""

    def __init__(self, content: bytes, source: str = "the model", as_of: object = None) -> None:
        self.content, self.saved, self._as_of = content, decode(content, source), as_of
        self.schema = self.saved.schema
        if as_of is not None and not self.saved.market:
            raise InputError(f"{source} has no market level, so no date applies; set data.date")
        self.parser = Parser(self.schema, as_of)
        self.display = Display(self.schema)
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
        return self.value(parsed).quotes()

    def quote_raw(self, raw: RawTable) -> dict[str, Array]:
        """The columns to add to a table. A bad cell is a noted gap; a torn row has no price."""
        has_asking = self.schema.target.name in self.parser.names(raw)
        return self.value(self.parser.parse(raw, with_asking=True)).columns(raw.faults, has_asking)

    def explain(self, car: Record | Parsed) -> Explanation:
        """Why this price: a typical one, and what each column does to it, largest first."""
        parsed = car if isinstance(car, Parsed) else self.parser.parse_records([car])
        return self.value(parsed).explanation

    def value(self, parsed: Parsed) -> Valuation:
        """Price typed rows, for a caller who wants several parts of the answer."""
        return Valuation(self.predictor, self._notes, parsed)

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
        prices = self.predictor.prices(varied(car, field, values))
        named = map(field.show, values) if field.kind == "date" else values
        return list(map(Point, named, *prices.listed(bool(self.saved.ranges))))

    def field(self, label: str) -> Field:
        """As `Schema.find`, among the inputs that the model uses."""
        return self.schema.find(label, among=self.fields)

    def show(self, table: Table, row: int = 0) -> dict[str, str]:
        """One typed row's fields, as people write them."""
        record = table.record(row)
        return {field.name: field.show(record[field.name]) for field in self.fields}

    def prepare_x(self, frame: "IntoDataFrame") -> Any:
        """The matrix that `w` multiplies, (rows, weights). It is sparse if there are crosses."""
        x = Design(self.saved.spec, self.read(frame)).matrix()[:, 1:]
        return x if self.saved.spec.crosses else x.toarray()

"""The one way from raw values to a price."""

import math
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from carprice.base.columns import Array, Column, encode, is_gap
from carprice.base.errors import InputError
from carprice.base.writes import write_bytes
from carprice.data.parse import Parsed, RecordParser, parse_table
from carprice.data.table import Table
from carprice.features.design import Design
from carprice.files.raw import RawTable
from carprice.model.notes import SEPARATOR, FieldNotes, show
from carprice.model.predictor import Predictor
from carprice.model.results import Adjustment, Explanation, Quote, Quotes
from carprice.model.saved import damaged, decode
from carprice.model.states import State

if TYPE_CHECKING:
    from pandas import DataFrame

Record = Mapping[Any, Any]
NO_RANGE = "no range: the model had too few validation rows to calibrate one"


class PriceModel:
    """Prices a dict or a DataFrame, in raw or cleaned spelling. Safe to share between threads."""

    def __init__(self, content: bytes, source: str = "the model") -> None:
        self.content, self.saved = content, decode(content, source)
        self.schema = self.saved.schema
        try:
            self.predictor = Predictor(self.saved)
            self.fields = self.predictor.fields
            self._notes = [FieldNotes(field, self.saved) for field in self.fields]
        except (ValueError, KeyError, IndexError) as error:
            raise damaged(source, str(error)) from None
        self._parser = RecordParser(self.schema)
        self._names = [field.name for field in self.schema.fields]

    @classmethod
    def load(cls, path: str | Path = "models/model.json") -> "PriceModel":
        try:
            return cls(Path(path).read_bytes(), str(path))
        except OSError as error:
            raise InputError(
                f"{path}: {error.strerror}; train a model with `dvc repro`, "
                "or bring one back with `dvc checkout` or `dvc pull`"
            ) from None

    def save(self, path: str | Path) -> None:
        write_bytes(path, self.content)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return type(self), (self.content,)

    @cached_property
    def sha256(self) -> str:
        return sha256(self.content).hexdigest()

    @overload
    def predict(self, cars: Record) -> float: ...
    @overload
    def predict(self, cars: "DataFrame") -> Array: ...
    def predict(self, cars: Any) -> float | Array:
        """A typical price (a median, not a mean) for a dict, or an array of them for a frame."""
        if isinstance(cars, dict | Mapping):
            logs = self.predictor.logs(self.predictor.scorer.state(self.parse(cars)))
            return float(self.saved.spec.to_price(logs)[0])
        return self.saved.spec.to_price(self.predictor.table_logs(self.read_frame(cars)))

    @overload
    def quote(self, cars: Record) -> Quote: ...
    @overload
    def quote(self, cars: "DataFrame") -> "DataFrame": ...
    def quote(self, cars: Any) -> "Quote | DataFrame":
        """The price with its range and notes. A frame with asking prices also gets verdicts."""
        if isinstance(cars, Mapping):
            record = self.parse(cars)
            return self._quote_record(record, self.predictor.scorer.state(record))
        from pandas import DataFrame

        return DataFrame(self.quote_raw(_from_frame(cars)), index=cars.index)

    def quote_many(self, cars: Sequence[Record]) -> list[Quote]:
        """What `quote` gives for each dict, sooner when there are many."""
        records, columns = [self.parse(car) for car in cars], {}
        for field in self.schema.fields:
            cells = encode([record[field.name] for record in records])
            values = cells.values.astype(float if field.is_numeric else object)
            columns[field.name] = Column(values, cells.codes)
        table = Table(columns, np.arange(len(records)), np.full(len(records), np.nan))
        prices = self.price_table(table).T.tolist()
        return [self._noted(*row) for row in zip(records, prices, strict=True)]

    def explain(self, car: Record) -> Explanation:
        """Why this price: a typical one, and what each column does to it, largest first."""
        record = self.parse(car)
        state = self.predictor.scorer.state(record)
        typical, effects = self.predictor.effects(state)
        steps = [
            (field.name, show(record[field.name], field), effect)
            for field, effect in zip(self.fields, effects[:, 0].tolist(), strict=True)
        ]
        if (log := self.predictor.logs(state)[0]) in self.saved.log_limits:
            steps.append(("price limit", "reached", float(log - typical[0] - effects.sum())))
        steps.sort(key=lambda step: -abs(step[2]))
        quote, ranges = self._quote_record(record, state), self.saved.ranges
        return Explanation(
            *(quote.predicted_price, quote.price_low, quote.price_high, quote.notes),
            range_level=ranges.level if ranges else None,
            typical_price=float(self.saved.spec.to_price(typical)[0]),
            typical_log=float(typical[0]),
            adjustments=[Adjustment(*s, 100 * math.expm1(min(s[2], 100))) for s in steps],
        )

    def prepare_x(self, frame: "DataFrame") -> Any:
        """The matrix that `w` multiplies: an array, or a sparse one when the model has crosses."""
        x = Design(self.predictor.layout, self.read_frame(frame)).matrix()[:, 1:]
        return x if self.saved.spec.crosses else x.toarray()

    def parse(self, car: Record) -> dict[str, float | str]:
        """A record's typed values by field, with NaN or "" for a gap."""
        return dict(zip(self._names, self._parser.parse(car), strict=False))

    def quote_raw(self, raw: RawTable) -> dict[str, Array]:
        """The columns to add to a table. A bad cell is a noted gap; a torn row has no price."""
        parsed = parse_table(raw, self.schema)
        prices = self.price_table(parsed.table)
        quotes = Quotes(prices[0], prices[1], prices[2], self._table_notes(parsed))
        for position, reason in raw.faults.items():
            prices[:, position] = np.nan
            quotes.notes[position] = reason
        has_asking = self.schema.target.name in raw.positions
        return quotes._asdict() | (quotes.verdicts(parsed.table.prices) if has_asking else {})

    def price_table(self, table: Table) -> Array:
        """The price, its low and its high for typed rows, (3, rows)."""
        gaps = np.zeros(len(table))
        for name, variance in self._gap_variances.items():
            column = table.columns[name]
            gaps += (is_gap(column.values) * variance).take(column.codes)
        prices = np.empty((3, len(table)))
        for rows, state in self.predictor.states(table):
            prices[:, rows] = self._prices(state, gaps[rows])
        return prices

    @property
    def _gap_variances(self) -> dict[str, float]:
        return self.saved.ranges.gap_variances if self.saved.ranges else {}

    def _prices(self, state: State, gaps: Array | float) -> Array:
        logs, half = self.predictor.logs(state), np.array(np.nan)
        if ranges := self.saved.ranges:
            half = ranges.multiple * np.sqrt(self.predictor.variance(state) + gaps)
        prices: Array = np.maximum(
            self.saved.spec.to_price(np.array([logs, logs - half, logs + half])), 0
        )
        return prices

    def _quote_record(self, record: dict[str, float | str], state: State) -> Quote:
        gaps = 0.0
        for name, variance in self._gap_variances.items():
            gaps += variance * (record[name] != record[name] or record[name] == "")
        return self._noted(record, self._prices(state, gaps)[:, 0].tolist())

    def _noted(self, record: dict[str, float | str], prices: list[float]) -> Quote:
        price, low, high = prices
        notes = [note for field in self._notes if (note := field.of(record[field.field.name]))]
        if self.saved.ranges is None:
            return Quote(price, None, None, [*notes, NO_RANGE])
        return Quote(price, low, high, notes)

    def _table_notes(self, parsed: Parsed) -> Array:
        notes = np.full(len(parsed.table), "", object)
        for position, problems in parsed.problems.items():
            notes[position] = SEPARATOR + SEPARATOR.join(problems)
        for field in self._notes:
            column = parsed.table.columns[field.field.name]
            by_value = field.of_values(column.values)
            rows = np.flatnonzero((by_value != "").take(column.codes))
            notes[rows] += (SEPARATOR + by_value).take(column.codes[rows])
        if self.saved.ranges is None:
            notes += SEPARATOR + NO_RANGE
        return np.array([note[len(SEPARATOR) :] for note in notes.tolist()], object)

    def read_frame(self, frame: "DataFrame") -> Table:
        """Typed rows. With no notes to put them in, unreadable cells raise a warning."""
        parsed = parse_table(_from_frame(frame), self.schema)
        if parsed.problems:
            first = min(parsed.problems)
            warnings.warn(
                f"{len(parsed.problems)} rows have unreadable cells, which count as missing; "
                f"quote() lists them. Row {first + 1}: {parsed.problems[first][0]}",
                stacklevel=3,
            )
        return parsed.table


def _from_frame(frame: "DataFrame") -> RawTable:
    if not hasattr(frame, "columns"):
        raise InputError(f"give a dict for one row or a DataFrame, not a {type(frame).__name__}")
    from carprice.files.frames import from_frame

    return from_frame(frame)

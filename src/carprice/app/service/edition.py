"""One loaded model, and the answers that it gives."""

import logging
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from carprice.app.service.bodies import MAX_CARS, Refusal, parse_car
from carprice.app.service.form import Form
from carprice.base.errors import InputError
from carprice.data.table import Column, Table, encode
from carprice.model import PriceModel
from carprice.model.comparables import Comparable, Comparables
from carprice.model.notes import FieldNotes
from carprice.model.price_model import NO_RANGE
from carprice.model.results import Explanation, Quote

VECTORISED_FROM = 20
WITHHELD = "Comparables are withheld beyond loopback; start with --share-comparables to show them."
ABSENT = "This model has no readable comparables file beside it."

log = logging.getLogger("carprice")


class Evidence(Explanation, frozen=True):
    """When `comparables` is null, `comparables_note` says why."""

    comparables: list[Comparable] | None
    comparables_note: str | None


class Edition:
    """One model with all that is derived from it. A request uses one edition throughout."""

    def __init__(self, path: Path) -> None:
        self.model = model = PriceModel.load(path)
        try:
            self.comparables = Comparables.beside(path, model)
        except (InputError, OSError) as error:
            log.warning("Serving without comparables: %s", error)
            self.comparables = None
        self.public_form = Form(model, None)
        self.private_form = Form(model, self.comparables.rows if self.comparables else None)
        self._notes = [FieldNotes(field, model.saved) for field in model.fields]
        model.explain({})  # loads the trees now, so that no request waits for them or fails on them

    def predict(self, given: Any) -> Quote | list[Quote]:
        if not isinstance(given, list):
            parse_car(self.model, given)
            quote: Quote = self.model.quote(given)
            return quote
        if len(given) > MAX_CARS:
            raise Refusal(413, f"the list has over {MAX_CARS:,} entries; send it in parts")
        records = [parse_car(self.model, car, index) for index, car in enumerate(given)]
        if len(given) < VECTORISED_FROM:
            return [self.model.quote(car) for car in given]
        return self._quote_together(records)

    def explain(self, car: Any, with_records: bool) -> Evidence:
        parse_car(self.model, car)
        reasons = msgspec.structs.asdict(self.model.explain(car))
        found = self.comparables.nearest(car) if with_records and self.comparables else None
        note = None if found else ABSENT if with_records else WITHHELD
        return Evidence(**reasons, comparables=found, comparables_note=note)

    def form(self, with_records: bool) -> Form:
        return self.private_form if with_records else self.public_form

    def _quote_together(self, records: list[dict[str, float | str]]) -> list[Quote]:
        columns = {}
        for field in self.model.schema.fields:
            cells = encode([record[field.name] for record in records])
            values = cells.values.astype(float if field.is_numeric else object)
            columns[field.name] = Column(values, cells.codes)
        table = Table(columns, np.arange(len(records)), np.full(len(records), np.nan))
        by_field = [
            notes.of_values(column.values)[column.codes].tolist()
            for notes in self._notes
            for column in [columns[notes.field.name]]
        ]
        has_range = self.model.saved.ranges is not None
        return [
            Quote(price, low, high, [*filter(None, notes)])
            if has_range
            else Quote(price, None, None, [*filter(None, notes), NO_RANGE])
            for price, low, high, *notes in zip(
                *self.model.price_table(table).tolist(), *by_field, strict=True
            )
        ]

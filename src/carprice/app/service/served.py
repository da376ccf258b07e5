"""One loaded model, and the answers that it gives."""

import logging
from pathlib import Path
from typing import Any

import msgspec

from carprice.app.quote.answer import Appraiser
from carprice.app.service.bodies import Refusal, parse_cars, parse_curve
from carprice.app.service.form import Form
from carprice.base.errors import InputError
from carprice.cells.text import printable
from carprice.model import PriceModel
from carprice.model.comparables import Comparable, Comparables
from carprice.model.results import Explanation, Point, Quote

WITHHELD = (
    "Comparables need the token in the address that `carprice serve` printed, "
    "unless it is started with --share-comparables."
)
ABSENT = "This model has no readable comparables file beside it."

log = logging.getLogger("carprice")


class ExplanationReply(Explanation, frozen=True, kw_only=True):
    """When `comparables` is null, `comparables_note` says why."""

    comparables: list[Comparable] | None
    comparables_note: str | None


class CurveReply(msgspec.Struct):
    """One car's price at each value of `column`."""

    column: str
    points: list[Point]


class ServedModel:
    """One model with all that is derived from it. A request uses the same one throughout."""

    def __init__(self, path: Path) -> None:
        self.model = model = PriceModel.load(path)
        try:
            self.comparables = Comparables.beside(path, model)
        except (InputError, OSError) as error:
            log.warning("Serving without comparables: %s", printable(str(error)))
            self.comparables = None
        self.appraiser = Appraiser(model, self.comparables)
        self.form = Form(self.appraiser)
        model.explain({})  # loads the trees now, so that no request waits for them or fails on them

    def predict(self, given: Any) -> Quote | list[Quote]:
        """The reply to one car, or to a list."""
        quotes = self.model.quote_rows(parse_cars(self.model, given, may_be_list=True))
        return quotes if isinstance(given, list) else quotes[0]

    def explain(self, given: Any, with_records: bool) -> ExplanationReply:
        """The reply to one car."""
        car = parse_cars(self.model, given)
        reasons = msgspec.structs.asdict(self.model.explain(car))
        found = self.comparables.nearest(car.table) if with_records and self.comparables else None
        note = None if found else ABSENT if with_records else WITHHELD
        return ExplanationReply(**reasons, comparables=found, comparables_note=note)

    def curve(self, given: Any) -> CurveReply:
        """The reply to a car, a column and perhaps its values."""
        asked = parse_curve(given)
        car = parse_cars(self.model, asked.car).table
        try:
            points = self.model.curve_points(car, asked.column, asked.values)
        except InputError as error:
            raise Refusal(422, str(error), field=asked.column) from None
        return CurveReply(self.model.field(asked.column).name, points)

    def suggest(self, field: str, given: Any, with_records: bool) -> list[str]:
        """Values for one field of the car so far."""
        return self.form.suggest(field, parse_cars(self.model, given).table.record(), with_records)

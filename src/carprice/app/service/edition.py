"""One loaded model, and the answers that it gives."""

import logging
from pathlib import Path
from typing import Any

import msgspec

from carprice.app.service.bodies import MAX_CARS, Refusal, parse_car
from carprice.app.service.form import Form
from carprice.base.errors import InputError
from carprice.model import PriceModel
from carprice.model.comparables import Comparable, Comparables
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
        model.explain({})  # loads the trees now, so that no request waits for them or fails on them

    def predict(self, given: Any) -> Quote | list[Quote]:
        if not isinstance(given, list):
            parse_car(self.model, given)
            quote: Quote = self.model.quote(given)
            return quote
        if len(given) > MAX_CARS:
            raise Refusal(413, f"the list has over {MAX_CARS:,} entries; send it in parts")
        for index, car in enumerate(given):
            parse_car(self.model, car, index)
        if len(given) < VECTORISED_FROM:
            return [self.model.quote(car) for car in given]
        return self.model.quote_many(given)

    def explain(self, car: Any, with_records: bool) -> Evidence:
        parse_car(self.model, car)
        reasons = msgspec.structs.asdict(self.model.explain(car))
        found = self.comparables.nearest(car) if with_records and self.comparables else None
        note = None if found else ABSENT if with_records else WITHHELD
        return Evidence(**reasons, comparables=found, comparables_note=note)

    def form(self, with_records: bool) -> Form:
        return self.private_form if with_records else self.public_form

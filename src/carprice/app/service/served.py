"""One loaded model, and the answers that it gives."""

import logging
from pathlib import Path
from typing import Any

import msgspec

from carprice.app.service.bodies import parse_cars
from carprice.app.service.form import Form
from carprice.base.errors import InputError
from carprice.model import PriceModel
from carprice.model.comparables import Comparable, Comparables
from carprice.model.results import Explanation, Quote

WITHHELD = "Comparables are withheld beyond loopback; start with --share-comparables to show them."
ABSENT = "This model has no readable comparables file beside it."

log = logging.getLogger("carprice")


class ExplanationReply(Explanation, frozen=True, kw_only=True):
    """When `comparables` is null, `comparables_note` says why."""

    comparables: list[Comparable] | None
    comparables_note: str | None


class ServedModel:
    """One model with all that is derived from it. A request uses the same one throughout."""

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
        """The reply to one car, or to a list."""
        quotes = self.model.quote_rows(parse_cars(self.model, given, may_be_list=True))
        return quotes if isinstance(given, list) else quotes[0]

    def explain(self, given: Any, with_records: bool) -> ExplanationReply:
        """The reply to one car."""
        car = parse_cars(self.model, given)
        reasons = msgspec.structs.asdict(self.model.explain(car))
        found = self.comparables.nearest(car) if with_records and self.comparables else None
        note = None if found else ABSENT if with_records else WITHHELD
        return ExplanationReply(**reasons, comparables=found, comparables_note=note)

    def suggest(self, field: str, given: Any, with_records: bool) -> list[str]:
        """Values for one field of the car so far."""
        return self.form(with_records).suggest(field, parse_cars(self.model, given).record())

    def form(self, with_records: bool) -> Form:
        """The form for a client who may, or may not, see training rows."""
        return self.private_form if with_records else self.public_form

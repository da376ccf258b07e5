"""How the model does when it is given a few fields, as people ask, and not a whole row."""

from collections.abc import Iterator
from typing import Any

from carprice.base.progress import progress
from carprice.data.table import Table, sample
from carprice.evaluation.errors import is_covered
from carprice.evaluation.scores import median_miss_pct, rmse
from carprice.model import PriceModel

ASKED_ROWS = 2000


def score_questions(
    model: PriceModel, test: Table, questions: str | list[list[str]]
) -> Iterator[dict[str, Any]]:
    """For each list of fields, the scores on test rows with every other field left blank."""
    test, spec = sample(test, ASKED_ROWS), model.saved.spec
    if isinstance(questions, str):
        questions = _usual_questions(model)
    for labels in questions:
        names = [model.schema.find(label, "evaluate.questions").name for label in labels]
        progress(f"Pricing test rows from {', '.join(names)}")
        others = test.columns.keys() - {*names, model.schema.date}
        prices = model.predictor.prices(test.blanked(others))
        predicted = prices.predicted_price
        errors = spec.to_log(predicted) - spec.to_log(test.prices)
        scores = {"fields": names, "rows": len(test), "rmse_log": rmse(errors)}
        scores["median_miss_pct"] = median_miss_pct(predicted, test.prices)
        if model.saved.ranges:
            scores["coverage"] = round(float(is_covered(prices, test.prices).mean()), 4)
        yield scores


def _usual_questions(model: PriceModel) -> list[list[str]]:
    """What a thing is called, such as its make and model, with the numbers that matter most."""
    ranked, kinds = model.saved.ranked(), model.schema.kinds
    numbers = [name for name in ranked if kinds[name] == "number"]
    named = [feature.column for feature in model.saved.kin()] or ranked[:1]
    asked = named[:1] + numbers[:1], named + numbers[:1], named + numbers[:2]
    distinct = dict.fromkeys(tuple(dict.fromkeys(names)) for names in asked)
    return [list(names) for names in distinct if len(names) < len(ranked)]

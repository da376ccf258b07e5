"""The few fields to ask for first."""

from collections import Counter

from carprice.data.table import sample
from carprice.model.predictor import Predictor

COUNT, VOTERS = 5, 15


def main_fields(predictor: Predictor) -> list[str]:
    """What a thing is called, broadest first, then the fields that add most to that.

    Importance alone would also ask for what the name settles already, such as a make's popularity.
    """
    saved = predictor.saved
    names = saved.names()
    if saved.pools:
        rows = sample(saved.pools.typical_rows(), VOTERS)
        while len(names) < min(COUNT, len(saved.ranked())):
            given = {*names, saved.schema.date}
            unknowns = predictor.read(rows.blanked(rows.columns.keys() - given)).unknowns
            if not unknowns:
                break
            advice = predictor.adviser.most_useful(unknowns.average)
            votes = Counter(advice[twin] for twin in unknowns.distinct.twins)
            useful = [name for name, _ in votes.most_common() if name and name not in given]
            if not useful:
                break
            names.append(useful[0])
    chosen = list(dict.fromkeys([*names, *saved.ranked()]))[:COUNT]
    return [name for name in dict.fromkeys([*saved.names(), *saved.ranked()]) if name in chosen]

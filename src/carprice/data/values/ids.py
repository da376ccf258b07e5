"""Whether a column that hardly repeats a value names its rows, and so describes nothing."""

import re

import numpy as np

from carprice.base.columns import Array
from carprice.base.ranks import rank_correlation

MIN_ROWS = 20
_ID_NAME = re.compile(
    r"(^|[\W_])(id|pid|uid|uuid|guid|vin|sku|key|ref|index|idx|row|order|serial|phone)$"
    r"|^(id_|unnamed|column_\d+$|#$)"
)
_COUNTER_NAME = re.compile(r"(^|[\W_])(no|nr|num|number)\.?$")


def are_id_numbers(name: str, numbers: Array, prices: Array, table_rows: int) -> bool:
    """For whole `numbers`, which an honest mileage can be as well, and their rows' `prices`.

    Both are a sample, (rows,), of a table of `table_rows`.
    """
    known = np.unique(numbers[~np.isnan(numbers)])
    if _ID_NAME.search(name) or _COUNTER_NAME.search(name):
        return True
    if len(known) < MIN_ROWS:
        return False
    span = known[-1] - known[0] + 1
    if span <= 1.5 * table_rows and (known[0] in (0, 1) or len(known) >= 200):
        return True
    is_long = known[0] >= 1e6 and known[-1] < 10 * known[0]
    never_collides = len(known) == np.isfinite(numbers).sum() and len(known) ** 2 > 40 * span
    is_unrelated = abs(rank_correlation(numbers, prices)) < 3 / np.sqrt(len(known))
    return bool((is_long or never_collides) and is_unrelated)


def are_id_texts(name: str, counts: dict[str, int], is_wordy: bool) -> bool:
    """For cleaned texts with their `counts` of rows. A title is unique too, but `is_wordy`."""
    filled = sum(counts.values())
    if filled < MIN_ROWS:
        return False
    patterns = {re.sub(r"\d+", "0", text) for text in counts}
    has_digits = sum("0" in pattern for pattern in patterns) > len(patterns) / 2
    is_code = not is_wordy and (has_digits or filled > 200)
    return bool(_ID_NAME.search(name)) or len(patterns) <= 2 or is_code

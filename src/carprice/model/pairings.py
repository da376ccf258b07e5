"""Categories whose values go together, as a model does with its make."""

from itertools import permutations

import msgspec
import numpy as np

from carprice.base.columns import Array, Column, compact, is_gap, value_counts
from carprice.data.display import Naming
from carprice.data.keys import code_keys, first_rows
from carprice.data.table import Table, sample

WELL_KNOWN_ROWS = 3
MAX_FALSE_ALARMS, MAX_MEAN_PARTNERS = 0.005, 1.25
COMPARED_COLUMNS, KEPT_PAIRINGS = 12, 3
SCREENED_ROWS = 30_000


class Pairing(msgspec.Struct, frozen=True):
    """For each well-known level of the column `fine`, the levels of `broad` seen with it."""

    fine: str
    broad: str
    partners: dict[str, list[str]]
    well_known: list[str]

    def note(self, naming: Naming, fine: str, broad: str) -> str:
        """What to say of this pair of values, or "" if it is no surprise."""
        seen = self.partners.get(fine, [broad])
        if broad in seen or broad not in self.well_known:
            return ""
        usual = ", ".join(naming.value(self.broad, partner) for partner in seen[:3])
        return (
            f"{naming.label(self.broad)} '{naming.value(self.broad, broad)}' was never seen with "
            f"{naming.label(self.fine)} '{naming.value(self.fine, fine)}', which goes with {usual}"
        )


def learn_pairings(table: Table, names: list[str]) -> list[Pairing]:
    """The tightest among these compact columns. An honest new row seldom breaks one."""
    columns = _distinct_rows(sample(table, SCREENED_ROWS), names[:COMPARED_COLUMNS])
    found = []
    for fine, broad in permutations(columns, 2):
        if len(columns[fine].values) >= len(columns[broad].values):
            pairs, counts = _pairs(columns[fine], columns[broad])
            levels, partners = (len(np.unique(codes)) for codes in pairs)
            # A pair seen once would have been a false alarm, had its row been left out.
            is_tight = (counts == 1).sum() <= MAX_FALSE_ALARMS * counts.sum()
            if is_tight and partners > 1 and len(counts) <= MAX_MEAN_PARTNERS * levels:
                found.append((len(counts) / levels / partners, fine, broad))
    tightest = [(fine, broad) for _, fine, broad in sorted(found)[:KEPT_PAIRINGS]]
    if tightest and len(table) > SCREENED_ROWS:
        columns = _distinct_rows(table, list(columns))
    return [_pairing(fine, broad, columns) for fine, broad in tightest]


def _distinct_rows(table: Table, names: list[str]) -> dict[str, Column]:
    keys = code_keys((column.codes for column in table.columns.values()), len(table))
    table = table.take(first_rows(keys))
    return {name: compact(table.columns[name]) for name in names}


def _pairing(fine: str, broad: str, columns: dict[str, Column]) -> Pairing:
    partners: dict[str, list[str]] = {}
    pairs, _ = _pairs(columns[fine], columns[broad])
    levels = columns[broad].values
    for level, partner in zip(columns[fine].values[pairs[0]], levels[pairs[1]], strict=True):
        partners.setdefault(level, []).append(partner)
    return Pairing(fine, broad, partners, levels[_well_known(columns[broad])].tolist())


def _well_known(column: Column) -> Array:
    is_known: Array = (value_counts(column) >= WELL_KNOWN_ROWS) & ~is_gap(column.values)
    return is_known


def _pairs(fine: Column, broad: Column) -> tuple[Array, Array]:
    """The codes of the pairs of well-known levels, (2, pairs), and their numbers of rows."""
    rows = _well_known(fine)[fine.codes] & _well_known(broad)[broad.codes]
    keys = fine.codes[rows].astype(np.intp) * len(broad.values) + broad.codes[rows]
    keys, counts = np.unique(keys, return_counts=True)
    return np.array(np.divmod(keys, len(broad.values))), counts

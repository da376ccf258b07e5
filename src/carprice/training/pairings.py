"""Find the categories whose values go together, so that an odd pair can get a note."""

from itertools import permutations

import numpy as np

from carprice.base.columns import Array, Column, compact, is_gap, value_counts
from carprice.data.keys import code_keys, first_rows
from carprice.data.table import Table, sample
from carprice.model.pairings import Pairing

WELL_KNOWN_ROWS = 3
MAX_FALSE_ALARMS, MAX_MEAN_PARTNERS = 0.005, 1.25
COMPARED_COLUMNS, KEPT_PAIRINGS = 12, 3
SCREENED_ROWS = 30_000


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

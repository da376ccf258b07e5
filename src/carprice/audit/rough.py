"""What a row's inputs say of its price, roughly: the yardstick of every audit.

The log price is a sum of one effect a column, fitted by backfitting. A category's effect is a mean
for each level, and a number's is a line in each of a few bins. Wild prices get no weight. It takes
milliseconds, and each row is predicted by a fit that never saw it.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from carprice.base.columns import Array, Column

FIT_ROWS = 5000
MAX_COLUMNS = 30
SWEEPS = 5
MAX_BINS, BIN_ROWS = 12, 25
MEDIAN_TO_SPREAD = 1.48  # from the median size of normal errors to their standard deviation
WILD = 6  # spreads beyond which a price has no weight
LEAST_WILD, LEAST_NOISE = 0.7, 0.01  # in log price


class Explained(NamedTuple):
    """Held-out `errors`, (rows,), and the columns' `effects` on some rows, largest first."""

    errors: Array
    effects: dict[str, Array]

    def effect(self, name: str) -> float:
        """How far this column moves the log price."""
        return float(self.effects[name].std()) if name in self.effects else 0.0


class _Term(NamedTuple):
    """For each value of a column, its bin and, for a number, its place within the bin."""

    codes: Array
    bins: Array
    places: Array | None


def spread(errors: Array) -> float:
    """A standard deviation that a fifth of the errors cannot move."""
    return float(np.quantile(np.abs(errors), 0.8)) / 1.28


def explain(columns: Mapping[str, Column], logs: Array, trusted: Array | None = None) -> Explained:
    """How far the typed `columns` explain the log prices `logs`, (rows,).

    Rows that are not `trusted`, (rows,), start with no weight.
    """
    drawn = np.random.default_rng(0).choice(len(logs), min(len(logs), 2 * FIT_ROWS), replace=False)
    one, other = np.array_split(drawn, 2)
    weights = np.ones(len(logs)) if trusted is None else trusted + 1e-9
    terms = {name: _term(column, drawn) for name, column in columns.items()}
    errors = logs.copy()
    effects: dict[str, Array] = {}
    for fitted, predicted in ((one, slice(None)), (other, one)):
        centre, by_value = _fit(terms, fitted, logs[fitted], weights[fitted])
        rest = logs[predicted] - centre
        for name, values in by_value.items():
            rest -= values.take(terms[name].codes[predicted])
        errors[predicted] = rest
        effects = effects or {n: v[terms[n].codes[other]] for n, v in by_value.items()}
    return Explained(errors, dict(sorted(effects.items(), key=lambda item: -item[1].std())))


def bins_of(column: Column) -> Column:
    """The column with a bin for each value: a level's own, or for numbers one of equal rows."""
    term = _term(column, np.arange(0, len(column.codes), len(column.codes) // FIT_ROWS + 1))
    return Column(term.bins, column.codes)


def _term(column: Column, rows: Array) -> _Term:
    values = column.values
    if values.dtype == object:
        return _Term(column.codes, np.arange(len(values)), None)
    if not (values <= 0).any():
        values = np.log(values)
    known = np.sort(values[column.codes[rows]])
    known = known[~np.isnan(known)]
    if not len(known):
        return _Term(column.codes, np.zeros(len(values), np.intp), None)
    count = np.clip(len(known) // (2 * BIN_ROWS), 1, MAX_BINS)
    edges = np.unique(known[np.linspace(0, len(known) - 1, count + 1).astype(np.intp)])
    places = np.nan_to_num(np.interp(values, edges, np.arange(len(edges))), nan=len(edges))
    bins = np.where(places == len(edges) - 1, max(len(edges) - 2, 0), places).astype(np.intp)
    return _Term(column.codes, bins, places - bins)


def _fit(
    terms: dict[str, _Term], rows: Array, logs: Array, weights: Array
) -> tuple[float, dict[str, Array]]:
    """The centre, and each column's effect for each of its values."""
    centre = float(np.median(logs[weights == weights.max()]))
    rest, seen = logs - centre, {}
    for name, term in terms.items():
        codes = term.codes[rows]
        used, bins = np.unique(term.bins[codes], return_inverse=True)
        seen[name] = used, bins, None if term.places is None else term.places[codes]
    gains = {name: _lines(*seen[name][1:], rest, weights)[2].var() for name in seen}
    names = sorted(seen, key=lambda name: -gains[name])[:MAX_COLUMNS]
    # The first column takes what several share: an area goes before its rooms, and a make before
    # its models.
    names.sort(key=lambda name: len(seen[name][0]) * (seen[name][2] is None))
    lines, effects = {}, {name: np.zeros(len(rows)) for name in names}
    for _ in range(SWEEPS):
        for name in names:
            rest += effects[name]
            *lines[name], effects[name] = _lines(*seen[name][1:], rest, weights)
            rest -= effects[name]
        wild = max(WILD * MEDIAN_TO_SPREAD * np.median(np.abs(rest)), LEAST_WILD)
        weights = np.maximum(1 - (rest / wild) ** 2, 1e-4) ** 2
    by_value = {}
    for name, (means, slopes) in lines.items():
        _, bins, places = terms[name]
        whole = np.zeros((2, bins.max() + 1))
        whole[:, seen[name][0]] = means, slopes
        by_value[name] = whole[0, bins] + (0 if places is None else whole[1, bins] * places)
    return centre, by_value


def _lines(bins: Array, places: Array | None, y: Array, weights: Array) -> tuple[Array, ...]:
    """Each bin's start and slope, shrunk as far as noise could explain them, and the fitted y."""
    sizes = np.bincount(bins, weights)
    means, slopes = np.bincount(bins, weights * y) / sizes, np.zeros(len(sizes))
    fitted, total, terms = means[bins], sizes.sum(), len(sizes)
    if places is not None:
        middles = np.bincount(bins, weights * places) / sizes
        offsets = places - middles[bins]
        slopes += np.bincount(bins, weights * offsets * y)
        slopes /= np.bincount(bins, weights * offsets**2) + 0.02
        fitted, terms = fitted + slopes[bins] * offsets, terms + int(np.count_nonzero(slopes))
    noise = weights @ (y - fitted) ** 2 / max(total - terms, 1e-9) + LEAST_NOISE**2
    signal = max(weights @ fitted**2 - terms * noise, 0) / total
    trust = signal / (signal + noise / (sizes if places is None else sizes / 2))
    if places is None:
        return trust * means, slopes, (trust * means)[bins]
    return trust * (means - slopes * middles), trust * slopes, trust[bins] * fitted

"""Small tables of figures, as `check` and `compare` print them."""

from collections.abc import Iterator, Sequence

from carprice.evaluation.errors import Scores

Rows = Sequence[Sequence[str]]
FIGURES = {
    "rows": ("Rows scored", "{:,}"),
    "rmse_log": ("RMSE of log price", "{:.4f}"),
    "mape_pct": ("Mean miss", "{:.1f}%"),
    "bias_pct": ("Bias", "{:+z.1f}%"),
    "coverage": ("Within range", "{:.1%}"),
}


def score_rows(columns: Sequence[tuple[str, Scores]]) -> Rows:
    """A header, and a row for each figure that some column has."""
    rows = [["", *(title for title, _ in columns)]]
    for key, (label, form) in FIGURES.items():
        values = [getattr(scores, key) for _, scores in columns]
        if any(value is not None for value in values):
            rows.append([label, *("" if value is None else form.format(value) for value in values)])
    return rows


def aligned(rows: Rows) -> Iterator[str]:
    """The first column to the left, and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *cells in rows:
        yield "  ".join([label.ljust(first), *map(str.rjust, cells, widths)]).rstrip()

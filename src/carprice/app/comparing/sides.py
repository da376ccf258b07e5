"""A run as one side of a comparison: its scored model, and its rows as any model reads them."""

from dataclasses import replace
from functools import cache

import numpy as np

from carprice.app.runs.run import Run
from carprice.base.columns import Array
from carprice.base.errors import InputError
from carprice.base.progress import progress
from carprice.cells.text import clean_name
from carprice.data.joining.join import read_table
from carprice.data.table import Table, concat
from carprice.evaluation.comparison.fair_rows import Side, is_reworded
from carprice.files.raw import RawTable
from carprice.model import PriceModel
from carprice.model.comparables import Comparables
from carprice.model.migration import COMPARABLES_1


def side_of(run: Run) -> Side:
    """The run's own table is fetched and read only if some model has to read it anew."""
    progress(f"Loading the run of {run.name}")
    model, data, split = run.scored, run.params.data, run.params.split

    @cache
    def raw() -> RawTable:
        return read_table(run.revision.fetch(data.path, run.table_hash), data)

    def reread(reader: PriceModel, row_numbers: Array) -> Table:
        table = _read_by(reader, raw())
        order = np.argsort(table.row_numbers)
        rows = table.take(order[table.row_numbers[order[:-1]].searchsorted(row_numbers)])
        if not np.array_equal(rows.row_numbers, row_numbers):
            raise InputError(
                f"the table of {run.name} is not as it was read; {run.revision.remedy}"
            )
        return rows

    if model.saved.format == 1:
        fitted, held_out = _rows_of_format_1(run, raw())
    else:
        *learned, held_out = run.parts()
        fitted = concat(learned)
    group_by = map(clean_name, split.by if split.method == "group" else [])
    known = [name for name in group_by if name in fitted.columns]
    return Side(model, fitted, held_out, data.filters, known, reread)


def _read_by(model: PriceModel, raw: RawTable) -> Table:
    """The whole table. Other columns are dropped, lest they pass for misspelt ones."""
    known = {*model.schema.kinds, model.schema.target.name}
    kept = [place for place, name in enumerate(model.parser.names(raw)) if name in known]
    headers, columns = [raw.headers[p] for p in kept], [raw.columns[p] for p in kept]
    return model.parser.parse(replace(raw, headers=headers, columns=columns, spellings={})).table


def _rows_of_format_1(run: Run, raw: RawTable) -> tuple[Table, Table]:
    """Its comparables are the rows that it was fitted on, and the rest are in its table."""
    comparables = Comparables.beside(run.fetch(f"models/{COMPARABLES_1}"), run.shipped)
    assert comparables
    fitted, table = comparables.rows, _read_by(run.shipped, raw)
    names = list(fitted.columns)
    table = Table({name: table.columns[name] for name in names}, table.row_numbers, table.prices)
    return fitted, table.take((table.prices > 0) & ~is_reworded(table, fitted, names))

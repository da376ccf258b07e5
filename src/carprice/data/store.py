"""Typed tables as Arrow files, which `pandas.read_feather` opens. Equal rows give equal bytes."""

import json
from pathlib import Path

import pyarrow as pa

from carprice.base.columns import compact
from carprice.base.errors import InputError
from carprice.base.writes import replacing
from carprice.data.table import Table
from carprice.files.arrow import from_arrow, numbers_to_arrow, to_arrow, view

ROW, PRICE, LISTING = "Row", "Price", "Listing"  # no cleaned name has a capital


def save_table(path: str | Path, table: Table, owner: str = "") -> None:
    """Write the table so that the file depends on its own rows only.

    `owner` names what it belongs to, such as a model, and is checked on loading.
    """
    arrays = {name: to_arrow(compact(column)) for name, column in table.columns.items()}
    arrays |= {ROW: numbers_to_arrow(table.row_numbers), PRICE: numbers_to_arrow(table.prices)}
    if table.listings is not None:
        arrays[LISTING] = numbers_to_arrow(table.listings)
    about = {"owner": owner} | ({"files": json.dumps(table.files)} if table.files else {})
    batch = pa.RecordBatch.from_arrays([*arrays.values()], [*arrays], metadata=about)
    with replacing(path) as scratch, pa.ipc.new_file(str(scratch), batch.schema) as file:
        file.write(batch)


def load_table(path: str | Path, owner: str = "") -> Table:
    """What `save_table` wrote for this owner."""
    try:
        with pa.ipc.open_file(pa.OSFile(str(path))) as file:
            batch = file.get_batch(0)
        batch.validate(full=True)
        found = batch.schema.metadata[b"owner"].decode()
        names = batch.schema.names
        columns = {name: from_arrow(batch[name]) for name in names[: names.index(ROW)]}
        listings = view(batch[LISTING]) if LISTING in names else None
        files = json.loads(batch.schema.metadata.get(b"files", "{}"))
        table = Table(columns, view(batch[ROW]), view(batch[PRICE]), listings, files)
    except FileNotFoundError:
        raise InputError(f"{path} is missing; run `dvc repro` or `dvc pull`") from None
    except (pa.ArrowException, OSError, ValueError, TypeError, LookupError, AttributeError):
        raise InputError(f"{path} is damaged; delete it and run `dvc repro`") from None
    if found != owner:
        raise InputError(f"{path} belongs to another model; run `dvc repro`, or remove it")
    return table

"""`carprice predict FILE`: the same rows and columns with prices added, a batch at a time."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from carprice.app.checking.checkup import Glance
from carprice.app.checking.wording import in_brief
from carprice.app.outputs import check_output
from carprice.app.pricing.batches import priced_batches
from carprice.app.terminal import warn
from carprice.base.errors import InputError
from carprice.base.progress import progress, showing_progress
from carprice.base.writes import replacing
from carprice.files.read import read_batches
from carprice.files.writers import WRITERS, Batch, stream_csv
from carprice.model import PriceModel


@showing_progress("Pricing")
def price_file(model_path: Path, table: Path, output: Path | None, as_of: str | None) -> None:
    """Without an output file, CSV goes to standard output. A short check goes to standard error."""
    if table.exists() and _lands_on(table, output):
        raise InputError(f"the output would overwrite {table}; choose another name")
    if output:
        check_output(output, WRITERS, _is_priced)
    model = PriceModel.load(model_path, as_of)
    glance = Glance(model_path, model, table)
    batches = _with_progress(priced_batches(model, table, warn, glance.add))
    if output is None:
        stream_csv(batches, sys.stdout.buffer)
    else:
        with replacing(output) as scratch, scratch.open("wb") as file:
            WRITERS[output.suffix.lower()](batches, file)
    sys.stdout.flush()  # the rows come first, and a closed pipe ends the command here
    for line in in_brief(glance.checkup(is_scored=as_of is None), is_sample=glance.share < 1):
        warn(line)


def _lands_on(table: Path, output: Path | None) -> bool:
    if output:
        return os.path.realpath(output) == os.path.realpath(table)
    return os.path.samestat(os.fstat(sys.stdout.fileno()), table.stat())


def _is_priced(file: Path) -> bool:
    with suppress(InputError):
        return {"predicted_price", "notes"} <= set(next(read_batches(file, 1)).names)
    return False


def _with_progress(batches: Iterator[Batch]) -> Iterator[Batch]:
    rows = 0
    for batch in batches:
        yield batch
        rows += len(batch.columns[0].codes)
        progress(f"Priced {rows:,} rows")

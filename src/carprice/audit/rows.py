"""The audit of typed rows, which the pipeline and the estimators share."""

from collections.abc import Iterator

from carprice.audit.placeholders import find_placeholders
from carprice.audit.relistings import find_listing_columns
from carprice.base.params import DataParams
from carprice.cells.text import clean_name
from carprice.data.clean import Audited, Cleaned
from carprice.data.keys import with_listings
from carprice.data.schema import Schema
from carprice.data.table import Table

EXAMPLES = 2


def audit_rows(table: Table, schema: Schema, params: DataParams) -> Audited:
    """Find the relistings and the placeholders, as far as `params` leave that open."""
    if params.same_listing == "auto":
        dates = {name for name, kind in schema.kinds.items() if kind == "date"}
        names = find_listing_columns(table, dates)
        table = with_listings(table, {name: table.columns[name] for name in names})
    else:
        names = [clean_name(label) for label in params.same_listing]
    placeholders = find_placeholders(table).tolist() if params.placeholders == "auto" else []
    return Audited(table, names, placeholders)


def describe_rows(cleaned: Cleaned) -> Iterator[str]:
    """A line on the placeholders and one on the relistings, if there are any."""
    if count := cleaned.summary["rows_placeholder"]:
        examples = " and ".join(f"{price:,.12g}" for price in cleaned.placeholders[:EXAMPLES])
        yield (
            f"Placeholders: {_rows(count)} set aside, as the inputs cannot explain a price such as "
            f"{examples} (data.placeholders)."
        )
    if count := cleaned.summary["rows_relisted"]:
        changing = [name for name in cleaned.table.columns if name not in cleaned.same_listing]
        yield (
            f"Relistings: {_rows(count)} the same as an earlier one but for "
            f"{' or '.join([*changing, 'the price'])}. A listing's rows stay on one side of the "
            "split (data.same_listing)."
        )


def _rows(count: float) -> str:
    return "1 row is" if count == 1 else f"{count:,} rows are"

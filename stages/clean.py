"""Read the table, type its cells, and account for every row that is set aside."""

from carprice.audit.rows import audit_rows, describe_rows
from carprice.base.params import Params
from carprice.base.progress import progress
from carprice.base.writes import write_json
from carprice.cells.text import printable
from carprice.data.clean import clean
from carprice.data.cleaning.issues import describe_versions
from carprice.data.joining.join import read_table
from carprice.data.store import save_table
from stages import common as io


def main(params: Params) -> None:
    progress(f"Reading {params.data.path}")
    raw = read_table(params.data.path, params.data)
    for note in raw.notes:
        print(printable(note))
    progress(f"Cleaning {len(raw):,} rows")
    cleaned = clean(raw, params.data, audit_rows)
    summary, issues_path = cleaned.summary, io.REPORTS / "data_issues.json"
    save_table(io.CLEAN, cleaned.table)
    # The sizes of numbers are learned again without the test rows, which must rerun no training.
    write_json(io.SCHEMA, cleaned.schema.seeing(cleaned.table.take(slice(0))))
    write_json(io.SUMMARY, summary)
    write_json(issues_path, cleaned.issues)
    for name, bins in cleaned.histograms.items():
        write_json(io.REPORTS / f"{name}_histogram.json", bins)
    print(f"Kept {summary['rows_kept']:,} of {summary['rows_read']:,} rows of {params.data.path}.")
    if summary["rows_set_aside"] or summary["cells_unreadable"]:
        print(
            f"{summary['rows_set_aside']:,} rows set aside and {summary['cells_unreadable']:,} "
            f"unreadable cells are listed in {issues_path}."
        )
    versions = describe_versions(cleaned.issues, summary["rows_superseded"], params.data.id)
    for line in (*versions, *describe_rows(cleaned)):
        print(printable(line))
    if params.data.date and not cleaned.schema.date:
        print("data.columns leaves out the column in data.date, so there is no market level.")
    for name, units in cleaned.issues.mixed_units.items():
        print(printable(f"{name} mixes {', '.join(units)}, and only its own unit was read."))


if __name__ == "__main__":
    io.run(main)

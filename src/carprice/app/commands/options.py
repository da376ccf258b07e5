"""Options that several commands share."""

from argparse import ArgumentParser
from pathlib import Path


def add_table(parser: ArgumentParser, absent: str) -> None:
    """A table and how to read it. `absent` says which table is used without `--data`."""
    option = parser.add_argument
    option("--data", type=Path, metavar="FILE", help=f"the table (default: {absent})")
    option("--target", metavar="COLUMN", help="the column of prices")
    option("--decimal-mark", choices=["point", "comma"], help="if 1.234 is ambiguous")
    option("--date-order", choices=["day_first", "month_first"], help="if 1/2/24 is ambiguous")


def add_date(parser: ArgumentParser) -> None:
    """The date to price at."""
    meaning = "price every row at this date, or today (default: its own, else the table's latest)"
    parser.add_argument("--as-of", metavar="DATE", help=meaning)


def add_model(parser: ArgumentParser) -> None:
    """The saved model to use."""
    default = "models/model.json"
    parser.add_argument("--model", type=Path, default=default, help=f"default: {default}")

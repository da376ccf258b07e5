"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from carprice.cells.text import clean_name


def add_table(parser: ArgumentParser, absent: str) -> None:
    """A table and how to read it. `absent` says which table is used without `--data`."""
    option = parser.add_argument
    meaning = f"a file or a folder; give several oldest first (default: {absent})"
    option("--data", type=Path, action="append", default=[], metavar="FILE", help=meaning)
    option("--target", metavar="COLUMN", help="the column of prices")
    add_reading(parser)


def add_reading(parser: ArgumentParser) -> None:
    """Answers to what a file leaves open."""
    option = parser.add_argument
    option("--decimal-mark", choices=["point", "comma"], help="if 1.234 is ambiguous")
    option("--date-order", choices=["day_first", "month_first"], help="if 1/2/24 is ambiguous")
    meaning = "read the header NEW as the column OLD"
    option("--rename", type=_pair, action="append", default=[], metavar="NEW=OLD", help=meaning)


def _pair(text: str) -> tuple[str, str]:
    new, _, old = text.rpartition("=")
    if not (new and old):
        raise ArgumentTypeError(f"'{text}' is not NEW=OLD")
    return clean_name(new), clean_name(old)


def add_date(parser: ArgumentParser) -> None:
    """The date to price at."""
    meaning = "price every row at this date, or today (default: its own, else the table's latest)"
    parser.add_argument("--as-of", metavar="DATE", help=meaning)


def add_model(parser: ArgumentParser) -> None:
    """The saved model to use."""
    default = "models/model.json"
    parser.add_argument("--model", type=Path, default=default, help=f"default: {default}")

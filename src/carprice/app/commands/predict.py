"""Price a whole file, or one car."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.app.commands.options import add_date, add_model
from carprice.base.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    """A file or a car's fields, and the form of the answer."""
    parser.add_argument("words", nargs="+", metavar="FILE|KEY=VALUE")
    parser.add_argument("--output", type=Path, metavar="FILE", help=".csv, .xlsx or .parquet")
    parser.add_argument("--json", action="store_true", help="print one car's result as JSON")
    add_date(parser)
    add_model(parser)


def run(args: Namespace) -> None:
    """A single word is a file, unless it is KEY=VALUE and no file has that name."""
    first = args.words[0]
    if len(args.words) == 1 and ("=" not in first or os.path.exists(first)):  # noqa: PTH110
        if args.json:
            raise InputError("--json is for one car; a file comes back as CSV, xlsx or Parquet")
        from carprice.app.pricing.price_file import price_file

        price_file(args.model, Path(first), args.output, args.as_of)
    elif args.output:
        raise InputError("--output is for a file; give one FILE, or use --json for one car")
    else:
        from carprice.app.pricing.one_car import answer_for, predict

        predict(answer_for(args.model, args.words, args.as_of, with_records=False), args.json)

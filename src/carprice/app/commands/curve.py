"""Show one car's price along a number, or across a category's values."""

from argparse import ArgumentParser, Namespace

from carprice.app.commands.options import add_date, add_model


def add_arguments(parser: ArgumentParser) -> None:
    """The column, the car, and the form of the answer."""
    parser.add_argument("column", metavar="COLUMN")
    parser.add_argument("words", nargs="*", metavar="KEY=VALUE")
    meaning = "a value to price at; repeat it for more (default: the usual ones)"
    parser.add_argument("--at", action="append", metavar="VALUE", help=meaning)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_date(parser)
    add_model(parser)


def run(args: Namespace) -> None:
    """Print a price and a range for each value."""
    from carprice.app.pricing.one_car import answer_for, curve

    answer = answer_for(args.model, args.words, args.as_of, with_records=False)
    curve(answer, args.column, args.at, args.json)

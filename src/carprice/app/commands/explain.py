"""Show why one car gets its price."""

from argparse import ArgumentParser, Namespace

from carprice.app.commands.options import add_date, add_model


def add_arguments(parser: ArgumentParser) -> None:
    """A car's fields, and the form of the answer."""
    parser.add_argument("words", nargs="+", metavar="KEY=VALUE")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_date(parser)
    add_model(parser)


def run(args: Namespace) -> None:
    """Print the price, its reasons and comparable rows."""
    from carprice.app.pricing.one_car import answer_for, explain

    explain(answer_for(args.model, args.words, args.as_of, with_records=True), args.json)

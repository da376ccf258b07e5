"""Write one car's price, with its reasons, as a page to print or send."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.app.commands.options import add_date, add_model
from carprice.app.outputs import check_output
from carprice.app.terminal import say

MARK = b'<meta name="generator" content="carprice quote">'


def add_arguments(parser: ArgumentParser) -> None:
    """A car's fields, perhaps with its asking price, and where the page goes."""
    parser.add_argument("words", nargs="+", metavar="KEY=VALUE")
    parser.add_argument("--output", type=Path, default="quote.html", metavar="FILE")
    add_date(parser)
    add_model(parser)


def run(args: Namespace) -> None:
    """Write the page. Only an earlier quote is ever replaced."""
    from carprice.app.pricing.one_car import answer_for
    from carprice.app.quote.render import render_quote
    from carprice.base.writes import write_bytes

    check_output(args.output, [".html", ".htm"], lambda path: MARK in path.read_bytes())
    answer = answer_for(args.model, args.words, args.as_of, with_records=True)
    write_bytes(args.output, render_quote(answer).encode(errors="replace"))
    say(f"Wrote {args.output}: {answer.price}.", *(f"Note: {text}" for text in answer.warnings))

"""Say how the saved model does on a new file, and what in that file is new."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.app.commands.options import add_model
from carprice.app.terminal import say, say_json
from carprice.base.progress import showing_progress


def add_arguments(parser: ArgumentParser) -> None:
    """The file, and the form of the answer."""
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_model(parser)


@showing_progress("Loading the model")
def run(args: Namespace) -> None:
    """An alarm is an answer, not a failure."""
    from carprice.app.checking.checkup import check_file
    from carprice.app.checking.wording import in_full

    checkup = check_file(args.model, args.file)
    if args.json:
        say_json(checkup)
    else:
        say(*in_full(checkup))

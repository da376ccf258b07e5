"""Add files to this project's table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.app.commands.options import add_reading
from carprice.base.progress import showing_progress


def add_arguments(parser: ArgumentParser) -> None:
    """The files, and how to read them."""
    meaning = "files or folders, oldest first"
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help=meaning)
    add_reading(parser)


@showing_progress("Reading the table")
def run(args: Namespace) -> None:
    """Put them under DVC, and print what they bring."""
    from carprice.app.project.add import add

    add(Path(), args.files, dict(args.rename), vars(args))

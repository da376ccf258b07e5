"""Make a new DVC project for your own table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.app.commands.options import add_table
from carprice.base.progress import showing_progress


def add_arguments(parser: ArgumentParser) -> None:
    """The folder and its table."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    add_table(parser, "the synthetic sample")


@showing_progress("Reading the table")
def run(args: Namespace) -> None:
    """Make the project, and print what was decided."""
    from carprice.app.project.init import init

    init(args.folder, args.data, args.target, dict(args.rename), vars(args))

"""Add files to this project's table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.app.commands.options import add_reading


def add_arguments(parser: ArgumentParser) -> None:
    """The files, and how to read them."""
    meaning = "files or folders, oldest first"
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help=meaning)
    add_reading(parser)


def run(args: Namespace) -> None:
    """Put them under DVC, and print what they bring."""
    from carprice.app.project.add import add

    add(Path(), args.files, dict(args.rename), vars(args))

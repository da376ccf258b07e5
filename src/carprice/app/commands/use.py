"""Switch this project's recipe, table, or both."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.app.commands.options import add_table
from carprice.base.progress import showing_progress


def add_arguments(parser: ArgumentParser) -> None:
    """The recipe and the table, of which one is enough."""
    parser.add_argument("recipe", nargs="?", metavar="RECIPE", help="default or course")
    add_table(parser, "the current one")


@showing_progress("Reading the table")
def run(args: Namespace) -> None:
    """Edit params.yaml, and print what changed."""
    from carprice.app.project.use import use

    use(Path(), args.recipe, args.data, args.target, dict(args.rename), vars(args))

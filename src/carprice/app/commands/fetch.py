"""Download the public car table and make it the data."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.base.progress import showing_progress


def add_arguments(parser: ArgumentParser) -> None:
    """Where to download from."""
    parser.add_argument("--url", help="a mirror of the table")


@showing_progress("Fetching the table")
def run(args: Namespace) -> None:
    """Download the table, check it and use it."""
    from carprice.app.project.fetch import URL, fetch

    fetch(Path(), args.url or URL)

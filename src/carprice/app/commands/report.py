"""Write the HTML report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.app.outputs import check_output
from carprice.app.terminal import say
from carprice.base.progress import showing_progress

TITLE = b"<title>Price model report"


def add_arguments(parser: ArgumentParser) -> None:
    """Where the report goes."""
    parser.add_argument("--output", type=Path, default="report.html", metavar="FILE")


@showing_progress("Loading the last run")
def run(args: Namespace) -> None:
    """Report on the last run. Its title tells an earlier report from other pages."""
    from carprice.app.project.template import check_project
    from carprice.app.report import write_report

    check_output(args.output, [".html", ".htm"], lambda path: TITLE in path.read_bytes())
    check_project(Path())
    say(*write_report(Path(), args.output), f"Wrote {args.output}.")

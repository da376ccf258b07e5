"""Set two runs side by side, on rows that neither was fitted on."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from carprice.app.terminal import say, say_json
from carprice.base.progress import showing_progress

WORSE, UNDECIDED = 1, 2


def add_arguments(parser: ArgumentParser) -> None:
    """The two runs, the form of the answer, and the gate."""
    kinds = "a commit, branch, tag, experiment or `workspace`"
    parser.add_argument("old", nargs="?", default="HEAD", help=f"{kinds} (default: HEAD)")
    parser.add_argument("new", nargs="?", default="workspace", help="the same (default: workspace)")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--json", action="store_true", help="print the result as JSON")
    form("--markdown", "--md", action="store_true", help="print Markdown, for a pull request")
    parser.add_argument(
        "--fail-if-worse",
        action="store_const",
        dest="error_status",
        const=UNDECIDED,
        help=f"exit {WORSE} if the new run is worse, and {UNDECIDED} for an error or no verdict",
    )


@showing_progress("Finding the runs")
def run(args: Namespace) -> int:
    """A gate that could not decide must not let the new run through."""
    from carprice.app.comparing.comparison import compare
    from carprice.app.comparing.wording import as_markdown, as_text

    comparison = compare(Path(), args.old, args.new)
    if args.json:
        say_json(comparison)
    else:
        say(*(as_markdown if args.markdown else as_text)(comparison))
    if not args.error_status or comparison.verdict in ("better", "within chance"):
        return 0
    return WORSE if comparison.verdict == "worse" else UNDECIDED

"""Repeat the run over several split seeds, and give its mean and spread on validation."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from statistics import fmean, pstdev

from carprice.app.terminal import say, say_json
from carprice.base.progress import showing_progress

MAX_SEEDS = 1000


def add_arguments(parser: ArgumentParser) -> None:
    """The seeds, and the form of the answer."""
    parser.add_argument(
        "--seeds",
        type=_seeds,
        nargs="+",
        default=[range(5)],
        help="as in 0-9 or 1,2,42 (default: 0-4)",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


@showing_progress("Reading the table")
def run(args: Namespace) -> None:
    """The spread is the standard deviation with ddof=0, as in the course."""
    from carprice.app.comparing.seeds import validation_scores

    scores = {}
    seeds = list(dict.fromkeys(seed for given in args.seeds for seed in given))
    for seed, score in validation_scores(Path(), seeds):
        scores[seed] = score
        if not args.json:
            say(f"Seed {seed}: {score:.6f}")
    mean, spread = round(fmean(scores.values()), 6), round(pstdev(scores.values()), 6)
    if args.json:
        runs = [{"seed": seed, "rmse_log": score} for seed, score in scores.items()]
        say_json({"runs": runs, "mean": mean, "std": spread})
    else:
        say(f"Validation RMSE: mean {mean:.6f}, standard deviation {spread:.6f}.")


def _seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part.strip())
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not 0 < len(span) <= MAX_SEEDS:
            raise ArgumentTypeError(f"give up to {MAX_SEEDS:,} whole numbers, as in 0-9 or 1,2,42")
        seeds += span
    return seeds

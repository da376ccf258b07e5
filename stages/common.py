"""Where the stages' files lie, and how a stage is run."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from carprice.base.errors import InputError
from carprice.base.params import Params, parse_params
from carprice.base.process import tune_process
from carprice.base.progress import showing_progress
from carprice.cells.text import printable

T = TypeVar("T")

INTERIM, METRICS, REPORTS = Path("data/interim"), Path("metrics"), Path("reports")
CLEAN, TRAIN, VAL, TEST = (INTERIM / f"{n}.arrow" for n in ("clean", "train", "val", "test"))
SUMMARY = METRICS / "data.json"
SCHEMA, PLAN = INTERIM / "schema.json", INTERIM / "plan.json"
BOOSTERS, TREE_LOGS = INTERIM / "boosters.json", INTERIM / "tree_logs.json"
TRUST, DRAFTS = INTERIM / "trust.json", INTERIM / "drafts.json"
CHOICE, MODEL = INTERIM / "choice.json", Path("models/model.json")
NEWEST, SCORED = INTERIM / "newest.arrow", INTERIM / "scored_model.json"
NO_MODEL = b"null\n"  # in SCORED, when MODEL itself is scored. DVC warns of an empty file
PREFIX = INTERIM / "installed/prefix"  # the environment whose packages DVC is watching


def read_json(path: Path, kind: type[T]) -> T:
    """What an earlier stage wrote, as this type."""
    return msgspec.json.decode(path.read_bytes(), type=kind)


def run(stage: Callable[[Params], None]) -> None:
    """A terminal is shown progress. Bad input ends in one line, not a traceback."""
    tune_process()
    if PREFIX.exists() and PREFIX.read_bytes() != bytes(Path(sys.prefix).resolve()):
        sys.exit("error: the last run used another Python environment; run `carprice upgrade`")
    try:
        with showing_progress(f"Running {Path(sys.argv[0]).stem}"):
            stage(parse_params(Path("params.yaml").read_bytes(), "params.yaml"))
    except (InputError, OSError) as error:
        sys.exit(printable(f"error: {error}"))
    except KeyboardInterrupt:
        sys.exit(130)

"""Where the stages' files lie, and how a stage is run."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from carprice.base.errors import InputError
from carprice.base.params import Params, parse_params
from carprice.base.process import tune_process

T = TypeVar("T")

INTERIM, METRICS, REPORTS = Path("data/interim"), Path("metrics"), Path("reports")
CLEAN, TRAIN, VAL, TEST = (INTERIM / f"{n}.arrow" for n in ("clean", "train", "val", "test"))
SCHEMA, PLAN = INTERIM / "schema.json", INTERIM / "plan.json"
BOOSTERS, TREE_LOGS = INTERIM / "boosters.json", INTERIM / "tree_logs.json"
CHOICE, MODEL = INTERIM / "choice.json", Path("models/model.json")


def read_json(path: Path, kind: type[T]) -> T:
    """What an earlier stage wrote, as this type."""
    return msgspec.json.decode(path.read_bytes(), type=kind)


def run(stage: Callable[[Params], None]) -> None:
    """Bad input ends in one line, not a traceback."""
    tune_process()
    try:
        stage(parse_params(Path("params.yaml").read_bytes(), "params.yaml"))
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

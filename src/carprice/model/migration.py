"""Files saved by earlier releases, read as today's. Nothing else knows an old format."""

import re
from contextlib import suppress
from json import loads
from pathlib import Path
from typing import Any

import numpy as np

from carprice.base.columns import Column, object_array
from carprice.base.errors import InputError
from carprice.data.table import Table

COMPARABLES_1 = "comparables.table"


def from_format_1(model: dict[str, Any]) -> dict[str, Any]:
    """The keys of a format 1 model.json as format 2 has them. The prices stay the same."""
    for feature in model["spec"]["features"]:
        if curve := feature.get("curve"):
            curve["cuts"] = {name.rpartition(":")[2]: at for name, at in curve["cuts"].items()}
    old, blend = model["boosters"], model["blend"]
    is_forest = any("\naverage_output\n" in booster["text"] for booster in old)
    names = ["forest"] if is_forest else ["broad", "fine"][2 - len(old) :]
    boosters = dict(zip(names, old, strict=True))
    for booster in old:
        _check_trees(booster["text"])
        booster["inputs"] = [entry | {"variable": entry["atom"]} for entry in booster["inputs"]]
        booster["settings"] = {"boosting": "rf" if is_forest else "gbdt"}
    for side in ("seen", "unseen"):
        shares = [1 - sum(blend[side]), *blend[side]]
        blend[side] = dict(zip(["ridge", *boosters], shares, strict=True))
    _add_sizes(model)
    mean_effects = {name: facts["mean_effect"] for name, facts in model["facts"].items()}
    return model | {"boosters": boosters, "mean_effects": mean_effects}


def _add_sizes(model: dict[str, Any]) -> None:
    """Format 1 took a scale such as 万 for a unit. The sizes tell the parser to leave it so."""
    limits = {name: facts["limits"] for name, facts in model["facts"].items()}
    schema, dearest = model["schema"], np.exp(model["log_limits"][1]) / 100
    for field in (*schema["fields"], schema["target"]):
        if field.get("unit") and (high := float((limits.get(field["name"]) or [dearest])[-1])) > 0:
            field["sizes"] = [high / 100, high / 10, high]


def _check_trees(text: str) -> None:
    """Format 1 has no checksum, but LightGBM's text gives the length of each tree."""
    head, *trees = re.split(r"^(?=Tree=)", text.partition("end of trees")[0], flags=re.MULTILINE)
    if f"tree_sizes={' '.join(str(len(tree)) for tree in trees)}\n" not in head:
        raise ValueError("its trees are damaged")


def comparables_1(path: Path, names: list[str], price_limit: float) -> Table:
    """Format 1's rows, if they have the model's fields and its dearest price.

    A format 1 model's `price_limit` is 100 times that price.

    The file is a line of JSON with each array's name, type, shape and size, and then the arrays,
    each padded to 8 bytes. An array of text is a JSON list.
    """
    with path.open("rb") as file, suppress(ValueError, TypeError, KeyError):
        found = {}
        for name, dtype, _, size in loads(file.readline()):
            content = file.read(size + -size % 8)[:size]
            is_text = dtype == "|O"
            found[name] = object_array(loads(content)) if is_text else np.frombuffer(content, dtype)
        columns = {name: Column(found[f"values/{name}"], found[f"codes/{name}"]) for name in names}
        if np.isclose(price_limit, 100 * found["prices"].max(), rtol=1e-9):
            return Table(columns, found["row_numbers"], found["prices"])
    raise InputError(f"{path} is damaged, or belongs to another model; remove it")

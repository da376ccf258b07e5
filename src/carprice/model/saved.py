"""model.json: everything needed to price a car, as plain data."""

import msgspec

from carprice.base.errors import InputError
from carprice.data.schema import Schema
from carprice.features.spec import Spec
from carprice.members.trees.boosters import SavedBooster

FORMAT = 1


class Blend(msgspec.Struct, frozen=True):
    """Each booster's weight, with the rest for the ridge. `unseen` is for a new level of `key`."""

    key: str | None
    seen: list[float]
    unseen: list[float]


class Ranges(msgspec.Struct, frozen=True):
    """Half a range, in log space, is `multiple` × √(noise² + novelty + gaps).

    log(noise) is `noise` (weights for the intercept and the features' own columns), kept within
    `noise_limits`. Novelty adds up `block_variances` over the blocks in which a row's level is
    unseen. Gaps add up `gap_variances` over its missing fields.
    """

    level: float
    multiple: float
    noise: list[float]
    noise_limits: tuple[float, float]
    block_variances: dict[str, float]
    gap_variances: dict[str, float]


class FieldFacts(msgspec.Struct, frozen=True):
    """The mean and spread of a column's effect in training, and a number's lowest and highest."""

    mean_effect: float
    importance: float
    limits: tuple[float, float] | None


class SavedModel(msgspec.Struct, frozen=True, kw_only=True, rename={"lam": "lambda"}):
    """The ridge's log price is `w0 + x·w`. `feature_order` names `w` up to the crosses."""

    format: int = FORMAT
    lam: float
    w0: float
    w: list[float]
    feature_order: list[str]
    schema: Schema
    spec: Spec
    penalties: dict[str, float]
    log_limits: tuple[float, float]
    boosters: list[SavedBooster]
    blend: Blend
    ranges: Ranges | None = None
    facts: dict[str, FieldFacts] = {}


class _Header(msgspec.Struct):
    format: int
    w0: float | None = None


def encode(saved: SavedModel) -> bytes:
    """One key a line, so that the top of the file can be read."""
    keys = msgspec.json.decode(msgspec.json.encode(saved), type=dict[str, msgspec.Raw])
    lines = [b'"%s": %s' % (key.encode(), bytes(value)) for key, value in keys.items()]
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def decode(content: bytes, source: str) -> SavedModel:
    try:
        number = msgspec.json.decode(content, type=_Header).format
    except msgspec.ValidationError:
        raise InputError(f"{source} is not a carprice model; give a models/model.json") from None
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        raise damaged(source, "cut off, or not JSON") from None
    if number > FORMAT:
        raise InputError(
            f"{source} has format {number}, but this carprice stops at {FORMAT}; upgrade carprice"
        )
    try:
        return msgspec.json.decode(content, type=SavedModel)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise damaged(source, str(error)) from None


def damaged(source: str, cause: str) -> InputError:
    return InputError(
        f"{source} is not a whole carprice model ({cause}); "
        "bring it back with `dvc checkout --force`, or train it with `dvc repro`"
    )

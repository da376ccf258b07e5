"""model.json: everything needed to price a car, as plain data."""

from hashlib import sha256
from typing import Any

import msgspec

from carprice.base.errors import InputError
from carprice.data.schema import Schema
from carprice.features.market import Market
from carprice.features.spec import AnyFeature, Spec
from carprice.members.member import Member
from carprice.members.ridge.member import RIDGE, Ridge
from carprice.members.trees.booster import Booster
from carprice.model.blend import Blend
from carprice.model.migration import from_format_1
from carprice.model.pairings import Pairing
from carprice.model.ranges import Ranges
from carprice.model.unknown.pools import Pools

FORMAT = 2
FAR_MORE = 3.0


class FieldFacts(msgspec.Struct, frozen=True):
    """The spread of a column's effect in training, and a number's lowest and highest.

    `steps` are the values along which a number's what-if curve runs.
    """

    importance: float
    limits: tuple[float, float] | None
    steps: list[float] = []


class SavedModel(msgspec.Struct, frozen=True):
    """No log price is given outside `log_limits`. `format` is that of the file it came from."""

    ridge: Ridge
    schema: Schema
    spec: Spec
    log_limits: tuple[float, float]
    boosters: dict[str, Booster]
    blend: Blend
    ranges: Ranges | None = None
    facts: dict[str, FieldFacts] = {}
    pools: Pools | None = None
    pairings: list[Pairing] = []
    market: Market | None = None
    format: int = FORMAT

    @property
    def members(self) -> dict[str, Member]:
        """All that is blended, by name."""
        return {RIDGE: self.ridge, **self.boosters}

    def kin(self) -> list[AnyFeature]:
        """The category that says best what a thing is, such as its model, after its parent.

        That is the solver's key, unless some other category moves the price far more. A list of
        tags names nothing.
        """
        kinds, variables = self.schema.kinds, self.spec.variables()
        factors = {v.name for v in variables if v.is_factor and kinds[v.column] != "tags"}
        named = {f.name: f for f in self.spec.features if f.name in factors}
        keys = self.ridge.grouping or [self.blend.key or ""]  # format 1 kept only the last
        kin = [named[key] for key in keys if key in named]
        least = FAR_MORE * sum(self.facts[name].importance for name in {f.column for f in kin})
        for name in self.ranked():
            if name in named and self.facts[name].importance > least:
                return [named[name]]
        return kin

    def names(self) -> list[str]:
        """The columns that name a thing, broadest first: those of `kin`, or one and its partner."""
        names = list(dict.fromkeys(feature.column for feature in self.kin()))
        for pairing in self.pairings if len(names) < 2 else ():
            pair = [pairing.broad, pairing.fine]
            is_category = self.schema.kinds[pairing.fine] == "category"
            if names == pair[:1] or (is_category and names in ([], pair[1:])):
                return pair
        return names

    def ranked(self) -> list[str]:
        """The fields' names, from the one that moves the price most. The date is not one."""
        return sorted(
            (n for n in self.facts if n != self.schema.date),
            key=lambda name: -self.facts[name].importance,
        )


class _Header(msgspec.Struct):
    format: int


def encode(saved: SavedModel) -> bytes:
    """The bytes of model.json: a key a line, the ridge's first, so that its top can be read."""
    keys = _keys(msgspec.json.encode(saved))
    ridge = _keys(keys.pop("ridge")) | {"feature_order": saved.spec.labels()}
    keys = {"format": FORMAT} | ridge | keys
    keys["checksum"] = _checksum(keys)
    lines = [b'"%s": %s' % (key.encode(), msgspec.json.encode(v)) for key, v in keys.items()]
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def decode(content: bytes, source: str) -> SavedModel:
    """The model in the bytes of any released format, or an InputError that names `source`.

    LightGBM aborts on damaged text, so that is refused here.
    """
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
        keys = from_format_1(msgspec.json.decode(content)) if number == 1 else _keys(content)
        if number != 1 and msgspec.json.decode(keys.pop("checksum", b"0")) != _checksum(keys):
            raise ValueError("it was changed after it was saved: its checksum does not match")
        keys["ridge"] = {k: keys.pop(k) for k in Ridge.__struct_encode_fields__ if k in keys}
        return msgspec.json.decode(msgspec.json.encode(keys), type=SavedModel)
    except (msgspec.DecodeError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged(source, str(error)) from None


def damaged(source: str, cause: str) -> InputError:
    """The error for a model that cannot be used."""
    return InputError(
        f"{source} is not a whole carprice model ({cause}); "
        "bring it back with `dvc checkout --force`, or train it with `dvc repro`"
    )


def _keys(content: bytes) -> dict[str, Any]:
    """An object's keys, with their values left as JSON text."""
    return msgspec.json.decode(content, type=dict[str, msgspec.Raw])


def _checksum(keys: dict[str, Any]) -> str:
    """Of the JSON without its white space, which git and editors may change."""
    return sha256(msgspec.json.format(msgspec.json.encode(keys), indent=-1)).hexdigest()

"""Every key of params.yaml, with its type. The defaults here are the `default` recipe."""

import re
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta

from carprice.base.errors import InputError, suggest

Auto = Literal["auto"]
Kind = Literal["number", "category", "tags", "text", "date", "ignore"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day_first", "month_first"]
Transform = Literal["log", "log1p"]
FillRule = Literal["zero", "mean", "median"]
Share = Annotated[float, Meta(gt=0, lt=1)]
Nudge = Annotated[float, Meta(gt=-1, lt=1)]
Seed = Annotated[int, Meta(ge=0, lt=2**31)]
Finite = Annotated[float, Meta(ge=-1e100, le=1e100)]
Penalty = Annotated[float, Meta(ge=0, le=1e100)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A typo in a key is an error, never a silent default."""


S = TypeVar("S", bound=Section)


class Filter(Section, frozen=True):
    """Rows outside these bounds, or with one of these values, are set aside."""

    min: Finite | None = None
    max: Finite | None = None
    exclude: list[str] = []


class DataParams(Section, frozen=True):
    """Where the table is, what each column is, and which rows to set aside."""

    path: str
    target: str
    columns: dict[str, Kind]
    currency: str = ""
    id: str = ""
    date: str = ""
    renamed: dict[str, str] = {}
    decimal_marks: dict[str, DecimalMark] = {}
    date_orders: dict[str, DateOrder] = {}
    filters: dict[str, Filter] = {}
    placeholders: Literal["auto", "keep"] = "auto"
    same_listing: Auto | list[str] = "auto"
    keep_private: list[str] = []


class SplitParams(Section, frozen=True):
    """How rows are divided into training, validation and test."""

    method: Literal["distinct", "shuffle", "group", "time"] = "distinct"
    by: list[str] = []
    nudges: Annotated[list[Nudge], Meta(min_length=2, max_length=2)] = msgspec.field(
        default_factory=lambda: [0.0, 0.0]
    )
    val_share: Share = 0.2
    test_share: Share = 0.2
    seed: Seed = 2
    twins: Literal["auto", "together", "apart"] = "auto"


class Derived(Section, frozen=True):
    """A new number, `reference - column`: an age from a year."""

    column: str
    reference: Finite


class Fill(Section, frozen=True):
    """With `by`, the rule is applied within that column's groups, and overall as a fallback."""

    rule: FillRule = "median"
    by: str | None = None


class FeatureParams(Section, frozen=True):
    """How inputs become the columns that the ridge weighs."""

    target_transform: Transform = "log"
    derived: dict[str, Derived] = {}
    numbers: Auto | list[str] = "auto"
    categories: Auto | list[str] = "auto"
    words: Auto | list[str] = "auto"
    top_k: Annotated[int, Meta(ge=0)] = 100_000
    knots: Annotated[int, Meta(ge=0, le=100)] = 32
    crosses: Auto | list[tuple[str, str]] = "auto"
    fill: FillRule = "median"
    fill_by_group: bool = True
    fills: dict[str, Fill] = {}
    missing_indicators: bool = True
    penalties: Literal["auto", "identity"] | dict[str, Penalty] = "auto"
    penalise_intercept: bool = False
    robust: bool = True
    directions: Literal["auto", "free"] | dict[str, Literal["up", "down", "free"]] = "auto"
    unknowns: Literal["auto", "average", "fill"] = "auto"

    @property
    def averages_unknowns(self) -> bool:
        """`auto` does, unless gaps are filled with 0 or get no flag, as in the course."""
        return self.unknowns == "average" or (
            self.unknowns == "auto" and self.fill != "zero" and self.missing_indicators
        )


class TreeParams(Section, frozen=True):
    """The trees that are blended with the ridge."""

    kind: Literal["none", "forest", "boosting"] = "boosting"
    max_rounds: Annotated[int, Meta(ge=1, le=100_000)] = 1200
    seed: Seed = 0


class TuneParams(Section, frozen=True):
    """The values of λ to try on validation rows."""

    lambda_grid: Annotated[list[Penalty], Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: [0.5, 1.0, 2.0, 4.0, 16.0]
    )
    tolerance: Penalty = 1e-6


class FinalParams(Section, frozen=True):
    """The last fit, and its ranges."""

    learn_validation_levels: bool = True
    range_level: Share = 0.9
    refit_on_newest: bool = True


class EvaluateParams(Section, frozen=True):
    """The parts of the test rows, and the sets of given fields, that are scored apart."""

    segments: Auto | list[str] = "auto"
    questions: Auto | list[list[str]] = "auto"


class Params(Section, frozen=True):
    """All of params.yaml, a section for each stage."""

    data: DataParams
    split: SplitParams = SplitParams()
    features: FeatureParams = FeatureParams()
    trees: TreeParams = TreeParams()
    tune: TuneParams = TuneParams()
    final: FinalParams = FinalParams()
    evaluate: EvaluateParams = EvaluateParams()


def parse_params(text: str | bytes, source: str) -> Params:
    """The checked params in the YAML `text`. Errors name the file as `source`.

    Scalars load as text and the declared type converts them, so `1e-05` and `no` read right.
    """
    import yaml

    try:
        loaded = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{source}{place}: not valid YAML; check indents and brackets") from None
    try:
        return convert(loaded, Params)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def convert(given: object, section: type[S], prefix: str = "") -> S:
    """Check plain values against a section. Errors name the key as users type it."""
    try:
        return msgspec.convert(given, section, strict=False)
    except msgspec.ValidationError:
        raise InputError(_fault(given, section, prefix)) from None


def _fault(given: object, kind: Any, key: str) -> str:
    """Walk down to the first value that does not fit its type."""
    inner = {}
    if isinstance(given, dict) and isinstance(kind, type) and issubclass(kind, Section):
        inner = {field.name: field.type for field in msgspec.structs.fields(kind)}
        for name in given.keys() - inner.keys():
            return f"{f'{key}.{name}'.lstrip('.')} is not a key; {suggest(str(name), inner)}"
    elif isinstance(given, dict) and get_origin(kind) is dict:
        inner = dict.fromkeys(given, get_args(kind)[1])
    for name, value in given.items() if inner and isinstance(given, dict) else ():
        if _complaint(value, inner[name]):
            return _fault(value, inner[name], f"{key}.{name}".lstrip("."))
    remedy = _complaint(given, kind)
    if get_origin(kind) is Literal:
        remedy = f"choose from {', '.join(get_args(kind))}"
    shown = "incomplete" if inner else repr(given)[:60]
    return f"{key or 'the file'} is {shown}; {remedy}"


def _complaint(given: object, kind: Any) -> str:
    try:
        msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        words = re.sub(r", got `\w+`| - at `.*`", "", str(error)).replace("`", "")
        words = words.replace("Invalid enum value", "expected auto or a list, not")
        return words[0].lower() + words[1:]
    return ""

"""Writing params.yaml. Every key is spelt out, because `dvc exp run -S` sets no others."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import yaml

from carprice.base.params import Params
from carprice.cells.text import printable

WIDTH = 100
# `-S` deletes comments in or right after a list, so a key that may hold one is explained at the
# top of its section, and the others at the end of their line.
SECTION_COMMENTS = {
    "data": ["filters set rows aside, as in {price: {min: 500, max: 90000, exclude: ['1234']}}."],
    "split": ["The methods group and time need their columns in `by`."],
    "features": [
        "numbers, categories and words: auto, or a list of columns.",
        "crosses: auto, or a list of pairs of columns.",
    ],
    "tune": ["Each value of lambda_grid scales the penalties, and validation chooses one."],
    "evaluate": ["segments: auto, or a list of columns by which to report test error."],
}
KEY_COMMENTS = {
    "data.columns": "number, category, tags, text, date or ignore",
    "data.decimal_marks": "by column, where 1.234 is ambiguous: point or comma",
    "data.date_orders": "by column, where 1/2/24 is ambiguous: day_first or month_first",
    "split.method": "distinct (equal rows stay together), shuffle, group or time",
    "features.target_transform": "log or log1p",
    "features.derived": "new numbers, each a reference minus a column",
    "features.top_k": "the most levels kept of each category",
    "features.knots": "the most bends in a number's curve; 0 is a straight line",
    "features.fill": "for missing numbers: zero, mean or median",
    "features.fill_by_group": "fill within the category that best tells the number, if any",
    "features.fills": "exceptions by column, each with a rule and a column to group by",
    "features.penalties": "auto (learned for each block of columns) or identity",
    "features.robust": "give wild prices less weight",
    "trees.kind": "none, forest or boosting",
    "tune.tolerance": "the largest lambda within this of the best RMSE wins",
    "final.range_level": "the share of prices that a range should hold",
}
_PLAIN = re.compile(r"(?!(true|false|null|yes|no|on|off|y|n)$)[^\W\d_][\w./-]*", re.IGNORECASE)


def render(params: Params, reasons: Mapping[str, str]) -> str:
    """`reasons` are the comments for `data.columns`."""
    lines = []
    for section, keys in msgspec.to_builtins(params).items():
        lines += ["", f"{section}:", *(f"  # {text}" for text in SECTION_COMMENTS.get(section, []))]
        for key, value in keys.items():
            comment = KEY_COMMENTS.get(f"{section}.{key}")
            if (section, key) == ("data", "columns"):
                lines.append(_commented("  columns:", comment))
                for name, kind in value.items():
                    lines.append(_commented(f"    {_quoted(name)}: {kind}", reasons.get(name)))
            elif isinstance(value, list) and len(f"  {key}: {inline(value)}") > WIDTH:
                lines += [f"  {key}:", *(f"    - {inline(item)}" for item in value)]
            else:
                lines.append(_commented(f"  {key}: {inline(value)}", comment))
    return "\n".join(lines[1:]) + "\n"


def _commented(line: str, comment: str | None) -> str:
    return f"{line}  # {printable(comment)}" if comment else line


def inline(value: Any) -> str:
    """YAML on one line, which DVC and the stages read alike."""
    if isinstance(value, dict):
        given = (f"{_quoted(k)}: {inline(v)}" for k, v in value.items() if v not in (None, []))
        return f"{{{', '.join(given)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, str):
        # `-S` expands ${...} and ???, and drops a backslash that guards them. Full-width
        # characters it leaves alone, and cleaning a name or a cell turns them back.
        return _quoted(value.replace("${", "\uff04{").replace("???", "\uff1f??"))
    # With a point in it, 1.0e-05 is a number to every YAML reader.
    return re.sub(r"^(-?\d)e", r"\1.0e", repr(value).lower().removesuffix(".0"))


def _quoted(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    return yaml.dump(text, default_style='"', allow_unicode=True, width=float("inf")).strip()


def changes(old: Any, new: Any, key: str = "") -> Iterator[str]:
    """One line for each key whose value differs."""
    old, new = msgspec.to_builtins(old), msgspec.to_builtins(new)
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from changes(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield f"{key}: " + " -> ".join("(none)" if v is None else inline(v) for v in (old, new))

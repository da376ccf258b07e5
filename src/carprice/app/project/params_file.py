"""Editing params.yaml, so that comments and untouched lines stay as the user left them."""

import re
from collections.abc import Iterator, Mapping
from io import StringIO
from pathlib import Path
from typing import Any, get_args

import msgspec
from ruamel.yaml import YAML, error
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from carprice.base.errors import InputError
from carprice.base.params import Kind, Params
from carprice.cells.text import printable

# Every key with its comment. `-S` deletes comments in or right after a list, so a key that may
# hold one is explained at the top of its section, and the others at the end of their line.
BLANK = Path(__file__).with_name("blank_params.yaml").read_bytes()
RECIPE_LINE = re.compile(rb"^# Last recipe used: (\w+)\s", re.MULTILINE)
_PLAIN = re.compile(r"(?!(yes|no|on|off|y|n)$)[^\W\d_][\w./-]*", re.IGNORECASE)
# A line's YAML and its comment. A # inside quotes starts none.
_COMMENTED = re.compile(r"""(?m)^((?:"[^"\n]*"|'[^'\n]*'|[^"'#\n])*?) *(?<!\S)(#.*)""")


def render(params: Params, reasons: Mapping[str, str], text: bytes, recipe: str = "") -> bytes:
    """`text`, edited to say `params`. Every key is spelt out, because `-S` sets no others.

    `reasons` are the comments for new lines of `data.columns`, and `recipe` is one to record.
    """
    try:
        document = _yaml().load(before := text.decode().replace("\r\n", "\n"))
    except (error.YAMLError, UnicodeError):
        raise InputError("params.yaml cannot be edited; use UTF-8, and give no key twice") from None
    columns = document["data"]["columns"]
    added = reasons.keys() - columns.keys()
    _update(document, msgspec.json.decode(msgspec.json.encode(params)), _yaml().load(BLANK))
    for name in added:
        columns.yaml_add_eol_comment(printable(reasons[name]), name, column=0)
    # ruamel keeps a comment in its old column, which suits only lines that have not changed.
    after = _COMMENTED.sub(lambda m: m[0] if m[0] in before else f"{m[1]}  {m[2]}", _dump(document))
    for line, comment in _COMMENTED.findall(before):
        # One that stood inside a replaced value moves to the end. A reason goes with its column.
        if comment not in after and line.rpartition(": ")[2] not in get_args(Kind):
            after += f"{comment}\n"
    header = f"# Last recipe used: {recipe}\n".encode()
    return header + RECIPE_LINE.sub(b"", after.encode()) if recipe else after.encode()


def _update(node: Any, values: dict[str, Any], blank: Any) -> None:
    """Make `node` hold `values`. A key that it lacks comes from `blank`, with its comment."""
    for key in node.keys() - values.keys():
        del node[key]
    for position, (key, value) in enumerate(values.items()):
        if key not in node and key in blank:
            node.insert(position, key, blank[key])
            node.ca.items[key] = blank.ca.items.get(key, [None] * 4)
        if isinstance(value, dict) and isinstance(node.get(key), dict):
            if not value:
                node[key].fa.set_flow_style()
            _update(node[key], value, blank.get(key) or {})
        elif node.get(key, [] if value == [] else None) != value:  # an empty one may be left out
            node[_text(key)] = _node(value)


def _node(value: Any) -> Any:
    """The value as it is written: on one line, and read alike by DVC and by older YAML readers."""
    if isinstance(value, dict):
        value = CommentedMap({_text(k): _node(v) for k, v in value.items() if v not in (None, [])})
        value.fa.set_flow_style()
    elif isinstance(value, list | tuple):
        value = CommentedSeq(map(_node, value))
        value.fa.set_flow_style()
    elif isinstance(value, float):
        return _yaml().load(re.sub(r"^(-?\d)e", r"\1.0e", repr(value).removesuffix(".0")))
    elif isinstance(value, str):
        # `-S` expands ${...} and ???, and drops a backslash that guards them. Full-width
        # characters it leaves alone, and cleaning a name or a cell turns them back.
        return _text(value.replace("${", "\uff04{").replace("???", "\uff1f??"))
    return value


def _text(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else DoubleQuotedScalarString(text)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 2**20
    yaml.indent(sequence=4, offset=2)
    return yaml


def _dump(node: Any) -> str:
    _yaml().dump(node, text := StringIO())
    return text.getvalue()


def inline(value: Any) -> str:
    """The value as YAML on one line."""
    return _dump({"key": _node(value)}).removeprefix("key:").strip()


def changes(old: Any, new: Any, key: str = "") -> Iterator[str]:
    """One line for each key whose value differs."""
    old, new = msgspec.to_builtins(old), msgspec.to_builtins(new)
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from changes(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield f"{key}: " + " -> ".join("(none)" if v is None else inline(v) for v in (old, new))

"""JSON Lines, and one JSON list of objects. Neither is ever held whole as text."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

import numpy as np

from carprice.base.errors import InputError
from carprice.files.delimited import MAX_LINE, next_line
from carprice.files.raw import RawTable, from_records

_BETWEEN = re.compile(r"[\s,]*")


def read_json(source: str, text: TextIO, is_list: bool) -> RawTable:
    """The table in JSON Lines, or in one list of objects. Any object may bring a new key."""
    records: dict[int, dict[str, Any]] = {}
    faults = {}
    if is_list:
        records = dict(enumerate(_listed_objects(source, text), 1))
    else:
        for number, line in enumerate(iter(lambda: next_line(source, text), ""), 1):
            try:
                if line.strip():
                    records[number] = dict(json.loads(line).items())
            except (ValueError, AttributeError, RecursionError):
                faults[len(records)] = "the line is not a whole JSON object; is it cut off?"
                records[number] = {}
    raw = from_records(source, list(records.values()))
    if not raw.headers:
        raise InputError(f"{source} has no line that is a JSON object; write one object a line")
    raw.row_numbers, raw.faults = np.array(list(records)), faults
    return raw


def _listed_objects(source: str, text: TextIO) -> Iterator[dict[str, Any]]:
    """One at a time, because a whole list is often one line."""
    decode = json.JSONDecoder().raw_decode
    keys: dict[tuple[str, ...], tuple[str, ...]] = {}
    rest, number = text.read(MAX_LINE).lstrip()[1:], 1
    for block in chain(iter(lambda: text.read(MAX_LINE), ""), [""]):
        rest, end = rest + block, 0
        while True:
            start = _BETWEEN.match(rest, end).end()  # type: ignore[union-attr]
            try:
                record, end = decode(rest, start)
                # Objects that are decoded apart would each hold a copy of every key.
                names = keys.setdefault(tuple(record.keys()), tuple(record))
            except (ValueError, AttributeError, RecursionError):
                break
            yield dict(zip(names, record.values(), strict=True))
            number += 1
        rest = rest[start:]
        if len(rest) > MAX_LINE:
            break
    if rest.rstrip() != "]":
        raise InputError(
            f"{source}, row {number}: expected the list's end or a whole JSON object, within the "
            f"limit of {MAX_LINE:,} characters; is the file cut off?"
        )

"""From a request's bytes to cars, or to a refusal that names the cause."""

import json
import math
from typing import Any

import msgspec
from fastapi import Request
from starlette.requests import ClientDisconnect

from carprice.base.errors import CarError
from carprice.cells.text import name_key, shorten
from carprice.data.table import Table
from carprice.model import PriceModel

MAX_BODY_BYTES = 8 * 2**20
MAX_CARS = 10_000
MAX_BRACKETS = 200_000


class Problem(msgspec.Struct):
    """`index` is the place in a list, from 0, and `field` the key at fault."""

    detail: str
    index: int | None
    field: str | None


class Refusal(Exception):
    """A 4xx reply."""

    def __init__(
        self, status: int, detail: str, index: int | None = None, field: str | None = None
    ) -> None:
        place = "" if index is None else f"index {index}: "
        self.status = status
        self.problem = Problem(place + detail, index, field and _safe(field))


async def read_body(request: Request) -> bytes:
    """Counted as it arrives, because a chunked body declares no length."""
    declared, body = int(request.headers.get("content-length", 0)), bytearray()
    try:
        if declared <= MAX_BODY_BYTES:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    break
    except ClientDisconnect:
        raise Refusal(400, "the body was cut off") from None
    if max(declared, len(body)) > MAX_BODY_BYTES:
        raise Refusal(413, f"the body is over {MAX_BODY_BYTES:,} bytes; send it in parts")
    return bytes(body)


def decode(body: bytes) -> Any:
    """The body's JSON."""
    # The decoder keeps the interpreter to itself, and millions of empty lists take it seconds.
    if body.count(b"[") + body.count(b"{") > MAX_BRACKETS:
        raise Refusal(413, f"the body has over {MAX_BRACKETS:,} lists and objects; send fewer")
    try:
        # NaN is not JSON. As infinity, it is refused along with its field.
        return json.loads(body.decode(), parse_constant=lambda _: math.inf)
    except RecursionError:
        raise Refusal(400, "the body is nested too deeply; a car is one flat object") from None
    except ValueError as error:
        raise Refusal(400, f"the body is not valid UTF-8 JSON ({error})") from None


def parse_cars(model: PriceModel, given: Any, may_be_list: bool = False) -> Table:
    """The model's own reading of a car or a list, with any complaint traced to its field."""
    is_list = may_be_list and isinstance(given, list)
    cars = given if is_list else [given]
    if len(cars) > MAX_CARS:
        raise Refusal(413, f"the list has over {MAX_CARS:,} entries; send it in parts")
    try:
        table = model.parser.parse_records(cars)
        for row, car in enumerate(cars):
            for key in (k for k, v in car.items() if isinstance(v, str) and _safe(v) != v):
                message = f"{shorten(key)} has a lone surrogate; send valid Unicode"
                raise CarError(message, row, key)
        return table
    except CarError as error:
        keys = cars[error.row] if error.name is not None else ()
        field = next((key for key in keys if name_key(key) == name_key(error.name)), None)
        raise Refusal(422, str(error), error.row if is_list else None, field) from None


def _safe(text: str) -> str:
    return text.encode(errors="replace").decode()

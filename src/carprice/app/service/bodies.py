"""From a request's bytes to cars, or to a refusal that names the cause."""

import json
import math
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from fastapi import Request
from starlette.requests import ClientDisconnect

from carprice.base.errors import CarError
from carprice.cells.text import name_key, shorten
from carprice.data.parse import Parsed
from carprice.model import PriceModel

MAX_BODY_BYTES = 8 * 2**20
MAX_CARS = 10_000
MAX_BRACKETS = 200_000


class Problem(msgspec.Struct):
    """`index` is the place in a list, from 0, and `field` the key at fault."""

    detail: str
    index: int | None
    field: str | None


class CurveRequest(msgspec.Struct, forbid_unknown_fields=True):
    """Without `values`, the curve runs over the column's usual ones."""

    column: str
    car: dict[str, Any] = {}
    values: list[Any] | None = None


class Refusal(Exception):
    """A 4xx reply."""

    def __init__(
        self, status: int, detail: str, index: int | None = None, field: str | None = None
    ) -> None:
        place = "" if index is None else f"index {index}: "
        self.status = status
        self.problem = Problem(place + detail, index, field and _safe(field))


async def read_body(request: Request) -> bytes:
    """The whole of a body that is within the limit."""
    return b"".join([chunk async for chunk in read_chunks(request, MAX_BODY_BYTES)])


async def read_chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    """Counted as they arrive, because a chunked body declares no length."""
    size = 0
    if int(request.headers.get("content-length", 0)) <= limit:
        try:
            async for chunk in request.stream():
                if (size := size + len(chunk)) > limit:
                    break
                yield chunk
            else:
                return
        except ClientDisconnect:
            raise Refusal(400, "the body was cut off") from None
    raise Refusal(413, f"the body is over {limit:,} bytes; send it in parts")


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


def parse_cars(model: PriceModel, given: Any, may_be_list: bool = False) -> Parsed:
    """The model's own reading of a car or a list, with any complaint traced to its field."""
    is_list = may_be_list and isinstance(given, list)
    cars = given if is_list else [given]
    if len(cars) > MAX_CARS:
        raise Refusal(413, f"the list has over {MAX_CARS:,} entries; send it in parts")
    try:
        parsed = model.parser.parse_records(cars)
        for row, car in enumerate(cars):
            for key in (k for k, v in car.items() if isinstance(v, str) and _safe(v) != v):
                message = f"{shorten(key)} has a lone surrogate; send valid Unicode"
                raise CarError(message, row, key)
        return parsed
    except CarError as error:
        keys = cars[error.row] if error.name is not None else ()
        field = next((key for key in keys if name_key(key) == name_key(error.name)), None)
        raise Refusal(422, str(error), error.row if is_list else None, field) from None


def parse_curve(given: Any) -> CurveRequest:
    """The body of a request for a curve."""
    try:
        return msgspec.convert(given, CurveRequest)
    except (msgspec.ValidationError, UnicodeError) as error:
        example = '{"car": {"make": "audi"}, "column": "year"}'
        raise Refusal(422, f"{shorten(error)}; send an object such as {example}") from None


def _safe(text: str) -> str:
    return text.encode(errors="replace").decode()

"""From a request's bytes to cars, or to a refusal that names the cause."""

import json
import math
from typing import Any, NoReturn

import msgspec
from fastapi import Request
from starlette.requests import ClientDisconnect

from carprice.base.errors import InputError
from carprice.cells.text import shorten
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
    # The decoder keeps the interpreter to itself, and millions of empty lists take it seconds.
    if body.count(b"[") + body.count(b"{") > MAX_BRACKETS:
        raise Refusal(413, f"the body has over {MAX_BRACKETS:,} lists and objects; send fewer")
    try:
        return msgspec.json.decode(body)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        _diagnose(body, error)


def parse_car(model: PriceModel, car: Any, index: int | None = None) -> dict[str, float | str]:
    """The model's own reading of a car, with any complaint traced to its field."""
    if not isinstance(car, dict):
        raise Refusal(422, "expected a JSON object of fields and values", index)
    try:
        return model.parse(car)
    except InputError as error:
        field = next((key for key in car if not _is_readable(model, {key: car[key]})), None)
        raise Refusal(422, str(error), index, field) from None


def _is_readable(model: PriceModel, car: dict[str, Any]) -> bool:
    try:
        model.parse(car)
    except InputError:
        return False
    return True


def _diagnose(body: bytes, error: Exception) -> NoReturn:
    """Python's lenient parser reads NaN, 1e999 and lone surrogates, so it can name their field."""
    try:
        given = json.loads(body)
    except RecursionError:
        raise Refusal(400, "the body is nested too deeply; a car is one flat object") from None
    except ValueError:
        given = None
    for index, car in enumerate(given) if isinstance(given, list) else [(None, given)]:
        for key, value in car.items() if isinstance(car, dict) else ():
            name = shorten(key)
            if isinstance(value, float) and not math.isfinite(value):
                raise Refusal(422, f"{name} is not a finite number; give one, or null", index, key)
            if any(isinstance(text, str) and _safe(text) != text for text in (key, value)):
                raise Refusal(422, f"{name} has a lone surrogate; send valid Unicode", index, key)
    raise Refusal(400, f"the body is not valid UTF-8 JSON ({error})")


def _safe(text: str) -> str:
    return text.encode(errors="replace").decode()

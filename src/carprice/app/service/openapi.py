"""The OpenAPI document, made from one model's own columns."""

from typing import Any

import msgspec

from carprice.app.service.bodies import MAX_BODY_BYTES, MAX_CARS, CurveRequest, Problem
from carprice.app.service.served import CurveReply, ExplanationReply
from carprice.model import PriceModel
from carprice.model.results import Quote

Json = dict[str, Any]


class Health(msgspec.Struct):
    """`model_is_current` is false while the file on disk is missing or damaged."""

    status: str
    model_sha256: str
    model_is_current: bool


def describe_api(model: PriceModel) -> Json:
    """The document that `GET /openapi.json` returns."""
    reference = "#/components/schemas/{name}"
    (quote, explanation, asked, curve, problem, health), schemas = msgspec.json.schema_components(
        [Quote, ExplanationReply, CurveRequest, CurveReply, Problem, Health], ref_template=reference
    )
    car = {"$ref": reference.format(name="Car")}
    refused = _json(problem, f"Bad input, or over {MAX_BODY_BYTES:,} bytes")

    def post(summary: str, body: Json, reply: Json) -> Json:
        responses = {"200": _json(reply, summary), "4XX": refused}
        request = _json(body, "Any field may be left out") | {"required": True}
        return {"post": {"summary": summary, "requestBody": request, "responses": responses}}

    return {
        "openapi": "3.1.0",
        "info": {"title": "carprice", "version": model.sha256[:12]},
        "paths": {
            "/predict": post("Price, range and notes", _one_or_many(car), _one_or_many(quote)),
            "/explain": post("A price with its reasons and comparables", car, explanation),
            "/curve": post("One car's price along a column", asked, curve),
            "/health": {"get": {"responses": {"200": _json(health, "The model being served")}}},
        },
        "components": {"schemas": schemas | {"Car": _car(model)}},
    }


def _car(model: PriceModel) -> Json:
    properties = {
        field.name: {
            "title": field.label,
            "type": ["number", "string", "null"] if field.kind == "number" else ["string", "null"],
            "description": f"{field.kind}, in {field.unit}" if field.unit else field.kind,
        }
        for field in (*model.fields, model.schema.target)
    }
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _one_or_many(schema: Json) -> Json:
    return {"oneOf": [schema, {"type": "array", "items": schema, "maxItems": MAX_CARS}]}


def _json(schema: Json, description: str) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}

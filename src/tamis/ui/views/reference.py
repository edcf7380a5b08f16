"""The API's reference page, drawn from its OpenAPI document."""

import json
import shlex
from functools import partial
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from tamis.ui.jinja import render

_REQUIRED = {"q": "red giant", "url": "https://example.org/mars", "group": 1}

router = APIRouter()


@router.get("/docs")
def reference(request: Request) -> Response:
    document = request.app.openapi()
    example_of = partial(_example, request, document)
    return render(request, "reference", document=document, parts_of=_parts, example_of=example_of)


def _example(request: Request, document: dict[str, Any], route: str, method: str) -> str:
    """A curl command that gives all that is required."""
    operation = document["paths"][route][method]
    required = [each["name"] for each in operation.get("parameters", ()) if each["required"]]
    query = urlencode({name: _REQUIRED[name] for name in required}, safe=":/")
    words = ["curl", f"{str(request.base_url).rstrip('/')}{route}" + f"?{query}" * bool(query)]
    if body := operation.get("requestBody"):
        schema = body["content"]["application/json"]["schema"]
        record = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        words += ["--json", json.dumps((record | schema)["examples"][0])]
    elif method == "post":
        words += ["-F", operation["x-form"]] if "x-form" in operation else ["-X", "POST"]
    return shlex.join(words + ["-H", "Authorization: Bearer TOKEN"] * bool(request.app.state.lock))


def _parts(schema: dict[str, Any]) -> list[tuple[str, bool]]:
    """A JSON Schema's type in words, each with whether it names a record."""
    match schema:
        case {"$ref": reference}:
            return [(reference.rpartition("/")[2], True)]
        case {"anyOf": choices}:
            return _joined(choices, " or ")
        case {"enum": values}:
            return [(" | ".join(values), False)]
        case {"prefixItems": items}:
            return [("[", False), *_joined(items, ", "), ("]", False)]
        case {"items": item}:
            return [("list of ", False), *_parts(item)]
        case {"additionalProperties": dict(value)}:
            return [("map to ", False), *_parts(value)]
    return [(schema.get("type", "anything"), False)]


def _joined(schemas: list[dict[str, Any]], word: str) -> list[tuple[str, bool]]:
    return [part for schema in schemas for part in [(word, False), *_parts(schema)]][1:]

"""The API's reference page, drawn from its OpenAPI document."""

from typing import Any

from fastapi import APIRouter, Request, Response

from tamis.ui.jinja import render

router = APIRouter()


@router.get("/docs")
def reference(request: Request) -> Response:
    return render(request, "reference", document=request.app.openapi(), parts_of=_parts)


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
